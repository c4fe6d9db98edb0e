"""oneDNN's JIT-compiled reorder primitive, which takes any forward strides, and casts."""

import ctypes as ct
import sys
from typing import Any

import numpy as np

from race import cases, conversions, native
from race.cases import Arrays, Case
from race.engines import Run, each

CPU_ENGINE, IN_ORDER_STREAM, SOURCE, TARGET = 1, 1, 1, 17
DATATYPES = {"float16": 1, "float32": 3, "int32": 4, "int8": 5, "uint8": 6}
MAX_RANK = 12


class Argument(ct.Structure):
    _fields_ = (("role", ct.c_int), ("memory", ct.c_void_p))


def _units(array: np.ndarray) -> np.ndarray:
    """The same bits, in one of the two types whose copies have a JIT."""
    return array[..., None].view(np.uint8 if array.itemsize < 4 else np.float32)


class OneDnn:
    def __init__(self) -> None:
        self.lib = native.open_library(f"{sys.prefix}/lib/libdnnl.so")
        self.engine = self._new("dnnl_engine_create", CPU_ENGINE, ct.c_size_t(0))
        self.stream = self._new("dnnl_stream_create", self.engine, IN_ORDER_STREAM)
        self.lib.dnnl_version.restype = ct.POINTER(ct.c_int)
        self.version = ".".join(map(str, self.lib.dnnl_version()[:3]))

    def _new(self, function: str, *arguments: Any) -> ct.c_void_p:
        handle = ct.c_void_p()
        if getattr(self.lib, function)(ct.byref(handle), *arguments):
            raise RuntimeError(f"{function} failed")
        return handle

    def _describe(self, array: np.ndarray) -> tuple[ct.c_void_p, ct.c_void_p]:
        """The array's layout and memory."""
        view, code = array.squeeze(), DATATYPES[array.dtype.name]
        shape, strides = native.int64s(view.shape), native.int64s(native.element_strides(view))
        layout = self._new("dnnl_memory_desc_create_with_strides", view.ndim, shape, code, strides)
        return layout, self._new("dnnl_memory_create", layout, self.engine, native.address(view))

    def _reorder(self, source: np.ndarray, target: np.ndarray) -> tuple[Any, ...]:
        (before, source_memory), (after, target_memory) = map(self._describe, (source, target))
        layouts = (before, self.engine, after, self.engine)
        plan = self._new("dnnl_reorder_primitive_desc_create", *layouts, None)
        arguments = (Argument * 2)(Argument(SOURCE, source_memory), Argument(TARGET, target_memory))
        return self._new("dnnl_primitive_create", plan), self.stream, 2, arguments

    def _cast(self, case: Case, view: np.ndarray, out: np.ndarray) -> Run | None:
        known = {view.dtype.name, out.dtype.name} <= DATATYPES.keys()
        if not known or any(conversions.scalings(case)) or min(view.strides) < 0:
            return None
        return each(self.lib.dnnl_primitive_execute, [self._reorder(view, out)])

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        if case["op"] == "convert":
            return self._cast(case, cases.viewed(case, inputs[0]), outputs[0])
        sources = cases.source_views(case, inputs[0])
        if case["op"] == "concat":
            sources, outputs = inputs, cases.pieces(case, outputs[0])
        if sources is None or min(sources[0].strides) < 0:
            return None
        # An element that is not one unit takes an axis of its own.
        if sources[0].squeeze().ndim >= MAX_RANK:
            return None
        reorders = map(self._reorder, map(_units, sources), map(_units, outputs))
        return each(self.lib.dnnl_primitive_execute, reorders)
