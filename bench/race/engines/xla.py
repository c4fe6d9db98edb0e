"""XLA's CPU compiler, through JAX: code made for the exact shape. It allocates its outputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from race import cases, conversions, indexing
from race.cases import Arrays, Case
from race.engines import Run

UNCHECKED = "promise_in_bounds"


def _subscript(spans: list[range], x: Any) -> Any:
    forward = [span if span.step > 0 else span[::-1] for span in spans]
    begins, ends = [span[0] for span in forward], [span[-1] + 1 for span in forward]
    window = jax.lax.slice(x, begins, ends, [span.step for span in forward])
    return jax.lax.rev(window, [axis for axis, span in enumerate(spans) if span.step < 0])


def _convert(case: Case, first: np.ndarray, x: Any) -> Any:
    dtype = cases.DTYPES[case["to"]]
    program = conversions.steps(case, dtype)
    if "index" in case:
        x = _subscript(cases.windows(case, first), x)
    x = x.transpose(case.get("perm", range(x.ndim))).astype(np.float32 if program else dtype)
    for name, operands in program:
        x = getattr(jnp, name)(x, *operands)
    return x.astype(dtype)


def _gather(case: Case, x: Any, indices: Any) -> Any:
    if case["indexing"] == "elements":
        return jnp.take_along_axis(x, indices, case["axis"], mode=UNCHECKED)
    return x.at[indexing.subscript(case, indices)].get(mode=UNCHECKED)


def _scatter(case: Case, out: Any, x: Any, indices: Any) -> Any:
    if case["indexing"] == "elements":
        return jnp.put_along_axis(out, indices, x, case["axis"], inplace=False, mode=UNCHECKED)
    return out.at[indexing.subscript(case, indices)].set(x, mode=UNCHECKED)


def _scatter_in_place(case: Case, inputs: Arrays) -> Run:
    """Each call donates the last one's result, so that XLA need not copy the tensor."""
    compiled, arrays = jax.jit(partial(_scatter, case), donate_argnums=0), _put(inputs)
    results = [jnp.zeros(case["shape"], inputs[0].dtype)]

    def run() -> Any:
        results[0] = compiled(results[0], *arrays).block_until_ready()
        return results

    return run


def _put(inputs: Arrays) -> list[Any]:
    # The copy is made in the background, and the check of an earlier step rewrites its source.
    return [jax.device_put(x).block_until_ready() for x in inputs]


def _function(case: Case, first: np.ndarray) -> Callable[..., list[Any]] | None:
    match case["op"]:
        case "slice" | "strided_slice":
            return lambda x: [_subscript(cases.windows(case, first), x)]
        case "pad":
            return lambda x: [cases.pad(case, x, jnp.pad)]
        case "split":
            return lambda x: list(jax.lax.split(x, case["sizes"], case["axis"] % x.ndim))
        case "concat":
            return lambda *xs: [jnp.concatenate(xs, case["axis"])]
        case "transpose":
            return lambda x: [x.transpose(case["perm"])]
        case "reduce" if "quantization" not in case:
            return lambda x: [getattr(jnp, case["fn"])(x, tuple(case["axes"])).astype(x.dtype)]
        case "convert":
            return lambda x: [_convert(case, first, x)]
        case "gather":
            return lambda x, indices: [_gather(case, x, indices)]
        case "arg_reduce":
            return lambda x: [getattr(jnp, "arg" + case["fn"])(x, case["axis"])]
    return None


class Xla:
    def __init__(self) -> None:
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        self.version = f"of JAX {jax.__version__}"

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        if case["op"] == "scatter":
            return _scatter_in_place(case, inputs)
        function = _function(case, inputs[0])
        # device_put would make a view dense, and so do part of the work before the clock starts.
        if function is None or not inputs[0].flags.c_contiguous:
            return None
        compiled, arrays = jax.jit(function), _put(inputs)

        def run() -> Any:
            results = compiled(*arrays)
            results[0].block_until_ready()
            return results

        return run
