"""Moves a model's layout nodes to the domain of the stridepack custom operators."""

import argparse

import onnx
from onnx import TensorProto

DOMAIN = "stridepack"
# The opset in which the last of these operators' attributes became inputs.
MIN_OPSET = 18
# ONNX's two names for its own domain.
ONNX_DOMAINS = ("", "ai.onnx")

# The element types of register.c.
REDUCIBLE = {
    TensorProto.FLOAT,
    TensorProto.FLOAT16,
    TensorProto.BFLOAT16,
    TensorProto.DOUBLE,
    TensorProto.INT32,
    TensorProto.INT64,
}
MOVABLE = REDUCIBLE | {
    TensorProto.BOOL,
    TensorProto.INT8,
    TensorProto.UINT8,
    TensorProto.INT16,
    TensorProto.UINT16,
    TensorProto.UINT32,
    TensorProto.UINT64,
}
# For each operator, its element types and the inputs that ONNX also allows to be int32.
OPERATORS: dict[str, tuple[set[TensorProto.DataType], slice]] = {
    "Slice": (MOVABLE, slice(1, None)),
    "Pad": (MOVABLE, slice(3, None)),
    "Split": (MOVABLE, slice(0)),
    "Concat": (MOVABLE, slice(0)),
    "Transpose": (MOVABLE, slice(0)),
    "ReduceMean": (REDUCIBLE, slice(0)),
}


def is_supported(node: onnx.NodeProto, types: dict[str, int]) -> bool:
    if node.domain not in ONNX_DOMAINS or node.op_type not in OPERATORS:
        return False
    element_types, indices = OPERATORS[node.op_type]
    return types.get(node.input[0]) in element_types and all(
        types.get(name) == TensorProto.INT64 for name in node.input[indices] if name
    )


def convert(model: onnx.ModelProto) -> onnx.ModelProto:
    """Returns a copy of `model` in which stridepack runs every node that it supports."""
    for opset in model.opset_import:
        if opset.domain in ONNX_DOMAINS and opset.version < MIN_OPSET:
            raise ValueError(
                f"the model has opset {opset.version}, but {MIN_OPSET} or later is needed; "
                "onnx.version_converter can raise it"
            )
    # ONNX Runtime cannot infer shapes through custom nodes, so the copy records them.
    model = onnx.shape_inference.infer_shapes(model)
    graph = model.graph
    types = {tensor.name: tensor.data_type for tensor in graph.initializer}
    for value in (*graph.input, *graph.value_info, *graph.output):
        types[value.name] = value.type.tensor_type.elem_type
    for node in graph.node:
        if is_supported(node, types):
            node.domain = DOMAIN
    if all(opset.domain != DOMAIN for opset in model.opset_import):
        model.opset_import.add(domain=DOMAIN, version=1)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="an ONNX model")
    parser.add_argument("output", help="where to save the converted model")
    arguments = parser.parse_args()
    try:
        model = convert(onnx.load(arguments.input))
    except (OSError, ValueError) as error:
        parser.error(str(error))
    onnx.save(model, arguments.output)
    moved = sum(node.domain == DOMAIN for node in model.graph.node)
    print(f"{moved} of {len(model.graph.node)} nodes run on stridepack")


if __name__ == "__main__":
    main()
