"""The scalings of a convert case, its right answer, and the steps that peers take to it."""

from typing import Any, NamedTuple

import numpy as np

from race import Case

# The name of an elementwise function in NumPy, JAX and PyTorch, and its operands after the first.
Steps = list[tuple[str, list[Any]]]


class Scaling(NamedTuple):
    scales: np.ndarray
    zero_points: np.ndarray


def _scaling(shape: list[int] | None, seed: int) -> Scaling | None:
    if shape is None:
        return None
    rng = np.random.default_rng(seed)
    scales, zero_points = rng.uniform(0.004, 0.05, shape), rng.integers(0, 100, shape)
    return Scaling(scales.astype(np.float32), zero_points.astype(np.float32))


def scalings(case: Case) -> tuple[Scaling | None, Scaling | None]:
    """Seeded values for the input and the output. Zero points are whole, as most peers need."""
    return _scaling(case.get("input_scaling"), 5), _scaling(case.get("output_scaling"), 6)


def _saturated(whole: np.ndarray, dtype: Any) -> np.ndarray:
    limits = np.iinfo(dtype)
    return np.asarray(np.clip(whole.astype(np.float64), limits.min, limits.max)).astype(dtype)


def converted(case: Case, x: np.ndarray, dtype: Any) -> np.ndarray:
    """As convert.h defines it, for finite inputs."""
    source, target = scalings(case)
    to_integer = np.issubdtype(dtype, np.integer)
    if not source and not target:
        truncates = to_integer and np.issubdtype(x.dtype, np.floating)
        return _saturated(np.trunc(x), dtype) if truncates else x.astype(dtype)
    real = x.astype(np.float32)
    if source:
        real = (real - source.zero_points) * source.scales
    if target:
        real = real / target.scales
    if to_integer:
        real = np.rint(real).astype(np.float64)
    if target:
        real = real + target.zero_points
    return _saturated(real, dtype) if to_integer else real.astype(dtype)


def steps(case: Case, dtype: Any) -> Steps:
    """What a scaled convert does in f32, between a cast to it and a cast from it."""
    source, target = scalings(case)
    found: Steps = []
    if source:
        found += [("subtract", [source.zero_points]), ("multiply", [source.scales])]
    if target:
        found += [("multiply", [1 / target.scales]), ("add", [target.zero_points])]
    if found and np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        found += [("clip", [float(limits.min), float(limits.max)]), ("round", [])]
    return found


def take_in_place(library: Any, program: Steps, real: Any) -> None:
    for name, operands in program:
        getattr(library, name)(real, *operands, out=real)


def is_near(got: np.ndarray, want: np.ndarray) -> bool:
    """Peers multiply by a scale's reciprocal, or round in another way."""
    slack = 1 if np.issubdtype(want.dtype, np.integer) else 1e-3
    return np.allclose(got.astype(np.float64), want.astype(np.float64), 2e-3, slack)
