"""NumPy, which has one thread."""

import numpy as np

from race import cases
from race.cases import Arrays, Case
from race.engines import Run, each


class NumPy:
    version = np.__version__

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        x, out = inputs[0], outputs[0]
        if (views := cases.source_views(case, x)) is not None:
            return each(np.copyto, zip(outputs, views, strict=True))
        if case["op"] == "concat":
            return lambda: np.concatenate(inputs, case["axis"], out=out)
        if case["op"] == "pad":
            return lambda: [cases.pad(case, x)]
        if "quantization" in case:
            return None
        function, axes = getattr(np, case["fn"]), tuple(case["axes"])
        return lambda: function(x, axis=axes, out=out)
