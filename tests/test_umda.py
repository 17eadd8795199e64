"""One generation, and `simulate`, in a finite population."""

import pickle

import jax
import numpy as np
import pytest

import jax_umda as ju

from . import reference
from .reference import assert_mean

KEY = jax.random.key(0)
WRIGHT = ju.landscapes.wright()


def roulette(rng, fitness):
    return rng.choice(len(fitness), 7, p=fitness / fitness.sum())


def tournaments(rng, fitness):
    entrants = rng.integers(len(fitness), size=(len(fitness), 3))
    return entrants[np.arange(len(fitness)), fitness[entrants].argmax(1)]


def best_third(rng, fitness):
    return np.argsort(fitness + rng.random(len(fitness)) / 2)[-(len(fitness) // 3) :]


def steps(model, p, runs=4000):
    return np.asarray(model(np.broadcast_to(p, (runs, *np.shape(p))), KEY))


@pytest.mark.parametrize(
    ("selection", "choose"),
    [
        (ju.Proportionate(7), roulette),
        (ju.Tournament(3), tournaments),
        (ju.Truncation(1 / 3), best_third),
    ],
)
@pytest.mark.parametrize(
    ("alleles", "population"),
    [((2, 2, 2), 9), ((2, 2, 2), 99), ((2, 2, 2), 300), ((3, 2), 30), ((3, 2), 300)],
    ids=["listed", "packed", "counted", "alleles-listed", "alleles-counted"],
)
def test_a_generation_has_the_moments_of_a_plain_loop(selection, choose, alleles, population):
    rng = np.random.default_rng(population)
    table, p = rng.integers(1, 5, alleles), reference.random_point(rng, alleles)
    ours = steps(ju.UMDA(ju.Table(table), population, selection=selection, mutation=0), p)
    plain = np.array([reference.plain_umda_step(rng, table, p, population, choose) for _ in ours])
    assert_mean(ours - plain, 0)
    centre = plain.mean(0)
    assert_mean((ours - centre) ** 2 - (plain - centre) ** 2, 0)


@pytest.mark.parametrize(
    "land",
    [
        ju.landscapes.onemax(40),
        ju.Additive(np.arange(40) - 9.5),
        ju.landscapes.leading_ones(40),
        ju.landscapes.jump(40, 3),
        ju.landscapes.nk(40),
        ju.landscapes.spin_glass(150),
        ju.Boltzmann(ju.landscapes.nk(40), -3),
        ju.from_function(lambda x: (x[2:] & x[1:-1] & x[:-2]).sum(), 9000),
    ],
    ids=lambda land: type(land).__name__,
)
def test_the_best_fitness_is_that_of_the_best_genome(land, x64):
    found = ju.optimize(ju.UMDA(land, 70), KEY, runs=3, max_generations=5)
    np.testing.assert_allclose([land(best) for best in found.best], found.best_fitness)


@pytest.mark.parametrize("selection", [ju.Proportionate(), ju.Tournament(), ju.Truncation()])
def test_a_growing_population_approaches_its_limit(selection):
    p = [0.6, 0.5, 0.4, 0.3]
    for population in (10**2, 10**4, 10**6, 10**8):
        prior = ju.BayesPrior(population / 100)
        model = ju.UMDA(WRIGHT, population, selection=selection, mutation=prior)
        gap = ju.simulate(model, p, 4, key=KEY).p - ju.simulate(model.limit(), p, 4).p
        assert abs(gap).max() < 5 / np.sqrt(population)


@pytest.mark.parametrize(
    ("mutation", "expected"),
    [
        (0.1, [0.1, 0.9]),
        (ju.Mutation(0.1, back=0.3), [0.1, 0.7]),
        (ju.AdditiveMutation(0.1), [0.1, 0.9]),
        (ju.Margins(0.2), [0.2, 0.8]),
        (ju.BayesPrior(2), [2 / 33, 31 / 33]),
    ],
)
def test_every_mutation_rule_applies_and_the_prior_counts_the_selected(mutation, expected):
    model = ju.UMDA(ju.landscapes.onemax(2), 100, selection=ju.Truncation(0.29), mutation=mutation)
    np.testing.assert_allclose(model([0.0, 1.0], KEY), expected, rtol=1e-6)


def test_truncation_selects_the_whole_number_that_was_meant():
    assert [ju.Truncation(m / 100).count(100) for m in range(1, 101)] == list(range(1, 101))


def test_the_default_is_the_rule_of_thumb():
    model = ju.UMDA(ju.landscapes.onemax(64))
    assert (model.population, model.selected) == (192, 96)
    assert model.mutation.r == pytest.approx(0.7978846 * 96 / 64)


def test_the_onemax_attractor_is_near_the_exact_one():
    model = ju.UMDA(ju.landscapes.onemax(64), 1000, selection=ju.Tournament(), mutation=1 / 64)
    late = ju.simulate(model, np.full(64, 0.5), 1000, key=KEY).p[200:]
    assert 0.952 < late.mean() < 0.9535


@pytest.mark.parametrize(("size", "chance"), [(None, 0.0055), (192, 0.21)])
def test_the_size_in_the_prior_decides_how_often_the_optimum_is_drawn(size, chance):
    model = ju.UMDA(ju.landscapes.onemax(64), 192, mutation=ju.BayesPrior(3, size))
    late = ju.simulate(model, np.full(64, 0.5), 3000, key=KEY).p[200:]
    assert float(late.prod(1).mean()) == pytest.approx(chance, rel=0.1)


def test_a_run_goes_on_exactly_from_a_saved_state():
    model, p = ju.UMDA(ju.landscapes.nk(30), 40), np.full((2, 30), 0.5)
    saved = pickle.dumps(ju.simulate(model, p, 37, key=KEY).state)
    later = ju.simulate(model, pickle.loads(saved), 63, key=KEY)
    np.testing.assert_array_equal(later.p, ju.simulate(model, p, 100, key=KEY).p[:, 37:])


def test_a_run_is_the_same_in_any_batch_with_or_without_x64():
    model, p = ju.UMDA(ju.landscapes.onemax(30), 40), np.full((5, 30), 0.5)
    alone = jax.jit(lambda p: ju.simulate(model, p, 10, key=KEY).p)(p[0])
    with jax.enable_x64(True):
        batch = np.asarray(ju.simulate(model, p, 10, key=KEY).p)
    np.testing.assert_allclose(alone, batch[0], rtol=1e-5)
    assert not np.allclose(batch[0], batch[1])


def test_pbil_moves_part_of_the_way():
    p = np.array([0.6, 0.5, 0.4, 0.3])
    whole = ju.UMDA(WRIGHT, 50, mutation=0)(p, KEY)
    part = ju.PBIL(WRIGHT, 50, rate=0.2, mutation=0)(p, KEY)
    np.testing.assert_allclose(part, 0.8 * p + 0.2 * whole, rtol=1e-6)


def test_the_compact_ga_steps_toward_the_winner_of_two():
    p = np.array([0.6, 0.5, 0.4, 0.3])
    change = 10 * (steps(ju.CompactGA(WRIGHT, 10, mutation=0), p) - p)
    assert set(change.round(4).ravel()) == {-1, 0, 1}
    assert_mean(change, 2 * (reference.by_tournament(reference.WRIGHT_TABLE, p, 2) - p))


@pytest.mark.parametrize("population", [100, 10**7])
def test_fda_keeps_the_linkage_within_its_factors(population):
    """On a chain, proportionate selection keeps the distribution factorised: it is f**t."""
    rng = np.random.default_rng(0)
    land = ju.Factors(3, [(1, 2), (0, 1)], [rng.random((3, 2)), rng.random((2, 3))])
    fitness = np.exp(2 * reference.table_of(land, (2, 3, 2)))
    model = ju.FDA(ju.Boltzmann(land, 2), population, selection=ju.Proportionate(), mutation=0)
    start = reference.marginals(np.ones((2, 3, 2)))
    run = ju.simulate(model, np.broadcast_to(start, (500, 3, 3)), 3, key=KEY)
    tolerance = 0.2 / np.sqrt(population) + 2 / population
    np.testing.assert_allclose(
        run.p[:, -1].mean(0), reference.marginals(fitness**3), atol=tolerance
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ju.UMDA(WRIGHT, 0), "population is 0"),
        (lambda: ju.UMDA(WRIGHT, 3, selection=ju.Truncation(0.1)), "takes 0 of a population of 3"),
        (lambda: ju.UMDA(WRIGHT, 10, selection=ju.Tournament(selected=11)), "takes 11"),
        (lambda: ju.UMDA(WRIGHT, selection="tournament"), "selection is 'tournament'"),
        (lambda: ju.UMDA(WRIGHT, mutation=ju.Margins(0.6)), "no room for 2 alleles"),
        (lambda: ju.UMDA(ju.landscapes.onemax(10**5)), "make it smaller"),
        (lambda: ju.UMDA(ju.Additive([-1]), selection=ju.Proportionate()), "negative fitness"),
        (lambda: ju.Truncation(0), "fraction is 0"),
        (lambda: ju.Tournament(0), "size is 0"),
        (lambda: ju.PBIL(WRIGHT, rate=2), "rate is 2"),
        (lambda: ju.FDA(WRIGHT), "no factors of its own"),
        (lambda: ju.FDA(ju.landscapes.ising(5)), "running intersection"),
        (lambda: ju.simulate(ju.UMDA(WRIGHT), [0.5] * 4, 1), "random key"),
        (lambda: ju.basin_map(ju.UMDA(WRIGHT), ju.Sobol(4)), "use fixation_map"),
    ],
)
def test_impossible_settings_name_their_cause(make, message):
    with pytest.raises(ju.InputError, match=message):
        make()
