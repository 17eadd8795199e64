"""Time `optimize` beside a tuned NumPy loop, in sampled bits a second, on one core and on two.

python -m experiments.benchmarks.umda [--seed 0] [case ...]
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

import jax_umda as ju

from .timing import begin, pinned, timed

PEER_BATCH_BITS, PEER_BITS = 2**17, 2**28


class Case(NamedTuple):
    land: ju.Landscape
    fitness: Callable
    """The peer's version, of a boolean array with a row for each genome."""
    runs: int
    generations: int
    population: int = 200
    target: float | None = None


def numpy_umda(case, runs, seed):
    """Raw words against thresholds, and `argpartition`. Small runs share arrays.

    Returns the generations drawn.
    """
    n, size = case.land.n_loci, case.population
    kept, margin, raw = size // 4, min(1 / n, 0.25), np.random.default_rng(seed).bit_generator
    batch = 1 if case.target else max(1, min(runs, PEER_BATCH_BITS // (n * size)))
    firsts, drawn = np.arange(batch)[:, None] * size, 0
    for _ in range(math.ceil(runs / batch)):
        p, best = np.full((batch, 1, n), 0.5), np.full(batch, -np.inf)
        for _ in range(case.generations):
            words = raw.random_raw(batch * size * n // 2).view(np.uint32).reshape(batch, size, n)
            x = (words < (p * 2**32).astype(np.uint32)).reshape(-1, n)
            fitness, drawn = case.fitness(x).reshape(batch, size), drawn + batch
            np.maximum(best, fitness.max(1), out=best)
            if case.target and best[0] >= case.target:
                break
            chosen = x[firsts + np.argpartition(fitness, size - kept)[:, size - kept :]]
            ones = chosen.view(np.uint8).sum(1, np.min_scalar_type(kept), keepdims=True)
            p = np.minimum(np.maximum(ones / kept, margin), 1 - margin)
    return drawn


def onemax(n, **options):
    dtype = np.promote_types(np.uint16, np.min_scalar_type(n))
    return Case(ju.landscapes.onemax(n), lambda x: x.view(np.uint8).sum(1, dtype), **options)


def leading_ones(n, **options):
    def fitness(x):
        first_zero = x.argmin(1)
        return np.where(x[:, 0] & (first_zero == 0), n, first_zero)

    return Case(ju.landscapes.leading_ones(n), fitness, **options)


def additive(n, seed, **options):
    weights = np.random.default_rng(seed).random(n)
    return Case(ju.Additive(weights), lambda x: x @ weights, **options)


def pairwise(land, **options):
    def fitness(x):
        x = x.astype(float)
        return np.einsum("gi,gi->g", x @ land.pairs + land.linear, x)

    return Case(land, fitness, **options)


def sparse(land, **options):
    scopes, tables = land.scopes[0].array().T, land.tables[0]
    firsts, entries = np.arange(len(tables))[:, None] * tables[0].size, tables.ravel()

    def fitness(x):
        by_locus = np.ascontiguousarray(x.view(np.uint8).T)
        place = by_locus[scopes[0]]
        for loci in scopes[1:]:
            place = 2 * place + by_locus[loci]
        return entries.take(firsts + place).sum(0)

    return Case(land, fitness, **options)


def user_written(n, **options):
    def runs_of_three(x):
        return (x[..., 2:] & x[..., 1:-1] & x[..., :-2]).sum(-1)

    return Case(ju.from_function(runs_of_three, n), runs_of_three, **options)


CASES = {
    "onemax-1000": lambda seed: onemax(1000, runs=200, generations=1000, target=1000),
    "leading-ones-100": lambda seed: leading_ones(100, runs=500, generations=1000, target=100),
    "onemax-1000-once": lambda seed: onemax(1000, runs=1, generations=1000, target=1000),
    "onemax-100000": lambda seed: onemax(100000, runs=4, generations=10),
    "additive-300": lambda seed: additive(300, seed, runs=100, generations=100),
    "wright-once": lambda seed: pairwise(
        ju.landscapes.wright(), runs=1, generations=1000, population=100
    ),
    "wright": lambda seed: pairwise(
        ju.landscapes.wright(), runs=1000, generations=100, population=100
    ),
    "spin-glass-20": lambda seed: pairwise(
        ju.landscapes.spin_glass(20, seed), runs=1000, generations=100, population=60
    ),
    "spin-glass-200": lambda seed: pairwise(
        ju.landscapes.spin_glass(200, seed), runs=10, generations=100
    ),
    "nk-1000": lambda seed: sparse(ju.landscapes.nk(1000, 2, seed), runs=10, generations=100),
    "nk-100000": lambda seed: sparse(ju.landscapes.nk(100000, 2, seed), runs=2, generations=4),
    "user-100": lambda seed: user_written(100, runs=1000, generations=20),
    "user-100000": lambda seed: user_written(100000, runs=2, generations=4),
    "onemax-50-crowd": lambda seed: onemax(50, runs=2, generations=20, population=10**5),
    "wright-thousand": lambda seed: pairwise(
        ju.landscapes.wright(), runs=2, generations=1000, population=10**3
    ),
    "wright-million": lambda seed: pairwise(
        ju.landscapes.wright(), runs=2, generations=1000, population=10**6
    ),
}


def our_seconds_a_generation(name, seed):
    case = CASES[name](seed)
    model = ju.UMDA(
        case.land, case.population, selection=ju.Truncation(0.25), mutation=ju.Margins()
    )
    options = {"runs": case.runs, "target": case.target, "max_generations": case.generations}
    first, _ = timed(lambda: ju.optimize(model, jax.random.key(seed), **options), 1)
    seconds, found = timed(lambda: ju.optimize(model, jax.random.key(seed), **options))
    return seconds / found.generations.sum(), first - seconds


def on_one_core(name, seed):
    np.empty(2**25 - 2**16, np.uint8)  # Once this is freed, glibc reuses the peer's memory.
    case = CASES[name](seed)
    bits = case.land.n_loci * case.population
    runs = max(1, min(case.runs, PEER_BITS // (bits * min(case.generations, 100))))
    short = case._replace(generations=min(case.generations, max(4, PEER_BITS // bits // 16)))
    seconds, drawn = timed(lambda: numpy_umda(case if case.target else short, runs, seed))
    return bits, seconds / drawn, *our_seconds_a_generation(name, seed)


def main():
    columns = "Case | µs a generation | Bits/s | NumPy | Ratio | 2 cores | Compile"
    names, seed = begin(__doc__, CASES, columns)
    for name in names:
        bits, peer, ours, compiling = pinned(1, on_one_core, name, seed)
        scaling = ours / pinned(2, our_seconds_a_generation, name, seed)[0]
        print(
            f"| {name} | {1e6 * ours:.3g} | {bits / ours:.3g} | {bits / peer:.3g} "
            f"| {peer / ours:.1f}x | {scaling:.2f}x | {compiling:.1f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
