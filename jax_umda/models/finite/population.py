"""One generation's genomes: listed, or packed with 32 individuals in each word."""

import abc
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.base import Landscape
from ...landscapes.lanes import ByAllele, one_hot
from ...landscapes.packed import BITS, unpacked
from .bits import bernoulli_words
from .stream import Stream

_PACK_FROM_INDIVIDUALS, _PACK_FROM_BITS = 12, 256


class Population(eqx.Module):
    @abc.abstractmethod
    def genomes(self) -> Array:
        """The alleles, with a column for each individual."""

    @abc.abstractmethod
    def genome(self, individual: Array) -> Array: ...

    @abc.abstractmethod
    def scores(self, landscape: Landscape) -> Array: ...

    @abc.abstractmethod
    def tally(self, copies: Array, most: int, k: int) -> Array:
        """The `(k, n)` allele counts, given the copies of each individual, at `most` so many."""


class Listed(Population):
    alleles: Array

    def genomes(self) -> Array:
        return self.alleles

    def genome(self, individual: Array) -> Array:
        return self.alleles[:, individual]

    def scores(self, landscape: Landscape) -> Array:
        return landscape.scores(self.alleles)

    def tally(self, copies: Array, most: int, k: int) -> Array:
        return jnp.where(one_hot(self.alleles, k), copies[None, None], 0).sum(2, dtype=np.int32)


class Packed(Population):
    words: Array
    size: int = eqx.field(static=True)

    def genomes(self) -> Array:
        return unpacked(self.words)[:, : self.size]

    def genome(self, individual: Array) -> Array:
        word, bit = individual >> 5, (individual & 31).astype(np.uint32)
        return (self.words[:, word] >> bit & 1).astype(np.int32)

    def scores(self, landscape: Landscape) -> Array:
        return landscape.packed_scores(self.words)[: self.size]

    def tally(self, copies: Array, most: int, k: int) -> Array:
        padded = jnp.pad(copies, (0, -self.size % 32)).astype(np.uint32).reshape(1, -1, 32)
        digits = BITS[: most.bit_length(), None, None]
        masks = ((padded >> digits & 1) << BITS[None, None]).sum(2, dtype=np.uint32)
        found = lax.population_count(self.words[:, None] & masks[None]) << digits[None, ..., 0]
        ones = found.sum((1, 2), dtype=np.uint32).astype(np.int32)
        return jnp.stack([copies.sum(dtype=np.int32) - ones, ones])


def independent_loci(stream: Stream, freq: Array, size: int) -> Population:
    """`size` genomes, each of whose loci is drawn from its column of `freq`."""
    k, n = freq.shape
    if k > 2 or size < _PACK_FROM_INDIVIDUALS or n * size < _PACK_FROM_BITS:
        luck = luck_for(stream, freq.dtype, k, n * size)
        if size < _PACK_FROM_INDIVIDUALS:  # In rows so short, the generator would not vectorise.
            luck = lax.optimization_barrier(luck)
        luck = luck.reshape(-1, n, size)
        return Listed(lax.optimization_barrier(drawn_alleles(freq[..., None], luck)))
    rarer, zero_is_rarer = jnp.minimum(*freq), (freq[0] < freq[1])[:, None]
    words = bernoulli_words(stream, rarer, -(-size // 32))
    return Packed(lax.optimization_barrier(jnp.where(zero_is_rarer, ~words, words)), size)


def luck_for(stream: Stream, dtype: Any, k: int, *shape: int) -> Array:
    """For `drawn_alleles`: one number for two alleles, or a waiting time for each of more."""
    return stream.uniform(dtype, 1, *shape) if k == 2 else stream.waits(dtype, k, *shape)


def drawn_alleles(chances: ByAllele, luck: Array) -> Array:
    """Draws in which even the rarest allele has its exact chance."""
    if len(chances) > 2:
        return lax.argmax(jnp.stack(tuple(chances)) / luck, 0, np.int32)
    zero, one = chances
    return ((luck[0] < jnp.minimum(zero, one)) ^ (zero < one)).astype(np.int32)
