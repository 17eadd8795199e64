"""Each feature through jax-umda's public names, in float64."""

import functools
import tempfile
import warnings
from pathlib import Path

import jax
import numpy as np

import jax_umda as ju

from .shared import patchwork, random_starts

jax.config.update("jax_enable_x64", True)
warnings.filterwarnings("ignore", "The chains disagree")
key = functools.cache(lambda: jax.random.key(0))


def landscape():
    return ju.load("land.npz") if Path("land.npz").exists() else None


def orbit(land, steps):
    start = random_starts(1, land.n_loci)[0]
    return np.asarray(ju.simulate(ju.Wright(land, mutation=0.001), start, steps).p)


def orbits(land, count):
    starts = random_starts(count, land.n_loci)
    return np.asarray(ju.simulate(ju.Wright(land), starts, 200, every=20).p)


def finite_orbit(land, steps):
    model = ju.UMDA(land, 100, mutation=ju.Margins())
    return np.asarray(ju.simulate(model, np.full(land.n_loci, 0.5), steps, key=key()).p)


def _mapped(model, count):
    return ju.basin_map(model, random_starts(count, model.landscape.n_loci))


def basins(land, count):
    return _mapped(ju.Wright(land), count)


basins_rugged = basins


def basins_grid(land, side):
    return ju.basin_map(ju.Wright(land), ju.Grid([0, 1], side, 0.4))


def basins_mutation(land, count):
    return _mapped(ju.Wright(land, mutation=0.002), count)


def basins_tournament(land, count):
    return _mapped(ju.Wright(land, selection=ju.Tournament()), count)


def basins_truncation(land, count):
    return _mapped(ju.Wright(land, selection=ju.Truncation()), count)


def basins_linked(land, count):
    return _mapped(ju.GenotypeDynamics(land, 0.5), count)


def basins_sat(_, count):
    return _mapped(ju.Wright(ju.load("input.cnf")), count)


def store(land, count):
    with tempfile.TemporaryDirectory(dir=".") as folder:
        ju.cluster.run(ju.Wright(land), ju.Sobol(count), folder)


def fixation(land, count):
    starts = random_starts(count, land.n_loci)
    return ju.fixation_map(ju.UMDA(land, 40, mutation=0), starts, key(), replicates=32)


def umda(land, runs):
    model = ju.UMDA(land, 100, mutation=ju.Margins())
    return ju.optimize(model, key(), runs=runs, max_generations=100)


def pbil(land, runs):
    return ju.optimize(ju.PBIL(land, 100), key(), runs=runs, max_generations=100)


def cga(land, runs):
    return ju.optimize(ju.CompactGA(land, 100), key(), runs=runs, max_generations=2000)


def fda(land, runs):
    return ju.optimize(ju.FDA(land, 200, mutation=0), key(), runs=runs, max_generations=50)


def max_cut(_, steps):
    model = ju.UMDA(ju.load("input.txt", "maxcut"), 500, mutation=ju.Margins())
    return ju.optimize(model, key(), max_generations=steps)


def ask_tell(land, steps):
    search = ju.Search.begin(ju.UMDA(land.n_loci, 100, mutation=ju.Margins()), key())
    for _ in range(steps):
        genomes = search.ask()
        search = search.tell(genomes, genomes @ land.linear)
    return search.best


def sample(land, draws):
    return ju.sample(ju.EBT(land, 12), key(), draws=draws, thin=12, summaries_only=True)


def sample_chains(land, chains):
    model = ju.EBT(land, 12)
    return ju.sample(model, key(), draws=100, thin=50, chains=chains, summaries_only=True)


def wright_fisher(land, draws):
    return ju.sample(ju.WrightFisher(land, 12), key(), draws=draws, summaries_only=True)


def fixed_points(land, searches):
    return ju.fixed_points(ju.Wright(land, mutation=0.01), searches=searches)


def sweep(land, count):
    starts = random_starts(count, land.n_loci)
    return ju.continuation(lambda rate: ju.Wright(land, mutation=rate), 0.001, 0.1, starts=starts)


def equilibrium(land, count):
    starts = random_starts(count, land.n_loci)
    return np.asarray(ju.equilibrium(ju.Wright(land, mutation=0.002), starts))


@jax.jit
@jax.grad
def _fitness_gradient(land, starts):
    run = ju.simulate(ju.Wright(land, mutation=0.002), starts, 100, every=100)
    return run.mean_fitness[:, -1].mean()


def gradient(land, count):
    return jax.device_get(_fitness_gradient(land, random_starts(count, land.n_loci)))


def share_gradient(land, side):
    grid = ju.Grid([0, 1], side, 0.4)
    first = ju.basin_map(ju.Wright(land), np.array([0.01, 0.01, 0.4, 0.4])).attractors[0].point

    def share(land):
        return ju.basin_share(ju.Wright(land), grid, first)

    return jax.device_get(jax.grad(share)(land))


def best_rate(land, steps):
    return ju.best_rate(ju.Wright(land), steps, start=random_starts(1, land.n_loci)[0])


def fit(*_):
    return ju.fit(*ju.load_counts("input.csv")[:3])


def read_table(*_):
    return ju.load("input.csv")


def read_graph(*_):
    return ju.load("input.txt", "maxcut")


def read_formula(*_):
    return ju.load("input.cnf")


def describe(land, _):
    return ju.describe(land)


def entropy(_, side):
    return ju.basin_entropy(patchwork(side))
