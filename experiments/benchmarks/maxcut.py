"""The cut that `optimize` reaches on a graph, beside simulated annealing in equal time.

python -m experiments.benchmarks.maxcut G1.txt
"""

import sys

import jax
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler

import jax_umda as ju

from .timing import pinned, timed

BUDGETS = (200, 150), (1000, 150)
"""The population and the generations of one run."""


def compare(path, population, generations):
    land = ju.load(path, "maxcut")
    model, key = ju.UMDA(land, population, selection=ju.Truncation(0.25)), jax.random.key(0)
    seconds, found = timed(lambda: ju.optimize(model, key, max_generations=generations), 2)

    edges = np.loadtxt(path, skiprows=1)
    bonds, sampler = {(int(i), int(j)): w for i, j, w in edges}, SimulatedAnnealingSampler()
    trial, _ = timed(lambda: sampler.sample_ising({}, bonds, num_reads=20, seed=0), 1)
    reads = max(1, round(20 * seconds / trial))
    peer_seconds, annealed = timed(
        lambda: sampler.sample_ising({}, bonds, num_reads=reads, seed=1), 1
    )
    return (
        seconds,
        found.best_fitness[0],
        peer_seconds,
        (edges[:, 2].sum() - annealed.first.energy) / 2,
    )


def main():
    print("| Population | Seconds | UMDA's cut | Seconds | Annealing's cut |\n" + "|--:" * 5 + "|")
    for population, generations in BUDGETS:
        figures = pinned(1, compare, sys.argv[1], population, generations)
        print("| {:,} | {:.1f} | {:,.0f} | {:.1f} | {:,.0f} |".format(population, *figures))


if __name__ == "__main__":
    main()
