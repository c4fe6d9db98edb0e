"""Checks SPK_MAX_STACK_BYTES against the call graph of a GCC build with -fcallgraph-info=su.

usage: stack_bound.py HEADER BUILD_FOLDER

GCC reports each frame's size and each direct call. The rest is assumed:
- A planner's call through a pointer reaches a kernel: any function of src/microkernels that makes
  no such call itself, or a callback no deeper than those.
- Other calls through pointers reach a private function that nothing calls directly. They nest at
  most three deep: the executor, its task, and the plan's items.
- Functions that call each other in a cycle go round it at most once per axis.
"""

import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

MAX_NESTED_POINTER_CALLS = 3

NODE = re.compile(r'node: { title: "([^"]+)" label: "(.+?)\\n(.*)\\n(\d+) bytes \(([a-z,]+)\)')
EDGE = re.compile(r'edge: { sourcename: "([^"]+)" targetname: "([^"]+)"(?: label: "([^"]+)")?')

# The frames on the stack at one moment, outermost first, as (name, bytes).
Stack = tuple[tuple[str, int], ...]


def size_of(stack: Stack) -> int:
    return sum(size for _, size in stack)


class CallGraph:
    def __init__(self, folder: Path) -> None:
        self.frames: dict[str, tuple[str, int]] = {}
        self.callees: dict[str, set[str]] = defaultdict(set)
        self.kernel_code: set[str] = set()
        self.calls_kernel: set[str] = set()
        self.calls_anything: set[str] = set()
        text = "".join(path.read_text() for path in folder.glob("CMakeFiles/*/src/**/*.ci"))
        for function, name, place, size, kind in NODE.findall(text):
            if kind == "dynamic":
                sys.exit(f"{name} has a frame of unbounded size")
            self.frames[function] = (name, int(size))
            if "/src/microkernels/" in place:
                self.kernel_code.add(function)
        for caller, callee, place in EDGE.findall(text):
            if callee == "__indirect_call":
                is_planner = "/src/planners/" in place
                (self.calls_kernel if is_planner else self.calls_anything).add(caller)
            elif callee in self.frames:
                self.callees[caller].add(callee)

    def reachable(self, function: str) -> set[str]:
        """All that a call may lead to by direct calls: the function itself only if it recurses."""
        found: set[str] = set()
        pending = [function]
        while pending:
            new = self.callees[pending.pop()] - found
            found |= new
            pending += new
        return found


def deepest_stack(graph: CallGraph, max_rank: int) -> Stack:
    reachable = {function: graph.reachable(function) for function in graph.frames}
    pointer_users = graph.calls_kernel | graph.calls_anything
    kernels = [f for f in graph.kernel_code if pointer_users.isdisjoint(reachable[f] | {f})]
    called = set().union(*reachable.values())
    callbacks = [f for f in graph.frames if f not in called and not f.startswith("spk_")]

    def from_any(functions: list[str], pointer_calls: int) -> Stack:
        return max((from_function(f, pointer_calls) for f in functions), key=size_of)

    @cache
    def from_function(function: str, pointer_calls: int) -> Stack:
        cycle = {f for f in reachable[function] if function in reachable[f]}
        group = cycle or {function}
        callees = {callee for f in group for callee in graph.callees[f]} - group
        below = [from_function(callee, pointer_calls) for callee in callees]
        if group & graph.calls_kernel:
            below.append(from_any(kernels, 0))
        if group & graph.calls_anything and pointer_calls > 0:
            below.append(from_any(callbacks, pointer_calls - 1))
        rounds = max_rank + 1 if cycle else 1
        frames = tuple((name, size * rounds) for name, size in map(graph.frames.__getitem__, group))
        return frames + max(below, key=size_of, default=())

    return from_any(list(graph.frames), MAX_NESTED_POINTER_CALLS)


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
