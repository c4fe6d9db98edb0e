"""Converts one model, checks it, and times it on each set of kernels."""

import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from convert import MIN_ELEMENTS, convert
from inputs import Inputs, random_inputs
from movement import movement_times, profiler_overhead, read_profile, typical
from numpy.typing import NDArray
from optimize import optimize
from sessions import make_options, open_builtin, open_converted
from signatures import DOMAIN

MIN_ROUNDS = 6
# ONNX Runtime's profiler stops at a million events.
MAX_ROUNDS = 200


class Variant(NamedTuple):
    nodes: dict[str, onnx.NodeProto]
    movement: dict[str, float]  # microseconds by the node's name
    end_to_end: float

    @property
    def total(self) -> float:
        return sum(self.movement.values())


class Result(NamedTuple):
    builtin: Variant
    one_by_one: Variant
    fused: Variant
    overhead: float

    @property
    def covered(self) -> float:
        """The share of ONNX Runtime's movement time in the nodes that the converter takes."""
        left = {name for name, node in self.fused.nodes.items() if node.domain != DOMAIN}
        times = self.builtin.movement
        return sum(times[name] for name in times.keys() - left) / self.builtin.total


def check(actual: list[NDArray[Any]], expected: list[NDArray[Any]]) -> None:
    """A mean is summed in another order, which moves floats a little and can tip an ArgMax."""
    for ours, theirs in zip(actual, expected, strict=True):
        if theirs.dtype.kind == "f":
            scale = float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
            rounding = max(1e-4, 4 * float(np.finfo(theirs.dtype).eps))
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=rounding * scale, strict=True)
        elif ours.shape != theirs.shape or np.count_nonzero(ours != theirs) > theirs.size // 10_000:
            np.testing.assert_array_equal(ours, theirs, strict=True)


def open_profiled(model: onnx.ModelProto, prefix: Path) -> onnxruntime.InferenceSession:
    options = make_options(threads=1)
    # The model is optimized already, and its nodes must keep their names.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_profiling = True
    options.profile_file_prefix = str(prefix)
    return open_converted(model, options)


def take_turns(
    sessions: list[onnxruntime.InferenceSession], inputs: Inputs, seconds: float
) -> list[float]:
    """Each session's microseconds for a run, without the turns that other processes take."""
    times: list[list[float]] = [[] for _ in sessions]
    turns = list(zip(sessions, times, strict=True))
    deadline = time.perf_counter() + seconds
    for done in range(MAX_ROUNDS):
        if done >= MIN_ROUNDS and time.perf_counter() > deadline:
            break
        # No session always follows the same other.
        for session, samples in turns if done % 2 else [turns[0], *turns[:0:-1]]:
            start = time.thread_time()
            session.run(None, inputs)
            samples.append((time.thread_time() - start) * 1e6)
    return list(map(typical, times))


def measure(path: Path, extents: dict[str, int], seconds: float) -> Result:
    original = onnx.load(path)
    inputs = random_inputs(original, extents)
    expected = open_builtin(original, make_options(threads=1)).run(None, inputs)

    optimized = optimize(original)
    for index, node in enumerate(optimized.graph.node):
        node.name = f"{node.name}#{index}"
    models = [optimized, *(convert(optimized, (), fuse, MIN_ELEMENTS) for fuse in (False, True))]
    with tempfile.TemporaryDirectory() as folder:
        sessions = [open_profiled(m, Path(folder, str(i))) for i, m in enumerate(models)]
        for session in sessions:
            check(session.run(None, inputs), expected)
        take_turns(sessions, inputs, seconds / 2)
        profiles = [read_profile(session.end_profiling()) for session in sessions]
    end_to_end = take_turns(sessions, inputs, seconds / 2)

    overhead = profiler_overhead(optimized.graph.node, profiles[0])
    builtin, one_by_one, fused = (
        Variant(
            {node.name: node for node in model.graph.node},
            movement_times(model.graph.node, profile, overhead),
            whole,
        )
        for model, profile, whole in zip(models, profiles, end_to_end, strict=True)
    )
    return Result(builtin, one_by_one, fused, overhead)
