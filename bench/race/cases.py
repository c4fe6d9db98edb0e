"""A case is one line of JSON: an operator, a tensor and parameters. NumPy gives its answer."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from race import Arrays, Case, conversions, indexing

CACHE_LINE = 64
# How far into a cache line malloc's large blocks start.
MALLOC_MISALIGNMENT = 16
DTYPES: dict[str, Any] = {
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
    "i8": np.int8,
    "u8": np.uint8,
    "i16": np.int16,
    "u16": np.uint16,
    "i32": np.int32,
    "i64": np.int64,
    "bool": np.bool_,
}

# How far into a cache line new arrays start. A race sets it before it makes any.
misalignment = 0


def load(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text().splitlines() if line.strip()]


def family(case: Case) -> str:
    if case["op"] == "pad":
        return "constant pad" if case["mode"] == "constant" else "mirror/edge/wrap pad"
    if "quantization" in case:
        return "reduce, quantized"
    return str(case["op"]).replace("_", " ")


def zeros(shape: Any, dtype: Any) -> np.ndarray:
    """An array at `misalignment`, with slack behind it because XNNPACK over-reads."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 4 * CACHE_LINE, np.uint8)
    raw[:] = 0
    start = -raw.ctypes.data % CACHE_LINE + misalignment
    return raw[start : start + size].view(dtype).reshape(shape)


def random_array(shape: Any, dtype: Any, seed: int = 0) -> np.ndarray:
    rng, array = np.random.default_rng(seed), zeros(shape, dtype)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        array[...] = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    elif array.dtype == np.bool_:
        array[...] = rng.random(shape) < 0.5
    else:
        array[...] = rng.random(shape, np.float32) - 0.25
    return array


def make_inputs(case: Case) -> Arrays:
    """The data, and then the indices if the operator has any."""
    shapes, indices = [case["shape"]], []
    if "indices_shape" in case:
        indices = [zeros(case["indices_shape"], np.int64)]
        indices[0][...] = indexing.random_indices(case)
    if case["op"] == "scatter":
        shapes = [indexing.positions(case, indices[0]).shape]
    if case["op"] == "concat":
        shape, axis = case["shape"], case["axis"]
        shapes = [[*shape[:axis], size, *shape[axis + 1 :]] for size in case["sizes"]]
    inputs = [random_array(shape, DTYPES[case["dtype"]], seed) for seed, shape in enumerate(shapes)]
    if "fill" in case:
        for array in inputs:
            array[...] = case["fill"]
    return inputs + indices


def subscript(case: Case, rank: int) -> tuple[slice, ...]:
    """The case's index, such as '..., ::2', as one slice per axis."""
    entries = [entry.strip() for entry in case["index"].split(",")]
    at = entries.index("...") if "..." in entries else len(entries)
    ranges = [entry for entry in entries if entry != "..."]
    ranges[at:at] = [":"] * (rank - len(ranges))
    return tuple(slice(*(int(n) if n else None for n in text.split(":"))) for text in ranges)


def windows(case: Case, x: np.ndarray) -> list[range]:
    """The indices that the case selects on each axis."""
    return [range(n)[entry] for n, entry in zip(x.shape, subscript(case, x.ndim), strict=True)]


def bounds(case: Case, x: np.ndarray) -> tuple[list[int], list[int], list[int]]:
    """Begins, ends and steps, where a negative end counts from the back."""
    spans = windows(case, x)
    ends = [span.stop if span.stop >= 0 else -(2**62) for span in spans]
    return [span.start for span in spans], ends, [span.step for span in spans]


def pieces(case: Case, whole: np.ndarray) -> Arrays:
    return np.split(whole, np.cumsum(case["sizes"])[:-1], case["axis"])


def viewed(case: Case, x: np.ndarray) -> np.ndarray:
    """What a convert reads: its 'index' of the input, with the axes in the order of its 'perm'."""
    window = x[subscript(case, x.ndim)] if "index" in case else x
    return window.transpose(case.get("perm", range(x.ndim)))


def source_views(case: Case, x: np.ndarray) -> Arrays | None:
    """One view of the input per output, where the operator is a plain strided copy."""
    match case["op"]:
        case "slice" | "strided_slice":
            return [x[subscript(case, x.ndim)]]
        case "transpose":
            return [x.transpose(case["perm"])]
        case "split":
            return pieces(case, x)
        case "copy":
            return [x]
    return None


def pad(case: Case, x: np.ndarray, numpy_pad: Callable[..., Any] = np.pad) -> np.ndarray:
    fill = {"constant_values": case["value"]} if case["mode"] == "constant" else {}
    widths = list(zip(case["before"], case["after"], strict=True))
    padded: np.ndarray = numpy_pad(x, widths, case["mode"], **fill)
    return padded


def _reduce(case: Case, x: np.ndarray) -> np.ndarray:
    wide, axes = x.astype(np.float64), tuple(case["axes"])
    if case["fn"] in ("max", "min") or case["dtype"] not in ("i8", "u8", "i16", "u16"):
        return np.asarray(getattr(np, case["fn"])(wide, axes)).astype(x.dtype)
    (in_zero, in_scale), (out_zero, out_scale) = case.get("quantization", [(0, 1), (0, 1)])
    real = getattr(np, case["fn"])(wide - in_zero, axes) * (in_scale / out_scale)
    limits = np.iinfo(x.dtype)
    return np.asarray(np.clip(np.rint(real) + out_zero, limits.min, limits.max)).astype(x.dtype)


def _computed(case: Case, inputs: Arrays) -> Any:
    x = inputs[0]
    match case["op"]:
        case "concat":
            return np.concatenate(inputs, case["axis"])
        case "convert":
            return conversions.converted(case, viewed(case, x), DTYPES[case["to"]])
        case "gather":
            return x.ravel()[indexing.positions(case, inputs[1])]
        case "scatter":
            return indexing.scattered(case, x, inputs[1])
        case "arg_reduce":
            return getattr(x, "arg" + case["fn"])(case["axis"])
    return {"pad": pad, "reduce": _reduce}[case["op"]](case, x)


def expected(case: Case, inputs: Arrays) -> Arrays:
    results = source_views(case, inputs[0]) or [_computed(case, inputs)]
    return [np.array(result, order="C") for result in results]


def agrees(case: Case, inputs: Arrays, got: np.ndarray, want: np.ndarray, ours: bool) -> bool:
    """Bit for bit, but sums may be off by a rounding step and 1e-5 of the summed magnitudes."""
    if got.shape != want.shape:
        return False
    if case["op"] == "convert" and not ours:
        return conversions.is_near(got, want)
    if case.get("fn") not in ("sum", "mean"):
        return got.tobytes() == want.tobytes()
    error = abs(got.astype(np.float64) - want)
    if np.issubdtype(want.dtype, np.integer):
        return bool((error <= 1).all())
    magnitudes = _reduce(case, abs(inputs[0]).astype(np.float64))
    return bool((error <= 1e-5 * magnitudes + abs(np.spacing(want))).all())


def _line_bytes(addresses: np.ndarray) -> int:
    return np.unique(addresses // CACHE_LINE).size * CACHE_LINE


def _bytes_named(case: Case, tensor: np.ndarray, indices: np.ndarray) -> int:
    return _line_bytes(indexing.positions(case, indices) * tensor.itemsize)


def bytes_touched(view: np.ndarray) -> int:
    """The bytes, in whole cache lines, that hold the view's elements."""
    if view.flags.c_contiguous:
        return view.nbytes
    addresses = np.array(view.ctypes.data)
    for extent, stride in zip(view.shape, view.strides, strict=True):
        addresses = np.add.outer(addresses, np.arange(extent) * stride)
    return _line_bytes(addresses)


def bytes_read(case: Case, inputs: Arrays) -> int:
    """What any implementation has to load."""
    if case["op"] == "gather":
        return _bytes_named(case, inputs[0], inputs[1]) + inputs[1].nbytes
    if "index" in case:
        return bytes_touched(viewed(case, inputs[0]))
    return sum(map(bytes_touched, inputs))


def bytes_written(case: Case, inputs: Arrays, outputs: Arrays) -> int:
    """What any implementation has to store."""
    if case["op"] == "scatter":
        return _bytes_named(case, outputs[0], inputs[1])
    return sum(output.nbytes for output in outputs)
