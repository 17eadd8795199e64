"""A loop whose reverse-mode derivative keeps only some of its states."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

_KEPT_WHOLE = 1024
_KEPT_NUMBERS = 2**22


def repeat(step: Callable[[Any], tuple[Any, Any]], state: Any, count: int) -> tuple[Any, Any]:
    """`lax.scan` without inputs. A long one keeps about `2 sqrt(count)` states for its gradient."""

    def run(body: Callable[[Any], tuple[Any, Any]], state: Any, length: int) -> tuple[Any, Any]:
        recomputed = jax.checkpoint(body, prevent_cse=False) if length > 1 else body
        return lax.scan(lambda now, _: recomputed(now), state, length=length)

    size = sum(leaf.size for leaf in jax.tree.leaves(state))
    if count <= max(16, min(_KEPT_WHOLE, _KEPT_NUMBERS // max(size, 1))):
        return run(step, state, count)
    root = math.isqrt(count)
    stretch = next((d for d in range(root, root // 4, -1) if count % d == 0), root)
    state, outputs = run(lambda now: run(step, now, stretch), state, count // stretch)
    outputs = jax.tree.map(lambda x: x.reshape(count - count % stretch, *x.shape[2:]), outputs)
    if not count % stretch:
        return state, outputs
    state, last = run(step, state, count % stretch)
    return state, jax.tree.map(lambda *parts: jnp.concatenate(parts), outputs, last)
