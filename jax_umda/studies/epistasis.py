"""The variance of fitness among all genotypes, split by the number of loci that act together."""

import functools
import itertools
from collections import defaultdict

import numpy as np

from ..landscapes.base import Landscape
from ..landscapes.table import Table
from ..landscapes.terms import Stack, stacks_of


def variance_by_order(land: Landscape) -> np.ndarray | None:
    """The shares of orders 1, 2, and so on; None unless it is a table, or a sum of small ones."""
    if isinstance(land, Table):
        orders = np.zeros(1, np.int8)
        for k in reversed(land.alleles):
            orders = np.append(orders, np.tile(orders + 1, k - 1))
        effects = _effects(land.table[None] / (abs(land.table).max() or 1))
        variances = np.bincount(orders, effects.ravel() ** 2)[1:]
    elif max(land.alleles) == 2 and (stacks := stacks_of(land)):
        variances = _of_sum(stacks, land.n_loci)
    else:
        return None
    variances[variances < 1e-28 * (isinstance(land, Table) or variances.sum())] = 0
    return variances / (variances.sum() or 1)


def _effects(tables: np.ndarray) -> np.ndarray:
    """Each table in an orthonormal basis whose first vector, along every axis, is constant."""
    shape, tables = tables.shape, np.moveaxis(tables, 0, -1)
    for k in shape[1:]:  # Each pass turns the first axis, and puts it last.
        tables = tables.reshape(k, -1).T @ _basis(k)
    return tables.reshape(shape)


@functools.cache
def _basis(k: int) -> np.ndarray:
    columns = np.linalg.qr(np.tri(k))[0] / np.sqrt(k)
    return columns * np.sign(columns[-1:])


def _of_sum(stacks: list[Stack], n: int) -> np.ndarray:
    """Factors that share a set of loci add their effects on it, before those are squared."""
    by_order: dict[int, list[Stack]] = defaultdict(list)
    for scopes, tables in stacks:
        effects = _effects(tables)
        for chosen in itertools.product((0, 1), repeat=scopes.shape[1]):
            loci = np.sort(scopes[:, np.array(chosen, bool)])
            by_order[sum(chosen)].append((loci, np.moveaxis(effects, 0, -1)[chosen]))
    variances = np.zeros(max(by_order))
    for order in range(1, len(variances) + 1):
        loci, effects = map(np.concatenate, zip(*by_order[order], strict=True))
        sets = np.zeros(len(loci), np.int64)
        for column in loci.T:
            sets = np.unique(sets * (n + 1) + column, return_inverse=True)[1]
        variances[order - 1] = (np.bincount(sets, effects) ** 2).sum()
    return variances
