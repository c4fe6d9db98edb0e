"""stridepack, through its C API."""

import ctypes as ct
from typing import Any

import numpy as np

from race import cases, conversions, native
from race.cases import Arrays, Case
from race.engines import Run
from race.native import address, addresses, int64s, shape_of

MAX_RANK = 16
PAD_MODES = ["constant", "reflect", "symmetric", "edge", "wrap"]
REDUCTIONS = ["sum", "mean", "max", "min"]
DATATYPES = ["f32", "f16", "bf16", "f64", "i8", "u8", "i32", "i64", "i16", "u16", "bool"]
INDEXINGS = ["axis", "elements", "nd"]
INDEX_TYPE = DATATYPES.index("i64")


class SliceSpec(ct.Structure):
    _fields_ = (
        ("count", ct.c_size_t),
        *((name, ct.POINTER(ct.c_int64)) for name in ("begin", "end", "strides", "axes")),
        ("masks", ct.c_uint32 * 5),
    )


class View(ct.Structure):
    _fields_ = (
        ("rank", ct.c_size_t),
        ("shape", ct.c_size_t * MAX_RANK),
        ("strides", ct.c_int64 * MAX_RANK),
        ("offset", ct.c_int64),
        ("capacity", ct.c_size_t),
    )


def _base(array: np.ndarray) -> ct.c_void_p:
    """The start of the smallest buffer that holds the array."""
    return ct.c_void_p(np.lib.array_utils.byte_bounds(array)[0])


def _view(array: np.ndarray) -> Any:
    low, high = np.lib.array_utils.byte_bounds(array)
    offset, capacity = (array.ctypes.data - low) // array.itemsize, (high - low) // array.itemsize
    strides = tuple(native.element_strides(array))
    return ct.byref(View(array.ndim, array.shape, strides, offset, capacity))


def _arguments(case: Case, inputs: Arrays, outputs: Arrays) -> tuple[list[Any], list[Any]]:
    """What create takes before its flags, and what reshape takes after the operator."""
    x = inputs[0]
    element = ct.c_size_t(x.itemsize)
    tensor = shape_of(x) if x.flags.c_contiguous else [_view(x)]
    match case["op"]:
        case "slice":
            offsets = int64s(span.start for span in cases.windows(case, x))
            return [element], [*tensor, offsets, int64s(outputs[0].shape)]
        case "strided_slice":
            spec = SliceSpec(x.ndim, *map(int64s, cases.bounds(case, x)))
            return [element], [*tensor, ct.byref(spec)]
        case "pad":
            value = np.array(case.get("value", 0), x.dtype).tobytes()
            widths = [int64s(case["before"]), int64s(case["after"])]
            return [element, PAD_MODES.index(case["mode"])], [*tensor, *widths, value]
        case "split":
            split = [ct.c_int64(case["axis"]), int64s(case["sizes"])]
            return [element, ct.c_size_t(len(outputs))], tensor + split
        case "concat":
            concat = [ct.c_size_t(x.ndim), native.shapes_of(inputs), ct.c_int64(case["axis"])]
            return [element, ct.c_size_t(len(inputs))], concat
        case "transpose":
            return [element], [*tensor, int64s(case["perm"])]
        case "copy":
            return [element], [_view(x), _view(outputs[0])]
        case "reduce":
            kind = [REDUCTIONS.index(case["fn"]), DATATYPES.index(case["dtype"])]
            pairs = case.get("quantization", [None, None])
            scales = [pair and ct.byref(native.Quantization(*pair)) for pair in pairs]
            return kind + scales, [*tensor, ct.c_size_t(len(case["axes"])), int64s(case["axes"])]
        case "convert":
            types = [DATATYPES.index(case[key]) for key in ("dtype", "to")]
            shapes = [case.get(key) for key in ("input_scaling", "output_scaling")]
            return types, [_view(x), None, *(shape and native.sizes(shape) for shape in shapes)]
        case "gather" | "scatter":
            indexed = shape_of(x if case["op"] == "gather" else outputs[0])
            indices = [*shape_of(inputs[1]), ct.c_int64(case.get("axis", 0)), ct.c_size_t(0)]
            return [element, INDEXINGS.index(case["indexing"]), INDEX_TYPE], indexed + indices
        case "arg_reduce":
            kind = [REDUCTIONS.index(case["fn"]), DATATYPES.index(case["dtype"]), INDEX_TYPE]
            return kind, [*tensor, ct.c_int64(case["axis"])]
    raise ValueError(f"the race has no operator {case['op']}")


class Stridepack:
    def __init__(self, path: str, threads: int) -> None:
        self.lib = native.open_library(path)
        self.lib.spk_get_error_message.restype = self.lib.spk_get_isa.restype = ct.c_char_p
        self.pool = native.make_pool(self.lib, threads)
        self.scalings: list[Any] = []
        number = self.lib.spk_get_version()
        isa = self.lib.spk_get_isa().decode()
        self.version = f"{number // 10000}.{number // 100 % 100}.{number % 100} ({isa})"

    def _call(self, name: str, *arguments: Any) -> None:
        if getattr(self.lib, name)(*arguments):
            raise RuntimeError(self.lib.spk_get_error_message().decode())

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run:
        kind, op = case["op"], ct.c_void_p()
        if kind == "convert":
            inputs = [cases.viewed(case, inputs[0])]
        create, reshape = _arguments(case, inputs, outputs)
        suffix = "" if kind in ("copy", "convert") or inputs[0].flags.c_contiguous else "_view"
        self._call(f"spk_create_{kind}", *create, 0, ct.byref(op))
        self._call(f"spk_reshape_{kind}{suffix}", op, *reshape)
        if kind == "split":
            self._call("spk_setup_split", op, address(inputs[0]), addresses(outputs))
        elif kind == "concat":
            self._call("spk_setup_concat", op, addresses(inputs), address(outputs[0]))
        elif kind == "convert":
            # The operator keeps pointers into these.
            self.scalings += (sides := conversions.scalings(case))
            pointers = [side and addresses(side) for side in sides]
            self._call("spk_setup_convert", op, _base(inputs[0]), address(outputs[0]), *pointers)
        elif "indexing" in case:
            self._call(f"spk_setup_{kind}", op, *map(address, inputs + outputs))
        else:
            self._call("spk_setup_operator", op, _base(inputs[0]), _base(outputs[0]))
        run, pool = self.lib.spk_run_operator, self.pool
        return lambda: run(op, pool)
