"""What a user would write instead: a Numba loop over starts, and a plain `vmap` of `scan`.

Each slope routine does the least work that its landscape allows, allocates nothing, and is
inlined into a loop compiled with `fastmath`.
"""

import numba
import numpy as np

NEAR = 1e-3
MAX_STEPS = 10**7
URN = 0.5
_ONE = np.uint64(1)

_inline = numba.njit(fastmath=True, inline="always")
_compile = numba.njit(fastmath=True)


@_inline
def pairwise_slope(data, p, slope, work):
    offset, linear, coupling = data
    mean = offset
    for i in range(len(p)):
        field = 0.0
        for j in range(len(p)):
            field += coupling[i, j] * p[j]
        slope[i] = linear[i] + field
        mean += p[i] * (linear[i] + 0.5 * field)
    return mean


@_inline
def table_slope(data, p, slope, work):
    """Average out one locus at a time, then sweep back: about five flops for each genotype."""
    # Unsigned indices spare Numba its check for negative ones, and let these loops vectorise.
    (table,) = data
    size = numba.uint64(len(table) // 2)
    for g in range(size):
        work[0, size + g] = table[g] + p[0] * (table[size + g] - table[g])
    for i in range(1, len(p)):
        upper, size = size, size >> _ONE
        for g in range(size):
            low = work[0, upper + g]
            work[0, size + g] = low + p[i] * (work[0, upper + size + g] - low)
    work[1, 0] = 1.0
    for i in range(len(p) - 1, 0, -1):
        upper, total = size << _ONE, 0.0
        for g in range(size):
            total += work[1, g] * (work[0, upper + size + g] - work[0, upper + g])
        for g in range(size):
            work[1, size + g] = work[1, g] * p[i]
        for g in range(size):
            work[1, g] *= 1.0 - p[i]
        slope[i], size = total, upper
    total = 0.0
    for g in range(size):
        total += work[1, g] * (table[size + g] - table[g])
    slope[0] = total
    return work[0, 1]


@_inline
def triples_slope(data, p, slope, work):
    """Factors of three loci, each written out as a polynomial."""
    scopes, c = data
    slope[:] = 0.0
    mean = 0.0
    for f in range(len(scopes)):
        i, j, k = scopes[f, 0], scopes[f, 1], scopes[f, 2]
        x, y, z = p[i], p[j], p[k]
        by_y, by_xy = c[f, 2] + c[f, 3] * z, c[f, 6] + c[f, 7] * z
        by_x = c[f, 4] + c[f, 5] * z + by_xy * y
        mean += c[f, 0] + c[f, 1] * z + by_y * y + by_x * x
        slope[i] += by_x
        slope[j] += by_y + by_xy * x
        slope[k] += c[f, 1] + c[f, 3] * y + (c[f, 5] + c[f, 7] * y) * x
    return mean


def pairwise_data(land):
    pairs = np.asarray(land.pairs)
    coupling = pairs + pairs.T - 2 * np.diag(pairs.diagonal())
    return float(land.offset), land.linear + pairs.diagonal(), coupling


def table_data(land):
    return (np.array(land.table).ravel(),)


def triples_data(land):
    coefficients = np.array(land.tables[0])
    for axis in (1, 2, 3):
        coefficients = np.diff(coefficients, axis=axis, prepend=0)
    return land.scopes[0].array().astype(np.uint32), coefficients.reshape(-1, 8)


def near_corner_loop(slope_of):
    """Iterate equation 1 until every locus is within `NEAR` of 0 or 1."""

    @_compile
    def run(data, starts, work):
        ends, steps = np.empty(starts.shape, np.int8), 0
        p, slope = np.empty(starts.shape[1]), np.empty(starts.shape[1])
        for start in range(len(starts)):
            for i in range(len(p)):
                p[i] = starts[start, i]
            for _ in range(MAX_STEPS):
                scale, farthest = 1.0 / slope_of(data, p, slope, work), 0.0
                for i in range(len(p)):
                    p[i] += p[i] * (1.0 - p[i]) * slope[i] * scale
                    farthest = max(farthest, min(p[i], 1.0 - p[i]))
                steps += 1
                if farthest < NEAR:
                    break
            for i in range(len(p)):
                ends[start, i] = p[i] > 0.5
        return ends, steps

    return run


@_compile
def near_attractor_loop(data, starts, rate, attractors):
    """With mutation. It is given the attractors, and looks for one every fourth step."""
    labels, steps = np.full(len(starts), -1), 0
    p, slope = np.empty(starts.shape[1]), np.empty(starts.shape[1])
    for start in range(len(starts)):
        for i in range(len(p)):
            p[i] = starts[start, i]
        for step in range(MAX_STEPS):
            scale = 1.0 / pairwise_slope(data, p, slope, None)
            for i in range(len(p)):
                p[i] = rate + (1 - 2 * rate) * (p[i] + p[i] * (1.0 - p[i]) * slope[i] * scale)
            steps += 1
            if step % 4 == 3:
                labels[start] = _nearby(p, attractors)
                if labels[start] >= 0:
                    break
    return labels, steps


@_inline
def _nearby(p, attractors):
    for a in range(len(attractors)):
        i = 0
        while i < len(p) and abs(p[i] - attractors[a, i]) < NEAR:
            i += 1
        if i == len(p):
            return a
    return -1


@_compile
def log_odds_loop(data, starts):
    """Iterate in log-odds until near a corner whose every slope points to it."""
    ends, steps, n = np.empty(starts.shape, np.int8), 0, starts.shape[1]
    p, slope, odds = np.empty(n), np.empty(n), np.empty(n)
    for start in range(len(starts)):
        for i in range(n):
            odds[i] = np.log(starts[start, i] / (1.0 - starts[start, i]))
        for _ in range(MAX_STEPS):
            for i in range(n):  # A locus this deep is at its corner, and needs no exponential.
                p[i] = 1.0 / (1.0 + np.exp(-odds[i])) if abs(odds[i]) < 40 else odds[i] > 0
            mean, settled = pairwise_slope(data, p, slope, None), True
            for i in range(n):
                settled &= abs(odds[i]) > -np.log(NEAR) and odds[i] * slope[i] > 0
                odds[i] += np.log(1.0 + slope[i] / (mean - p[i] * slope[i]))
            steps += 1
            if settled:
                break
        for i in range(n):
            ends[start, i] = odds[i] > 0
    return ends, steps


@_inline
def _pairwise_fitness(offset, linear, coupling, x):
    total = offset
    for i in range(len(x)):
        field = 0.0
        for j in range(len(x)):
            field += coupling[i, j] * x[j]
        total += x[i] * (linear[i] + 0.5 * field)
    return total


@_compile
def ebt_loop(rng, offset, linear, coupling, size, chains, warmup, draws, thin):
    """Algorithm 1, with running counts and each member's 1 / f kept. Returns two summaries."""
    n = len(linear)
    means, frequencies = np.empty((chains, draws)), np.empty((chains, draws, n))
    child, odds = np.zeros(n), np.zeros(size)
    for chain in range(chains):
        members = (rng.random((size, n)) < 0.5) * 1.0
        counts = members.sum(0)
        for slot in range(size):
            odds[slot] = 1 / _pairwise_fitness(offset, linear, coupling, members[slot])
        for draw in range(draws):
            for _ in range(thin + warmup * (draw == 0)):
                for i in range(n):
                    child[i] = rng.random() * (size + 2 * URN) < counts[i] + URN
                own = 1 / _pairwise_fitness(offset, linear, coupling, child)
                mark = rng.random() * (odds.sum() + own)
                for slot in range(size):
                    mark -= odds[slot]
                    if mark < 0:
                        for i in range(n):
                            counts[i] += child[i] - members[slot, i]
                            members[slot, i] = child[i]
                        odds[slot] = own
                        break
            means[chain, draw], frequencies[chain, draw] = -np.log(odds).mean(), counts / size
    return means, frequencies


def plain_vmap(land, steps=300):
    """`vmap` of `scan` of `grad`, for a fixed number of steps."""
    import jax  # Not at the top, where it would count against a cold Numba program.

    offset, linear, coupling = pairwise_data(land)

    def mean_fitness(p):
        return offset + linear @ p + p @ coupling @ p / 2

    def step(p, _):
        mean, slope = jax.value_and_grad(mean_fitness)(p)
        return p + p * (1 - p) * slope / mean, None

    return jax.jit(jax.vmap(lambda p: jax.lax.scan(step, p, length=steps)[0] > 0.5))
