"""The plain programs that loop, in Numba. Each stops once an orbit seems done."""

import numba
import numpy as np

from .. import peers
from .in_numpy import nudged
from .shared import genotypes, grid_starts, random_starts

_pairwise = peers.near_corner_loop(peers.pairwise_slope)
_table = peers.near_corner_loop(peers.table_slope)


def numbered(ends):
    return np.unique(ends @ 2 ** np.arange(ends.shape[1]), return_inverse=True)[1]


def basins(data, count):
    return numbered(_pairwise(data, random_starts(count, len(data[1])), np.zeros((2, 1)))[0])


def basins_rugged(data, count):
    """In log-odds, until a true peak: here many orbits pass close to other corners."""
    return numbered(peers.log_odds_loop(data, random_starts(count, len(data[1])))[0])


def basins_grid(table, side):
    return numbered(
        _table((table.ravel(),), grid_starts(side, table.ndim), np.zeros((2, table.size)))[0]
    )


def store(data, count):
    np.savez_compressed("labels.npz", basins(data, count).astype(np.int32))


def share_gradient(data, side):
    """Differences of counts, which need a large change to see anything."""
    starts = grid_starts(side, len(data[1]))
    ends = [numbered(_pairwise(x, starts, np.zeros((2, 1)))[0]) for x in nudged(data, 0.05)]
    base, *others = ((labels == labels[0]).mean() for labels in ends)
    return (np.array(others) - base) / 0.05


def until_still(slope_of):
    @numba.njit(fastmath=True)
    def run(data, starts, rate, still):
        ends, slope = starts.copy(), np.empty(starts.shape[1])
        for p in ends:
            moved = 1.0
            while moved > still:
                scale, moved = 1.0 / slope_of(data, p, slope, None), 0.0
                for i in range(len(p)):
                    new = rate + (1 - 2 * rate) * (p[i] + p[i] * (1.0 - p[i]) * slope[i] * scale)
                    moved, p[i] = max(moved, abs(new - p[i])), new
        return ends > 0.5

    return run


@numba.njit(fastmath=True, inline="always")
def clauses_slope(data, p, slope, work):
    loci, signs = data
    slope[:] = 0.0
    mean = float(len(loci))
    for c in range(len(loci)):
        i, j, k = loci[c, 0], loci[c, 1], loci[c, 2]
        x = 0.5 + signs[c, 0] * (0.5 - p[i])
        y = 0.5 + signs[c, 1] * (0.5 - p[j])
        z = 0.5 + signs[c, 2] * (0.5 - p[k])
        mean -= x * y * z
        slope[i] += signs[c, 0] * y * z
        slope[j] += signs[c, 1] * x * z
        slope[k] += signs[c, 2] * x * y
    return mean


_mutating, _clauses = until_still(peers.pairwise_slope), until_still(clauses_slope)


def basins_mutation(data, count):
    return numbered(_mutating(data, random_starts(count, len(data[1])), 0.002, 1e-6))


def basins_sat(data, count):
    n, literals = data
    clauses = (abs(literals) - 1).astype(np.uint32), np.sign(literals) * 1.0
    return numbered(_clauses(clauses, random_starts(count, n), 0.0, 1e-9))


@numba.njit(fastmath=True)
def _by_rank(order, alleles, starts, truncates):
    """Genotypes are weighed from the least fit up, by the share that lies below each."""
    ends, mass, total = starts.copy(), np.empty(len(order)), np.empty(starts.shape[1])
    for p in ends:
        farthest = 1.0
        while farthest > peers.NEAR:
            mass[0] = 1.0
            for i in range(len(p)):
                for g in range(1 << i):
                    mass[g + (1 << i)] = mass[g] * p[-1 - i]
                    mass[g] -= mass[g + (1 << i)]
            below, total[:] = 0.0, 0.0
            for g in order:
                upto = below + mass[g]
                chosen = 2 * (max(upto, 0.5) - max(below, 0.5)) if truncates else upto**2 - below**2
                for i in range(len(p)):
                    total[i] += chosen * alleles[g, i]
                below = upto
            farthest = 0.0
            for i in range(len(p)):
                p[i], farthest = total[i], max(farthest, min(total[i], 1 - total[i]))
    return ends > 0.5


def basins_tournament(table, count, truncates=False):
    alleles, starts = genotypes(table.ndim).astype(float, "C"), random_starts(count, table.ndim)
    return numbered(_by_rank(table.argsort(None), alleles, starts, truncates))


def basins_truncation(table, count):
    return basins_tournament(table, count, truncates=True)


def sample(data, draws):
    return peers.ebt_loop(np.random.default_rng(0), *data, 12, 4, 1440, draws, 12)


def sample_chains(data, chains):
    return peers.ebt_loop(np.random.default_rng(0), *data, 12, chains, 1440, 100, 50)
