"""The libraries, each set up as well as its API allows: planned once, outputs preallocated."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from race.cases import Arrays, Case

# A call that cannot write into the given outputs returns a list of its own.
Run = Callable[[], Any]


class Engine(Protocol):
    version: str

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        """The call to time, or None where the library cannot do the case.

        The tensors of a copy and the input of a pad may be strided views. The caller keeps them
        alive. Indices are the second input.
        """


def each(function: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> Run:
    listed = list(calls)

    def run() -> None:
        for arguments in listed:
            function(*arguments)

    return run
