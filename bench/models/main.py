"""Times whole models in ONNX Runtime: on its own kernels, on ours one by one, and on ours fused."""

import argparse
import os
import statistics
from collections import defaultdict
from pathlib import Path

import onnxruntime
from export import NAMES, exported
from measure import Result, Variant, measure

ROW = "{:<20}{:>9}{:>11}{:>9}{:>8}{:>9}{:>8}{:>10}{:>11}{:>9}{:>8}"


def speed_ups(result: Result) -> tuple[float, float]:
    return result.builtin.total / result.fused.total, result.one_by_one.total / result.fused.total


def print_heading() -> None:
    print(f"ONNX Runtime {onnxruntime.__version__} (ORT), one thread")
    print(f"{'':<20}{'movement nodes, us':>29}{'fused over':>25}{'end to end, ms':>38}")
    variants = ("ORT", "one by one", "fused")
    print(ROW.format("model", *variants, "covered", "ORT", "1 by 1", *variants, "gain"))


def print_row(name: str, result: Result) -> None:
    variants = (result.builtin, result.one_by_one, result.fused)
    row = ROW.format(
        name,
        *(f"{variant.total:.0f}" for variant in variants),
        f"{result.covered:.1%}",
        *(f"{ratio:.2f}x" for ratio in speed_ups(result)),
        *(f"{variant.end_to_end / 1000:.2f}" for variant in variants),
        f"{result.builtin.end_to_end / result.fused.end_to_end:.3f}x",
    )
    print(row, flush=True)


def print_nodes(title: str, variant: Variant) -> None:
    kinds = defaultdict(list)
    for name, microseconds in variant.movement.items():
        node = variant.nodes[name]
        run = f"({node.doc_string})" if node.op_type == "Graph" else ""
        kinds[f"{node.domain or 'onnx'}.{node.op_type}{run}"].append(microseconds)
    for kind, times in sorted(kinds.items(), key=lambda item: -sum(item[1])):
        print(f"  {title:<11}{sum(times):>9.1f} us{len(times):>5} x {kind}")


def named_extent(text: str) -> tuple[str, int]:
    name, extent = text.split("=")
    return name, int(extent)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench models", description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", default=NAMES, help=f".onnx files, or of these: {', '.join(NAMES)}")
    add(
        "--extent",
        type=named_extent,
        action="append",
        default=[],
        metavar="NAME=N",
        help="an input extent that a model leaves open (default: 1)",
    )
    add("--seconds", type=float, default=8, help="time spent on running each model (default: 8)")
    add("--nodes", action="store_true", help="also list the time by kind of node and of run")
    add("--exports", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for model in arguments.models:
        if model not in NAMES and not Path(model).is_file():
            parser.error(f"'{model}' is neither a file nor one of {', '.join(NAMES)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    paths = [exported(m, arguments.exports) if m in NAMES else Path(m) for m in arguments.models]
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_heading()
    ratios = []
    for path in paths:
        result = measure(path, dict(arguments.extent), arguments.seconds)
        if not (result.builtin.total and result.fused.total):
            print(f"{path.stem:<20}has no movement that the profiler can time")
            continue
        print_row(path.stem, result)
        if arguments.nodes:
            print(f"  {result.overhead:.1f} us of the profiler's own is taken off each node")
            print_nodes("ORT", result.builtin)
            print_nodes("one by one", result.one_by_one)
            print_nodes("fused", result.fused)
        ratios.append(speed_ups(result))
    print(
        "all", *(f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    )


if __name__ == "__main__":
    main()
