"""ONNX Runtime, as a model with bound inputs and outputs. Only a convert has several nodes."""

from typing import Any

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from race import cases, conversions
from race.cases import Arrays, Case
from race.engines import Run

# An ONNX operator, its constant inputs and its attributes.
Node = tuple[str, list[Any], dict[str, Any]]

INDEXED = {
    ("gather", "axis"): "Gather",
    ("gather", "elements"): "GatherElements",
    ("gather", "nd"): "GatherND",
    ("scatter", "elements"): "ScatterElements",
    ("scatter", "nd"): "ScatterND",
}


def _node(case: Case, x: np.ndarray) -> Node | None:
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
        case "gather" | "scatter" as op if (op, case["indexing"]) in INDEXED:
            attributes = {} if case["indexing"] == "nd" else {"axis": case["axis"]}
            return INDEXED[op, case["indexing"]], [], attributes
        case "arg_reduce":
            return "Arg" + case["fn"].title(), [], {"axis": case["axis"], "keepdims": 0}
    return None


def _cast(source: Any, target: Any) -> list[Node]:
    to = helper.np_dtype_to_tensor_dtype(np.dtype(target))
    return [] if source == target else [("Cast", [], {"to": to})]


def _linear(kind: str, scaling: conversions.Scaling, dtype: Any) -> list[Node]:
    """QuantizeLinear or DequantizeLinear, where it takes the scaling and the type."""
    axes = [axis for axis, extent in enumerate(scaling.scales.shape) if extent > 1]
    if len(axes) > 1 or dtype not in (np.int8, np.uint8):
        return []
    constants = [scaling.scales.squeeze(), scaling.zero_points.squeeze().astype(dtype)]
    return [(kind, constants, {"axis": sum(axes)})]


def _conversion(case: Case, x: np.ndarray, dtype: Any) -> list[Node]:
    moves = [
        case | {"op": op} for op, key in (("slice", "index"), ("transpose", "perm")) if key in case
    ]
    nodes = [node for move in moves if (node := _node(move, x))]
    source, target = conversions.scalings(case)
    if not source and not target:
        return nodes + _cast(x.dtype, dtype)
    widen, narrow = _cast(x.dtype, np.float32), _cast(np.float32, dtype)
    if source:
        widen += [("Sub", [source.zero_points], {}), ("Mul", [source.scales], {})]
        widen = _linear("DequantizeLinear", source, x.dtype) or widen
    if target:
        narrow[:0] = [("Div", [target.scales], {}), ("Add", [target.zero_points], {})]
        narrow = _linear("QuantizeLinear", target, dtype) or narrow
    return nodes + widen + narrow


def _declare(tensors: dict[str, np.ndarray]) -> list[Any]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in tensors.items()
    ]


def _model(chain: list[Node], ins: dict[str, np.ndarray], outs: dict[str, np.ndarray]) -> Any:
    """Each node reads what the one before it made."""
    nodes, fixed, flowing = [], [], [*ins]
    for step, (kind, constants, attributes) in enumerate(chain, 1):
        names = [f"c{step}_{n}" for n in range(len(constants))]
        fixed += list(map(numpy_helper.from_array, map(np.asarray, constants), names))
        made = [*outs] if step == len(chain) else [f"t{step}"]
        nodes.append(helper.make_node(kind, flowing + names, made, **attributes))
        flowing = made
    graph = helper.make_graph(nodes, "case", _declare(ins), _declare(outs), fixed)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)


class OnnxRuntime:
    def __init__(self, threads: int) -> None:
        self.options = onnxruntime.SessionOptions()
        self.options.intra_op_num_threads = threads
        self.options.log_severity_level = 4
        self.version = str(onnxruntime.__version__)

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        if case["op"] == "convert":
            chain = _conversion(case, inputs[0], outputs[0].dtype)
        else:
            chain = [node] if (node := _node(case, inputs[0])) else []
        if not chain:
            return None
        if case["op"] == "scatter":
            # With the output as its data, it works in place.
            inputs = [outputs[0], inputs[1], inputs[0]]
        ins = {f"x{n}": array for n, array in enumerate(inputs)}
        outs = {f"y{n}": array for n, array in enumerate(outputs)}
        model = _model(chain, ins, outs).SerializeToString()
        try:
            session = onnxruntime.InferenceSession(model, self.options)
        except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
            return None
        bound = session.io_binding()
        for bind, side in ((bound.bind_input, ins), (bound.bind_output, outs)):
            for name, array in side.items():
                bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        return lambda: session.run_with_iobinding(bound)
