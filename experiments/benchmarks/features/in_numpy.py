"""The plain programs that vectorise, in NumPy, SciPy and pandas. None checks its input."""

import itertools

import numpy as np

from .shared import genotypes, patchwork, random_starts

RNG = np.random.default_rng(0)
STILL = 1e-12


def mean_fitness(data, p):
    offset, linear, coupling = data
    return offset + (p * (linear + p @ coupling / 2)).sum(-1)


def step(data, p, rate=0.0):
    offset, linear, coupling = data
    field = p @ coupling
    mean = offset + (p * (linear + field / 2)).sum(-1, keepdims=True)
    selected = p + p * (1 - p) * (linear + field) / mean
    return rate + (1 - 2 * rate) * selected if rate else selected


def after(data, p, steps, rate=0.0):
    for _ in range(steps):
        p = step(data, p, rate)
    return p


def limits(advance, starts, still=STILL):
    """Step the rows that are still moving, and look at them every 16 steps."""
    ends, rows, p = np.empty_like(starts), np.arange(len(starts)), starts
    while len(rows):
        for _ in range(16):
            before, p = p, advance(p)
        ends[rows], moving = p, abs(p - before).max(1) > still
        rows, p = rows[moving], p[moving]
    return ends


def orbit(data, steps):
    p = np.empty((steps + 1, len(data[1])))
    p[0] = random_starts(1, p.shape[1])[0]
    for t in range(steps):
        p[t + 1] = step(data, p[t], 0.001)
    return p, mean_fitness(data, p)


def orbits(data, count):
    records = [random_starts(count, len(data[1]))]
    for _ in range(10):
        records.append(after(data, records[-1], 20))
    return np.array(records), mean_fitness(data, np.array(records))


def better_half(x, fitness):
    """Of genomes by run, individual and locus."""
    half = x.shape[1] // 2
    return x[np.arange(len(x))[:, None], np.argpartition(fitness, half)[:, half:]]


def evolve(fitness_of, n, runs, size, steps, rate=1.0):
    """UMDA, or PBIL, with margins. All runs share each array."""
    p, best, history = np.full((runs, n), 0.5), np.full(runs, -np.inf), []
    for _ in range(steps):
        x = RNG.random((runs, size, n), np.float32) < p[:, None]
        fitness = fitness_of(x)
        best = np.maximum(best, fitness.max(1))
        p = (p + rate * (better_half(x, fitness).mean(1) - p)).clip(1 / n, 1 - 1 / n)
        history.append(p[0].copy())
    return best, np.array(history)


def finite_orbit(weights, steps):
    return umda(weights, 1, steps)


def umda(weights, runs, steps=100, rate=1.0):
    return evolve(lambda x: x @ weights, len(weights), runs, 100, steps, rate)


def pbil(weights, runs):
    return umda(weights, runs, rate=0.1)


ask_tell = finite_orbit


def cga(weights, runs):
    n = len(weights)
    p, best = np.full((runs, n), 0.5), np.full(runs, -np.inf)
    for _ in range(2000):
        x = (RNG.random((2, runs, n), np.float32) < p).astype(float)
        first, second = x @ weights
        best = np.maximum(best, np.maximum(first, second))
        p = (p + np.where(first >= second, 0.01, -0.01)[:, None] * (x[0] - x[1])).clip(
            1 / n, 1 - 1 / n
        )
    return best


def fda(tables, runs):
    count, states = tables.shape
    p, best = np.full((runs, count, states), 1 / states), np.full(runs, -np.inf)
    firsts = states * np.arange(runs * count).reshape(runs, 1, count)
    for _ in range(50):
        x = (RNG.random((runs, 200, count, 1)) > p.cumsum(2)[:, None, :, :-1]).sum(3)
        fitness = tables[np.arange(count), x].sum(2)
        best = np.maximum(best, fitness.max(1))
        p = (
            np.bincount((firsts + better_half(x, fitness)).ravel(), minlength=p.size).reshape(
                p.shape
            )
            / 100
        )
    return best


def max_cut(data, steps):
    n, ends = data

    def cut(x):
        by_locus = np.ascontiguousarray(x[0].T)
        return (by_locus[ends[:, 0]] != by_locus[ends[:, 1]]).sum(0)[None]

    return evolve(cut, n, 1, 500, steps)


def fixation(table, count):
    n, values = table.ndim, table.ravel()
    p, places = random_starts(count, n).repeat(32, 0), 2 ** np.arange(n)[::-1]
    rows = np.arange(len(p))
    while len(rows):
        x = RNG.random((len(rows), 40, n), np.float32) < p[rows, None]
        p[rows] = better_half(x, values[x @ places]).mean(1)
        rows = rows[(p[rows] % 1 > 0).any(1)]
    return np.unique(p @ places, return_inverse=True)


def basins_linked(table, count):
    """Mating is one tensor, from each pair of parents to each child."""
    x, values = genotypes(table.ndim), table.ravel()
    mating = ((x[:, None, None] == x) / 2 + (x[None, :, None] == x) / 2).prod(3).reshape(-1, len(x))

    def advance(freq):
        freq = freq * values / (freq @ values)[:, None]
        return (freq + (freq[:, :, None] * freq[:, None]).reshape(len(freq), -1) @ mating) / 2

    p = random_starts(count, table.ndim)[:, None]
    ends = limits(advance, np.where(x, p, 1 - p).prod(2), 1e-9)
    return np.unique(ends.argmax(1), return_inverse=True)


def wright_fisher(data, draws):
    n, chains = len(data[1]), np.arange(4)[:, None]
    members, records = RNG.random((4, 12, n)) < 0.5, []
    for _ in range(1000 + draws):
        children = RNG.random((4, 24, n)) < (members.sum(1, keepdims=True) + 0.5) / 13
        fitness = mean_fitness(data, children * 1.0)
        bounds = fitness.cumsum(1)
        chosen = (RNG.random((4, 12, 1)) * bounds[:, None, -1:] > bounds[:, None]).sum(2)
        members = children[chains, chosen]
        records.append((members.mean(1), np.log(fitness[chains, chosen]).mean(1)))
    return records


def roots_from(data, starts, rate):
    from scipy.optimize import approx_fprime, root

    found = [root(lambda p: step(data, p, rate) - p, start) for start in starts]
    roots = np.unique(
        [x.x.round(7) for x in found if x.success and abs(x.x - 0.5).max() <= 0.5], axis=0
    )
    return roots, [
        np.linalg.eigvals(approx_fprime(x, lambda p: step(data, p, rate))) for x in roots
    ]


def fixed_points(data, searches):
    return roots_from(data, random_starts(searches, len(data[1])), 0.01)


def sweep(data, count):
    """Roots are followed through 201 values. At every tenth there is a search, and shares."""
    starts, roots, results = random_starts(count, len(data[1])), [], []
    for number, rate in enumerate(np.linspace(0.001, 0.1, 201)):
        if number % 10 == 0:
            ends = limits(lambda p, rate=rate: step(data, p, rate), starts, 1e-7)
            results.append(np.unique(ends.round(2), axis=0, return_counts=True))
            roots = [*roots, *random_starts(128, len(data[1]))]
        roots, eigenvalues = roots_from(data, roots, rate)
        results.append((roots, eigenvalues))
    return results


def equilibrium(data, count):
    return limits(lambda p: step(data, p, 0.002), random_starts(count, len(data[1])), 1e-14)


def nudged(data, by):
    """The landscape, and then one copy for each coefficient, with that one changed."""
    offset, linear, coupling = data
    yield from (data, (offset + by, linear, coupling))
    units = np.eye(len(linear))
    for unit in units:
        yield offset, linear + by * unit, coupling
    for first, second in itertools.combinations(units, 2):
        yield offset, linear, coupling + by * (np.outer(first, second) + np.outer(second, first))


def gradient(data, count):
    starts = random_starts(count, len(data[1]))
    base, *others = (
        mean_fitness(x, after(x, starts, 100, 0.002)).mean() for x in nudged(data, 1e-7)
    )
    return (np.array(others) - base) / 1e-7


def best_rate(data, steps):
    from scipy.optimize import minimize_scalar

    x, start = genotypes(len(data[1])), random_starts(1, len(data[1]))[0]
    best = x[mean_fitness(data, x).argmax()]

    def surprise(rate):
        return -np.log(abs(1 - best - after(data, start, steps, rate))).sum()

    rates = np.geomspace(1e-7, 0.5, 64)
    near = np.argmin([surprise(rate) for rate in rates])
    return minimize_scalar(surprise, bounds=(rates[max(near - 1, 0)], rates[min(near + 1, 63)]))


def fit(*_):
    import pandas as pd
    from scipy.optimize import least_squares

    rows = pd.read_csv("input.csv")
    observed = (rows["count"] / rows["depth"]).to_numpy().reshape(-1, 11, 6)

    def residuals(unknowns):
        data, p = (1.0, unknowns[:6], np.zeros((6, 6))), [unknowns[6:].reshape(-1, 6)]
        for _ in range(10):
            p.append(after(data, p[-1], 5))
        p = np.stack(p, 1)
        return ((observed - p) / np.sqrt(p * (1 - p) / 500)).ravel()

    found = least_squares(residuals, np.append(np.zeros(6), observed[:, 0]))
    return found.x, np.linalg.inv(found.jac.T @ found.jac)


def read_table(*_):
    import pandas as pd

    rows = pd.read_csv("input.csv", dtype={"genotype": str})
    values = np.empty((2,) * len(rows.genotype[0]))
    values.flat[[int(genotype, 2) for genotype in rows.genotype]] = rows.fitness
    return values


def read_graph(*_):
    return np.loadtxt("input.txt", skiprows=1)


def read_formula(*_):
    """Clauses may have any length, so the file is no matrix."""
    with open("input.cnf") as file:
        return [[int(word) for word in line.split()[:-1]] for line in file if line[0] not in "cp"]


def describe(table, _):
    """Peaks, variance by order, and accessible paths."""
    n, effects = table.ndim, table
    peaks = np.argwhere(np.all([table > np.flip(table, axis) for axis in range(n)], 0))
    for axis in range(n):
        low, high = np.moveaxis(effects, axis, 0)
        effects = np.stack([high + low, high - low], axis) / 2
    ones, values = np.bitwise_count(np.arange(table.size)), table.ravel()
    paths = (ones == 0) * 1
    for layer in range(n):
        reached = np.flatnonzero((ones == layer) & (paths > 0))
        for bit in 1 << np.arange(n):
            here = reached[values[reached | bit] > values[reached]]
            paths[here | bit] += paths[here]
    return peaks, np.bincount(ones, effects.ravel() ** 2), paths[-1]


def entropy(_, side):
    labels, count = patchwork(side), side // 5
    boxes = labels[: 5 * count, : 5 * count].reshape(count, 5, count, 5)
    shares = np.array([(boxes == label).mean((1, 3)) for label in range(labels.max() + 1)])
    entropies = -(shares * np.log(shares + (shares == 0))).sum(0)
    return entropies.mean(), entropies[entropies > 0].mean()
