"""Models of one node, whose inputs are all given at run time, and checks on them for the tests."""

import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray
from sessions import make_options, open_builtin, open_stridepack

Inputs = dict[str, NDArray[Any]]


def random_tensor(shape: tuple[int, ...], dtype: str = "float32") -> NDArray[Any]:
    return np.asarray(np.random.default_rng(shape).uniform(0, 100, shape)).astype(dtype)


def type_code(dtype: str | np.dtype[Any]) -> int:
    return int(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def make_one_node_model(
    text: str, inputs: Inputs, output_dtype: str, opset: int = 19
) -> onnx.ModelProto:
    node = onnx.parser.parse_node(text)
    declare = partial(onnx.helper.make_tensor_value_info, shape=None)
    graph = onnx.helper.make_graph(
        [node],
        "one_node",
        [declare(name, type_code(value.dtype)) for name, value in inputs.items()],
        [declare(name, type_code(output_dtype)) for name in node.output],
    )
    opsets = [onnx.helper.make_opsetid("", opset)]
    return onnx.helper.make_model(graph, ir_version=10, opset_imports=opsets)


class OneNodeTest(unittest.TestCase):
    # The first with blocked quantization.
    OPSET = 21

    def assert_same_results(self, text: str, output_dtype: str, *requests: Inputs) -> None:
        """Runs the requests through one session in turn, and then from several threads at once."""
        model = make_one_node_model(text, requests[0], output_dtype, self.OPSET)
        builtin = open_builtin(model, make_options(1))
        expected = [builtin.run(None, inputs)[0] for inputs in requests]
        run = partial(open_stridepack(model, make_options(2)).run, None)
        results = list(map(run, requests))
        rounds = 10 * (len(requests) - 1)
        with ThreadPoolExecutor(max_workers=4) as callers:
            results += callers.map(run, requests * rounds)
        for (ours,), theirs in zip(results, expected * (1 + rounds), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)

    def run_on_stridepack(self, text: str, output_dtype: str, inputs: Inputs) -> NDArray[Any]:
        model = make_one_node_model(text, inputs, output_dtype, self.OPSET)
        return open_stridepack(model, make_options(1)).run(None, inputs)[0]
