"""Hands the nodes that stridepack can run to its custom operators."""

import argparse
from collections.abc import Collection

import onnx
from fusion import add_graph_nodes
from lowering import LOWERINGS
from optimize import optimize
from signatures import DOMAIN, MIN_OPSET, SIGNATURES, is_supported, move_to_domain, opset_of
from tensors import Tensors

# On fewer elements, the call into a custom operator costs more than it can save.
MIN_ELEMENTS = 1024


def convert(
    model: onnx.ModelProto, keep: Collection[str] = (), fuse: bool = True, min_elements: int = 0
) -> onnx.ModelProto:
    """A copy of `model` in which stridepack runs all that it can.

    Operators in `keep` stay, and so do runs whose nodes each move fewer than `min_elements`.
    """
    if opset_of(model) < MIN_OPSET:
        raise ValueError(
            f"the model has opset {opset_of(model)}, but {MIN_OPSET} or later is needed; "
            "optimize raises it"
        )
    # ONNX Runtime cannot infer shapes through custom nodes, so the copy records them.
    model = onnx.shape_inference.infer_shapes(model)
    add_graph_nodes(model.graph, keep, fuse, min_elements)
    tensors = Tensors(model.graph)
    for node in model.graph.node:
        stays = node.op_type in keep or tensors.is_small(node, min_elements)
        if not stays and is_supported(node, tensors.types):
            move_to_domain(node, tensors.types)
    if all(opset.domain != DOMAIN for opset in model.opset_import):
        model.opset_import.add(domain=DOMAIN, version=1)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="an ONNX model")
    parser.add_argument("output", help="where to save the converted model")
    parser.add_argument(
        "--keep",
        nargs="+",
        default=(),
        choices=sorted({*SIGNATURES, *LOWERINGS}),
        metavar="OPERATOR",
        help="operators to leave to ONNX Runtime",
    )
    parser.add_argument(
        "--one-by-one", action="store_true", help="a custom node for each node, and not each run"
    )
    arguments = parser.parse_args()
    try:
        model = optimize(onnx.load(arguments.input))
        model = convert(model, arguments.keep, not arguments.one_by_one, MIN_ELEMENTS)
    except (OSError, RuntimeError, ValueError) as error:
        parser.error(str(error))
    onnx.save(model, arguments.output)
    moved = sum(node.domain == DOMAIN for node in model.graph.node)
    print(f"{moved} of {len(model.graph.node)} nodes run on stridepack")


if __name__ == "__main__":
    main()
