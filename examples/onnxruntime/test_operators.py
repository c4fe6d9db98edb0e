"""Compares the layout operators and ReduceMean with ONNX Runtime's own kernels."""

import json
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from convert import convert
from numpy.typing import NDArray
from one_node import Inputs, make_one_node_model, random_tensor
from sessions import load_example_model, make_options, open_builtin, open_stridepack
from signatures import DOMAIN

INT32_MAX = 2**31 - 1
INT64_MAX = 2**63 - 1
SHAPE = (3, 4, 5)

# A node and its inputs: a list holds int64 values, and a tuple is the shape of a data tensor.
# Unless the case says otherwise, x has SHAPE and v is one element.
Given = dict[str, list[int] | tuple[int, ...]]
Case = tuple[str, Given]
CASES: list[Case] = [
    ("y = Slice(x, b, e)", {"b": [1, -3], "e": [100, -1]}),
    ("y = Slice(x, b, e, a)", {"b": [1, 0], "e": [4, 2], "a": [-1, 0]}),
    ("y = Slice(x, b, e, , s)", {"b": [2, 0], "e": [-100, 4], "s": [-1, 3]}),
    ("y = Slice(x, b, e)", {"b": [2], "e": [1]}),
    ("y = Slice(x, b, e, a, s)", {"b": [-10], "e": [-10], "a": [1], "s": [-1]}),
    ("y = Slice(x, b, e, a, s)", {"b": [2], "e": [INT32_MAX], "a": [2], "s": [-1]}),
    ("y = Slice(x, b, e, a, s)", {"b": [3], "e": [INT64_MAX], "a": [2], "s": [-2]}),
    ("y = Slice(x, b, e, a, s)", {"b": [], "e": [], "a": [], "s": []}),
    ("y = Pad(x, p)", {"p": [0, 1, 2, 3, 0, 1]}),
    ("y = Pad(x, p, v, a)", {"p": [], "a": []}),
    ('y = Pad<mode = "reflect">(x, p, , a)', {"p": [], "a": []}),
    ("y = Pad(x, p, v)", {"p": [1, -1, 0, 0, 2, -2]}),
    ("y = Pad(x, p, v, a)", {"p": [1, 2, 3, 0], "a": [-1, 0]}),
    ('y = Pad<mode = "reflect">(x, p)', {"p": [0, 3, 1, 2, 0, 4]}),
    ('y = Pad<mode = "edge">(x, p, , a)', {"p": [7, 2], "a": [1]}),
    ('y = Pad<mode = "wrap">(x, p)', {"p": [1, 1, 2, 0, 3, 1]}),
    ("y, z = Split<axis = -1>(x, s)", {"s": [1, 4]}),
    ("y, z = Split(x, s)", {"s": [0, 3]}),
    ("y, z = Split<axis = 1>(x, s)", {"s": []}),
    ("y, z, w = Split<axis = 2, num_outputs = 3>(x)", {}),
    ("y = Concat<axis = -2>(x, x, x)", {}),
    ("y = Concat<axis = 0>(x)", {}),
    ("y = Concat<axis = 0>(x, e)", {"e": (0, 7, 2)}),
    ("y = Concat<axis = -2>(e, x, f, x)", {"e": (0, 0, 0), "f": (9, 0, 1)}),
    ("y = Concat<axis = -1>(e, x)", {"e": (2, 2, 0, 6)}),
    ("y = Concat<axis = 0>(x, e)", {"x": (0, 3), "e": (0,)}),
    ("y = Concat<axis = 1>(x, e)", {"x": (0, 3), "e": (0, 5)}),
    ("y = Concat<axis = 1>(x, e)", {"x": (0, 3), "e": (2, 0)}),
    ("y = Transpose(x)", {}),
    ("y = Transpose<perm = [1, 2, 0]>(x)", {}),
    ("y = ReduceMean(x)", {}),
    ("y = ReduceMean(x, a)", {"a": []}),
    ("y = ReduceMean<keepdims = 0>(x)", {}),
    ("y = ReduceMean<keepdims = 0>(x, a)", {"a": [-1, 0]}),
    ("y = ReduceMean<noop_with_empty_axes = 1>(x)", {}),
    ("y = ReduceMean(x)", {"x": (0,)}),
    ("y = ReduceMean(x, a)", {"x": (2, 0, 3), "a": [1]}),
    ("y = ReduceMean(x, a)", {"x": (2, 0, 3), "a": [0]}),
    ("y = ReduceMean<keepdims = 0>(x, a)", {"x": (2, 0, 3), "a": [0, 1]}),
]

# An optional input that is empty is not an absent one. ONNX Runtime refuses these too.
EMPTY_OPTIONALS: list[Case] = [
    ("y = Slice(x, b, e, a)", {"b": [1], "e": [2], "a": []}),
    ("y = Slice(x, b, e, , s)", {"b": [1], "e": [2], "s": []}),
    ("y = Pad(x, p, , a)", {"p": [1] * 6, "a": []}),
    ("y = Pad(x, p, v)", {"p": [1] * 6, "v": (0,)}),
]

# ONNX Runtime 1.24 aborts on the first two, and gives the others a shape that ONNX does not.
OWN_RESULTS: list[tuple[Case, NDArray[Any]]] = [
    (("y = Concat<axis = 0>(e, x)", {"x": (1, 1), "e": (0,)}), np.ones((1, 1))),
    (("y = Concat<axis = 1>(x, e, x)", {"x": (1, 1), "e": (0,)}), np.ones((1, 2))),
    (("y = ReduceMean(x, a)", {"x": (2, 0), "a": [-1]}), np.zeros((2, 1))),
    (("y = ReduceMean<noop_with_empty_axes = 1>(x)", {"x": (2, 0)}), np.zeros((2, 0))),
]

# A case, and a part of the message that refuses it.
REFUSALS: list[tuple[Case, str]] = [
    (("y = Slice(x, b, e)", {"b": [0, 0], "e": [1]}), "equally long"),
    (("y = Slice(x, b, e, a)", {"b": [0], "e": [1], "a": [3]}), "spk_reshape_strided_slice"),
    (("y = Slice(x, b, e)", {"b": [0] * 40, "e": [1] * 40}), "spk_reshape_strided_slice"),
    (("y = Pad(x, p)", {"p": [1, 1]}), "two values for each axis"),
    (("y = Pad(x, p, x)", {"p": [0] * 6}), "one element"),
    (("y = Pad(x, p, , a)", {"p": [1] * 4, "a": [0, -3]}), "spk_reshape_pad_axes"),
    (('y = Pad<mode = "mirror">(x, p)', {"p": [0] * 6}), "mode must be"),
    (("y, z = Split(x, s)", {"s": [3]}), "one size for each output"),
    (("y, z = Split(x, s)", {"s": [2, 2]}), "spk_reshape_split"),
    (("y = Concat<axis = 0>(x, v)", {}), "same rank"),
    (("y = Concat<axis = 0>(x, e)", {"e": (2, 0, 5)}), "nothing to fill"),
    (("y = Concat<axis = 0>(x, e)", {"x": (0, 3), "e": (2, 0)}), "nothing to fill"),
    (("y = Concat<axis = 3>(x, e)", {"e": (0, 0, 0, 0)}), "axis is out of range"),
    (("y = Concat<axis = -4>(x, e)", {"e": (0,)}), "axis is out of range"),
    (("y = Concat<axis = 0>(e, x, w)", {"e": (0,), "w": (3, 4, 6)}), "spk_reshape_concat"),
    (("y = Transpose<perm = [1, 0]>(x)", {}), "every axis"),
    (("y = ReduceMean(x, a)", {"a": [3]}), "spk_reshape_reduce"),
]

# A node, its first inputs, and changes to them that each need another plan.
CHANGES: list[tuple[str, Given, list[Given]]] = [
    (
        "y = Slice(x, b, e, a, s)",
        {"b": [0, 1], "e": [3, 4], "a": [1, 2], "s": [1, 1]},
        [
            {"b": [0, 2]},
            {"e": [3, 3]},
            {"a": [2, 1]},
            {"s": [1, 2]},
            {"b": [0], "e": [3], "a": [1], "s": [1]},
            {"x": (3, 5, 4)},
            {"x": (3, 4, 5, 2)},
            {"x": (40, 50, 600)},
        ],
    ),
    (
        "y = Pad(x, p, v, a)",
        {"p": [1, 0, 2, 1], "a": [0, 2]},
        [{"p": [1, 0, 2, 2]}, {"p": [2, 1, 1, 0]}, {"a": [0, 1]}, {"x": (5, 4, 3)}],
    ),
    ("y, z = Split<axis = 1>(x, s)", {"s": [1, 3]}, [{"s": [3, 1]}, {"s": []}, {"x": (5, 4, 3)}]),
    (
        "y = Concat<axis = 1>(x, w)",
        {"w": (3, 2, 5)},
        [{"w": (3, 1, 5)}, {"x": (3, 2, 5), "w": SHAPE}, {"w": (3, 0, 5)}, {"w": (7, 0, 1)}],
    ),
    ("y = Transpose(x)", {}, [{"x": (3, 5, 4)}, {"x": (3, 4)}, {"x": ()}, {"x": (300, 700)}]),
    (
        "y = ReduceMean(x, a)",
        {"a": [1]},
        [{"a": [2]}, {"a": [1, 2]}, {"a": []}, {"x": (3, 0, 5)}, {"x": (3, 6, 5)}],
    ),
]


def make_model(case: Case, dtype: str = "float32") -> tuple[onnx.ModelProto, Inputs]:
    """A model of one node, whose inputs are all given at run time."""
    text, given = case
    inputs = {"x": random_tensor(SHAPE, dtype), "v": random_tensor((), dtype)}
    for name, values in given.items():
        if isinstance(values, tuple):
            inputs[name] = random_tensor(values, dtype)
        else:
            inputs[name] = np.array(values, np.int64)
    return make_one_node_model(text, inputs, dtype), inputs


def changing_requests(text: str, first: Given, changes: list[Given]) -> list[Inputs]:
    """The first inputs before each change, and each set of inputs twice, with other data."""
    requests = []
    for change in changes:
        for given in (first, first | change):
            inputs = make_model((text, given))[1]
            requests += [inputs, inputs | {"x": np.asarray(inputs["x"] + 1)}]
    return requests


class OperatorsTest(unittest.TestCase):
    def assert_same_outputs(self, actual: list[Any], expected: list[Any], means: int) -> None:
        """Moved data must be exact. The last `means` outputs may be summed in another order."""
        for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
            is_mean = index >= len(expected) - means
            rounding = 1e-3 if theirs.dtype == np.float16 else 1e-4
            np.testing.assert_allclose(ours, theirs, rtol=rounding if is_mean else 0, strict=True)

    def test_each_operator_and_element_size(self) -> None:
        for case in CASES:
            is_mean = "ReduceMean" in case[0]
            for dtype in ("float32", "float16", "float64", "int32", "int64", "uint8"):
                if is_mean and dtype == "uint8":
                    continue  # ONNX has no 8-bit ReduceMean.
                with self.subTest(case=case, dtype=dtype):
                    model, inputs = make_model(case, dtype)
                    self.assert_same_outputs(
                        open_stridepack(model, make_options(1)).run(None, inputs),
                        open_builtin(model, make_options(1)).run(None, inputs),
                        means=int(is_mean),
                    )

    def test_bad_inputs_fail_with_a_message(self) -> None:
        for case, message in REFUSALS:
            with self.subTest(case=case), self.assertRaisesRegex(Exception, message):
                model, inputs = make_model(case)
                open_stridepack(model, make_options(1)).run(None, inputs)

    def test_empty_optional_inputs_are_not_absent(self) -> None:
        for case in EMPTY_OPTIONALS:
            model, inputs = make_model(case)
            for open_session in (open_builtin, open_stridepack):
                session = open_session(model, make_options(1))
                with (
                    self.subTest(case=case, kernels=open_session.__name__),
                    self.assertRaisesRegex(Exception, "while running"),
                ):
                    session.run(None, inputs)

    def test_empty_inputs_that_onnx_runtime_gets_wrong(self) -> None:
        for case, expected in OWN_RESULTS:
            with self.subTest(case=case):
                model, inputs = make_model(case, "float64")
                inputs["x"].fill(1)
                outputs = open_stridepack(model, make_options(1)).run(None, inputs)
                self.assert_same_outputs(outputs, [expected], means=0)

    def check_changing_inputs(self, callers: int, rounds: int) -> None:
        for text, first, changes in CHANGES:
            with self.subTest(node=text), ThreadPoolExecutor(callers) as pool:
                model = make_model((text, first))[0]
                requests = changing_requests(text, first, changes) * rounds
                builtin = open_builtin(model, make_options(1))
                session = open_stridepack(model, make_options(2))
                results = list(pool.map(partial(session.run, None), requests))
                for inputs, outputs in zip(requests, results, strict=True):
                    expected = builtin.run(None, inputs)
                    self.assert_same_outputs(outputs, expected, means=int("ReduceMean" in text))

    def test_shapes_and_parameters_change_between_runs(self) -> None:
        self.check_changing_inputs(callers=1, rounds=1)

    def test_shapes_and_parameters_differ_between_concurrent_runs(self) -> None:
        self.check_changing_inputs(callers=6, rounds=20)

    def test_concurrent_runs_of_one_plan_keep_to_their_own_buffers(self) -> None:
        model, inputs = make_model(("y = Transpose(x)", {"x": (500, 600)}))
        session = open_stridepack(model, make_options(2))

        def run_and_compare(turn: int) -> None:
            x = inputs["x"] + turn
            np.testing.assert_array_equal(session.run(None, inputs | {"x": x})[0], x.T)

        with ThreadPoolExecutor(max_workers=6) as callers:
            list(callers.map(run_and_compare, range(120)))

    def test_pad_value_changes_in_place_between_runs(self) -> None:
        for dtype in ("float16", "float32", "float64"):
            model, inputs = make_model(("y = Pad(x, p, v)", {"p": [1] * 6}), dtype)
            session = open_stridepack(model, make_options(1))
            for value in (0.0, -0.0, 1.0, np.nan, np.nan, 0.0):
                with self.subTest(dtype=dtype, value=value):
                    inputs["v"].fill(value)
                    expected = np.pad(inputs["x"], 1, constant_values=inputs["v"])
                    self.assertEqual(session.run(None, inputs)[0].tobytes(), expected.tobytes())

    def test_refused_inputs_are_refused_again_and_spoil_no_later_run(self) -> None:
        model, good = make_model(("y = Slice(x, b, e, a)", {"b": [1], "e": [2], "a": [0]}))
        session = open_stridepack(model, make_options(1))
        for _ in range(2):
            for _ in range(2):
                with self.assertRaisesRegex(Exception, "spk_reshape_strided_slice"):
                    session.run(None, good | {"a": np.array([3], np.int64)})
            self.assert_same_outputs(session.run(None, good), [good["x"][1:2]], means=0)

    def test_model_with_changing_shapes_from_many_threads(self) -> None:
        model = load_example_model()
        shapes = [(1, 22, 22, 3), (2, 64, 38, 3), (1, 224, 224, 3), (1, 480, 640, 3)]
        requests = [{"image": random_tensor(shape)} for shape in shapes]
        builtin = open_builtin(model, make_options(1))
        expected = [builtin.run(None, inputs) for inputs in requests]
        session = open_stridepack(model, make_options(3))

        def run_and_compare(turn: int) -> None:
            which = turn % len(requests)
            self.assert_same_outputs(session.run(None, requests[which]), expected[which], means=1)

        with ThreadPoolExecutor(max_workers=6) as callers:
            list(callers.map(run_and_compare, range(120)))

    def test_work_goes_to_the_session_thread_pool(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            options = make_options(2)
            options.enable_profiling = True
            options.profile_file_prefix = str(Path(folder, "profile"))
            session = open_stridepack(load_example_model(), options)
            session.run(None, {"image": random_tensor((1, 1024, 1024, 3))})
            events = json.loads(Path(session.end_profiling()).read_text())
        # The pool logs a block size for each loop that it is given.
        parallel = {
            event["args"]["op_name"]
            for event in events
            if event["cat"] == "Node"
            and event["args"]["thread_scheduling_stats"]["main_thread"]["block_size"]
        }
        self.assertEqual(parallel, {"Slice", "Pad", "Split", "Concat", "Transpose", "ReduceMean"})

    def test_unsupported_nodes_stay_with_onnx_runtime(self) -> None:
        model = onnx.parser.parse_model("""
            <ir_version: 9, opset_import: ["" : 18]>
            mixed (float[2, 2] x, string[2] text, int32[1] begin, int32[1] end)
                => (float[1, 2] y, string[4] twice) {
                transposed = Transpose(x)
                y = Slice(transposed, begin, end)
                twice = Concat<axis = 0>(text, text)
            }""")
        domains = {node.op_type: node.domain for node in convert(model).graph.node}
        self.assertEqual(domains, {"Transpose": DOMAIN, "Slice": "", "Concat": ""})

    def test_old_opsets_are_refused(self) -> None:
        model = load_example_model()
        model.opset_import[0].version = 17
        with self.assertRaisesRegex(ValueError, "opset 17"):
            convert(model)


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(4)  # The refusals would each be logged as an error.
    unittest.main()
