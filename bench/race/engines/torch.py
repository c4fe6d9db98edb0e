"""PyTorch. It has no negative strides, so a reversed input goes through flip."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from race import cases, conversions, indexing
from race.cases import Arrays, Case
from race.engines import Run, each

REDUCTIONS = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin}
PAD_MODES = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}


def _backward_axes(view: np.ndarray) -> list[int]:
    return [axis for axis, stride in enumerate(view.strides) if stride < 0]


def _loader(view: np.ndarray) -> Callable[[], Any]:
    """A call that gives the view as a tensor."""
    backward = _backward_axes(view)
    forward = torch.from_numpy(np.flip(view, tuple(backward)))
    return (lambda: forward.flip(backward)) if backward else (lambda: forward)


def _pad(case: Case, view: np.ndarray) -> Run | None:
    pad, load = torch.nn.functional.pad, _loader(view)
    pairs = list(zip(case["before"], case["after"], strict=True))
    if case["mode"] == "constant":
        widths = [width for pair in reversed(pairs) for width in pair]
        return lambda: [pad(load(), widths, value=case["value"])]
    if (mode := PAD_MODES.get(case["mode"])) is None:
        return None
    if view.ndim == 4 and pairs[3] == (0, 0):
        channels_last, widths = load().permute(0, 3, 1, 2), [*pairs[2], *pairs[1]]
        return lambda: [pad(channels_last, widths, mode).permute(0, 2, 3, 1)]
    # These modes take one or two leading axes without pads.
    leading = min(2, next(axis for axis, pair in enumerate(pairs) if pair != (0, 0)))
    widths = [width for pair in reversed(pairs[leading:]) for width in pair]
    return (lambda: [pad(load(), widths, mode)]) if leading else None


def _convert(case: Case, view: np.ndarray, output: np.ndarray) -> Run:
    load, out = _loader(view), torch.from_numpy(output)
    program = [
        (name, [torch.from_numpy(v) if isinstance(v, np.ndarray) else v for v in operands])
        for name, operands in conversions.steps(case, output.dtype)
    ]
    real = torch.empty(out.shape) if program and out.dtype != torch.float32 else out

    def run() -> None:
        real.copy_(load())
        conversions.take_in_place(torch, program, real)
        if real is not out:
            out.copy_(real)

    return run


def _indexed(case: Case, x: Any, indices: Any, out: Any) -> Run:
    axis, flat = indexing.axis_of(case), indices.reshape(-1)
    packed = [*case["shape"][:axis], -1, *case["shape"][axis + 1 :]]
    match case["op"], case["indexing"]:
        case "gather", "elements":
            return lambda: torch.gather(x, axis, indices, out=out)
        case "scatter", "elements":
            return lambda: out.scatter_(axis, indices, x)
        case "gather", "axis":
            target = out.view(packed)
            return lambda: torch.index_select(x, axis, flat, out=target)
        case "scatter", "axis":
            updates = x.view(packed)
            return lambda: out.index_copy_(axis, flat, updates)
    where = indexing.subscript(case, indices)
    return (lambda: [x[where]]) if case["op"] == "gather" else (lambda: out.index_put_(where, x))


class PyTorch:
    def __init__(self, threads: int) -> None:
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        self.version = str(torch.__version__)

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        outs = [torch.from_numpy(output) for output in outputs]
        if (views := cases.source_views(case, inputs[0])) is not None:
            if not _backward_axes(views[0]):
                sources = map(torch.from_numpy, views)
                return each(torch.Tensor.copy_, zip(outs, sources, strict=True))
            load = _loader(views[0])
            if case["op"] == "copy":
                return lambda: outs[0].copy_(load())
            return lambda: [load()]
        if case["op"] == "pad":
            return _pad(case, inputs[0])
        if case["op"] == "convert":
            return _convert(case, cases.viewed(case, inputs[0]), outputs[0])
        ins = [torch.from_numpy(x) for x in inputs]
        if case["op"] == "concat":
            return lambda: torch.cat(ins, case["axis"], out=outs[0])
        if "indexing" in case:
            return _indexed(case, ins[0], ins[1], outs[0])
        if case["op"] == "arg_reduce":
            find = getattr(torch, "arg" + case["fn"])
            return lambda: find(ins[0], case["axis"], out=outs[0])
        if "quantization" in case:
            return None
        function = REDUCTIONS[case["fn"]]
        return lambda: function(ins[0], case["axes"], out=outs[0])
