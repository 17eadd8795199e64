"""The form in which a sum of small tables is stepped and scored."""

import dataclasses
import functools
import math
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .base import Counted, rounding
from .checks import Numbers
from .form import Form
from .lanes import Alleles, ByAllele, column_sums, take
from .packed import weighted_sums
from .pairwise import Quadratic
from .table import entries_at, second_differences

_UNROLL_UP_TO = 32


class Gathered(Form, Counted):
    """Factors whose scopes are data, so that one compilation serves every graph of a size."""

    tables: tuple[Numbers, ...]
    scopes: tuple[Numbers, ...]
    term_size: Numbers
    allele_counts: Alleles = eqx.field(static=True)

    @classmethod
    def of(
        cls, tables: tuple[Numbers, ...], scopes: list[np.ndarray], alleles: Alleles
    ) -> Gathered:
        term_size = sum(
            _add_at((len(alleles),), loci.T, abs(stack).reshape(1, len(stack), -1).max(2))
            for loci, stack in zip(scopes, tables, strict=True)
        )
        return cls(tables=tables, scopes=tuple(scopes), term_size=term_size, allele_counts=alleles)

    @property
    def lane_size(self) -> int:
        return super().lane_size + sum(stack.size for stack in self.tables) // 8

    def lane_mean(self, freq: ByAllele) -> Array:
        sums = []
        for scopes, stack in zip(self.scopes, self.tables, strict=True):
            places, shape = scopes.T.ravel(), stack.shape[1:]
            gathered = [
                jnp.split(allele.at[places].get(mode="promise_in_bounds"), len(shape))
                for allele in freq[1 : max(shape)]
            ]
            loci = [[allele[i] for allele in gathered[: k - 1]] for i, k in enumerate(shape)]
            sums.append(column_sums(expected(jnp.moveaxis(stack, 0, -1)[..., None], loci)))
        return sum(sums[1:], sums[0])

    def scores(self, genomes: Array) -> Array:
        sums = [
            column_sums(entries_at(stack, [take(genomes, loci) for loci in scopes.T]))
            for scopes, stack in zip(self.scopes, self.tables, strict=True)
        ]
        return sum(sums[1:], sums[0])

    def packed_scores(self, words: Array) -> Array:
        """A graph whose every table is a weight or 0, as a cut is, is scored without unpacking."""
        in_general = functools.partial(super().packed_scores, words)
        if any(scopes.shape[1] > 2 for scopes in self.scopes):
            return in_general()
        cells = [jnp.reshape(stack, (len(stack), -1)).T for stack in self.tables]
        weights = [x.max(0) + x.min(0) for x in cells]
        uniform = [
            ((x == 0) | (x == own[None])).all() for x, own in zip(cells, weights, strict=True)
        ]

        def by_weights() -> Array:
            met = (
                _selected(x != 0, list(take(words, y.T)))
                for x, y in zip(cells, self.scopes, strict=True)
            )
            return functools.reduce(jnp.add, map(weighted_sums, weights, met, strict=True))

        return lax.cond(jnp.stack(uniform).all(), by_weights, in_general)

    def noise(self, mean: Array, effects: ByAllele) -> Array:
        return rounding(mean.dtype) * self.term_size[:, None]

    def couplings(self) -> np.ndarray:
        total = np.zeros((self.n_loci, self.n_loci))
        for loci, stack in zip(self.scopes, self.tables, strict=True):
            pairs = loci[:, :, None], loci[:, None, :]
            np.add.at(total, pairs, second_differences(np.asarray(stack)))
        return total

    def as_quadratic(self) -> Quadratic:
        """The same function, if its loci are binary and no factor has more than two."""
        n = self.n_loci
        offset, pairs = 0, 0
        for loci, stack in zip(self.scopes, self.tables, strict=True):
            corners = stack.reshape(len(stack), -1).T
            offset = offset + corners[0].sum()
            first, last = loci[:, 0], loci[:, -1]
            pairs = pairs + _add_at((n, n), (last, last), corners[1] - corners[0])
            if loci.shape[1] == 2:
                both = (corners[3] + corners[0]) - (corners[1] + corners[2])
                pairs = pairs + _add_at((n, n), (first, first), corners[2] - corners[0])
                pairs = pairs + _add_at((n, n), (first, last), both)
        dense = Quadratic.of(np.zeros(n), pairs, offset)
        return dataclasses.replace(dense, term_size=dense.term_size + self.term_size)


def expected(tables: Array, loci: list[list[Array]]) -> Array:
    """The mean of each of a stack of tables, given each locus's frequencies but the first."""
    if not loci:
        return tables

    def mix(first: Array, *others: Array) -> Array:
        shape = (*first.shape[:-1], loci[0][0].shape[-1])
        pairs = zip(others, loci[0], strict=True)
        return first + sum((other - first) * jnp.broadcast_to(p, shape) for other, p in pairs)

    if math.prod(tables.shape[:-2]) > _UNROLL_UP_TO:
        return expected(mix(*tables), loci[1:])
    return mix(*(expected(part, loci[1:]) for part in tables))


def _selected(cells: Array, loci: list[Array]) -> Array:
    """For each of a stack of flat tables of flags, the flag that each bit of packed loci picks."""
    if not loci:
        return -cells.T.astype(np.uint32)
    zero, one = (_selected(half, loci[1:]) for half in jnp.split(cells, 2))
    return zero & ~loci[0] | one & loci[0]


def _add_at(shape: tuple[int, ...], index: Any, values: Numbers) -> Numbers:
    """An array of zeros with `values` added at `index`, in NumPy or JAX as `values` came."""
    if not isinstance(values, np.ndarray):
        return jnp.zeros(shape, values.dtype).at[index].add(values)
    total = np.zeros(shape)
    np.add.at(total, index, values)
    return total
