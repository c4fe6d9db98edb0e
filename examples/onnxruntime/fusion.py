"""Replaces runs of layout nodes with Graph nodes."""

import graphlib
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import onnx
from lowering import VIEWS, lower
from runs import Runs
from signatures import DOMAIN, is_supported
from steps import Operand, Step
from tensors import Tensors, names_read

MAX_GRAPH_NODES, MAX_GRAPH_TENSORS = 256, 4096
ARRAYS_PER_STEP = 4

Member = tuple[onnx.NodeProto, Step]


def results(members: Sequence[Member]) -> list[tuple[Step, Sequence[str]]]:
    """Each step, and the names of what it writes."""
    return [
        (step, node.output if step is last else [inner_name(step)])
        for node, last in members
        for step in last.flatten()
    ]


def inner_name(step: Step) -> str:
    return f"{DOMAIN}/step{id(step)}"


def fits(members: Sequence[Member]) -> bool:
    steps = results(members)
    written = {name for _, names in steps for name in names}
    read = [operand for step, _ in steps for operand in step.reads if operand is not None]
    inputs = {operand for operand in read if isinstance(operand, str)} - written
    constants = sum(isinstance(operand, np.ndarray) for operand in read)
    most = max(len(written), len(inputs) + constants)
    return most <= MAX_GRAPH_NODES and len(read) <= MAX_GRAPH_TENSORS


def encode(lists: Sequence[Sequence[int]]) -> list[int]:
    return [int(value) for values in lists for value in (len(values), *values)]


def make_graph_node(
    members: Sequence[Member], outputs: list[str], graph: onnx.GraphProto, types: dict[str, int]
) -> onnx.NodeProto:
    """Also adds to `graph` the node's constants, and the type of its workspace."""
    prefix = f"{DOMAIN}/{outputs[0]}"
    constants: dict[tuple[tuple[int, ...], bytes], str] = {}

    def name_of(operand: Operand) -> str:
        if isinstance(operand, Step):
            return inner_name(operand)
        if operand is None or isinstance(operand, str):
            return operand or ""
        key = (operand.shape, operand.tobytes())
        if key not in constants:
            constants[key] = f"{prefix}/scaling{len(constants)}"
            graph.initializer.append(onnx.numpy_helper.from_array(operand, constants[key]))
            types[constants[key]] = onnx.TensorProto.FLOAT
        return constants[key]

    steps = results(members)
    reads = [list(map(name_of, step.reads)) for step, _ in steps]
    written = [name for _, names in steps for name in names]
    inputs = list(dict.fromkeys(n for names in reads for n in names if n and n not in written))
    numbers = {name: number for number, name in enumerate(inputs + written)} | {"": -1}
    lists: list[Sequence[int]] = [[types[n] for n in inputs], [numbers[n] for n in outputs]]
    for (step, _), names in zip(steps, reads, strict=True):
        lists += [[step.kind, step.flags, *step.settings], [numbers[name] for name in names]]
        lists += [*step.arrays, *[[]] * (ARRAYS_PER_STEP - len(step.arrays))]
    workspace = f"{prefix}/workspace"
    graph.value_info.append(
        onnx.helper.make_tensor_value_info(workspace, onnx.TensorProto.UINT8, [None])
    )
    summary = " ".join(node.op_type for node, _ in members)
    return onnx.helper.make_node(
        "Graph", inputs, [*outputs, workspace], prefix, summary, DOMAIN, program=encode(lists)
    )


def in_order(nodes: Sequence[onnx.NodeProto]) -> list[onnx.NodeProto]:
    writers = {name: i for i, node in enumerate(nodes) for name in node.output}
    sources = {
        i: [writers[name] for name in names_read(node) if name in writers]
        for i, node in enumerate(nodes)
    }
    return [nodes[i] for i in graphlib.TopologicalSorter(sources).static_order()]


def replace_nodes(graph: onnx.GraphProto, nodes: Sequence[onnx.NodeProto]) -> None:
    """Leaves out the nodes and constants that no output needs."""
    needed = {value.name for value in (*graph.input, *graph.output)}
    live = []
    for node in reversed(in_order(nodes)):
        if needed.intersection(node.output):
            live.append(node)
            needed.update(names_read(node), filter(None, node.output))
    graph.ClearField("node")
    graph.node.extend(reversed(live))
    for values in (graph.initializer, graph.value_info):
        for index in reversed(range(len(values))):
            if values[index].name not in needed:
                del values[index]


def add_graph_nodes(
    graph: onnx.GraphProto, keep: Collection[str], fuse: bool, min_elements: int
) -> None:
    """A run of one node stays if a custom operator of its own can take it, and so do small runs."""
    # What is left is then in order, and has a reader.
    replace_nodes(graph, list(graph.node))
    tensors = Tensors(graph)
    nodes = list(graph.node)
    members = {
        i: (node, step)
        for i, node in enumerate(nodes)
        if node.op_type not in keep and (step := lower(node, tensors))
    }
    views = {i for i in members if nodes[i].op_type in VIEWS}
    runs = Runs(nodes, views)

    def run_fits(run: list[int]) -> bool:
        return fits([members[i] for i in run])

    movers = {i for i in members.keys() - views if run_fits(runs.with_views([i]))}
    readers: dict[str, set[int | None]] = defaultdict(set)
    reads = [
        (i, name) for i, node in enumerate(nodes) if i not in views for name in names_read(node)
    ]
    for reader, name in (*reads, *((None, value.name) for value in graph.output)):
        readers[runs.viewed(name)].add(reader)

    fused, replaced = [], set()
    for run in runs.find(movers, run_fits) if fuse else [[i] for i in sorted(movers)]:
        if all(tensors.is_small(nodes[i], min_elements) for i in run):
            continue
        if len(run) > 1 or not is_supported(nodes[run[0]], tensors.types):
            outputs = [name for i in run for name in nodes[i].output if readers[name] - set(run)]
            inside = [members[i] for i in runs.with_views(run)]
            fused.append(make_graph_node(inside, outputs, graph, tensors.types))
            replaced.update(run)
    replace_nodes(graph, [node for i, node in enumerate(nodes) if i not in replaced] + fused)
