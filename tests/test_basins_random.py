"""Labels on seeded random landscapes, against an independent integrator in log-odds."""

import numpy as np
import pytest

import jax_umda as ju

from . import reference


def assert_no_wrong_label(land, log_table, starts, *, finished=0.7):
    expected, done = reference.log_odds_orbits(log_table, starts, 100_000)
    basins = ju.basin_map(ju.Wright(land), starts)
    assert done.mean() >= finished
    assert (basins.labels[done] >= 0).all()
    found = basins.attractors.point[basins.labels[done]]
    np.testing.assert_allclose(found, expected[done], atol=1e-9)


def random_starts(rng, alleles, count=24):
    return np.array([reference.random_point(rng, alleles) for _ in range(count)])


@pytest.mark.parametrize("spread", [0.003, 0.1, 3, 30, 200])
def test_tables_from_nearly_neutral_to_extreme(spread):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        logs = spread * rng.normal(size=(2,) * 4)
        starts = random_starts(rng, logs.shape)
        starts[:6] **= 40
        land = ju.Boltzmann(ju.Table(logs), 1) if seed == 2 else ju.Table(np.exp(logs))
        assert_no_wrong_label(land, logs, starts)


def test_tables_with_lethal_genotypes():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = rng.random((2,) * 4) * (rng.random((2,) * 4) > 0.4)
        with np.errstate(divide="ignore"):
            assert_no_wrong_label(ju.Table(table), np.log(table), random_starts(rng, table.shape))


def test_several_alleles():
    for seed, spread in enumerate([0.05, 1, 10]):
        rng = np.random.default_rng(seed)
        logs = spread * rng.normal(size=(3, 2, 4))
        assert_no_wrong_label(ju.Table(np.exp(logs)), logs, random_starts(rng, logs.shape))


@pytest.mark.parametrize(
    "make",
    [
        lambda seed: ju.landscapes.spin_glass(7, seed),
        lambda seed: ju.landscapes.nk(7, 2, seed),
        lambda seed: ju.Table(np.random.default_rng(seed).uniform(0.1, 2, (2,) * 7)),
    ],
    ids=["spin-glass", "nk", "table"],
)
def test_rugged_landscapes(make, x64):
    for seed in range(2):
        land, rng = make(seed), np.random.default_rng(seed)
        assert_no_wrong_label(land, np.log(land.values()), random_starts(rng, land.alleles))


def test_plateaus_of_whole_numbers():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = rng.integers(1, 5, (2,) * 4).astype(float)
        starts = random_starts(rng, table.shape)
        expected, _ = reference.log_odds_orbits(np.log(table), starts, 3000)
        basins = ju.basin_map(ju.Wright(ju.Table(table)), starts)
        assert basins.unfinished == 0
        found = basins.attractors[basins.labels]
        means = [reference.mean_fitness(table, p) for p in expected]
        np.testing.assert_allclose(found.fitness, means, atol=0.01)
        assert not (abs(found.point - expected) > 0.01).any()


@pytest.mark.parametrize("rate", [1e-9, 1e-3, 0.03])
def test_interior_attractors_under_mutation(rate):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        logs = rng.normal(size=(2,) * 4)
        starts = random_starts(rng, logs.shape, 48)
        expected, _ = reference.log_odds_orbits(logs, starts, 3000, rate)
        basins = ju.basin_map(ju.Wright(ju.Table(np.exp(logs)), mutation=rate), starts)
        assert basins.unfinished == 0
        np.testing.assert_allclose(basins.attractors.point[basins.labels], expected, rtol=1e-4)
