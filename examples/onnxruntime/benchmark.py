"""Times the example model end to end, on ONNX Runtime's own kernels and on stridepack's."""

import statistics
import timeit

import numpy as np
import onnxruntime
from sessions import load_example_model, make_options, open_builtin, open_stridepack

SHAPES = [(1, 32, 32, 3), (1, 224, 224, 3), (1, 640, 640, 3), (4, 720, 1280, 3)]
THREADS = [1, 2]
RUNS = 51


def median_microseconds(session: onnxruntime.InferenceSession, shape: tuple[int, ...]) -> float:
    inputs = {"image": np.random.default_rng(0).random(shape, dtype=np.float32)}
    times = timeit.repeat(lambda: session.run(None, inputs), repeat=RUNS, number=1)
    return statistics.median(times) * 1e6


def main() -> None:
    model = load_example_model()
    print(f"ONNX Runtime {onnxruntime.__version__}, median of {RUNS} Run calls")
    print(f"{'input':<20}{'threads':>8}{'built in':>13}{'stridepack':>13}{'speed-up':>10}")
    for threads in THREADS:
        for shape in SHAPES:
            # One session at a time: an idle session's threads spin, and would slow the other.
            builtin, ours = (
                median_microseconds(open_session(model, make_options(threads)), shape)
                for open_session in (open_builtin, open_stridepack)
            )
            print(
                f"{list(shape)!s:<20}{threads:>8}{builtin:>10.0f} us{ours:>10.0f} us"
                f"{builtin / ours:>9.2f}x"
            )


if __name__ == "__main__":
    main()
