"""Algorithm 1's draw of a genome to remove, in proportion to `1 / f`.

A large population keeps each group's summed odds, so a step reads about 2 sqrt(N) numbers.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..finite.stream import Stream
from . import slots


def group_logs(logs: Array) -> Array | None:
    """`-log(sum(1 / f))` over each group of members, if there are so many as to need groups."""
    if len(logs) <= slots.FEW:
        return None
    size = _group_size(logs)
    padded = jnp.pad(logs, ((0, -len(logs) % size), (0, 0)), constant_values=jnp.inf)
    return jax.vmap(_pooled)(padded.reshape(-1, size, logs.shape[-1]))


def removed(
    stream: Stream, logs: Array, groups: Array | None, child: Array
) -> tuple[Array, Array | None]:
    """The slot to vacate, which is past the last if the child goes; and the groups after that."""
    if groups is None:
        return _weakest(stream, logs, child), None
    size, group = _group_size(logs), _weakest(stream.part(0), groups, child)
    rows = group[None] * size + jnp.arange(size, dtype=np.int32)[:, None]
    inside = jnp.take_along_axis(logs, rows, 0, mode="fill", fill_value=np.inf)
    place = _weakest(stream.part(1), inside := lax.optimization_barrier(inside), None)
    pooled = _pooled(slots.put(inside, place, child))
    return jnp.where(group < len(groups), group * size + place, len(logs)), slots.put(
        groups, group, pooled
    )


def _group_size(logs: Array) -> int:
    return math.isqrt(len(logs) - 1) + 1


def _weakest(stream: Stream, logs: Array, last: Array | None) -> Array:
    """A slot of `logs` drawn in proportion to `exp(-log)`, with `last` as one more."""
    least = slots.extreme(jnp.minimum, logs)
    least = lax.optimization_barrier(least if last is None else jnp.minimum(least, last))
    weights = slots.odds(least[None], logs).astype(logs.dtype)
    bounds = slots.running_sums(weights)
    total = bounds[-1] if last is None else bounds[-1] + slots.odds(least, last).astype(logs.dtype)
    mark = stream.uniform(logs.dtype) * total
    return lax.optimization_barrier(slots.count_below(bounds, mark))


def _pooled(logs: Array) -> Array:
    least = lax.optimization_barrier(slots.extreme(jnp.minimum, logs))
    return least - jnp.log(slots.running_sums(slots.odds(least[None], logs))[-1])
