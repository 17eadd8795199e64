"""Random words, addressed by run, generation, purpose and place, so no batch can change them."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.checks import InputError

_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)
_PARITY = np.uint32(0x1BD11BDA)
_PARTS = 64


def threefry(key: tuple[Array, Array], left: Array, right: Array) -> tuple[Array, Array]:
    """JAX's generator, Threefry-2x32, written so that it fuses with its consumers on a CPU too."""
    keys = *key, key[0] ^ key[1] ^ _PARITY
    left, right = left + keys[0], right + keys[1]
    for group in range(1, 6):
        for turn in _ROTATIONS[1 - group % 2]:
            left = left + right
            right = left ^ (right << turn | right >> 32 - turn)
        left, right = left + keys[group % 3], right + keys[(group + 1) % 3] + group
    return left, right


def key_words(key: Any) -> Array:
    """The two words of a key made by `jax.random.key`."""
    if isinstance(key, jax.Array) and jax.dtypes.issubdtype(key.dtype, jax.dtypes.prng_key):
        key = jax.random.key_data(key)
    if getattr(key, "dtype", None) != np.uint32 or key.ndim != 1:
        raise InputError("A finite population needs one random key: pass jax.random.key(seed).")
    return key[:2]


class Stream(NamedTuple):
    """The randomness of one generation of one run. Draw once from it, or from each of its parts."""

    key: tuple[Array, Array]
    purpose: Any = 1

    @classmethod
    def of(cls, key: Any, run: Array, generation: Array) -> Stream:
        first, second = key_words(key)
        words = threefry((first, second), run.astype(np.uint32), generation.astype(np.uint32))
        return cls(lax.optimization_barrier(words))

    def part(self, number: Any) -> Stream:
        """One of 64 independent streams. Parts may have parts, to a depth of five."""
        return Stream(self.key, self.purpose * _PARTS + number)

    def child(self, number: Any) -> Stream:
        """One of 2**31 streams with a key of its own, for loops that are too long for `part`."""
        own = Stream(self.key, jnp.asarray(number).astype(np.uint32) | np.uint32(2**31))
        return Stream(lax.optimization_barrier(own.words()))

    def words(self, *shape: int) -> tuple[Array, Array]:
        """If the key has axes, for several runs, they come after `shape`."""
        runs = self.key[0].shape
        places = lax.iota(np.uint32, math.prod(shape)).reshape(shape + (1,) * len(runs))
        first, second = (word.reshape((1,) * len(shape) + runs) for word in self.key)
        return threefry((first, second), places, jnp.asarray(self.purpose).astype(np.uint32))

    def uniform(self, dtype: Any, *shape: int) -> Array:
        """Numbers strictly between 0 and 1, in steps as fine as 2**-64 near 0."""
        high, low = (word.astype(dtype) for word in self.words(*shape))
        return jnp.minimum((high + (low + 0.5) * 2.0**-32) * 2.0**-32, 1 - jnp.finfo(dtype).epsneg)

    def waits(self, dtype: Any, *shape: int) -> Array:
        """Exponential times. `argmax(p / waits)` draws from `p`, however small a share is."""
        return -jnp.log1p(-self.uniform(dtype, *shape))
