"""Sorting outcomes into levels of equal fitness."""

import math
import operator
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.lanes import floor_power, matmul, take
from ..landscapes.scaled import Scaled

_BY_BLOCKS_UP_TO = 2**14


def exceeds(fitness: Array, other: Array, size: Array | float = 0.0) -> Array:
    """Whether one fitness is above another by more than the rounding of terms of that `size`.

    Different whole numbers never count as equal.
    """
    slack = max(8 * float(jnp.finfo(fitness.dtype).eps), 1e-13)
    return fitness - other > jnp.minimum(slack * jnp.maximum(abs(other), size), 0.5)


class Levels(eqx.Module):
    """The outcomes, from least fit to fittest, and where each one's level lies in that order."""

    order: Array
    first: Array
    """For each outcome, the number that are less fit. It also names the level."""
    last: Array

    @classmethod
    def of(cls, fitness: Array, size: Array | float = 0.0) -> Levels:
        fitness, size = lax.stop_gradient((fitness, size))
        order = jnp.argsort(fitness).astype(jnp.int32)
        places, rising = jnp.arange(len(order), dtype=jnp.int32), fitness[order]
        begins = exceeds(rising, jnp.roll(rising, 1), size)
        first = lax.cummax(jnp.where(begins, places, 0))
        last = lax.cummin(jnp.where(jnp.roll(begins, -1), places, places[-1]), reverse=True)
        return cls(order, *(jnp.empty_like(x).at[order].set(x) for x in (first, last)))

    def shares(self, mass: Any) -> tuple[Any, Any]:
        """For each row of `mass`, the total of the less fit rows, and of those no fitter."""
        if isinstance(mass, Scaled):
            running = lax.associative_scan(operator.add, mass.part(self.order))
        elif len(mass) <= _BY_BLOCKS_UP_TO and mass.dtype.kind == "f":
            return self._shares_by_blocks(mass)
        else:
            running = jnp.cumsum(take(mass, self.order), 0, mass.dtype)
        from_zero = jax.tree.map(lambda x: jnp.concatenate([jnp.zeros_like(x[:1]), x]), running)
        return tuple(
            jax.tree.map(lambda x, index=index: take(x, index), from_zero)
            for index in (self.first, self.last + 1)
        )

    def _shares_by_blocks(self, mass: Array) -> tuple[Array, Array]:
        """Running sums within blocks, and then of blocks, as two small matrix products."""
        size = floor_power(math.isqrt(len(mass)))
        count, lanes = -(-len(mass) // size), mass.shape[1:]
        order = jnp.pad(self.order, (0, count * size - len(mass)))  # No sum reaches the padding.
        rows = take(mass, order.reshape(count, size).T).reshape(size, -1)
        within = matmul(np.tri(size + 1, size, -1, mass.dtype), rows).reshape(-1, *lanes)
        before = matmul(np.tri(count, k=-1, dtype=mass.dtype), within[-count:])

        def total(place: Array, own: int) -> Array:
            block = place // size
            return take(before, block) + take(within, (place % size + own) * count + block)

        return total(self.first, 0), total(self.last, 1)
