"""Checks SPK_MAX_STACK_BYTES against the call graph of a GCC build with -fcallgraph-info=su.

usage: stack_bound.py HEADER BUILD_FOLDER

GCC reports each frame's size and each direct call. A run goes from the API through an engine, a
plan, Threads::Share, a task and a stage to a kernel, and several of those calls are through
pointers. `pointer_targets` says what each may reach. The check fails on a call through a pointer
that has no rule there, and on a private function that no rule leads to.

Functions that call each other directly in a cycle are taken to go round it once per axis at most.
"""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

# On x86-64 the innermost function may use this much below its frame.
RED_ZONE = 128

# The source that hands tasks to threads, and the functions by which it calls them.
SHARING = "base/tasks.cc"
TASK = r"Threads::Share<.*::_FUN\("

NODE = re.compile(r'node: { title: "([^"]+)" label: "(.+?)\\n(.*)\\n(\d+) bytes \(([a-z,]+)\)')
EDGE = re.compile(r'edge: { sourcename: "([^"]+)" targetname: "([^"]+)"(?: label: "([^"]+)")?')

# The frames on the stack at one moment, outermost first, as (name, bytes).
Stack = tuple[tuple[str, int], ...]
Calls = dict[str, set[str]]


@dataclass
class Function:
    name: str
    file: str
    unit: str  # the source that was compiled, where `file` may be a header
    frame: int


def size_of(stack: Stack) -> int:
    return sum(size for _, size in stack)


def file_of(place: str) -> str:
    """The path below src/ of "path:line:column"."""
    return place.split(":")[0].rpartition("/src/")[2]


def reachable(calls: Calls, function: str) -> set[str]:
    """All that a call may lead to: the function itself only if it recurses."""
    found: set[str] = set()
    pending = [function]
    while pending:
        new = calls[pending.pop()] - found
        found |= new
        pending += new
    return found


class CallGraph:
    """Functions go by their symbols, which start with "source file:" if they are private."""

    def __init__(self, folder: Path) -> None:
        self.functions: dict[str, Function] = {}
        self.direct: Calls = defaultdict(set)
        # The files in which a function calls through pointers. Inlining gives it those of others.
        self.pointer_sites: dict[str, set[str]] = defaultdict(set)
        self.calls_once: set[str] = set()

        # The folder may still hold the graphs of sources that have moved.
        built = set(re.findall(r"^build (\S+)\.o:", (folder / "build.ninja").read_text(), re.M))
        units = [unit for unit in sorted(built) if unit.startswith("CMakeFiles/stridepack.dir/")]
        texts = {unit: (folder / f"{unit}.ci").read_text() for unit in units}
        for unit, text in texts.items():
            for symbol, name, place, size, kind in NODE.findall(text):
                if kind == "dynamic":
                    sys.exit(f"{name} has a frame of unbounded size")
                self.functions[symbol] = Function(name, file_of(place), file_of(unit), int(size))
        for caller, callee, place in EDGE.findall("".join(texts.values())):
            if callee == "__indirect_call":
                self.pointer_sites[caller].add(file_of(place))
            elif callee == "pthread_once":
                self.calls_once.add(caller)
            elif "_ZN" in callee or callee in self.functions:
                self.direct[caller].add(self.definition(callee))

    def definition(self, symbol: str) -> str:
        # A complete object's constructor is an alias of the base object's.
        for candidate in symbol, re.sub(r"C1([EI])", r"C2\1", symbol):
            if candidate in self.functions:
                return candidate
        sys.exit(f"the frame of {symbol} is unknown")

    def defined_in(self, prefix: str) -> set[str]:
        return {symbol for symbol, f in self.functions.items() if f.file.startswith(prefix)}

    def named(self, pattern: str) -> set[str]:
        found = {symbol for symbol, f in self.functions.items() if re.search(pattern, f.name)}
        if not found:
            sys.exit(f"no function matches {pattern}")
        return found

    def without_pointer_calls(self, symbols: set[str], prefix: str) -> set[str]:
        """Those that lead to no call through a pointer in the files with that prefix."""
        callers = {
            symbol
            for symbol, files in self.pointer_sites.items()
            if any(file.startswith(prefix) for file in files)
        }
        return {s for s in symbols if callers.isdisjoint(reachable(self.direct, s) | {s})}


def pointer_targets(graph: CallGraph) -> Calls:
    """What each function may call through a pointer."""
    shuffle = "microkernels/generic/shuffle.h"
    tasks = graph.named(TASK)
    run_task = graph.named(r"::RunTask\(void\*")
    parallel_for = graph.named(r"::ParallelFor\b")
    engines = graph.without_pointer_calls(graph.defined_in("operators/"), "operators/")
    graph_engine = graph.without_pointer_calls(graph.defined_in("graph/"), "operators/")
    by_site = {
        # The life cycle calls an operator's engine or its checks, and a graph those of its nodes.
        "operators/": engines | graph_engine,
        "graph/": engines,
        # A view function makes its change to a copy.
        "shapes/": graph.without_pointer_calls(graph.defined_in("shapes/"), ""),
        # A task, at once or through an executor. A task that shared again would make a cycle.
        SHARING: tasks | run_task | parallel_for,
        "planners/": graph.defined_in("microkernels/"),
        # A shuffle kernel picks its passes from a table.
        shuffle: graph.without_pointer_calls(graph.defined_in(shuffle), ""),
    }

    targets: Calls = defaultdict(set)
    for caller, files in graph.pointer_sites.items():
        for file in files:
            rule = next((prefix for prefix in by_site if file.startswith(prefix)), None)
            if rule is None:
                sys.exit(f"no rule says what the call through a pointer in {file} reaches")
            targets[caller] |= tasks if caller in run_task else by_site[rule]
    # These call back through the pool and through libc.
    for caller in parallel_for:
        targets[caller] |= run_task
    for caller in graph.calls_once:
        targets[caller] |= graph.named(r"::(Detect\(\)|MakeOwnMessage\(\)::<lambda)")
    return targets


def deepest_stack(graph: CallGraph, max_rank: int) -> Stack:
    indirect = pointer_targets(graph)
    called = set().union(*graph.direct.values(), *indirect.values())
    for symbol, function in graph.functions.items():
        # GCC emits a private function only if something uses it.
        if ":" in symbol and symbol not in called:
            sys.exit(f"no rule says what calls {function.name}")

    leads_to = {symbol: reachable(graph.direct, symbol) for symbol in graph.functions}
    tasks = graph.named(TASK)
    entered: set[tuple[str, str]] = set()

    def unit_for(symbol: str, callers_unit: str) -> str:
        """Threads::Share is a template, so a plan's task is in the unit of the plan's own call."""
        unit = graph.functions[symbol].unit
        return callers_unit if unit == SHARING else unit

    @cache
    def from_function(symbol: str, unit: str) -> Stack:
        if (symbol, unit) in entered:
            sys.exit(f"{graph.functions[symbol].name} may call itself through a pointer")
        entered.add((symbol, unit))
        cycle = {other for other in leads_to[symbol] if symbol in leads_to[other]}
        group = sorted(cycle) or [symbol]
        callees = {callee for f in group for callee in (graph.direct[f] - cycle) | indirect[f]}
        callees -= {task for task in tasks if graph.functions[task].unit != unit}
        rounds = max_rank + 1 if cycle else 1
        frames = tuple((graph.functions[f].name, graph.functions[f].frame * rounds) for f in group)
        return frames + from_any(callees, unit)

    def from_any(symbols: set[str], unit: str) -> Stack:
        stacks = (from_function(symbol, unit_for(symbol, unit)) for symbol in sorted(symbols))
        return max(stacks, key=size_of, default=())

    return (*from_any(set(graph.functions), SHARING), ("the red zone", RED_ZONE))


def main() -> None:
    header, folder = map(Path, sys.argv[1:])
    limits = dict(re.findall(r"#define SPK_MAX_(\w+) (\d+)", header.read_text()))
    stack = deepest_stack(CallGraph(folder), int(limits["RANK"]))
    for name, size in stack:
        print(f"{size:8}  {name[:90]}")
    print(f"{size_of(stack):8}  bytes at most, of {limits['STACK_BYTES']} allowed")
    if size_of(stack) > int(limits["STACK_BYTES"]):
        sys.exit("the stack may grow past SPK_MAX_STACK_BYTES")


if __name__ == "__main__":
    main()
