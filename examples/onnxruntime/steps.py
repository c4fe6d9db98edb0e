"""The nodes of stridepack/graph.h, in the form that graph.c reads, and the ONNX nodes they say."""

import enum
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import onnx
from numpy.typing import NDArray
from tensors import Tensors


# The values of stridepack.h and stridepack/graph.h, which are part of the ABI.
class Kind(enum.IntEnum):
    SLICE, TRANSPOSE, RESHAPE, BROADCAST, TILE, UPSAMPLE = range(6)
    DEPTH_TO_SPACE, SPACE_TO_DEPTH, SPLIT, CONCAT, PAD, CONVERT = range(6, 12)


PAD_MODES = [b"constant", b"reflect", b"symmetric", b"edge", b"wrap"]
BLOCK_ORDERS = [b"DCR", b"CRD"]
UNBOUNDED_MIRROR, UNEVEN_SPLIT, CLAMP_BACKWARD_BEGIN = 0x2, 0x4, 0x100

# A tensor's name, a step's result, a constant that becomes one more input, or nothing.
Operand: TypeAlias = "str | Step | NDArray[np.float32] | None"


class Step(NamedTuple):
    """DecodeNode in graph.c gives each kind's settings and arrays their meaning."""

    kind: Kind
    reads: Sequence[Operand]
    arrays: Sequence[Sequence[int]] = ()
    settings: tuple[int, int] = (0, 0)
    flags: int = 0

    def then(self, kind: Kind, *arrays: Sequence[int]) -> "Step":
        return Step(kind, [self], arrays)

    def flatten(self) -> list["Step"]:
        """The steps that it reads, and then itself."""
        inner = (operand for operand in self.reads if isinstance(operand, Step))
        return [*(step for operand in inner for step in operand.flatten()), self]


class Node:
    """An ONNX node with what the model tells of its tensors."""

    def __init__(self, proto: onnx.NodeProto, tensors: Tensors) -> None:
        self.proto = proto
        self.tensors = tensors
        self.data: str = proto.input[0]
        self.attributes = {a.name: onnx.helper.get_attribute_value(a) for a in proto.attribute}

    def has(self, index: int) -> bool:
        return index < len(self.proto.input) and self.proto.input[index] != ""

    def constant(self, index: int) -> NDArray[Any]:
        return self.tensors.constant(self.proto.input[index])

    def values(self, index: int) -> list[Any]:
        """Those of a constant input, or none if it is absent."""
        return self.constant(index).ravel().tolist() if self.has(index) else []

    def scaling(self, first: int, shape: Sequence[int] = ()) -> list[Any]:
        """The scale at that input and the zero point after it, as stridepack takes them."""
        return [
            self.constant(index).astype(np.float32).reshape(shape) if self.has(index) else None
            for index in (first, first + 1)
        ]

    def rank(self) -> int:
        return len(self.tensors.shape(self.data))

    def step(self, kind: Kind, *arrays: Sequence[int], **rest: Any) -> Step:
        return Step(kind, [self.data], arrays, **rest)
