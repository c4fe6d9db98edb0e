"""NumPy, which has one thread."""

import numpy as np

from race import cases, conversions, indexing
from race.cases import Arrays, Case
from race.engines import Run, each


def _convert(case: Case, view: np.ndarray, out: np.ndarray) -> Run:
    program = conversions.steps(case, out.dtype)
    real = cases.zeros(out.shape, np.float32) if program and out.dtype != np.float32 else out

    def run() -> None:
        np.copyto(real, view, "unsafe")
        conversions.take_in_place(np, program, real)
        if real is not out:
            np.copyto(out, real, "unsafe")

    return run


def _indexed(case: Case, x: np.ndarray, indices: np.ndarray, out: np.ndarray) -> Run:
    axis = indexing.axis_of(case)
    match case["op"], case["indexing"]:
        case "gather", "axis":
            # In its default mode, take fills a buffer first.
            return lambda: x.take(indices, axis, out, "wrap")
        case "gather", "elements":
            return lambda: [np.take_along_axis(x, indices, axis)]
        case "scatter", "elements":
            return lambda: np.put_along_axis(out, indices, x, axis)
    where = indexing.subscript(case, indices)
    return (lambda: [x[where]]) if case["op"] == "gather" else (lambda: out.__setitem__(where, x))


class NumPy:
    version = np.__version__

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        x, out = inputs[0], outputs[0]
        if (views := cases.source_views(case, x)) is not None:
            return each(np.copyto, zip(outputs, views, strict=True))
        if case["op"] == "concat":
            return lambda: np.concatenate(inputs, case["axis"], out=out)
        if case["op"] == "pad":
            return lambda: [cases.pad(case, x)]
        if case["op"] == "convert":
            return _convert(case, cases.viewed(case, x), out)
        if "indexing" in case:
            return _indexed(case, x, inputs[1], out)
        if case["op"] == "arg_reduce":
            find = getattr(x, "arg" + case["fn"])
            return lambda: find(case["axis"], out=out)
        if "quantization" in case:
            return None
        function, axes = getattr(np, case["fn"]), tuple(case["axes"])
        return lambda: function(x, axis=axes, out=out)
