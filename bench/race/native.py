"""What calling a C library through ctypes takes."""

import ctypes as ct
import os
from collections.abc import Iterable
from typing import Any

import numpy as np


class Quantization(ct.Structure):
    """The same in stridepack and in XNNPACK."""

    _fields_ = (("zero_point", ct.c_int32), ("scale", ct.c_float))


def _array(element: Any, values: Iterable[Any]) -> Any:
    listed = list(values)
    return (element * len(listed))(*listed)


def sizes(values: Iterable[int]) -> Any:
    return _array(ct.c_size_t, values)


def int64s(values: Iterable[int]) -> Any:
    return _array(ct.c_int64, values)


def address(array: np.ndarray) -> ct.c_void_p:
    return ct.c_void_p(array.ctypes.data)


def addresses(arrays: Iterable[np.ndarray]) -> Any:
    return _array(ct.c_void_p, map(address, arrays))


def shape_of(array: np.ndarray) -> list[Any]:
    """The rank and shape arguments."""
    return [ct.c_size_t(array.ndim), sizes(array.shape)]


def shapes_of(arrays: Iterable[np.ndarray]) -> Any:
    return _array(ct.POINTER(ct.c_size_t), (sizes(array.shape) for array in arrays))


def element_strides(array: np.ndarray) -> list[int]:
    return [stride // array.itemsize for stride in array.strides]


def open_library(path: str) -> ct.CDLL:
    """Each library keeps to its own copies of pthreadpool and cpuinfo."""
    return ct.CDLL(path, os.RTLD_LOCAL | os.RTLD_DEEPBIND)


def make_pool(library: ct.CDLL, threads: int) -> ct.c_void_p:
    if threads == 1:
        return ct.c_void_p()
    library.pthreadpool_create.restype = ct.c_void_p
    return ct.c_void_p(library.pthreadpool_create(ct.c_size_t(threads)))
