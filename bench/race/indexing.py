"""The indices of a gather or scatter case, and the elements that they name."""

import math
from typing import Any

import numpy as np

from race import Case


def axis_of(case: Case) -> int:
    return int(case.get("axis", 0)) % len(case["shape"])


def random_indices(case: Case) -> np.ndarray:
    """A scatter's are distinct if they can be, since peers differ in which duplicate wins."""
    shape, wanted, axis = case["shape"], case["indices_shape"], axis_of(case)
    rng, distinct = np.random.default_rng(2), case["op"] == "scatter"
    if distinct and case["indexing"] == "elements":
        every = [*wanted[:axis], max(shape[axis], wanted[axis]), *wanted[axis + 1 :]]
        return np.asarray(rng.random(every).argsort(axis)[tuple(map(slice, wanted))] % shape[axis])
    extents = shape[: wanted[-1]] if case["indexing"] == "nd" else [shape[axis]]
    limit, count = math.prod(extents), math.prod(wanted) // len(extents)
    flat = rng.choice(limit, count, replace=not distinct or count > limit)
    return np.stack(np.unravel_index(flat, extents), -1).reshape(wanted)


def subscript(case: Case, indices: Any) -> tuple[Any, ...]:
    """What indexes the tensor of an 'axis' or 'nd' case, in NumPy, JAX and PyTorch."""
    if case["indexing"] == "nd":
        return tuple(indices[..., i] for i in range(indices.shape[-1]))
    return (*[slice(None)] * axis_of(case), indices)


def positions(case: Case, indices: np.ndarray) -> np.ndarray:
    """For each gathered element or update, its flat position in the indexed tensor."""
    flat = np.arange(math.prod(case["shape"])).reshape(case["shape"])
    if case["indexing"] != "elements":
        return np.asarray(flat[subscript(case, indices)])
    grid: list[np.ndarray] = list(np.indices(indices.shape, sparse=True))
    grid[axis_of(case)] = indices
    return np.asarray(flat[tuple(grid)])


def scattered(case: Case, updates: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Into zeros. Of several updates to one element, the last stays."""
    where, last = np.unique(positions(case, indices).ravel()[::-1], return_index=True)
    result = np.zeros(case["shape"], updates.dtype)
    result.flat[where] = updates.ravel()[::-1][last]
    return result
