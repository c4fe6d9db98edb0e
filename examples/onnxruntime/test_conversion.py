"""Compares Cast, QuantizeLinear and DequantizeLinear with ONNX Runtime's own kernels."""

import itertools
import math
import unittest
from typing import Any

import numpy as np
import onnx.parser
import onnxruntime
from convert import convert
from numpy.typing import NDArray
from one_node import Inputs, OneNodeTest, random_tensor, type_code
from sessions import make_options, open_builtin, open_stridepack
from signatures import DOMAIN

Shape = tuple[int, ...]

QUANTIZED = ["int8", "uint8", "int16", "uint16"]
CASTABLE = [*QUANTIZED, "bool", "int32", "int64", "float16", "float32", "float64"]

# A node's attributes, the shape of its data and that of its scale.
Granularity = tuple[str, Shape, Shape]
GRANULARITIES: list[Granularity] = [
    ("", (3, 4, 50), ()),
    ("", (3, 4, 50), (1,)),
    ("", (), ()),
    ("", (3, 0, 5), ()),
    ("", (3, 4, 50), (4,)),
    ("<axis = 0>", (3, 4, 50), (3,)),
    ("<axis = -1>", (3, 4, 50), (50,)),
    ("<axis = -1, block_size = 32>", (3, 4, 64), (3, 4, 2)),
    ("<block_size = 2>", (3, 4, 50), (3, 2, 50)),
    # The last block is shorter, or the only one is.
    ("<axis = 2, block_size = 16>", (3, 4, 50), (3, 4, 4)),
    ("<block_size = 3>", (3, 4, 50), (3, 2, 50)),
    ("<axis = 0, block_size = 8>", (3, 4, 50), (1, 4, 50)),
    ("<block_size = 32>", (300, 1000), (300, 32)),
]

# A granularity, the shape of the zero point, and a part of the message that refuses them.
REFUSALS: list[tuple[Granularity, Shape, str]] = [
    (("", (3, 4), (3,)), (3,), "one for each element of the axis"),
    (("", (3, 4), (0,)), (0,), "one for each element of the axis"),
    (("<axis = 2>", (3, 4), (4,)), (4,), "axis is out of range"),
    (("<block_size = 3>", (3, 4), (3, 1)), (3, 1), "one value for each block"),
    (("<block_size = -2>", (3, 4), (3, 2)), (3, 2), "block_size is out of range"),
    (("", (3, 4), (4,)), (), "the scale's shape"),
    (("", (3, 4), ()), (0,), "the scale's shape"),
]

RANDOM = np.random.default_rng(0)


def any_integers(shape: Shape, dtype: str) -> NDArray[Any]:
    limits = np.iinfo(dtype)
    return np.asarray(RANDOM.integers(limits.min, limits.max, shape, endpoint=True)).astype(dtype)


def quantize_inputs(granularity: Granularity, dtype: str) -> Inputs:
    """Halves over a mix of scales that are powers of two and others: ties, and some saturation."""
    _, shape, scale_shape = granularity
    reach = np.iinfo(dtype).max
    return {
        "x": np.asarray(RANDOM.integers(-reach, reach, shape) / 2, np.float32),
        "s": np.asarray(RANDOM.choice([0.25, 1, 2, 0.37, 1.9], scale_shape), np.float32),
        "z": any_integers(scale_shape, dtype),
    }


def dequantize_inputs(granularity: Granularity, dtype: str, real: str) -> Inputs:
    _, shape, scale_shape = granularity
    # ONNX has no zero point but 0 for int32.
    zero = np.zeros(scale_shape, dtype) if dtype == "int32" else any_integers(scale_shape, dtype)
    scale = np.asarray(RANDOM.uniform(0.01, 1, scale_shape), real)
    return {"x": any_integers(shape, dtype), "s": scale, "z": zero}


class ConversionTest(OneNodeTest):
    def test_cast_between_any_two_types(self) -> None:
        for source, target in itertools.product(CASTABLE, repeat=2):
            # ONNX leaves a float that is out of an integer's range undefined.
            x = any_integers((200,), source) if "int" in source else random_tensor((200,), source)
            x[::7] = 0
            with self.subTest(source=source, target=target):
                self.assert_same_results(f"y = Cast<to = {type_code(target)}>(x)", target, {"x": x})

    def test_cast_with_changing_shapes(self) -> None:
        requests = [{"x": random_tensor(shape)} for shape in ((), (2, 0), (3, 4), (500, 600))]
        self.assert_same_results(f"y = Cast<to = {type_code('int8')}>(x)", "int8", *requests)

    def test_quantize(self) -> None:
        for granularity, dtype in itertools.product(GRANULARITIES, QUANTIZED):
            with self.subTest(granularity=granularity, dtype=dtype):
                # The second request has other scales and zero points, and the same plan.
                requests = [quantize_inputs(granularity, dtype) for _ in range(2)]
                text = f"y = QuantizeLinear{granularity[0]}(x, s, z)"
                self.assert_same_results(text, dtype, *requests)

    def test_dequantize(self) -> None:
        for granularity, dtype, real in itertools.product(
            GRANULARITIES, [*QUANTIZED, "int32"], ("float32", "float16")
        ):
            with self.subTest(granularity=granularity, dtype=dtype, real=real):
                requests = [dequantize_inputs(granularity, dtype, real) for _ in range(2)]
                text = f"y = DequantizeLinear{granularity[0]}(x, s, z)"
                self.assert_same_results(text, real, *requests)

    def test_without_a_zero_point(self) -> None:
        per_axis = ("", (3, 4, 50), (4,))
        inputs = quantize_inputs(per_axis, "uint8")
        self.assert_same_results("y = QuantizeLinear(x, s)", "uint8", inputs)
        text = f"y = QuantizeLinear<output_dtype = {type_code('int16')}>(x, s)"
        self.assert_same_results(text, "int16", inputs)
        inputs = dequantize_inputs(per_axis, "int8", "float32")
        self.assert_same_results("y = DequantizeLinear(x, s)", "float32", inputs)

    def test_what_onnx_leaves_undefined(self) -> None:
        x = np.array([math.nan, 1e10, -math.inf], np.float32)
        cast = self.run_on_stridepack(f"y = Cast<to = {type_code('int8')}>(x)", "int8", {"x": x})
        self.assertEqual(cast.tolist(), [0, 127, -128])
        inputs: Inputs = {"x": x, "s": np.array(1, np.float32), "z": np.array(5, np.int8)}
        quantized = self.run_on_stridepack("y = QuantizeLinear(x, s, z)", "int8", inputs)
        self.assertEqual(quantized.tolist(), [5, 127, -128])

    def test_bad_shapes_fail_with_a_message(self) -> None:
        for granularity, zero_shape, message in REFUSALS:
            inputs = quantize_inputs(granularity, "int8") | {"z": any_integers(zero_shape, "int8")}
            with self.subTest(message=message), self.assertRaisesRegex(Exception, message):
                text = f"y = QuantizeLinear{granularity[0]}(x, s, z)"
                self.run_on_stridepack(text, "int8", inputs)

    def test_a_chain_with_constant_scales(self) -> None:
        model = onnx.parser.parse_model("""
            <ir_version: 10, opset_import: ["" : 21]>
            chain (float[N, 3] x) => (float[N, 3] y)
            <float[3] scale = {0.3, 0.5, 0.7}, int8[3] zero = {-100, 0, 7}> {
                q = QuantizeLinear(x, scale, zero)
                real = DequantizeLinear(q, scale, zero)
                brain = Cast<to = 16>(real)
                y = Cast<to = 1>(brain)
            }""")
        inputs = {"x": random_tensor((100, 3))}
        np.testing.assert_array_equal(
            open_stridepack(model, make_options(1)).run(None, inputs),
            open_builtin(model, make_options(1)).run(None, inputs),
        )
        kept = convert(model, keep=["QuantizeLinear", "DequantizeLinear"], fuse=False)
        self.assertEqual([node.domain for node in kept.graph.node], ["", "", DOMAIN, DOMAIN])

    def test_unsupported_nodes_stay_with_onnx_runtime(self) -> None:
        model = onnx.parser.parse_model("""
            <ir_version: 11, opset_import: ["" : 23]>
            mixed (float[4] x, float s, float16[4] half, float16 half_scale, int8[4] q)
                => (uint32[4] a, string[4] b, float[4] c, uint8[4] d, uint8[4] e, float16[4] f) {
                a = Cast<to = 12>(x)
                b = Cast<to = 8>(x)
                nibbles = QuantizeLinear<output_dtype = 22>(x, s)
                c = DequantizeLinear(nibbles, s)
                d = QuantizeLinear(half, half_scale)
                e = QuantizeLinear<precision = 10>(x, s)
                f = DequantizeLinear<output_dtype = 10>(q, s)
            }""")
        self.assertEqual({node.domain for node in convert(model).graph.node}, {""})


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(4)  # The refusals would each be logged as an error.
    unittest.main()
