"""Compares fused runs with ONNX Runtime's own kernels, and checks which nodes join a run."""

import itertools
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from convert import convert
from lowering import REPEATING_MODES
from one_node import random_tensor, type_code
from optimize import optimize, record_types
from sessions import load_example_model, make_options, open_builtin, open_converted

SHAPE = (2, 8, 4, 6)
Constants = dict[str, Any]
Case = tuple[str, Constants]


def floats(values: Any) -> Any:
    return np.array(values, np.float32)


# Each makes `y` of `x` for any type.
MOVES: list[Case] = [
    ("y = Slice(x, b, e)", {"b": [1, 2], "e": [2, -1]}),
    ("y = Slice(x, b, e, a, s)", {"b": [-1, 0], "e": [-99, 9], "a": [-1, 1], "s": [-2, 3]}),
    ("y = Slice(x, b, e)", {"b": np.array([1], np.int32), "e": np.array([2**31 - 1], np.int32)}),
    ("y = Slice(x, b, b)", {"b": [1]}),
    ("y = Gather<axis = 1>(x, i)", {"i": -1}),
    ("y = Gather<axis = -1>(x, i)", {"i": [1, 3, -1]}),
    ("y = Gather<axis = 1>(x, i)", {"i": [6, 3, 0]}),
    ("y = Gather(x, i)", {"i": np.array([1], np.int32)}),
    ("y = Transpose(x)", {}),
    ("y = Transpose<perm = [0, 2, 3, 1]>(x)", {}),
    ("y = Reshape(x, s)", {"s": [0, -1, 3]}),
    ("y = Flatten(x)", {}),
    ("y = Flatten<axis = -1>(x)", {}),
    ("y = Flatten<axis = 0>(x)", {}),
    ("y = Unsqueeze(x, a)", {"a": [-1, 1]}),
    ("u = Unsqueeze(x, a); y = Squeeze(u, b)", {"a": [0, 3], "b": [-3]}),
    ("u = Unsqueeze(x, a); y = Squeeze(u)", {"a": [0, 3]}),
    ("y = Identity(x)", {}),
    ("u = Unsqueeze(x, a); y = Expand(u, s)", {"a": [2], "s": [2, 1, 1, 3, 1, 6]}),
    ("y = Tile(x, r)", {"r": [1, 2, 1, 3]}),
    ("a, y, b = Split<axis = 1, num_outputs = 3>(x)", {}),
    ("a, b = Split<axis = -1>(x, s); y = Concat<axis = 3>(b, x, a, b)", {"s": [1, 5]}),
]
# ONNX Runtime has these for fewer types.
FLOAT_MOVES: list[Case] = [
    ("y = DepthToSpace<blocksize = 2>(x)", {}),
    ('y = DepthToSpace<blocksize = 2, mode = "CRD">(x)', {}),
    ("y = SpaceToDepth<blocksize = 2>(x)", {}),
    ("y = Pad(x, p)", {"p": [0, 1, 0, 2, 1, 0, -1, 3]}),
    ("y = Pad(x, p, v, a)", {"p": [1, 2], "v": floats(-1.5), "a": [-2]}),
    *(
        (f'y = Pad<mode = "{m}">(x, p)', {"p": [0, 0, 1, 2] * 2})
        for m in ("reflect", "edge", "wrap")
    ),
    ("y = Resize<axes = [3, 2]>(x, , , s)", {"s": [12, 12]}),
    *(
        (
            f'y = Resize<coordinate_transformation_mode = "{coordinates.decode()}", '
            f'nearest_mode = "{rounding.decode()}">(x, , s)',
            {"s": floats([1, 1, 3, 4])},
        )
        for coordinates, rounding in sorted(REPEATING_MODES)
    ),
    ("h = Cast<to = 10>(x); i = Cast<to = 6>(h); y = Cast<to = 1>(i)", {}),
    ("q = QuantizeLinear(x, s); y = DequantizeLinear(q, s)", {"s": floats(0.3)}),
    (
        "q = QuantizeLinear<axis = -2>(x, s, z); y = DequantizeLinear<axis = 2>(q, s, z)",
        {"s": floats([0.3, 0.5, 1, 2]), "z": np.array([-100, 0, 7, 1], np.int8)},
    ),
]
# A graph would give other results for these, or cannot say them.
NOT_FUSED: list[Case] = [
    ("y = Gather<axis = 1>(x, i)", {"i": [0, 1, 3]}),
    ("y = Gather<axis = 1>(x, i)", {"i": [2, 2]}),
    ("y = Gather<axis = 1>(x, i)", {"i": [[0, 1]]}),
    ('y = Resize<mode = "linear">(x, , s)', {"s": floats([1, 1, 2, 2])}),
    ("y = Resize(x, , s)", {"s": floats([1, 1, 1.5, 2])}),
    ('y = Resize<nearest_mode = "floor">(x, , s)', {"s": floats([1, 1, 2, 2])}),
    (
        'y = Resize<coordinate_transformation_mode = "align_corners">(x, , s)',
        {"s": floats([1, 1, 3, 3])},
    ),
]


def make_model(
    text: str, constants: Constants, outputs: str = "y", dtype: str = "float32", opset: int = 21
) -> onnx.ModelProto:
    """Nodes with semicolons between them, whose input `x` has SHAPE."""
    declare = partial(onnx.helper.make_tensor_value_info, elem_type=type_code(dtype))
    graph = onnx.helper.make_graph(
        [onnx.parser.parse_node(node) for node in text.split(";")],
        "run",
        [declare("x", shape=SHAPE)],
        [declare(name, shape=None) for name in outputs.split()],
        [onnx.numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()],
    )
    opsets = [onnx.helper.make_opsetid("", opset)]
    return onnx.helper.make_model(graph, ir_version=10, opset_imports=opsets)


def summary(model: onnx.ModelProto) -> list[str]:
    """Each node's operator, or those of its run."""
    return sorted(n.doc_string if n.op_type == "Graph" else n.op_type for n in model.graph.node)


class FusionTest(unittest.TestCase):
    def assert_same_results(self, model: onnx.ModelProto, converted: onnx.ModelProto) -> None:
        code = model.graph.input[0].type.tensor_type.elem_type
        inputs = {"x": random_tensor(SHAPE, onnx.helper.tensor_dtype_to_np_dtype(code).name)}
        # Its optimizer drops some pairs of conversions that round.
        unoptimized = make_options(1)
        unoptimized.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        expected = open_builtin(model, unoptimized).run(None, inputs)
        actual = open_converted(converted, make_options(1)).run(None, inputs)
        for ours, theirs in zip(actual, expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)

    def assert_runs(self, model: onnx.ModelProto, *runs: str) -> None:
        converted = convert(model)
        self.assertEqual(summary(converted), sorted(runs))
        self.assert_same_results(model, converted)

    def test_each_node_inside_a_run(self) -> None:
        cases = [
            *itertools.product(MOVES, ("float32", "uint8", "uint64")),
            *itertools.product(FLOAT_MOVES, ["float32"]),
        ]
        for (text, constants), dtype in cases:
            with self.subTest(text=text, constants=constants, dtype=dtype):
                text = f"w = Concat<axis = 0>(x, x); {text.replace('(x', '(w')}; z0 = Transpose(y)"
                model = make_model(text.replace(" x, a", " w, a"), constants, "z0", dtype)
                self.assert_runs(model, " ".join(node.op_type for node in model.graph.node))

    def test_one_by_one(self) -> None:
        for text, constants in MOVES + FLOAT_MOVES:
            with self.subTest(text=text, constants=constants):
                model = make_model(text, constants)
                self.assert_same_results(model, convert(model, fuse=False))

    def test_nodes_that_a_graph_cannot_run(self) -> None:
        for text, constants in NOT_FUSED:
            with self.subTest(text=text, constants=constants):
                model = make_model(f"{text}; z = Transpose(y)", constants, "z")
                self.assert_runs(model, model.graph.node[0].op_type, "Transpose")

    def test_an_initializer_that_is_an_input_is_no_constant(self) -> None:
        model = make_model("y = Tile(x, r); z = Transpose(y)", {"r": [1, 2, 1, 1]}, "z")
        model.graph.input.append(onnx.helper.make_tensor_value_info("r", type_code("int64"), [4]))
        self.assert_runs(model, "Tile", "Transpose")

    def test_views_alone_stay(self) -> None:
        self.assert_runs(make_model("f = Flatten(x); y = Identity(f)", {}), "Flatten", "Identity")

    def test_a_run_writes_no_view(self) -> None:
        text = """f = Flatten(x); t = Transpose(f); u = Unsqueeze(t, a); v = Transpose(u);
                  y = Flatten(v); n = Neg(f); m = Neg(u)"""
        model = make_model(text, {"a": [0]}, "y n m t")
        outside = ["Flatten", "Flatten", "Unsqueeze", "Neg", "Neg"]
        self.assert_runs(model, "Flatten Transpose Unsqueeze Transpose", *outside)
        (run,) = (node for node in convert(model).graph.node if node.op_type == "Graph")
        self.assertEqual(run.output[:-1], ["t", "v"])

    def test_a_run_does_not_wait_for_its_own_output(self) -> None:
        text = """t = Transpose(x); a, b = Split<num_outputs = 2>(t); n = Neg(b);
                  c = Concat<axis = 0>(a, n); y = Transpose(c)"""
        self.assert_runs(make_model(text, {}), "Transpose Split", "Neg", "Concat Transpose")

    def test_two_runs_do_not_wait_for_each_other(self) -> None:
        text = """a = Transpose(x); b = Transpose(x); m = Neg(a); n = Neg(b);
                  y = Concat<axis = 0>(a, n); z = Concat<axis = 0>(b, m)"""
        model = make_model(text, {}, "y z")
        self.assert_runs(model, "Transpose Concat", "Transpose", "Concat", "Neg", "Neg")

    def test_a_branch_reads_from_inside_a_run(self) -> None:
        text = """t = Transpose(x); u = Transpose(t); b = If<
                      then_branch = yes () => (float[6, 4, 8, 2] n) { n = Neg(t) },
                      else_branch = no () => (float[6, 4, 8, 2] m) { m = Abs(t) }>(c)"""
        self.assert_runs(make_model(text, {"c": True}, "u b"), "Transpose Transpose", "If")

    def test_a_long_run_is_cut(self) -> None:
        steps = (f"t{i + 1} = Transpose<perm = [1, 2, 3, 0]>(t{i})" for i in range(300))
        model = make_model(";".join(["t0 = Transpose(x)", *steps]), {}, "t300")
        self.assert_runs(model, " ".join(["Transpose"] * 256), " ".join(["Transpose"] * 45))

    def test_optimize_folds_shapes_and_raises_the_opset(self) -> None:
        text = """t = Transpose<perm = [1, 0, 3, 2]>(x); s = Shape(x); r = Reshape(t, s);
                  y = Tile(r, two)"""
        model = make_model(text, {"two": [2] * 4}, opset=13)
        converted = convert(optimize(model))
        self.assertEqual(summary(converted), ["Transpose Reshape Tile"])
        self.assert_same_results(model, converted)

    def test_optimize_keeps_an_integer_convolution(self) -> None:
        text = """q = QuantizeLinear(x, s, z); d = DequantizeLinear(q, s, z);
                  w = DequantizeLinear(k, s, z); c = Conv(d, w); r = QuantizeLinear(c, s, z);
                  y = DequantizeLinear(r, s, z)"""
        constants = {"s": floats(0.5), "z": np.uint8(1), "k": np.full((4, 8, 1, 1), 2, np.uint8)}
        self.assertIn("QLinearConv", summary(convert(optimize(make_model(text, constants)))))

    def test_a_quantized_concat_joins_a_run(self) -> None:
        text = """a = QuantizeLinear(x, s, z); b = QuantizeLinear(x, t, u);
                  c = com.microsoft.QLinearConcat<axis = 1>(s, z, a, s, z, b, t, u);
                  y = DequantizeLinear(c, s, z)"""
        constants = {"s": floats(0.5), "z": np.uint8(1), "t": floats(0.7), "u": np.uint8(90)}
        model = make_model(text, constants)
        model.opset_import.add(domain="com.microsoft", version=1)
        record_types(model)
        self.assert_runs(model, "QuantizeLinear QuantizeLinear QLinearConcat DequantizeLinear")

    def test_blocked_channels(self) -> None:
        text = """a = Conv(x, k); u = Resize<nearest_mode = "floor",
                      coordinate_transformation_mode = "asymmetric">(a, , s);
                  t = Transpose<perm = [0, 1, 3, 2]>(u); p = Pad<mode = "edge">(t, pads);
                  b = Conv(p, m); y = Transpose<perm = [0, 2, 3, 1]>(b)"""
        constants = {
            "k": floats(np.eye(20, 8)[..., None, None]),
            "m": floats(np.eye(36, 20)[..., None, None]),
            "s": floats([1, 1, 2, 3]),
            "pads": [0, 0, 1, 0] * 2,
        }
        model = make_model(text, constants)
        converted = convert(optimize(model))
        self.assertEqual({node.op_type for node in converted.graph.node}, {"Conv", "Graph"})
        self.assert_same_results(model, converted)

    def test_small_runs_stay(self) -> None:
        text = "t = Transpose(x); u = Transpose(t); y = Tile(x, r); z = ReduceMean(y)"
        converted = convert(make_model(text, {"r": [4, 1, 1, 1]}, "u z"), min_elements=1000)
        moved = [node.op_type for node in converted.graph.node if node.domain]
        self.assertEqual(moved, ["Graph", "ReduceMean"])

    def test_changing_shapes_from_many_threads(self) -> None:
        model = load_example_model()
        converted = convert(model)
        self.assertEqual([node.op_type for node in converted.graph.node], ["Graph", "ReduceMean"])
        shapes = [(1, 22, 22, 3), (2, 64, 38, 3), (1, 224, 224, 3), (1, 224, 224, 3)]
        requests = [{"image": random_tensor(shape) + i} for i, shape in enumerate(shapes)] * 10
        builtin = open_builtin(model, make_options(1))
        with ThreadPoolExecutor(max_workers=4) as callers:
            run = partial(open_converted(converted, make_options(2)).run, None)
            for inputs, outputs in zip(requests, callers.map(run, requests), strict=True):
                np.testing.assert_array_equal(outputs[0], builtin.run(None, inputs)[0])

    def test_a_bad_shape_fails_with_a_message(self) -> None:
        session = open_converted(convert(load_example_model()), make_options(1))
        with self.assertRaisesRegex(Exception, "spk_reshape_graph"):
            session.run(None, {"image": random_tensor((1, 23, 22, 3))})

    def test_a_program_that_is_cut_short_is_refused(self) -> None:
        converted = convert(make_model("y = Tile(x, r)", {"r": [1, 2, 1, 1]}))
        program = converted.graph.node[0].attribute[0].ints
        while len(program) > 1:
            del program[-1]
            with self.assertRaisesRegex(Exception, "malformed|spk_create_graph"):
                open_converted(converted, make_options(1)).run(None, {"x": random_tensor(SHAPE)})


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(4)  # The refusals would each be logged as an error.
    unittest.main()
