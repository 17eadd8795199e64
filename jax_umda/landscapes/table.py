"""A landscape given by the fitness of every genotype."""

import itertools
import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .base import Form, as_genomes, require_tabulable
from .checks import InputError, Numbers, as_numbers
from .lanes import Alleles, ByAllele, column_sums, matmul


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
        return max(super().lane_size, math.isqrt(self.table.size))

    def __call__(self, x: Any) -> Array:
        genomes = as_genomes(x, self.alleles)
        return jnp.asarray(self.table)[tuple(jnp.moveaxis(genomes, -1, 0))]

    def values(self) -> Array:
        return jnp.asarray(self.table)

    def lane_mean(self, freq: ByAllele) -> Array:
        # As a matrix between two halves of the genome, the table is read by one matrix product.
        rows = zip(*map(jnp.unstack, freq), strict=True)
        loci = [jnp.stack(row[:k]) for row, k in zip(rows, self.alleles, strict=True)]
        half = self.n_loci // 2
        if not half:
            return (self.table[:, None] * loci[0]).sum(0)
        first, last = _joint(loci[:half]), _joint(loci[half:])
        return column_sums(first * matmul(self.table.reshape(len(first), -1), last))

    def couplings(self) -> np.ndarray:
        return second_differences(np.asarray(self.table)[None])[0]

    def lower_bound(self) -> float:
        return float(np.min(self.table))


def _joint(loci: list[Array]) -> Array:
    """The frequency of every genotype of independent loci."""
    if len(loci) == 1:
        return loci[0]
    first, rest = _joint(loci[: len(loci) // 2]), _joint(loci[len(loci) // 2 :])
    return (first[:, None] * rest[None]).reshape(len(first) * len(rest), -1)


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
