"""A landscape that is a sum of small tables."""

import dataclasses
import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import equinox as eqx
import numpy as np
from jax import Array

from .base import Counted
from .checks import InputError, Numbers, as_array, as_count, as_numbers, require_loci
from .form import Form
from .gathered import Gathered
from .lanes import Alleles
from .table import require_alleles

_DENSE_UP_TO = 96
"""Up to this many loci, a dense matrix product beats gathering the edges of a graph."""


@dataclasses.dataclass(frozen=True)
class Scopes:
    """The loci of each factor in a stack. They are structure, so they are hashable, not leaves."""

    data: bytes = dataclasses.field(repr=False)
    arity: int

    def array(self) -> np.ndarray:
        return np.frombuffer(self.data, np.int32).reshape(-1, self.arity)


class Factors(Counted):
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
    def stacked(cls, n: int, scopes: Sequence[Any], tables: Sequence[Any]) -> Factors:
        """From an array of scopes and one of tables for each shape, of which any may be empty."""
        nothing = [[0]], np.zeros((1, 2))
        stacks = [pair for pair in zip(scopes, tables, strict=True) if len(pair[1])]
        land = cls(1, *nothing)
        land._hold(as_count(n, "n"), stacks or [nothing])
        return land

    def _hold(self, n: int, stacks: list[tuple[Any, Any]]) -> None:
        tables = tuple(as_numbers(stack, "tables") for _, stack in stacks)
        pairs = zip(stacks, tables, strict=True)
        scopes = tuple(_as_scopes(loci, stack.shape[1:], n) for (loci, _), stack in pairs)
        vars(self).update(
            tables=tables, scopes=scopes, allele_counts=_count_alleles(n, scopes, tables)
        )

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

    def _gathered(self) -> Gathered:
        return Gathered.of(self.tables, [scope.array() for scope in self.scopes], self.alleles)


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
        faults = [(loci < 0) | (loci >= n) for loci in scopes.T]
        faults += itertools.starmap(np.equal, itertools.combinations(scopes.T, 2))
        suspects = scopes[np.any(faults, 0)]
    for scope in suspects:
        loci = np.ravel(scope).tolist()
        if len(loci) != len(shape):
            raise InputError(
                f"The scope {tuple(loci)} has a table of shape {shape}: "
                "give the table one axis for each locus of its scope."
            )
        require_loci(loci, n, "The scope")
    return Scopes(np.asarray(scopes, np.int32).tobytes(), len(shape))


def _count_alleles(n: int, scopes: Sequence[Scopes], tables: Sequence[Numbers]) -> Alleles:
    most, fewest = np.full(n, 2), np.full(n, math.inf)
    for scope, stack in zip(scopes, tables, strict=True):
        for loci, k in zip(scope.array().T, stack.shape[1:], strict=True):
            np.maximum.at(most, loci, k)
            np.minimum.at(fewest, loci, float(k))
    for locus in np.flatnonzero(fewest < most):
        raise InputError(
            f"Locus {locus} has {fewest[locus]:.0f} alleles in one table and {most[locus]} in "
            "another: give it the same number in all."
        )
    return tuple(most.tolist())
