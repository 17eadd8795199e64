"""A landscape written out as stacks of small tables, if it is a sum of such."""

import numpy as np

from .base import Landscape
from .clauses import Clauses
from .factors import Factors
from .gathered import Gathered
from .pairwise import Additive, Pairwise

_MOST_ENTRIES = 2**25

type Stack = tuple[np.ndarray, np.ndarray]
"""Scopes, and a table for each. The locus `n` pads a scope, and changes nothing."""


def stacks_of(land: Landscape) -> list[Stack]:
    """Terms that add up to `land` but for a constant. There are none if it is of another kind."""
    n = land.n_loci
    if isinstance(land, Factors):
        return [(x.array(), tables) for x, tables in zip(land.scopes, land.tables, strict=True)]
    if isinstance(land, Gathered):
        return list(zip(land.scopes, land.tables, strict=True))
    if isinstance(land, Additive):
        return [(np.arange(n)[:, None], land.linear[:, None] * [0, 1])]
    if isinstance(land, Pairwise):
        form = land.prepared()
        pairs = np.argwhere(np.triu(form.coupling))
        tables = form.coupling[tuple(pairs.T)][:, None, None] * [[0, 0], [0, 1]]
        return [*stacks_of(Additive(form.linear)), (pairs, tables)]
    if isinstance(land, Clauses) and sum(len(x) << x.shape[1] for x in land.rows) <= _MOST_ENTRIES:
        return [_of_clauses(*stack, n) for stack in zip(land.rows, land.weights, strict=True)]
    return []


def _of_clauses(rows: np.ndarray, weights: np.ndarray, n: int) -> Stack:
    tables = weights
    for entries in rows.T:  # A padded place is false at either allele.
        false = (entries[:, None] // n == [0, 1]) | (entries[:, None] == 2 * n)
        tables = tables[..., None] * false.reshape(len(rows), *(1,) * (tables.ndim - 1), 2)
    return np.where(rows < 2 * n, rows % n, n), tables
