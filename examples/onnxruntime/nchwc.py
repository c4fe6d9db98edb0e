"""The layout nodes that ONNX Runtime puts around its convolutions on x86.

Their blocked tensors claim the shape [N, C, H, W], but hold [N, C / block, H, W, block].
"""

import functools

import numpy as np
import onnx.parser
import onnxruntime
from steps import Kind, Node, Step

DOMAIN = "com.microsoft.nchwc"


@functools.cache
def block_size() -> int:
    """It depends on the CPU, and shows in how far a few channels are padded."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 18, "{DOMAIN}" : 1]>
        probe (float[1, 4, 1, 1] x) => (float[1, ?, 1, 1] y) {{ y = {DOMAIN}.ReorderInput(x) }}""")
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return session.run(None, {"x": np.zeros((1, 4, 1, 1), np.float32)})[0].size


def extents(node: Node, *axes: int) -> list[int]:
    return [node.tensors.extent(node.data, axis) for axis in axes]


def unblocked(node: Node) -> Step:
    channels, height, width = extents(node, 1, 2, 3)
    return node.step(Kind.RESHAPE, [0, channels // block_size(), height, width, block_size()])


def lower_reorder_input(node: Node) -> Step | None:
    if node.rank() != 4:
        return None
    last = node.attributes.get("channels_last")
    channels, height, width = extents(node, 3, 1, 2) if last else extents(node, 1, 2, 3)
    block = block_size()
    step = node.step(Kind.TRANSPOSE, [0, 3, 1, 2] if last else range(4))
    if channels % block:
        step = step.then(Kind.PAD, [0], [-channels % block], [1])
    step = step.then(Kind.RESHAPE, [0, -1, block, height, width])
    return step.then(Kind.TRANSPOSE, [0, 1, 3, 4, 2]).then(Kind.RESHAPE, [0, -1, height, width])


def lower_reorder_output(node: Node) -> Step:
    step = unblocked(node).then(Kind.TRANSPOSE, [0, 1, 4, 2, 3])
    step = step.then(Kind.RESHAPE, [0, *extents(node, 1, 2, 3)])
    step = step.then(Kind.SLICE, [0], [node.attributes["channels"]], [1])
    return step.then(Kind.TRANSPOSE, [0, 2, 3, 1]) if node.attributes.get("channels_last") else step


def lower_upsample(node: Node) -> Step | None:
    if node.attributes.get("mode", b"nearest") != b"nearest":
        return None
    factors = node.attributes["scales"]
    shape = np.multiply(extents(node, 1, 2, 3), factors[1:]).tolist()
    return unblocked(node).then(Kind.UPSAMPLE, [*factors, 1]).then(Kind.RESHAPE, [0, *shape])
