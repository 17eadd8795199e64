"""The jobs that are timed, each with the Numba loop that it is timed against."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import jax_umda as ju

from . import peers


class Case(NamedTuple):
    model: ju.Wright
    peer: Callable
    """From starts to the corner that the peer gives each, and its total of steps."""
    starts: int
    target: float


near_corner_loop = functools.cache(peers.near_corner_loop)


def _near_corner(land, slope, data, starts, target):
    work = np.zeros((2, min(land.n_genotypes, 2**12)))
    loop, arrays = near_corner_loop(slope), data(land)
    return Case(ju.Wright(land), lambda p: loop(arrays, p, work), starts, target)


def _pairwise(land, starts):
    return _near_corner(land, peers.pairwise_slope, peers.pairwise_data, starts, 10)


def _table(n, seed, starts):
    land = ju.Table(np.random.default_rng(seed).uniform(0.5, 1.5, (2,) * n))
    return _near_corner(land, peers.table_slope, peers.table_data, starts, 5)


def _sparse(n, seed, starts):
    land = ju.landscapes.nk(n, 2, seed)
    return _near_corner(land, peers.triples_slope, peers.triples_data, starts, 5)


def _mutation(land, rate, starts):
    model, data = ju.Wright(land, mutation=rate), peers.pairwise_data(land)
    attractors = ju.basin_map(model, ju.Sobol(2**14)).attractors

    def peer(p):
        labels, steps = peers.near_attractor_loop(data, p, rate, attractors.point)
        return attractors.genome[labels], steps

    return Case(model, peer, starts, 5)


def _spin_glass(n, seed, starts):
    land = ju.landscapes.spin_glass(n, seed)
    peer = functools.partial(peers.log_odds_loop, peers.pairwise_data(land))
    return Case(ju.Wright(land), peer, starts, 10)


def _weakened(land):
    """The same problem under weaker selection: ten times the loci added to every fitness."""
    return ju.Pairwise(land.linear, land.pairs, land.offset + 10 * land.n_loci)


CASES = {
    "wright": lambda seed: _pairwise(ju.landscapes.wright(), 10**7),
    "hopfield-8": lambda seed: _pairwise(ju.landscapes.hopfield(8, 3, seed), 4 * 10**6),
    "hopfield-16": lambda seed: _pairwise(ju.landscapes.hopfield(16, 3, seed), 10**6),
    "hopfield-64": lambda seed: _pairwise(ju.landscapes.hopfield(64, 3, seed), 10**5),
    "weak-hopfield-16": lambda seed: _pairwise(
        _weakened(ju.landscapes.hopfield(16, 3, seed)), 2 * 10**5
    ),
    "table-5": lambda seed: _table(5, seed, 10**6),
    "table-10": lambda seed: _table(10, seed, 5 * 10**4),
    "nk-32": lambda seed: _sparse(32, seed, 10**4),
    "wright-mutation": lambda seed: _mutation(ju.landscapes.wright(), 0.01, 3 * 10**6),
    "hopfield-16-mutation": lambda seed: _mutation(
        ju.landscapes.hopfield(16, 3, seed), 0.001, 5 * 10**5
    ),
    "spin-glass-20": lambda seed: _spin_glass(20, seed, 10**4),
}
