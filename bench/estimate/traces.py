"""Reads what probe.cc executed under Bochs or qemu."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

WINDOWS, WINDOW_LENGTH = 24, 160  # as probe.cc takes them under Bochs


@dataclass
class Trace:
    title: str
    size: int  # bytes written, or for a reduction read
    count: int  # instructions of one run
    sample: list[int]  # the addresses executed in windows spread over the run


def _windows(blocks: list[range]) -> tuple[int, list[int]]:
    count = sum(map(len, blocks))
    skip = max(count // WINDOWS - WINDOW_LENGTH, 0)
    addresses = itertools.chain.from_iterable(blocks)
    bounds = [(skip // 2, skip // 2 + WINDOW_LENGTH)] + [(skip, skip + WINDOW_LENGTH)] * WINDOWS
    return count, [at for bound in bounds[:WINDOWS] for at in itertools.islice(addresses, *bound)]


def read(lines: Iterable[str], isa: str) -> Iterator[Trace]:
    """Bochs gives a line of "steps". qemu lists each block once, then names it as it runs."""
    translated: dict[int, range] = {}
    executed: list[range] = []
    first = None
    for line in lines:
        if line.startswith("Trace "):
            executed.append(translated[int(line.split("/")[1], 16)])
        elif line.startswith("IN:"):
            first = None
        elif line.startswith("0x"):
            address = int(line[: line.index(":")], 16)
            first = first or address
            translated[first] = range(first, address + 4, 4)
        elif line.startswith("isa ") and line.split()[1] != isa:
            sys.exit(f"the library chose {line.split()[1]}, not {isa}")
        elif line.startswith("begin "):
            _, title, size = line.split()
            executed, steps = [], []
        elif line.startswith("steps "):
            steps = [int(word) for word in line.split()[1:]]
        elif line.strip() == "end":
            count, sample = (
                (steps[0], list(itertools.accumulate(steps[1:]))) if steps else _windows(executed)
            )
            yield Trace(title, int(size), count, sample)
