"""One operator on its tensors, and the check of a library's result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from race import cases
from race.cases import Arrays, Case
from race.engines import Run


@dataclass
class Step:
    """The outputs hold the right answer, which later steps read."""

    case: Case
    inputs: Arrays
    outputs: Arrays

    @staticmethod
    def of(case: Case, inputs: Arrays, outputs: Arrays | None = None) -> "Step":
        wanted = cases.expected(case, inputs)
        outputs = outputs or [cases.zeros(want.shape, want.dtype) for want in wanted]
        for output, want in zip(outputs, wanted, strict=True):
            output[...] = want
        return Step(case, inputs, outputs)

    @contextmanager
    def kept(self) -> Iterator[Arrays]:
        """Gives a copy of the right answer, and puts that back into the outputs afterwards."""
        wanted = [output.copy() for output in self.outputs]
        try:
            yield wanted
        finally:
            for output, want in zip(self.outputs, wanted, strict=True):
                output[...] = want

    def is_done_by(self, run: Run, ours: bool = False) -> bool:
        with self.kept() as wanted:
            for output in self.outputs:
                output[...] = 0
            own = run()
            results = map(np.asarray, own if isinstance(own, list) else self.outputs)
            pairs = zip(results, wanted, strict=True)
            return all(cases.agrees(self.case, self.inputs, got, want, ours) for got, want in pairs)
