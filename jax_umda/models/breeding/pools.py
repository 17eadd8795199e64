"""How a population's genomes are kept and bred from, with chains on the last axis."""

import abc
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.checks import Numbers
from ..finite.stream import Stream
from .breeders import Breeder

_WORD_BITS = 16


class Parents(NamedTuple):
    """The stored `members` that are `present`, with their number and their tally."""

    members: Array
    present: Array
    size: Any
    tally: Any


class Pool(eqx.Module):
    """Genomes are held in a stored form. A tally is what breeding needs to know of many."""

    @abc.abstractmethod
    def breed(self, stream: Stream, parents: Parents) -> Array:
        """A stored child for each chain."""

    @abc.abstractmethod
    def log_predictive(self, child: Array, parents: Parents) -> Array: ...

    def stored(self, genome: Array) -> Array:
        return genome

    def genome(self, stored: Array) -> Array:
        return stored

    def tally(self, stored: Array) -> Any:
        """The tally of one genome. Tallies add up."""
        return None


class Listed(Pool):
    """For any breeder, which sees one chain at a time."""

    breeder: Breeder

    def breed(self, stream: Stream, parents: Parents) -> Array:
        keys = jax.random.wrap_key_data(jnp.stack(stream.words(), -1), impl="threefry2x32")
        child = jax.vmap(self.breeder.breed, (0, -1, -1), -1)(
            keys, parents.members, parents.present
        )
        return lax.optimization_barrier(child.astype(parents.members.dtype))

    def log_predictive(self, child: Array, parents: Parents) -> Array:
        return jax.vmap(self.breeder.log_predictive, -1)(child, parents.members, parents.present)


class Counted(Pool):
    """For urns. Genomes are packed in words, and a tally counts every allele but the first.

    A tally has the shape `(k - 1, words, loci of a word, chains)`.
    """

    prior: Numbers
    """The `(k, n)` weights."""

    def counts(self, tally: Array, size: Any) -> Array:
        """The `(k, n, chains)` counts of every allele, among so many genomes."""
        counted = tally.reshape(len(tally), -1, tally.shape[-1])[:, : self.prior.shape[1]]
        return jnp.concatenate([size - counted.sum(0, np.int32, keepdims=True), counted])

    def predictive(self, tally: Array, size: Any) -> Array:
        """The `(k, n, chains)` chances of a child's alleles."""
        prior = self.prior[..., None]
        return (self.counts(tally, size) + prior) / (size + prior.sum(0, keepdims=True))

    def breed(self, stream: Stream, parents: Parents) -> Array:
        """One number of 53 bits decides a word's loci: each takes its part of what is left."""
        with jax.enable_x64(True):
            prior = jnp.stack([self._by_word(row[:, None]) for row in self.prior]).astype(float)
            total = parents.size + prior.sum(0)
            unit = lax.optimization_barrier(1 / jnp.where(total > 0, total, 1))
            mark = stream.uniform(np.float64, len(total))
            span, word = jnp.ones_like(mark), jnp.zeros(mark.shape, np.int32)
            for locus in range(total.shape[1]):
                weights = parents.tally[:, :, locus] + prior[1:, :, locus]
                allele, mark, span = _narrowed(mark, span, span * unit[:, locus], weights)
                word |= allele << locus * self._bits
            return lax.optimization_barrier(word.astype(np.int32))

    def log_predictive(self, child: Array, parents: Parents) -> Array:
        chances = self.predictive(parents.tally, parents.size)
        return jnp.log(jnp.take_along_axis(chances, self.genome(child)[None], 0)).sum((0, 1))

    def stored(self, genome: Array) -> Array:
        return (self._by_word(genome.astype(np.int32)) << self._shifts).sum(1).astype(np.int32)

    def genome(self, stored: Array) -> Array:
        return self._alleles(stored).reshape(-1, stored.shape[-1])[: self.prior.shape[1]]

    def tally(self, stored: Array) -> Array:
        alleles = self._alleles(stored)
        return jnp.stack([alleles == a for a in range(1, len(self.prior))]).astype(np.int32)

    def _alleles(self, stored: Array) -> Array:
        return stored.astype(np.int32)[:, None] >> self._shifts & 2**self._bits - 1

    def _by_word(self, loci: Array) -> Array:
        size = self._shifts.size
        return jnp.pad(loci, ((0, -len(loci) % size), (0, 0))).reshape(-1, size, loci.shape[-1])

    @property
    def _bits(self) -> int:
        return (len(self.prior) - 1).bit_length()

    @property
    def _shifts(self) -> np.ndarray:
        """Where each locus lies in its word."""
        loci = min(self.prior.shape[1], _WORD_BITS // self._bits)
        return self._bits * np.arange(loci, dtype=np.int32)[None, :, None]


def _narrowed(mark: Array, span: Array, unit: Array, weights: Array) -> tuple[Any, Array, Array]:
    """The allele whose part of `span` holds `mark`, the mark within it, and that part's length.

    Allele 0 takes what is left, so rounding never gives one that does not exist.
    """
    allele: Any = np.int32(0)
    for number, weight in enumerate(weights, 1):
        part = unit * weight
        hit = (mark < part) & (allele == 0)
        passed = ~hit & (allele == 0)
        allele = jnp.where(hit, np.int32(number), allele)
        mark, span = (
            jnp.where(passed, mark - part, mark),
            jnp.where(passed, span - part, jnp.where(hit, part, span)),
        )
    return allele, mark, span


def plus(tally: Any, other: Any, sign: Any = 1) -> Any:
    return jax.tree.map(lambda x, y: x + jnp.broadcast_to(sign, y.shape) * y, tally, other)
