"""The custom operators that run one ONNX node each, and the nodes that they accept."""

from typing import NamedTuple

import onnx
from onnx import TensorProto

DOMAIN = "stridepack"
# The opset in which the last of these operators' attributes became inputs.
MIN_OPSET = 18
# ONNX's two names for its own domain.
ONNX_DOMAINS = ("", "ai.onnx")

F32: set[int] = {TensorProto.FLOAT}
I64: set[int] = {TensorProto.INT64}
INDICES = I64 | {TensorProto.INT32}
QUANTIZED: set[int] = {TensorProto.INT8, TensorProto.UINT8, TensorProto.INT16, TensorProto.UINT16}
REDUCIBLE = F32 | INDICES | {TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE}
NUMBERS = REDUCIBLE | QUANTIZED
CASTABLE = NUMBERS | {TensorProto.BOOL}
MOVABLE = CASTABLE | {TensorProto.UINT32, TensorProto.UINT64}


class Signature(NamedTuple):
    """As in signatures.c: a letter for each input that decides, and what T and U may be."""

    inputs: str
    types: set[int]
    second_types: set[int] = I64
    returns_second_type: bool = False


SIGNATURES = {
    "Slice": Signature("TUUUU", MOVABLE),
    "Pad": Signature("TUTU", MOVABLE),
    "Split": Signature("T", MOVABLE),
    "Concat": Signature("T", MOVABLE),
    "Transpose": Signature("T", MOVABLE),
    "ReduceMean": Signature("T", REDUCIBLE),
    "Gather": Signature("TU", MOVABLE, INDICES),
    "GatherElements": Signature("TU", MOVABLE, INDICES),
    "GatherND": Signature("TU", MOVABLE),
    "ScatterElements": Signature("TU", MOVABLE, INDICES),
    "ScatterND": Signature("TU", MOVABLE),
    "ArgMax": Signature("T", NUMBERS),
    "ArgMin": Signature("T", NUMBERS),
    "Cast": Signature("T", CASTABLE, CASTABLE, returns_second_type=True),
    "QuantizeLinear": Signature("TTU", F32, QUANTIZED, returns_second_type=True),
    "DequantizeLinear": Signature(
        "TUT",
        QUANTIZED | {TensorProto.INT32},
        F32 | {TensorProto.FLOAT16},
        returns_second_type=True,
    ),
}
# Attributes that the custom operators do not read, and the values that they act as if they had.
FIXED_ATTRIBUTES = {"reduction": [b"none"], "precision": [0, TensorProto.FLOAT]}


def opset_of(model: onnx.ModelProto) -> int:
    versions = (opset.version for opset in model.opset_import if opset.domain in ONNX_DOMAINS)
    return min(versions, default=MIN_OPSET)


def has_supported_types(node: onnx.NodeProto, types: dict[str, int]) -> bool:
    signature = SIGNATURES[node.op_type]
    tensors = list(zip(signature.inputs, node.input, strict=False))
    if signature.returns_second_type:
        tensors.append(("U", node.output[0]))
    for letter, allowed in (("T", signature.types), ("U", signature.second_types)):
        found = {types.get(name) for kind, name in tensors if name and kind == letter}
        if len(found) > 1 or not found <= allowed:
            return False
    return True


def is_supported(node: onnx.NodeProto, types: dict[str, int]) -> bool:
    return (
        node.domain in ONNX_DOMAINS
        and node.op_type in SIGNATURES
        and has_supported_types(node, types)
        and all(
            onnx.helper.get_attribute_value(attribute) in FIXED_ATTRIBUTES[attribute.name]
            for attribute in node.attribute
            if attribute.name in FIXED_ATTRIBUTES
        )
    )


def move_to_domain(node: onnx.NodeProto, types: dict[str, int]) -> None:
    node.domain = DOMAIN
    if SIGNATURES[node.op_type].returns_second_type:
        node.op_type += "_" + TensorProto.DataType.Name(types[node.output[0]])
