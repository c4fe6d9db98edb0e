"""Lets ONNX Runtime fold and fuse a model first, since it cannot see into a custom node."""

import tempfile
from pathlib import Path

import onnx
import onnx.version_converter
import onnxruntime
from onnxruntime import GraphOptimizationLevel
from signatures import MIN_OPSET, opset_of


def load(
    model: onnx.ModelProto, level: GraphOptimizationLevel, save_to: str = ""
) -> onnxruntime.InferenceSession:
    """A session that never runs."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = save_to
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def record_types(model: onnx.ModelProto) -> None:
    """Only ONNX Runtime can infer through its own operators, and it tells only of outputs."""
    graph = model.graph
    outputs = [value.name for value in graph.output]
    inner = [name for node in graph.node for name in node.output if name and name not in outputs]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in inner)
    inferred = load(model, GraphOptimizationLevel.ORT_DISABLE_ALL).get_outputs()[len(outputs) :]
    del graph.output[len(outputs) :]
    graph.ClearField("value_info")
    for value in inferred:
        if value.type.startswith("tensor("):
            code = onnx.TensorProto.DataType.Value(value.type[len("tensor(") : -1].upper())
            # It gives [] for a scalar and for an unknown rank alike.
            declared = onnx.helper.make_tensor_value_info(value.name, code, value.shape or None)
            graph.value_info.append(declared)


def optimize(model: onnx.ModelProto) -> onnx.ModelProto:
    """The graph that ONNX Runtime would run on this CPU, with the types of its tensors."""
    if opset_of(model) < MIN_OPSET:
        model = onnx.version_converter.convert_version(model, MIN_OPSET)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "optimized.onnx"))
        load(model, GraphOptimizationLevel.ORT_ENABLE_ALL, path)
        model = onnx.load(path)
    record_types(model)
    return model
