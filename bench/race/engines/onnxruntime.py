"""ONNX Runtime, as a model of one node with bound inputs and outputs."""

from typing import Any

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from race import cases
from race.cases import Arrays, Case
from race.engines import Run


def _node(case: Case, x: np.ndarray) -> tuple[str, list[Any], dict[str, Any]] | None:
    """The ONNX operator, its constant inputs and its attributes."""
    match case["op"]:
        case "slice" | "strided_slice":
            begins, ends, steps = cases.bounds(case, x)
            return "Slice", [begins, ends, range(x.ndim), steps], {}
        case "pad" if case["mode"] != "symmetric" and x.flags.c_contiguous:
            value = np.array(case.get("value", 0), x.dtype)
            return "Pad", [case["before"] + case["after"], value], {"mode": case["mode"]}
        case "split":
            return "Split", [case["sizes"]], {"axis": case["axis"]}
        case "concat":
            return "Concat", [], {"axis": case["axis"]}
        case "transpose":
            return "Transpose", [], {"perm": case["perm"]}
        case "reduce" if "quantization" not in case:
            return "Reduce" + case["fn"].title(), [case["axes"]], {"keepdims": 0}
    return None


def _declare(tensors: dict[str, np.ndarray]) -> list[Any]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in tensors.items()
    ]


class OnnxRuntime:
    def __init__(self, threads: int) -> None:
        self.options = onnxruntime.SessionOptions()
        self.options.intra_op_num_threads = threads
        self.options.log_severity_level = 4
        self.version = str(onnxruntime.__version__)

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        if (described := _node(case, inputs[0])) is None:
            return None
        kind, constants, attributes = described
        ins = {f"x{n}": array for n, array in enumerate(inputs)}
        outs = {f"y{n}": array for n, array in enumerate(outputs)}
        fixed = [numpy_helper.from_array(np.asarray(c), f"c{n}") for n, c in enumerate(constants)]
        node = helper.make_node(kind, [*ins, *(c.name for c in fixed)], [*outs], **attributes)
        graph = helper.make_graph([node], "case", _declare(ins), _declare(outs), fixed)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
        session = onnxruntime.InferenceSession(model.SerializeToString(), self.options)
        bound = session.io_binding()
        for bind, side in ((bound.bind_input, ins), (bound.bind_output, outs)):
            for name, array in side.items():
                bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        return lambda: session.run_with_iobinding(bound)
