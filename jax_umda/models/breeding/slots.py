"""Working across the slots of each chain. Slots are the first axis, chains the last.

A few slots are handled by selects, which fuse and vectorise, and many by indexing.
"""

import functools
import itertools
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

FEW = 32


def get(rows: Array, slot: Array) -> Array:
    if len(rows) > FEW:
        chosen = rows.at[slot, ..., jnp.arange(len(slot))].get(mode="clip")
        return jnp.moveaxis(chosen, 0, -1)
    slot, found = jnp.broadcast_to(slot, rows.shape[1:]), rows[0]
    for number in range(1, len(rows)):
        found = jnp.where(slot == number, rows[number], found)
    return found


def put(rows: Array, slot: Array, value: Array) -> Array:
    """`rows` with `value` in each chain's slot. A slot past the last changes nothing."""
    if len(rows) > FEW:
        places = rows.at[slot, ..., jnp.arange(len(slot))]
        return places.set(jnp.moveaxis(value, -1, 0), mode="drop", unique_indices=True)
    numbers = np.arange(len(rows), dtype=np.int32).reshape(-1, *(1,) * (rows.ndim - 1))
    return jnp.where(numbers == lax.expand_dims(slot, range(rows.ndim - 1)), value[None], rows)


def uniform_slot(luck: Array, count: Array | int) -> Array:
    return jnp.minimum((luck * count).astype(np.int32), count - 1)


def extreme(better: Any, rows: Array) -> Array:
    """The least or the largest of each chain, by `jnp.minimum` or `jnp.maximum`."""
    return better.reduce(rows, 0) if len(rows) > FEW else functools.reduce(better, rows)


def running_sums(rows: Array) -> Any:
    return jnp.cumsum(rows, 0) if len(rows) > FEW else list(itertools.accumulate(rows))


def count_below(bounds: Any, mark: Array) -> Any:
    if len(bounds) > FEW:
        return (bounds < mark[None]).sum(0, np.int32)
    return sum((bound < mark).astype(np.int32) for bound in bounds)


def odds(low: Array, high: Array) -> Array:
    """`exp(low - high)`, in float32. Infinities that tie are alike."""
    return lax.optimization_barrier(
        jnp.exp(jnp.where(low == high, 0, low - high).astype(np.float32))
    )
