"""Sobol points: SciPy's scrambled sequence, made on the device from any place in it."""

import dataclasses
import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.checks import as_count
from ..landscapes.lanes import Alleles, existing, point_shape
from .starts import MAX_STARTS, Starts, Tiler

_BITS = 52
_INDEX_BITS = MAX_STARTS.bit_length()
_RUN = 256


@dataclasses.dataclass(frozen=True)
class Sobol(Starts):
    """`count` points of a scrambled Sobol sequence, spread evenly over the whole cube.

    A locus with several alleles is uniform over its simplex.
    """

    count: int
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "count", as_count(self.count, "count", most=MAX_STARTS))
        object.__setattr__(self, "seed", as_count(self.seed, "seed", least=0))

    def shape(self, alleles: Alleles) -> tuple[int, ...]:
        return (self.count,)

    def tiler(self, alleles: Alleles, capacity: int) -> Tiler:
        origin, directions = _generators(math.prod(point_shape(alleles)), self.seed)
        return lambda first: _points(origin, directions, first, capacity, alleles)


@functools.lru_cache(16)
def _generators(dimensions: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The first point, and the bits that flip as the sequence reaches each power of two."""
    from scipy.stats import qmc  # Slow to import.

    engine = qmc.Sobol(dimensions, bits=_BITS, rng=seed)
    points = [engine.random(1)]
    for bit in range(_INDEX_BITS):
        engine.num_generated = 2**bit
        points.append(engine.random(1))
    words = np.ldexp(np.concatenate(points), _BITS).astype(np.int64)
    return words[0], words[1:] ^ words[:-1]


@functools.partial(jax.jit, static_argnames=("capacity", "alleles"))
def _points(
    origin: Array, directions: Array, first: Array, capacity: int, alleles: Alleles
) -> Array:
    def flips(index: Array) -> Array:
        gray = (index ^ index >> 1)[None, :, None] >> jnp.arange(_INDEX_BITS)[:, None, None]
        return jnp.bitwise_xor.reduce((gray & 1) * directions[:, None])

    # The flips of an index are those of its high and its low bits together.
    runs = first // _RUN + jnp.arange(capacity // _RUN + 2)
    high, low = lax.optimization_barrier(
        (origin[None] ^ flips(runs * _RUN), flips(jnp.arange(_RUN)))
    )
    words = (high[:, None] ^ low[None]).reshape(-1, *point_shape(alleles))
    points = lax.dynamic_slice_in_dim(words, first % _RUN, capacity) * 2.0**-_BITS
    if points.ndim == 2:
        return points
    weights = -jnp.log1p(-points) * existing(alleles).T[None]
    return weights / weights.sum(-1, keepdims=True)
