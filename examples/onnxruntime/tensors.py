"""What a model tells of its tensors: their types, shapes and constant values."""

import math
from collections.abc import Iterator
from typing import Any

import onnx
from numpy.typing import NDArray

# An extent that is known only at run time is None.
Shape = list[int | None]


class UnknownError(LookupError):
    """The model does not tell."""


class Tensors:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.types: dict[str, int] = {}
        self._shapes: dict[str, Shape] = {}
        for tensor in graph.initializer:
            self.types[tensor.name] = tensor.data_type
            self._shapes[tensor.name] = list(tensor.dims)
        for value in (*graph.input, *graph.value_info, *graph.output):
            declared = value.type.tensor_type
            self.types[value.name] = declared.elem_type
            if declared.HasField("shape"):
                self._shapes[value.name] = [
                    axis.dim_value if axis.HasField("dim_value") else None
                    for axis in declared.shape.dim
                ]
        # An initializer that is also an input is only a default.
        inputs = {value.name for value in graph.input}
        self._constants = {t.name: t for t in graph.initializer if t.name not in inputs}

    def shape(self, name: str) -> Shape:
        if name not in self._shapes:
            raise UnknownError(name)
        return self._shapes[name]

    def extent(self, name: str, axis: int) -> int:
        extent = self.shape(name)[axis]
        if extent is None:
            raise UnknownError(name)
        return extent

    def count(self, name: str) -> float:
        """Of its elements, or infinity if that is not known."""
        shape = self._shapes.get(name, [None])
        known = [extent for extent in shape if extent is not None]
        return math.prod(known) if 0 in known or known == shape else math.inf

    def is_small(self, node: onnx.NodeProto, limit: int) -> bool:
        """Whether the node moves fewer elements than that."""
        reduces = node.op_type.startswith(("Arg", "Reduce"))
        return sum(map(self.count, node.input[:1] if reduces else node.output)) < limit

    def constant(self, name: str) -> NDArray[Any]:
        if name not in self._constants:
            raise UnknownError(name)
        return onnx.numpy_helper.to_array(self._constants[name])


def names_read(node: onnx.NodeProto) -> Iterator[str]:
    """Its inputs, and all that its branches or its loop's body may take from outside."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        for graph in (attribute.g, *attribute.graphs):
            yield from (value.name for value in graph.output)
            for inner in graph.node:
                yield from names_read(inner)
