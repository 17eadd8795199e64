"""`jit`, with the CPU's compiler tuned."""

import functools
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
from jax.extend.core import get_opaque_trace_state

from ..models.sharding import on_cpu

_CPU_OPTIONS = {"xla_cpu_prefer_vector_width": 512}


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`filter_jit`, with the CPU's compiler tuned wherever JAX allows it: outside other traces."""
    jit: Any = functools.partial(eqx.filter_jit, function, **options)
    plain, tuned = jit(), jit(compiler_options=_CPU_OPTIONS)

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        return (tuned if on_cpu() and outside_traces() else plain)(*arguments, **named)

    return call


def outside_traces() -> bool:
    current = get_opaque_trace_state()
    with jax.core.eval_context():
        return current == get_opaque_trace_state()
