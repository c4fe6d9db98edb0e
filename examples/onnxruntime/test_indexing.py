"""Compares the gathers, the scatters, ArgMax and ArgMin with ONNX Runtime's own kernels."""

import itertools
import math
import unittest
from typing import Any

import numpy as np
import onnxruntime
from convert import convert
from numpy.typing import NDArray
from one_node import Inputs, OneNodeTest, make_one_node_model, random_tensor
from sessions import make_options, open_builtin, open_stridepack

SHAPE = (3, 4, 5)

# A node, its indices into a tensor of SHAPE, and for a scatter the shape of its updates.
Case = tuple[str, Any, tuple[int, ...]]
CASES: list[Case] = [
    ("y = Gather(x, i)", [2, 0, -1, 2], ()),
    ("y = Gather<axis = 1>(x, i)", -4, ()),
    ("y = Gather<axis = -1>(x, i)", [[4, 0], [-5, 1]], ()),
    ("y = Gather<axis = 1>(x, i)", [], ()),
    ("y = GatherElements(x, i)", [[[2, 0], [-1, 1]]], ()),
    ("y = GatherElements<axis = -1>(x, i)", [[[4, 0, 1, 1, -5, 2, 3]]] * 3, ()),
    ("y = GatherND(x, i)", [[2], [-3]], ()),
    ("y = GatherND(x, i)", [[[2, 3, 4]], [[0, -1, 1]]], ()),
    ("y = GatherND<batch_dims = 1>(x, i)", [[3, 4], [0, 0], [-1, 2]], ()),
    ("y = ScatterElements(x, i, u)", [[[2, 0], [-1, 1]]], (1, 2, 2)),
    ('y = ScatterElements<axis = -1, reduction = "none">(x, i, u)', [[[4, 0, 4]]] * 2, (2, 1, 3)),
    ("y = ScatterND(x, i, u)", [[2], [-3]], (2, 4, 5)),
    ("y = ScatterND(x, i, u)", [[[2, 3, 4]], [[0, -1, 1]]], (2, 1)),
    ("y = ScatterND(x, i, u)", np.zeros((0, 2)), (0, 5)),
]

# A case, and a part of the message that refuses it.
REFUSALS: list[tuple[Case, str]] = [
    (("y = Gather<axis = 3>(x, i)", [0], ()), "spk_reshape_gather"),
    (("y = GatherElements(x, i)", [0], ()), "spk_reshape_gather"),
    (("y = GatherND(x, i)", [0, 0, 0, 0], ()), "spk_reshape_gather"),
    (("y = GatherND<batch_dims = -1>(x, i)", [0], ()), "batch_dims is out of range"),
    (("y = ScatterElements(x, i, u)", [[[0] * 6]], (1, 1, 6)), "spk_reshape_scatter"),
    (("y = ScatterElements(x, i, u)", [[[0, 1]]], (1, 1, 1)), "updates do not match"),
    (("y = ScatterND(x, i, u)", [[0]], (1, 5, 4)), "updates do not match"),
]


def make_inputs(case: Case, dtype: str = "float32", index_dtype: str = "int64") -> Inputs:
    _, indices, updates = case
    return {
        "x": random_tensor(SHAPE, dtype),
        "i": np.array(indices, index_dtype),
        "u": random_tensor(updates, dtype),
    }


def with_last_index(inputs: Inputs, value: int) -> Inputs:
    indices = inputs["i"].copy()
    indices.flat[-1] = value
    return inputs | {"i": indices}


def with_ties(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    return (random_tensor(shape) // 30).astype(dtype)


class IndexingTest(OneNodeTest):
    def test_each_operator_element_size_and_index_type(self) -> None:
        for case, dtype in itertools.product(CASES, ("uint8", "float16", "float32", "int64")):
            for index_dtype in ["int64"] if "ND" in case[0] else ["int32", "int64"]:
                with self.subTest(case=case, dtype=dtype, index_dtype=index_dtype):
                    self.assert_same_results(case[0], dtype, make_inputs(case, dtype, index_dtype))

    def test_indices_and_shapes_change_between_runs(self) -> None:
        random = np.random.default_rng(0)
        for text in ("y = Gather(x, i)", "y = GatherND(x, i)", "y = ScatterND(x, i, u)"):
            requests = [
                {
                    "x": random_tensor((rows, 300)),
                    "i": random.permutation(rows)[: rows // 2, None],
                    "u": random_tensor((rows // 2, 300)),
                }
                for rows in (10, 10, 1000, 1000)
            ]
            with self.subTest(node=text):
                self.assert_same_results(text, "float32", *requests)

    def test_a_bad_index_fails_and_spoils_no_later_run(self) -> None:
        for case in CASES:
            good = make_inputs(case)
            if good["i"].size == 0:
                continue
            model = make_one_node_model(case[0], good, "float32")
            builtin = open_builtin(model, make_options(1))
            session = open_stridepack(model, make_options(1))
            for bad in (5, -6, 2**32, -(2**63)):
                with self.subTest(case=case, index=bad):
                    with self.assertRaisesRegex(Exception, f"spk_apply_operator: .* {bad}\\b"):
                        session.run(None, with_last_index(good, bad))
                    np.testing.assert_array_equal(session.run(None, good), builtin.run(None, good))
            with self.subTest(case=case), self.assertRaises(Exception):  # noqa: B017
                builtin.run(None, with_last_index(good, 5))

    def test_bad_shapes_fail_with_a_message(self) -> None:
        for case, message in REFUSALS:
            with self.subTest(case=case), self.assertRaisesRegex(Exception, message):
                self.run_on_stridepack(case[0], "float32", make_inputs(case))

    def test_scatters_that_reduce_stay_with_onnx_runtime(self) -> None:
        for name, reduction in itertools.product(("ScatterElements", "ScatterND"), ("add", "max")):
            text = f'y = {name}<reduction = "{reduction}">(x, i, u)'
            model = make_one_node_model(text, make_inputs((text, [0], ())), "float32")
            self.assertEqual(convert(model).graph.node[0].domain, "")

    def test_arg_reductions(self) -> None:
        for name, attributes, dtype in itertools.product(
            ("ArgMax", "ArgMin"),
            ("", "<axis = -1, keepdims = 0>", "<axis = 1, select_last_index = 1>"),
            ("float32", "float16", "float64", "int8", "uint8", "int32"),
        ):
            text = f"y = {name}{attributes}(x)"
            with self.subTest(node=text, dtype=dtype):
                requests = [{"x": with_ties(shape, dtype)} for shape in (SHAPE, (21, 70, 90))]
                self.assert_same_results(text, "int64", *requests)

    def test_nan_wins_an_arg_reduction(self) -> None:
        inputs = {"x": np.array([1, math.nan, 2, 0], np.float32)}
        for name in ("ArgMax", "ArgMin"):
            self.assertEqual(self.run_on_stridepack(f"y = {name}(x)", "int64", inputs), [1])


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(4)  # The refusals would each be logged as an error.
    unittest.main()
