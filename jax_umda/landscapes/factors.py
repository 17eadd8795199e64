"""A landscape that is a sum of small tables."""

import dataclasses
import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .base import Form, Landscape, rounding
from .checks import InputError, Numbers, as_array, as_count, as_numbers
from .lanes import Alleles, ByAllele, column_sums, take
from .packed import weighted_sums
from .pairwise import Quadratic
from .table import entries_at, require_alleles, second_differences

_UNROLL_UP_TO = 32
_DENSE_UP_TO = 96
"""Up to this many loci, a dense matrix product beats gathering the edges of a graph."""


@dataclasses.dataclass(frozen=True)
class Scopes:
    """The loci of each factor in a stack. They are structure, so they are hashable, not leaves."""

    data: bytes = dataclasses.field(repr=False)
    arity: int

    def array(self) -> np.ndarray:
        return np.frombuffer(self.data, np.int32).reshape(-1, self.arity)


class Factors(Landscape):
    """`f(x) = sum(table[x[scope]])` over pairs of a scope and a table, on `n` loci.

    Tables of one shape are stacked, so `.tables` and `.scopes` have an entry for each shape.

    >>> land = Factors(3, [(0, 1), (2,)], [[[1, 0], [0, 1]], [0, 5]])
    >>> float(land([1, 1, 1]))
    6.0
    """

    tables: tuple[Numbers, ...]
    scopes: tuple[Scopes, ...] = eqx.field(static=True)
    allele_counts: Alleles = eqx.field(static=True, repr=False)

    def __init__(self, n: int, scopes: Any, tables: Any) -> None:
        n = as_count(n, "n")
        if len(scopes) != len(tables) or not len(tables):
            raise InputError(
                f"There are {len(scopes)} scopes and {len(tables)} tables: "
                "give at least one scope, and one table for each."
            )
        self._hold(n, _stack_by_shape(scopes, tables))

    @classmethod
    def stacked(cls, n: int, scopes: Sequence[Any], tables: Sequence[Any]) -> "Factors":
        """From an array of scopes and one of tables for each shape, of which any may be empty."""
        land = cls(n, [[0]], np.zeros((1, 2)))
        if stacks := [pair for pair in zip(scopes, tables, strict=True) if len(pair[1])]:
            land._hold(n, stacks)
        return land

    def _hold(self, n: int, stacks: list[tuple[Any, Any]]) -> None:
        tables = tuple(as_numbers(stack, "tables") for _, stack in stacks)
        pairs = zip(stacks, tables, strict=True)
        scopes = tuple(_as_scopes(loci, stack.shape[1:], n) for (loci, _), stack in pairs)
        vars(self).update(
            tables=tables, scopes=scopes, allele_counts=_count_alleles(n, scopes, tables)
        )

    @property
    def n_loci(self) -> int:
        return len(self.allele_counts)

    @property
    def alleles(self) -> Alleles:
        return self.allele_counts

    def __call__(self, x: Any) -> Array:
        return self._gathered()(x)

    def prepared(self) -> Form:
        gathered = self._gathered()
        is_graph = max(self.alleles) == 2 and all(scope.arity <= 2 for scope in self.scopes)
        return gathered.as_quadratic() if is_graph and self.n_loci <= _DENSE_UP_TO else gathered

    def scorer(self) -> Form:
        return self._gathered()

    def lower_bound(self) -> float:
        return float(sum(np.reshape(stack, (len(stack), -1)).min(1).sum() for stack in self.tables))

    def _gathered(self) -> "Gathered":
        scopes = tuple(scope.array() for scope in self.scopes)
        term_size = sum(
            _add_at((self.n_loci,), loci.T, abs(stack).reshape(1, len(stack), -1).max(2))
            for loci, stack in zip(scopes, self.tables, strict=True)
        )
        return Gathered(self.tables, scopes, term_size, self.alleles)


class Gathered(Form):
    """Factors whose scopes are data, so that one compilation serves every graph of a size."""

    tables: tuple[Numbers, ...]
    scopes: tuple[Numbers, ...]
    term_size: Numbers
    allele_counts: Alleles = eqx.field(static=True)

    @property
    def n_loci(self) -> int:
        return len(self.allele_counts)

    @property
    def alleles(self) -> Alleles:
        return self.allele_counts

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
            sums.append(column_sums(_expected(jnp.moveaxis(stack, 0, -1)[..., None], loci)))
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
            return functools.reduce(jnp.add, map(weighted_sums, weights, met))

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


def _expected(tables: Array, loci: list[list[Array]]) -> Array:
    """The mean of each of a stack of tables, given each locus's frequencies but the first."""
    if not loci:
        return tables

    def mix(first: Array, *others: Array) -> Array:
        shape = (*first.shape[:-1], loci[0][0].shape[-1])
        pairs = zip(others, loci[0], strict=True)
        return first + sum((other - first) * jnp.broadcast_to(p, shape) for other, p in pairs)

    if math.prod(tables.shape[:-2]) > _UNROLL_UP_TO:
        return _expected(mix(*tables), loci[1:])
    return mix(*(_expected(part, loci[1:]) for part in tables))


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


def _stack_by_shape(scopes: Sequence[Any], tables: Sequence[Any]) -> list[tuple[Any, Any]]:
    if hasattr(tables, "shape"):
        return [(scopes, tables)]
    stacks: dict[tuple[int, ...], tuple[list, list]] = defaultdict(lambda: ([], []))
    for number, (scope, table) in enumerate(zip(scopes, tables, strict=True)):
        table = as_array(table, f"tables[{number}]")
        stacks[table.shape][0].append(scope)
        stacks[table.shape][1].append(table)
    return list(stacks.values())


def _as_scopes(scopes: Sequence[Any], shape: tuple[int, ...], n: int) -> Scopes:
    require_alleles(shape, "A table")
    suspects = scopes
    if (
        isinstance(scopes, np.ndarray)
        and scopes.dtype.kind == "i"
        and scopes.shape[1:] == (len(shape),)
    ):
        ordered = np.sort(scopes)
        suspects = scopes[(ordered[:, 0] < 0) | (ordered[:, -1] >= n) | ~np.diff(ordered).all(1)]
    for scope in suspects:
        loci = np.ravel(scope).tolist()
        if len(loci) != len(shape):
            raise InputError(
                f"The scope {tuple(loci)} has a table of shape {shape}: "
                "give the table one axis for each locus of its scope."
            )
        if len(set(loci)) < len(loci) or not all(locus in range(n) for locus in loci):
            raise InputError(
                f"The scope {tuple(loci)} has an unknown or repeated locus: "
                f"name each once, counting from 0 to {n - 1}."
            )
    return Scopes(np.asarray(scopes, np.int32).tobytes(), len(shape))


def _count_alleles(n: int, scopes: Sequence[Scopes], tables: Sequence[Numbers]) -> Alleles:
    most, fewest = np.full(n, 2), np.full(n, math.inf)
    for scope, stack in zip(scopes, tables, strict=True):
        for loci, k in zip(scope.array().T, stack.shape[1:], strict=True):
            most[loci], fewest[loci] = most[loci].clip(min=k), fewest[loci].clip(max=k)
    for locus in np.flatnonzero(fewest < most):
        raise InputError(
            f"Locus {locus} has {fewest[locus]:.0f} alleles in one table and {most[locus]} in "
            "another: give it the same number in all."
        )
    return tuple(most.tolist())
