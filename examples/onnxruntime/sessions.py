"""Opens a model both ways: on ONNX Runtime's own kernels, and on stridepack's."""

import os
from pathlib import Path

import onnx
import onnx.parser
import onnxruntime
from convert import convert
from signatures import DOMAIN


def load_example_model() -> onnx.ModelProto:
    return onnx.parser.parse_model(Path(__file__).with_name("model.onnxtxt").read_text())


def make_options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return options


def open_builtin(
    model: onnx.ModelProto, options: onnxruntime.SessionOptions
) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def open_converted(
    converted: onnx.ModelProto, options: onnxruntime.SessionOptions
) -> onnxruntime.InferenceSession:
    options.register_custom_ops_library(os.environ["STRIDEPACK_ONNXRUNTIME_LIBRARY"])
    return open_builtin(converted, options)


def open_stridepack(
    model: onnx.ModelProto, options: onnxruntime.SessionOptions
) -> onnxruntime.InferenceSession:
    """Insists that every node moves, so that a comparison cannot be of a kernel with itself."""
    converted = convert(model, fuse=False)
    left_behind = [node.op_type for node in converted.graph.node if node.domain != DOMAIN]
    if left_behind:
        raise ValueError(f"not supported: {left_behind}")
    return open_converted(converted, options)
