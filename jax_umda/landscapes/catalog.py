"""The built-in landscapes. All are to be maximised, and none has a negative fitness."""

import numpy as np

from .checks import as_count
from .counting import LeadingOnes, OnesCount
from .factors import Factors
from .pairwise import Additive, Pairwise

_MAX_LOCI = 10**6
_MAX_DENSE_LOCI = 4096
_MAX_ARITY = 16
_MAX_ENTRIES = 2**24


def wright() -> Pairwise:
    """Wright's function of four loci, with six peaks of fitness 8, 9 (four times) and 10.

    `f = 7 (x1 + x2) + 6 (x3 + x4) - 4 sum(xi xj for i < j)`
    """
    return Pairwise([7, 7, 6, 6], -4 * np.triu(np.ones((4, 4)), 1))


def onemax(n: int) -> Additive:
    """The number of ones."""
    return Additive(np.ones(as_count(n, "n", most=_MAX_LOCI)))


def leading_ones(n: int) -> LeadingOnes:
    """The number of ones before the first zero."""
    return LeadingOnes(as_count(n, "n", most=_MAX_LOCI))


def binval(n: int) -> Additive:
    """The genome read as a binary number, with the first locus most significant."""
    return Additive(2.0 ** np.arange(as_count(n, "n", most=1000))[::-1])


def jump(n: int, k: int = 2) -> OnesCount:
    """OneMax plus `k`, except for a valley of the `k - 1` counts just below the optimum."""
    n = as_count(n, "n", most=_MAX_DENSE_LOCI)
    k, ones = as_count(k, "k", most=n), np.arange(n + 1)
    return OnesCount(np.where((ones <= n - k) | (ones == n), k + ones, n - ones))


def traps(n: int, k: int = 5) -> Factors:
    """Blocks of `k` loci. One scores `k` if it is all ones, and otherwise `k - 1 - ones`."""
    k = as_count(k, "k", least=2, most=_MAX_ARITY)
    n = as_count(n, "n", least=k, most=_MAX_ENTRIES // 2**k)
    blocks = as_count(n / k, f"n / k = {n} / {k}, the number of blocks,")
    ones = np.indices((2,) * k).sum(0)
    table = np.where(ones == k, k, k - 1 - ones)
    return Factors(n, np.arange(n).reshape(blocks, k), np.stack([table] * blocks))


def nk(n: int, k: int = 2, seed: int = 0, *, adjacent: bool = False) -> Factors:
    """Kauffman's NK landscape: the mean of one uniform random table for each locus.

    A locus's table also reads `k` others: random ones, or the next ones around a ring.
    """
    k = as_count(k, "k", least=0, most=_MAX_ARITY - 1)
    n = as_count(n, "n", least=k + 1, most=min(_MAX_LOCI, _MAX_ENTRIES // 2 ** (k + 1)))
    rng = _generator(seed)
    gaps = [np.arange(k) if adjacent else rng.choice(n - 1, k, replace=False) for _ in range(n)]
    loci = np.arange(n)[:, None]
    scopes = np.hstack([loci, (loci + 1 + np.array(gaps, int)) % n])
    return Factors(n, scopes, rng.random((n, *(2,) * (k + 1))) / n)


def ising(rows: int, columns: int = 1, *, periodic: bool = True) -> Factors:
    """The number of neighbours that agree, on a lattice. One column makes a ring."""
    edges = _lattice(rows, columns, periodic)
    return _bonds(rows * columns, edges, np.ones(len(edges)))


def lattice_glass(rows: int, columns: int = 1, seed: int = 0, *, periodic: bool = True) -> Factors:
    """The Edwards-Anderson spin glass: the weight of the satisfied Gaussian bonds of a lattice."""
    edges = _lattice(rows, columns, periodic)
    return _bonds(rows * columns, edges, _generator(seed).normal(size=len(edges)))


def spin_glass(n: int, seed: int = 0) -> Pairwise:
    """The Sherrington-Kirkpatrick spin glass: the weight of the satisfied bonds among all pairs.

    Bonds are Gaussian. A positive one asks its loci to agree, and a negative one to differ.
    """
    n = as_count(n, "n", least=2, most=_MAX_DENSE_LOCI)
    bonds = np.triu(_generator(seed).normal(size=(n, n)), 1)
    return _of_spins(bonds / 2, abs(bonds).sum() / 2)


def hopfield(n: int, patterns: int = 3, seed: int = 0) -> Pairwise:
    """One plus the summed squared overlaps of the spins with random patterns, over `n`."""
    n = as_count(n, "n", most=_MAX_DENSE_LOCI)
    count = as_count(patterns, "patterns", most=_MAX_DENSE_LOCI)
    stored = _generator(seed).choice([-1.0, 1.0], (count, n))
    return _of_spins(stored.T @ stored / n, 1.0)


def _generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(as_count(seed, "seed", least=0))


def _of_spins(weights: np.ndarray, offset: float) -> Pairwise:
    """`offset + s @ weights @ s` for the spins `s = 2 x - 1`."""
    return Pairwise(-2 * (weights.sum(0) + weights.sum(1)), 4 * weights, offset + weights.sum())


def _lattice(rows: int, columns: int, periodic: bool) -> np.ndarray:
    rows = as_count(rows, "rows", most=_MAX_LOCI)
    size = rows * as_count(columns, "columns")
    sites = np.arange(as_count(size, "rows * columns", least=2, most=_MAX_LOCI)).reshape(rows, -1)
    edges = []
    for lines in (sites, sites.T):
        pairs = np.stack([lines, np.roll(lines, -1, 0)], -1)
        edges.append((pairs if periodic and len(lines) > 2 else pairs[:-1]).reshape(-1, 2))
    return np.concatenate(edges)


def _bonds(n: int, edges: np.ndarray, weights: np.ndarray) -> Factors:
    agree = np.eye(2)[None]
    weights = weights[:, None, None]
    return Factors(n, edges, abs(weights) * np.where(weights > 0, agree, 1 - agree))
