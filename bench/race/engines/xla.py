"""XLA's CPU compiler, through JAX: code made for the exact shape. It allocates its outputs."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from race import cases
from race.cases import Arrays, Case
from race.engines import Run


def _subscript(spans: list[range], x: Any) -> Any:
    forward = [span if span.step > 0 else span[::-1] for span in spans]
    begins, ends = [span[0] for span in forward], [span[-1] + 1 for span in forward]
    window = jax.lax.slice(x, begins, ends, [span.step for span in forward])
    return jax.lax.rev(window, [axis for axis, span in enumerate(spans) if span.step < 0])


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
    return None


class Xla:
    def __init__(self) -> None:
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        self.version = f"of JAX {jax.__version__}"

    def prepare(self, case: Case, inputs: Arrays, outputs: Arrays) -> Run | None:
        function = _function(case, inputs[0])
        # device_put would make a view dense, and so do part of the work before the clock starts.
        if function is None or not inputs[0].flags.c_contiguous:
            return None
        # The copy is made in the background, and the check of an earlier step rewrites its source.
        arrays = [jax.device_put(x).block_until_ready() for x in inputs]
        compiled = jax.jit(function)

        def run() -> Any:
            results = compiled(*arrays)
            results[0].block_until_ready()
            return results

        return run
