"""The time in a model's movement nodes, from ONNX Runtime's profiler."""

import json
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import onnx
from lowering import LOWERINGS, VIEWS
from signatures import DOMAIN, SIGNATURES

# These count whether or not the converter can take them.
MOVEMENT = {*LOWERINGS, *SIGNATURES, "ReverseSequence", "Compress", "Trilu"}


def is_movement(node: onnx.NodeProto) -> bool:
    interpolates = node.op_type in ("Resize", "Upsample") and any(
        attribute.name == "mode" and attribute.s != b"nearest" for attribute in node.attribute
    )
    return node.domain == DOMAIN or (node.op_type in MOVEMENT and not interpolates)


def typical(times: Sequence[float]) -> float:
    """The faster half's mean: it drops disturbed runs, and resolves parts of a microsecond."""
    return statistics.fmean(sorted(times)[: (len(times) + 1) // 2])


def read_profile(path: str) -> dict[str, float]:
    """Microseconds by the node's name."""
    times = defaultdict(list)
    for event in json.loads(Path(path).read_text()):
        if event["cat"] == "Node":
            times[event["name"].removesuffix("_kernel_time")].append(event["dur"])
    return {name: typical(samples) for name, samples in times.items()}


def profiler_overhead(nodes: Sequence[onnx.NodeProto], profile: dict[str, float]) -> float:
    """What the profiler charges a node that does nothing, amid this model's cache misses."""
    return min((profile[node.name] for node in nodes if node.op_type in VIEWS), default=0)


def movement_times(
    nodes: Sequence[onnx.NodeProto], profile: dict[str, float], overhead: float
) -> dict[str, float]:
    """Views count as free, so that taking them into a run gains nothing."""
    return {
        node.name: max(profile[node.name] - overhead, 0)
        for node in nodes
        if is_movement(node) and node.op_type not in VIEWS
    }
