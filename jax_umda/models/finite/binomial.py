"""Binomial and multinomial draws that hold in float32, and do not depend on the batch."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .stream import Stream

_SMALL_MEAN, _TERMS = 10, 44
_TRIES = 2
_STIRLING_ERRORS = np.array(
    [
        math.lgamma(k + 1) - (k + 0.5) * math.log(k + 1) + k + 1 - math.log(math.tau) / 2
        for k in range(4)
    ]
)


def multinomial(stream: Stream, total: Array | int, weights: Array) -> Array:
    """Share `total` draws among outcomes, by splitting it down a binary tree."""
    depth = (len(weights) - 1).bit_length()
    half = 2**depth // 2
    sums = jnp.pad(weights, (0, 2 * half - len(weights)))
    pairs: list[Array] = []
    for _ in range(depth):
        pairs.insert(0, jnp.pad(sums.reshape(-1, 2), ((0, half - len(sums) // 2), (0, 0))))
        sums = sums[::2] + sums[1::2]
    left, right = jnp.unstack(jnp.stack(pairs), axis=-1)
    rarer = jnp.minimum(left, right) / jnp.where(left + right > 0, left + right, 1)

    def split(counts: Array, level: tuple[Array, Array, Array]) -> tuple[Array, None]:
        number, chance, left_is_rarer = level
        drawn = binomial(stream.part(number), counts[:half], chance)
        to_left = jnp.where(left_is_rarer, drawn, counts[:half] - drawn)
        return jnp.stack([to_left, counts[:half] - to_left], 1).ravel(), None

    counts = jnp.pad(jnp.where(sums > 0, total, 0).astype(np.int32), (0, 2 * half - 1))
    levels = jnp.arange(depth, dtype=np.uint32), rarer, left <= right
    return lax.scan(split, counts, levels)[0][: len(weights)]


def binomial(stream: Stream, trials: Array, chance: Array) -> Array:
    """A draw for each entry of two vectors. No chance may be above one half."""
    n = trials.astype(chance.dtype)
    few = _by_inversion(stream.part(0).uniform(chance.dtype, len(n)), n, chance)

    def attempt(state: tuple[Array, Array]) -> tuple[Array, Array]:
        number, drawn = state
        words = stream.part(number).words(_TRIES, len(n))
        u, v = ((word.astype(n.dtype) + 0.5) * 2.0**-32 for word in words)
        for candidate in _by_rejection(u - 0.5, v, trials[None], chance[None]):
            drawn = jnp.where(drawn < 0, candidate, drawn)
        return number + 1, drawn

    start = jnp.uint32(1), jnp.where(n * chance >= _SMALL_MEAN, -1, few)
    return lax.while_loop(lambda state: state[1].min() < 0, attempt, start)[1]


def _by_inversion(u: Array, n: Array, chance: Array) -> Array:
    """Outcomes are tried in the order 1, 2, ..., 0, so that a rare hit keeps its precision."""
    odds, mass = chance / (1 - chance), jnp.exp(n * jnp.log1p(-chance))
    drawn, total = jnp.zeros(len(n), np.int32), jnp.zeros_like(n)
    for k in range(1, _TERMS):
        mass = mass * (odds * (n - (k - 1)) * (1 / k))
        total = total + mass
        drawn += u >= total
    return jnp.where(u < total, drawn + 1, 0)


def _by_rejection(u: Array, v: Array, trials: Array, p: Array) -> Array:
    """Hörmann's BTRS, worked in distances from the mode. A rejected candidate is -1."""
    n = trials.astype(p.dtype)
    spread, mode = jnp.sqrt(n * p * (1 - p)), jnp.floor((n + 1) * p)
    b = 1.15 + 2.53 * spread
    a, edge = -0.0873 + 0.0248 * b + 0.01 * p, 0.5 - abs(u)
    distance = jnp.floor((2 * a / edge + b) * u + (n * p - mode + 0.5))
    k, rest = mode + distance, n - mode
    log_ratio = (
        distance * jnp.log(p * (rest + 1) / ((1 - p) * (mode + 1)))
        - (k + 0.5) * jnp.log1p(distance / (mode + 1))
        - (rest - distance + 0.5) * jnp.log1p(-distance / (rest + 1))
        + (_stirling_error(mode) - _stirling_error(k))
        + (_stirling_error(rest) - _stirling_error(rest - distance))
    )
    height = v * (2.83 + 5.1 / b) * spread / (a / edge**2 + b)
    accepted = (k >= 0) & (distance <= rest) & (jnp.log(height) <= log_ratio)
    return jnp.where(accepted, mode.astype(np.int32) + distance.astype(np.int32), -1)


def _stirling_error(k: Array) -> Array:
    x = 1 / (k + 1)
    error = x * (1 / 12 - x**2 * (1 / 360 - x**2 * (1 / 1260 - x**2 / 1680)))
    for small, exact in enumerate(_STIRLING_ERRORS.tolist()):
        error = jnp.where(k == small, exact, error)
    return error
