"""`jit`, with the CPU's compiler tuned."""

import functools
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
from jax.extend.core import get_opaque_trace_state

from ..models.sharding import on_cpu

_CPU_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cse_barrier_expander",  # jax 0.10 drops barriers before it fuses.
}
_NO_LOOP_KERNELS = {"xla_disable_hlo_passes": "cse_barrier_expander,small-while-loop-hoisting"}
"""XLA makes one kernel of a small loop, and before jax 0.12 it crashes if that holds a barrier."""


def compiled(
    function: Callable[..., Any], breeds: Callable[..., bool] = lambda *_: False, **options: Any
) -> Callable[..., Any]:
    """`filter_jit`, with the CPU's compiler tuned wherever JAX allows it: outside other traces.

    `breeds` says from the arguments if a breeding model is stepped, whose loop can be so small.
    """
    jit: Any = functools.partial(eqx.filter_jit, function, **options)
    plain, tuned = jit(), jit(compiler_options=_CPU_OPTIONS)
    old = jax.__version_info__ < (0, 12)
    careful = jit(compiler_options=_CPU_OPTIONS | _NO_LOOP_KERNELS) if old else tuned

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        if not (on_cpu() and outside_traces()):
            return plain(*arguments, **named)
        return (careful if breeds(*arguments) else tuned)(*arguments, **named)

    return call


def outside_traces() -> bool:
    current = get_opaque_trace_state()
    with jax.core.eval_context():
        return current == get_opaque_trace_state()
