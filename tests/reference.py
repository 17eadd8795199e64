"""Slow and plain ways to the same answers. Nothing here uses the package."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np


def genotypes(alleles):
    return np.array(list(itertools.product(*map(range, alleles))))


def table_of(f, alleles):
    return np.array([f(x) for x in genotypes(alleles)], float).reshape(alleles)


def wright_fitness(x):
    ones = sum(x)
    return 7 * (x[0] + x[1]) + 6 * (x[2] + x[3]) - 2 * ones * (ones - 1)


WRIGHT_TABLE = table_of(wright_fitness, (2,) * 4)


def rows(p):
    """A row of allele frequencies for each locus."""
    p = np.asarray(p, float)
    return np.stack([1 - p, p], -1) if p.ndim == 1 else p


def genotype_frequencies(p, alleles):
    x = genotypes(alleles)
    return rows(p)[np.arange(len(alleles)), x].prod(1).reshape(alleles)


def mean_fitness(table, p):
    return (table * genotype_frequencies(p, table.shape)).sum()


def marginals(weights):
    """The allele frequencies of a weighted table of genotypes, shaped like a point."""
    n, k = weights.ndim, max(weights.shape)
    sums = [np.moveaxis(weights, i, 0).reshape(weights.shape[i], -1).sum(1) for i in range(n)]
    p = np.array([np.pad(row, (0, k - len(row))) for row in sums]) / weights.sum()
    return p[:, 1] if k == 2 else p


def selected(table, p):
    return marginals(table * genotype_frequencies(p, table.shape))


def random_point(rng, alleles):
    k = max(alleles)
    p = np.array([np.pad(rng.dirichlet(np.ones(count)), (0, k - count)) for count in alleles])
    return p[:, 1] if k == 2 else p


def log_odds_orbits(log_table, starts, steps, rate=0.0):
    """Where each start is after `steps` generations, found by listing genotypes in logarithms.

    Stops early once every orbit is next to a strict peak. Also returns which ones are.
    """
    alleles = log_table.shape
    strict = np.ones(alleles, bool)
    for axis in range(len(alleles)):
        strict &= log_table > np.sort(log_table, axis).take([-2], axis)
    with jax.enable_x64(True), jax.numpy_rank_promotion("allow"), np.errstate(divide="ignore"):
        logs = np.log([rows(start) for start in starts])
        logs, done = _orbits(log_table, strict & (rate == 0), logs, steps, rate)
        p = np.exp(np.asarray(logs))
        return p[..., 1] if max(alleles) == 2 else p, np.asarray(done)


@jax.jit
def _orbits(log_table, strict, logs, steps, rate):
    x, loci = genotypes(log_table.shape), np.arange(log_table.ndim)
    carries = x[..., None] == np.arange(logs.shape[-1])

    def step(logs):
        weight = log_table.ravel() + logs[loci, x].sum(1)
        after = jax.nn.logsumexp(jnp.where(carries, weight[:, None, None], -jnp.inf), 0)
        after -= jax.nn.logsumexp(after, 1, keepdims=True)
        return jnp.logaddexp(after + jnp.log1p(-2 * rate), jnp.log(rate))

    def done(logs):
        depth = 30 + jnp.ptp(jnp.where(log_table > -jnp.inf, log_table, log_table.max()))
        return strict[tuple(logs.argmax(1))] & (jnp.sort(logs, 1)[:, -2].max() < -depth)

    def follow(logs):
        def going(state):
            return (state[0] < steps) & ~done(state[1])

        _, logs = jax.lax.while_loop(going, lambda s: (s[0] + 1, step(s[1])), (0, logs))
        return logs, done(logs)

    return jax.lax.map(follow, logs)


def by_tournament(table, p, size):
    """The winner's level is the highest of `size` draws, and shares its mass in proportion."""
    mass = genotype_frequencies(p, table.shape)
    weights = np.zeros(table.shape)
    for level in np.unique(table[mass > 0]):
        won = mass[table <= level].sum() ** size - mass[table < level].sum() ** size
        weights += won * mass * (table == level) / mass[table == level].sum()
    return marginals(weights)


def by_truncation(table, p, fraction):
    mass = genotype_frequencies(p, table.shape)
    weights, room = np.zeros(table.shape), fraction
    for level in np.unique(table[mass > 0])[::-1]:
        taken = min(room, mass[table == level].sum())
        weights += taken * mass * (table == level) / mass[table == level].sum()
        room -= taken
    return marginals(weights)


def plain_umda_step(rng, table, p, population, choose):
    """One generation, individual by individual. `choose` maps fitnesses to the chosen places."""
    x = np.array([rng.choice(len(row), population, p=row) for row in rows(p)])
    chosen = x[:, choose(rng, table[tuple(x)])]
    counts = np.zeros(table.shape)
    np.add.at(counts, tuple(chosen), 1)
    return marginals(counts)


def assert_mean(samples, expected, errors=4.5):
    """The mean along the first axis is `expected`, to within some standard errors."""
    samples = np.asarray(samples, float)
    error = samples.std(0) / np.sqrt(len(samples))
    assert np.all(abs(samples.mean(0) - expected) <= errors * error + 1e-6)


def assert_count(count, draws, chance, errors=4.5):
    """A count of independent hits is as expected, to within some standard errors."""
    mean = draws * np.asarray(chance)
    assert np.all(abs(count - mean) <= errors * np.sqrt(mean * (1 - np.asarray(chance))))
