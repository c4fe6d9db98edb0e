"""One operator on its tensors, and the check of a library's result."""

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

    def is_done_by(self, run: Run) -> bool:
        wanted = [output.copy() for output in self.outputs]
        for output in self.outputs:
            output[...] = 0
        try:
            own = run()
            results = map(np.asarray, own if isinstance(own, list) else self.outputs)
            pairs = zip(results, wanted, strict=True)
            return all(cases.agrees(self.case, self.inputs, got, want) for got, want in pairs)
        finally:
            for output, want in zip(self.outputs, wanted, strict=True):
                output[...] = want
