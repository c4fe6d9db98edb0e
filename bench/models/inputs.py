"""Seeded random inputs for any model."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Inputs = dict[str, NDArray[Any]]


def random_inputs(model: onnx.ModelProto, extents: dict[str, int]) -> Inputs:
    """An extent that the model leaves open comes from `extents` by its name, or else is 1."""
    random = np.random.default_rng(0)
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = {}
    for value in model.graph.input:
        if value.name in weights:
            continue
        tensor = value.type.tensor_type
        shape = [
            axis.dim_value if axis.HasField("dim_value") else extents.get(axis.dim_param, 1)
            for axis in tensor.shape.dim
        ]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        # 0 and 1 are valid as tokens, masks and most other indices.
        data = random.normal(size=shape) if dtype.kind == "f" else random.integers(2, size=shape)
        inputs[value.name] = np.asarray(data, dtype)
    return inputs
