"""Exact Bernoulli draws, 32 at a time.

A probability is split into its first few binary digits and a remainder. The digits cost one random
word each for 32 draws. The remainder is so small that its hits are placed one by one.
"""

import functools
import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.lanes import take
from .stream import Stream

_NEVER = 1e-20
_VECTOR = 8


def bernoulli_words(stream: Stream, chance: Array, width: int, digits: int | None = None) -> Array:
    """`width` words for each chance of at most one half, whose bits are 1 with that chance."""
    place_bits = (32 * width * len(chance) - 1).bit_length()
    digits = digits or _cheapest_digits(width * len(chance), place_bits)
    leading = jnp.floor(chance * 2.0**digits)
    coarse = leading * 2.0**-digits
    words = _by_digits(stream.part(0), jnp.repeat(leading.astype(np.uint32), width), digits)
    remainder = (chance - coarse) / (1 - coarse)
    hits = _rare_hits(stream.part(1), remainder, width, place_bits, 2.0 ** (1 - digits))
    return (words | hits).reshape(len(chance), width)


def _cheapest_digits(size: int, place_bits: int) -> int:
    def cost(digits: int) -> float:
        points = len(_poisson_tail(2.0 ** (1 - digits + place_bits)))
        return size * digits / 2 + 5 * points + points**2 / 12

    return min((d for d in range(8, 32, 2) if d > place_bits - 11), key=cost)


def _by_digits(stream: Stream, leading: Array, digits: int) -> Array:
    """From the last digit on, OR with a fair word adds one half and halves; AND only halves."""

    def two_digits(pair: Array, words: Array) -> Array:
        digit = 2 * pair
        for fair in stream.part(pair).words(len(leading)):
            words = jnp.where(leading >> digit & 1 == 1, words | fair, words & fair)
            digit += 1
        return words

    return lax.fori_loop(np.uint32(0), np.uint32(digits // 2), two_digits, jnp.zeros_like(leading))


def _rare_hits(stream: Stream, chance: Array, width: int, place_bits: int, rate: float) -> Array:
    """Drop a Poisson number of points, `rate` for each bit, and thin them to each bit's chance."""
    more_than = _poisson_tail(rate * 2**place_bits).astype(chance.dtype)
    points, size = len(more_than), len(chance) * width
    drawn = stream.part(0).uniform(chance.dtype, points), stream.part(1).words(points)[0]
    luck, place = lax.optimization_barrier(drawn)
    place >>= 32 - place_bits
    word = (place >> 5).astype(np.int32)
    wanted = -jnp.log1p(-take(chance, jnp.minimum(word, size - 1) // width))
    kept = (luck[-1] < more_than) & (luck * rate < wanted)
    place = lax.optimization_barrier(jnp.where(kept, place, np.uint32(2**32 - 1)))
    repeated = ((place[:, None] == place[None]) & jnp.tri(points, k=-1, dtype=bool)).any(1)
    bit = jnp.where(repeated, 0, np.uint32(1) << (place & 31))
    return jnp.zeros(size, np.uint32).at[place >> 5].add(bit, mode="drop")


@functools.cache
def _poisson_tail(mean: float) -> np.ndarray:
    """The chance of more than 0, 1, 2, ... points, for as long as it could matter.

    The last entry is 0, which leaves that point's luck free to decide how many there are.
    """
    counts = range(1, int(3 * mean) + 50)
    chances = [math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in counts]
    tail = np.cumsum(chances[::-1])[::-1]
    tail = tail[tail > _NEVER]
    return np.pad(tail, (0, _VECTOR - len(tail) % _VECTOR))
