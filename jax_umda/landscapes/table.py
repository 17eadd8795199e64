"""A landscape given by the fitness of every genotype."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .base import all_genotypes, as_genomes, require_tabulable
from .checks import InputError, Numbers, as_numbers
from .form import Form
from .lanes import Alleles, ByAllele, column_sums, matmul, take

_BY_HALVES_FROM = 7


class Table(Form):
    """`f(x) = values[x1, ..., xn]`. An axis's length is that locus's number of alleles.

    >>> float(Table([[1, 2], [3, 10]]).mean_fitness([0.5, 0.5]))
    4.0
    """

    table: Numbers

    def __init__(self, values: Any) -> None:
        require_tabulable(getattr(values, "shape", ()), "values")
        self.table = as_numbers(values, "values")
        require_alleles(self.table.shape, "values")

    @property
    def n_loci(self) -> int:
        return self.table.ndim

    @property
    def alleles(self) -> Alleles:
        return self.table.shape

    @property
    def homogeneous(self) -> bool:
        return True

    @property
    def lane_size(self) -> int:
        return max(super().lane_size, math.isqrt(self.table.size) // 2)

    def __call__(self, x: Any) -> Array:
        genomes = as_genomes(x, self.alleles)
        return jnp.asarray(self.table)[tuple(jnp.moveaxis(genomes, -1, 0))]

    def scores(self, genomes: Array) -> Array:
        return entries_at(self.table[None], list(genomes[:, None]))[0]

    def values(self) -> Array:
        return jnp.asarray(self.table)

    def lane_mean(self, freq: ByAllele) -> Array:
        # As a matrix between two halves of the genome, the table is read by one matrix product.
        loci, half = by_locus(freq, self.alleles), self.n_loci // 2
        if not half:
            return (self.table[:, None] * loci[0]).sum(0)
        first, last = joint(loci[:half]), joint(loci[half:])
        return column_sums(first * matmul(self.table.reshape(len(first), -1), last))

    def selected(self, freq: ByAllele) -> tuple[ByAllele, Array]:
        if self.n_loci < _BY_HALVES_FROM or max(self.alleles) > 2:
            return super().selected(freq)
        # Weighing each half's genotypes and counting their alleles takes few, large operations.
        first, last = half_joints(freq)
        table = self.table.reshape(len(first), -1)
        zero, one = allele_shares(first * matmul(table, last), last * matmul(table.T, first))
        return [zero, one], ((zero > 0) | (freq[0] == 0)) & ((one > 0) | (freq[1] == 0))

    def couplings(self) -> np.ndarray:
        return second_differences(np.asarray(self.table)[None])[0]

    def lower_bound(self) -> float:
        return float(np.min(self.table))


def by_locus(freq: ByAllele, alleles: Alleles) -> list[Array]:
    """For each locus, a row of lanes for each of its alleles."""
    rows = zip(*map(jnp.unstack, freq), strict=True)
    return [jnp.stack(row[:k]) for row, k in zip(rows, alleles, strict=True)]


def entries_at(tables: Array, genomes: Sequence[Array]) -> Array:
    """From a stack of tables, the entries that `(tables, lanes)` alleles for each axis pick."""
    place = lax.broadcasted_iota(jnp.int32, genomes[0].shape, 0)
    for k, alleles in zip(tables.shape[1:], genomes, strict=True):
        place = place * k + alleles
    return take(jnp.ravel(tables), place)


def joint(loci: list[Array]) -> Array:
    """The frequency of every genotype of independent loci."""
    if len(loci) == 1:
        return loci[0]
    first, rest = joint(loci[: len(loci) // 2]), joint(loci[len(loci) // 2 :])
    return (first[:, None] * rest[None]).reshape(len(first) * len(rest), -1)


def half_joints(freq: ByAllele) -> list[Array]:
    """The frequency of every genotype of each half of two or more binary loci."""
    n = len(freq[0])
    return [_binary_joint(freq, loci) for loci in np.split(np.arange(n), [n // 2])]


def allele_shares(*weights: Array) -> ByAllele:
    """From the weights of the genotypes of each stretch of binary loci, which have one sum."""
    counts = [matmul(_carriers(len(x)), x).reshape(2, -1, x.shape[-1]) for x in weights]
    zero, one = jnp.concatenate(counts, 1)
    scale = 1 / (zero[:1] + one[:1])
    return zero * scale, one * scale


def _bits(count: int) -> np.ndarray:
    """The first `count` binary genotypes, with a row for each locus."""
    return all_genotypes((2,) * (count.bit_length() - 1)).T == 1


def _carriers(count: int) -> np.ndarray:
    return np.vstack([~_bits(count), _bits(count)]).astype(float)


def _binary_joint(freq: ByAllele, loci: np.ndarray) -> Numbers:
    rows = zip(loci.tolist(), _bits(2 ** len(loci)), strict=True)
    return math.prod(jnp.where(bit[:, None], freq[1][i, None], freq[0][i, None]) for i, bit in rows)


def second_differences(tables: np.ndarray) -> np.ndarray:
    """For each of a stack of tables, the largest second difference in each pair of its axes."""
    count, arity = len(tables), tables.ndim - 1
    largest = np.zeros((count, arity, arity))
    # Both orders of subtraction, since a huge first difference can round a small second one away.
    for i in range(arity):
        for one, other in itertools.combinations(np.moveaxis(tables, i + 1, 0), 2):
            change = one - other
            for j in set(range(arity)) - {i}:
                spread = np.ptp(change, axis=j + (j < i)).reshape(count, -1).max(1)
                largest[:, i, j] = largest[:, j, i] = np.maximum(largest[:, i, j], spread)
    return largest


def require_alleles(shape: tuple[int, ...], name: str) -> None:
    if not shape or min(shape) < 2:
        raise InputError(
            f"{name} has shape {shape}: give it one axis for each locus, with at least two alleles."
        )
