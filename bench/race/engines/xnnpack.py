"""XNNPACK's operator API of August 2026 (commit 75db3c0)."""

import ctypes as ct
import math
from typing import Any

import numpy as np

from race import cases, conversions, native
from race.cases import Arrays, Case
from race.engines import Run, each
from race.native import address, shape_of, sizes

REDUCTIONS = {"sum": 0, "mean": 2, "max": 4, "min": 5}
DATATYPES = {"f32": 1, "f16": 2, "i8": 3, "u8": 4}
CONVERT = 5
MAX_RANK = 6


class Xnnpack:
    version = "as supplied"

    def __init__(self, path: str, threads: int) -> None:
        self.lib = native.open_library(path)
        self._call("xnn_initialize", None)
        self.pool = native.make_pool(self.lib, threads)
        self.workspaces: Arrays = []

    def _call(self, name: str, *arguments: Any) -> None:
        if getattr(self.lib, name)(*arguments):
            raise RuntimeError(f"{name} failed")

    def _operator(self, name: str, create: list[Any], reshape: list[Any], *buffers: Any) -> Any:
        op = ct.c_void_p()
        self._call(f"xnn_create_{name}", *create, 0, ct.byref(op))
        self._call(f"xnn_reshape_{name}", op, *reshape, self.pool)
        self._call(f"xnn_setup_{name}", op, *(None if b is None else address(b) for b in buffers))
        return op

    def _copy_rows(self, source: np.ndarray, target: np.ndarray, axis: int, row: int) -> Any:
        """One piece of a split or concat, as in XNNPACK's own subgraphs."""
        rows, width = math.prod(source.shape[:axis]), math.prod(source.shape[axis:])
        strides = [width if side.flags.c_contiguous else row for side in (source, target)]
        reshape = [ct.c_size_t(n) for n in (rows, width, *strides)]
        return self._operator(f"copy_nc_x{8 * source.itemsize}", [], reshape, source, target)

    def _reduce(self, case: Case, x: np.ndarray, out: np.ndarray) -> Any:
        pairs = case.get("quantization", [(0, 1), (0, 1)])
        create = [REDUCTIONS[case["fn"]], DATATYPES[case["dtype"]]]
        scales = [ct.byref(native.Quantization(*pair)) for pair in pairs]
        workspace = None
        if case["dtype"] != "f32" and case["fn"] in ("sum", "mean"):
            workspace = cases.zeros([out.size], np.float32)
            self.workspaces.append(workspace)
        axes = [ct.c_size_t(len(case["axes"])), native.int64s(case["axes"])]
        reshape = [*axes, *shape_of(x), ct.byref(ct.c_size_t())]
        return self._operator("reduce_nd", create + scales, reshape, workspace, x, out)

    def _convert(self, case: Case, x: np.ndarray, out: np.ndarray) -> list[Any]:
        """It takes a dense tensor, with one scale on each 8-bit side and none on a float one."""
        types, scalings = [case["dtype"], case["to"]], conversions.scalings(case)
        counts = [side.scales.size if side else 0 for side in scalings]
        if counts != [int(name in ("i8", "u8")) for name in types] or {*types} - {*DATATYPES}:
            return []
        pairs = [
            s and native.Quantization(int(s.zero_points.item()), s.scales.item()) for s in scalings
        ]
        create = [CONVERT, *map(DATATYPES.get, types), None, None]
        scales = [pair and ct.byref(pair) for pair in pairs]
        reshape = [ct.c_size_t(n) for n in (1, out.size, out.size, out.size)]
        return [self._operator("unary_elementwise_nc", create + scales, reshape, x, out)]

    def _operators(self, case: Case, inputs: Arrays, outputs: Arrays) -> list[Any]:
        x, out = inputs[0], outputs[0]
        suffix = f"nd_x{8 * x.itemsize}"
        match case["op"]:
            case "slice":
                offsets = sizes(span.start for span in cases.windows(case, x))
                reshape = [*shape_of(x), offsets, sizes(out.shape)]
                return [self._operator(f"slice_{suffix}", [], reshape, x, out)]
            case "pad" if case["mode"] == "constant":
                value = np.array(case["value"], x.dtype).tobytes()
                reshape = [*shape_of(x), sizes(case["before"]), sizes(case["after"])]
                return [self._operator(f"constant_pad_{suffix}", [value], reshape, x, out)]
            case "transpose":
                reshape = [*shape_of(x), sizes(case["perm"])]
                return [self._operator(f"transpose_{suffix}", [], reshape, x, out)]
            case "split" | "concat":
                whole, axis = x if case["op"] == "split" else out, case["axis"]
                parts, row = cases.pieces(case, whole), math.prod(whole.shape[axis:])
                sides = (parts, outputs) if case["op"] == "split" else (inputs, parts)
                return [self._copy_rows(a, b, axis, row) for a, b in zip(*sides, strict=True)]
            case "reduce" if case["dtype"] in DATATYPES:
                return [self._reduce(case, x, out)]
            case "convert" if (view := cases.viewed(case, x)).flags.c_contiguous:
                return self._convert(case, view, out)
        return []

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        largest_element = 8 if case["op"] == "transpose" else 4
        if inputs[0].ndim > MAX_RANK or inputs[0].itemsize > largest_element:
            return None
        operators = self._operators(case, inputs, outputs)
        calls = [(op, self.pool) for op in operators]
        return each(self.lib.xnn_run_operator, calls) if calls else None
