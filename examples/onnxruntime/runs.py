"""Groups a model's nodes into the runs that one graph each can replace."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import onnx
from tensors import names_read


class Runs:
    """Nodes are named by their positions, which must be in topological order.

    A view, such as a Reshape, is in no run: whoever reads it counts as reading what it views. Each
    run then takes a copy of the views that it reads, so no run has to write a view.
    """

    def __init__(self, nodes: Sequence[onnx.NodeProto], views: set[int]) -> None:
        self.nodes = nodes
        self.views = views
        self.writers = {name: i for i, node in enumerate(nodes) for name in node.output if name}

    def chain(self, name: str) -> list[int]:
        """The views that lead to a tensor, last first, and the node that wrote its bytes if any."""
        chain: list[int] = []
        while name in self.writers:
            chain.append(self.writers[name])
            if chain[-1] not in self.views:
                break
            name = self.nodes[chain[-1]].input[0]
        return chain

    def viewed(self, name: str) -> str:
        """The tensor whose bytes this one is."""
        views = [i for i in self.chain(name) if i in self.views]
        return self.nodes[views[-1]].input[0] if views else name

    def upstream(self, index: int) -> set[int]:
        return {i for name in names_read(self.nodes[index]) for i in self.chain(name)}

    def with_views(self, run: Sequence[int]) -> list[int]:
        return sorted({*run, *(view for i in run for view in self.upstream(i) & self.views)})

    def find(self, movers: set[int], fits: Callable[[list[int]], bool]) -> list[list[int]]:
        """Joins the movers that feed each other, as long as the run `fits` and closes no cycle."""
        run_of = {i: [i] for i in range(len(self.nodes))}
        readers: dict[int, list[int]] = defaultdict(list)

        def next_runs(first: int) -> set[int]:
            """A run goes by its first node."""
            return {run_of[reader][0] for i in run_of[first] for reader in readers[i]} - {first}

        def has_detour(start: int, goal: int) -> bool:
            seen = frontier = next_runs(start) - {goal}
            while frontier and goal not in frontier:
                frontier = set().union(*map(next_runs, frontier)) - seen
                seen = seen | frontier
            return goal in frontier

        for index in sorted(run_of.keys() - self.views):
            # The nearest comes first: once joined, it is no longer a detour from the others.
            sources = sorted(self.upstream(index) - self.views, reverse=True)
            for source in sources:
                readers[source].append(index)
            for source in sources:
                theirs, ours = run_of[source], run_of[index]
                if theirs is ours or not {source, index} <= movers:
                    continue
                joined = sorted(theirs + ours)
                if fits(self.with_views(joined)) and not has_detour(theirs[0], ours[0]):
                    run_of.update(dict.fromkeys(joined, joined))
        return [run_of[i] for i in sorted(movers) if run_of[i][0] == i]
