"""OpenCV, for the cases that can be said as one call on an image.

Each recipe yields the calls that might serve, and the fastest that gives the right result is kept.
"""

import math
import timeit
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from race import cases, conversions
from race.cases import Arrays, Case
from race.engines import Run, each
from race.step import Step

# A function of OpenCV, then its arguments.
Calls = Iterator[tuple[Any, ...]]

MAX_CHANNELS = 512
TYPE_OF_SIZE = {1: np.uint8, 2: np.uint16, 4: np.float32, 8: np.float64}
# By the number of channels, then the channels that are kept.
CHANNEL_ORDERS: dict[tuple[int, ...], int] = {
    (4, 0, 1, 2): cv2.COLOR_BGRA2BGR,
    (4, 2, 1, 0): cv2.COLOR_BGRA2RGB,
    (3, 2, 1, 0): cv2.COLOR_BGR2RGB,
}
BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "reflect": cv2.BORDER_REFLECT_101,
    "symmetric": cv2.BORDER_REFLECT,
    "edge": cv2.BORDER_REPLICATE,
    "wrap": cv2.BORDER_WRAP,
}
DEPTHS = {"u8": cv2.CV_8U, "i8": cv2.CV_8S, "i16": cv2.CV_16S, "f32": cv2.CV_32F}
REDUCTIONS = {
    "sum": cv2.REDUCE_SUM,
    "mean": cv2.REDUCE_AVG,
    "max": cv2.REDUCE_MAX,
    "min": cv2.REDUCE_MIN,
}


def _plain(array: np.ndarray) -> np.ndarray:
    """The same bits, in a type that OpenCV moves."""
    return array.view(TYPE_OF_SIZE[array.itemsize])


def _pixels(array: np.ndarray, channels: int) -> np.ndarray:
    return _plain(array).reshape(1, -1, channels)


def _collapse(shape: tuple[int, ...], perm: list[int]) -> tuple[list[int], list[int]]:
    """A transpose without its axes of 1, and with axes that stay together merged."""
    kept = [axis for axis, extent in enumerate(shape) if extent > 1]
    runs: list[list[int]] = []
    for axis in (kept.index(axis) for axis in perm if axis in kept):
        if runs and runs[-1][-1] + 1 == axis:
            runs[-1].append(axis)
        else:
            runs.append([axis])
    ordered = sorted(runs)
    extents = [math.prod(shape[kept[axis]] for axis in run) for run in ordered]
    return extents, [ordered.index(run) for run in runs]


def _pick_channels(kept: range, x: np.ndarray, out: np.ndarray) -> Calls:
    if (code := CHANNEL_ORDERS.get((x.shape[-1], *kept[:4]))) is not None:
        yield cv2.cvtColor, _pixels(x, x.shape[-1]), code, _pixels(out, 3)
    period = x.shape[-1] if len(kept) == 1 else kept.step
    if 1 < period <= MAX_CHANNELS and x.size == out.size * period:
        image, target = _pixels(x, period), _pixels(out, 1)
        yield cv2.extractChannel, image, kept.start, target
        if period == 2:
            code = (cv2.COLOR_YUV2GRAY_YUY2, cv2.COLOR_YUV2GRAY_UYVY)[kept.start]
            yield cv2.cvtColor, image, code, target


def _subscript(case: Case, x: np.ndarray, out: np.ndarray) -> Calls:
    spans = cases.windows(case, x)
    changed = [axis for axis, span in enumerate(spans) if span != range(x.shape[axis])]
    if not changed:
        return
    channels = math.prod(x.shape[changed[-1] + 1 :])
    if changed == [x.ndim - 1]:
        yield from _pick_channels(spans[-1], x, out)
    if x.shape == out.shape and channels <= MAX_CHANNELS:
        shape = math.prod(x.shape[: changed[0]]), -1, channels
        yield cv2.flip, _plain(x).reshape(shape), 1, _plain(out).reshape(shape)
    if len(changed) == 2 and min(span.step for span in spans) > 0:
        rows, columns = (spans[axis] for axis in changed)
        image = _plain(x).reshape(-1, x.shape[changed[1]], channels)[rows.start :, columns.start :]
        target = _plain(out).reshape(-1, len(columns), channels)
        yield cv2.resize, image, None, target, 1 / columns.step, 1 / rows.step, cv2.INTER_NEAREST


def _pad(case: Case, x: np.ndarray, out: np.ndarray) -> Calls:
    before, after = case["before"], case["after"]
    padded = [axis for axis in range(x.ndim) if before[axis] or after[axis]]
    if padded == [x.ndim - 1] and (x.shape[-1], out.shape[-1]) == (3, 4):
        yield cv2.cvtColor, _pixels(x, 3), cv2.COLOR_BGR2BGRA, _pixels(out, 4)
    if not padded:
        return
    axis, inner = padded[-1], math.prod(x.shape[padded[-1] + 1 :])
    scale, channels = (inner, 1) if case["mode"] == "constant" else (1, inner)
    image, target = (_plain(a).reshape(-1, a.shape[axis] * scale, channels) for a in (x, out))
    widths = [before[padded[0]], after[padded[0]]] if len(padded) == 2 else [0, 0]
    widths += [before[axis] * scale, after[axis] * scale]
    value = float(_plain(np.array([case.get("value", 0)], x.dtype))[0])
    yield cv2.copyMakeBorder, image, *widths, BORDERS[case["mode"]], target, value


def _planes(whole: np.ndarray, parts: Arrays, splits: bool) -> Calls:
    if len(parts) <= MAX_CHANNELS and len({part.size for part in parts}) == 1:
        image, planes = _pixels(whole, len(parts)), [_plain(part).reshape(1, -1) for part in parts]
        yield (cv2.split, image, planes) if splits else (cv2.merge, planes, image)


def _transpose(case: Case, x: np.ndarray, out: np.ndarray) -> Calls:
    shape, perm = _collapse(x.shape, case["perm"])
    if perm not in ([1, 0], [1, 0, 2]):
        return
    rows, columns = shape[:2]
    image, target = _plain(x).reshape(rows, columns, -1), _plain(out).reshape(columns, rows, -1)
    yield cv2.transpose, image, target
    if perm == [1, 0] and columns <= 4:
        yield from _planes(x, list(out.reshape(columns, -1)), splits=True)
    if perm == [1, 0] and rows <= 4:
        yield from _planes(out, list(x.reshape(rows, -1)), splits=False)


def _reduce(case: Case, x: np.ndarray, out: np.ndarray) -> Calls:
    kind, channels = REDUCTIONS[case["fn"]], x.shape[-1]
    yield cv2.reduce, x.reshape(-1, out.size), 0, kind, out.reshape(1, -1)
    yield cv2.reduce, x.reshape(out.size, -1), 1, kind, out.reshape(-1, 1)
    if channels <= 4 and case["fn"] in ("sum", "mean"):
        weights = np.full((1, channels), 1 / channels if case["fn"] == "mean" else 1, np.float32)
        yield cv2.transform, x.reshape(1, -1, channels), weights, out.reshape(1, -1, 1)


def _convert(case: Case, x: np.ndarray, out: np.ndarray) -> Calls:
    source, target = conversions.scalings(case)
    shapes = [side.scales.shape for side in (source, target) if side]
    channels = max(map(math.prod, shapes), default=1)
    if source and not target and case.get("perm") == [2, 0, 1] and x.shape[-1] == 3:
        options = cv2.dnn.Image2BlobParams()
        options.mean, options.scalefactor = (np.resize(a, 3).tolist() for a in source[::-1])
        yield cv2.dnn.blobFromImageWithParams, x, out[None], options
    if "index" in case or "perm" in case:
        return
    if x.itemsize == 1 and channels <= 4 and all(math.prod(shape[:-1]) == 1 for shape in shapes):
        codes = np.arange(256, dtype=np.uint8).view(x.dtype).repeat(channels)
        table = conversions.converted(case, codes.reshape(256, channels), out.dtype)
        yield cv2.LUT, _pixels(x, channels), _pixels(table, channels), _pixels(out, channels)
    if channels == 1 and {case["dtype"], case["to"]} <= DEPTHS.keys():
        # Python has no convertTo, and this is the nearest call.
        offset, one = conversions.converted(case, np.array([0, 1]), np.float32).ravel().tolist()
        row = x.reshape(1, -1)
        yield (
            cv2.addWeighted,
            row,
            one - offset,
            row,
            0,
            offset,
            out.reshape(1, -1),
            DEPTHS[case["to"]],
        )


def _calls(case: Case, inputs: Arrays, outputs: Arrays) -> Calls:
    x, out = inputs[0], outputs[0]
    match case["op"]:
        case "slice" | "strided_slice":
            yield from _subscript(case, x, out)
        case "pad" if x.flags.c_contiguous:
            yield from _pad(case, x, out)
        case "split":
            yield from _planes(x, outputs, splits=True)
        case "concat":
            yield from _planes(out, inputs, splits=False)
        case "transpose":
            yield from _transpose(case, x, out)
        case "reduce" if "quantization" not in case:
            yield from _reduce(case, x, out)
        case "convert":
            yield from _convert(case, x, out)


def _serves(step: Step, run: Run) -> bool:
    try:
        return step.is_done_by(run)
    except cv2.error:
        return False


def _trial_seconds(run: Run) -> float:
    return min(timeit.repeat(run, repeat=3, number=1))


class OpenCv:
    def __init__(self, threads: int) -> None:
        cv2.setNumThreads(threads)
        self.version = str(cv2.__version__)

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        runs = (each(call[0], [call[1:]]) for call in _calls(case, inputs, outputs))
        step = Step(case, inputs, outputs)
        right = list(filter(partial(_serves, step), runs))
        with step.kept():
            return min(right, key=_trial_seconds, default=None)
