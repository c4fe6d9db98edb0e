"""Says an ONNX node as steps of a graph."""

from collections.abc import Callable, Sequence

import nchwc
import numpy as np
import onnx
from signatures import MOVABLE, ONNX_DOMAINS, SIGNATURES, is_supported
from steps import (
    BLOCK_ORDERS,
    CLAMP_BACKWARD_BEGIN,
    PAD_MODES,
    UNBOUNDED_MIRROR,
    UNEVEN_SPLIT,
    Kind,
    Node,
    Operand,
    Step,
)
from tensors import Tensors, UnknownError

DOMAINS = (*ONNX_DOMAINS, "com.microsoft", nchwc.DOMAIN)
FAR_END = 2**63 - 1
# Resize's pairs of a coordinate mode and a rounding under which output i reads input i // factor.
REPEATING_MODES = {(b"asymmetric", b"floor")} | {
    (coordinates, rounding)
    for coordinates in (b"half_pixel", b"half_pixel_symmetric", b"pytorch_half_pixel")
    for rounding in (b"round_prefer_floor", b"round_prefer_ceil")
}


def lower_slice(node: Node) -> Step:
    return node.step(Kind.SLICE, *map(node.values, (1, 2, 3, 4)), flags=CLAMP_BACKWARD_BEGIN)


def drop_axes(node: Node, axes: list[int], index: int) -> Step:
    indices = [index] * len(axes)
    return node.step(Kind.SLICE, indices, indices, axes, settings=(2 ** len(axes) - 1, 0))


def lower_gather(node: Node) -> Step | None:
    axis = node.attributes.get("axis", 0)
    indices = node.constant(1)
    if indices.ndim == 0:
        return drop_axes(node, [axis], int(indices))
    # A slice would clamp the indices that Gather refuses.
    extent = node.tensors.extent(node.data, axis)
    if indices.ndim > 1 or indices.size == 0 or indices.min() < -extent or indices.max() >= extent:
        return None
    indices = indices % extent
    stride, *others = np.unique(np.diff(indices)).tolist() or [1]
    if others or stride == 0:
        return None
    end = int(indices[-1]) + stride
    return node.step(
        Kind.SLICE, [int(indices[0])], [end if end >= 0 else -FAR_END], [axis], [stride]
    )


def lower_reshape(node: Node) -> Step | None:
    shape = node.values(1)
    if node.attributes.get("allowzero") and 0 in shape:
        return None
    return node.step(Kind.RESHAPE, shape)


def lower_flatten(node: Node) -> Step | None:
    if node.attributes.get("axis", 1) == 1:
        return node.step(Kind.RESHAPE, [0, -1])
    shape = node.tensors.shape(node.proto.output[0])
    if 0 in shape or shape == [None, None]:
        return None
    return node.step(Kind.RESHAPE, [extent or -1 for extent in shape])


def lower_squeeze(node: Node) -> Step:
    axes = node.values(1) or [
        axis for axis in range(node.rank()) if node.tensors.extent(node.data, axis) == 1
    ]
    return drop_axes(node, axes, 0)


def lower_unsqueeze(node: Node) -> Step:
    axes = node.values(1)
    rank = node.rank() + len(axes)
    new_axes = sum(1 << axis % rank for axis in axes)
    return node.step(Kind.SLICE, [0] * rank, [FAR_END] * rank, settings=(0, new_axes))


def lower_resize(node: Node) -> Step | None:
    get = node.attributes.get
    modes = (
        get("coordinate_transformation_mode", b"half_pixel"),
        get("nearest_mode", b"round_prefer_floor"),
    )
    if (
        get("mode", b"nearest") != b"nearest"
        or modes not in REPEATING_MODES
        or get("keep_aspect_ratio_policy", b"stretch") != b"stretch"
    ):
        return None
    factors = np.ones(node.rank())
    axes = list(get("axes", range(node.rank())))
    extents = (max(node.tensors.extent(node.data, axis), 1) for axis in axes)
    factors[axes] = node.values(2) or np.divide(node.values(3), list(extents))
    if (factors < 1).any() or (factors % 1).any():
        return None
    return node.step(Kind.UPSAMPLE, factors.astype(int).tolist())


def lower_blocks(kind: Kind, node: Node) -> Step:
    order = BLOCK_ORDERS.index(node.attributes.get("mode", b"DCR"))
    return node.step(kind, settings=(order, node.attributes["blocksize"]))


def lower_split(node: Node) -> Step:
    settings = (node.attributes.get("axis", 0), len(node.proto.output))
    flags = UNEVEN_SPLIT if "num_outputs" in node.attributes else 0
    return node.step(Kind.SPLIT, node.values(1), settings=settings, flags=flags)


def concat_step(node: Node, pieces: Sequence[Operand]) -> Step | None:
    # ONNX Runtime ignores an empty input's other extents, and a graph does not.
    if 0 in map(node.tensors.count, node.proto.input):
        return None
    return Step(Kind.CONCAT, pieces, settings=(node.attributes["axis"], 0))


def lower_pad(node: Node) -> Step:
    pads = node.values(1)
    half = len(pads) // 2
    element = node.constant(2).tobytes() if node.has(2) else b""
    value = np.frombuffer(element.ljust(8, b"\0"), np.int64).tolist()
    mode = PAD_MODES.index(node.attributes.get("mode", b"constant"))
    arrays = (pads[:half], pads[half:], node.values(3), value)
    return node.step(Kind.PAD, *arrays, settings=(mode, 0), flags=UNBOUNDED_MIRROR)


def convert_step(node: Node, data: str, scalings: Sequence[Operand]) -> Step:
    """`scalings` are the input's scales and zero points, and then the output's."""
    to = node.tensors.types[node.proto.output[0]]
    return Step(Kind.CONVERT, [data, *scalings], settings=(to, 0))


def lower_scaled(node: Node) -> Step | None:
    if node.attributes.get("block_size"):
        return None
    shape = []
    if node.constant(1).size != 1:
        shape = [-1] + [1] * (node.rank() - 1 - node.attributes.get("axis", 1) % node.rank())
    sides = [[None, None], node.scaling(1, shape)]
    before, after = sides if node.proto.op_type == "QuantizeLinear" else reversed(sides)
    return convert_step(node, node.data, [*before, *after])


def lower_quantized_concat(node: Node) -> Step | None:
    """What ONNX Runtime makes of a Concat between DequantizeLinear and QuantizeLinear."""
    common = node.scaling(0)
    pieces: list[Operand] = []
    for index in range(2, len(node.proto.input), 3):
        data, own = node.proto.input[index], node.scaling(index + 1)
        pieces.append(data if own == common else convert_step(node, data, own + common))
    return concat_step(node, pieces)


# ONNX Runtime runs these without a copy.
VIEWS: dict[str, Callable[[Node], Step | None]] = {
    "Reshape": lower_reshape,
    "Flatten": lower_flatten,
    "Squeeze": lower_squeeze,
    "Unsqueeze": lower_unsqueeze,
    "Identity": lambda node: node.step(Kind.SLICE),
}
LOWERINGS = VIEWS | {
    "Slice": lower_slice,
    "Gather": lower_gather,
    "Transpose": lambda node: node.step(Kind.TRANSPOSE, node.attributes.get("perm", [])),
    "Expand": lambda node: node.step(Kind.BROADCAST, node.values(1)),
    "Tile": lambda node: node.step(Kind.TILE, node.values(1)),
    "Resize": lower_resize,
    "DepthToSpace": lambda node: lower_blocks(Kind.DEPTH_TO_SPACE, node),
    "SpaceToDepth": lambda node: lower_blocks(Kind.SPACE_TO_DEPTH, node),
    "Split": lower_split,
    "Concat": lambda node: concat_step(node, node.proto.input),
    "QLinearConcat": lower_quantized_concat,
    "Pad": lower_pad,
    "Cast": lambda node: convert_step(node, node.data, [None] * 4),
    "QuantizeLinear": lower_scaled,
    "DequantizeLinear": lower_scaled,
    "ReorderInput": nchwc.lower_reorder_input,
    "ReorderOutput": nchwc.lower_reorder_output,
    "Upsample": nchwc.lower_upsample,
}


def lower(node: onnx.NodeProto, tensors: Tensors) -> Step | None:
    """None if a graph cannot run the node, or the model does not tell enough to know."""
    if node.domain not in DOMAINS or node.op_type not in LOWERINGS:
        return None
    if any(tensors.types.get(name) not in MOVABLE for name in (node.input[0], *node.output)):
        return None
    converts = node.op_type in SIGNATURES and SIGNATURES[node.op_type].returns_second_type
    if converts and not is_supported(node, tensors.types):
        return None
    try:
        return LOWERINGS[node.op_type](Node(node, tensors))
    except UnknownError:
        return None
