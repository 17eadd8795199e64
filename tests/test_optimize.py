import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jax_umda as ju

from . import reference

KEY = jax.random.key(0)
WRIGHT = ju.landscapes.wright()
ONEMAX = ju.UMDA(ju.landscapes.onemax(20), 30)


@pytest.mark.parametrize(
    ("land", "generations"),
    [(ju.landscapes.onemax(1000), 60), (ju.landscapes.leading_ones(100), 158)],
)
def test_the_known_hitting_times(land, generations):
    model = ju.UMDA(land, 200, selection=ju.Truncation(0.25), mutation=ju.Margins())
    found = ju.optimize(model, KEY, runs=200, target=land.n_loci)
    assert found.success.all()
    assert found.best.all()
    assert found.generations.mean() == pytest.approx(generations, rel=0.05)
    np.testing.assert_array_equal(found.evaluations, 200 * found.generations)


def test_fda_solves_traps_where_umda_fails():
    land, options = ju.landscapes.traps(30), {"runs": 10, "target": 30, "max_generations": 100}
    assert ju.optimize(ju.FDA(land, 1000), KEY, **options).success.all()
    assert ju.optimize(ju.UMDA(land, 1000), KEY, **options).unfinished == 10


@pytest.mark.parametrize(
    ("selection", "shares"),
    [(ju.Tournament(), (0.02, 0.49, 1.0)), (ju.Truncation(), (0.12, 0.77, 0.94))],
)
def test_the_prior_helps_on_eight_wright_blocks(selection, shares):
    land = ju.Factors(32, np.arange(32).reshape(8, 4), np.stack([reference.WRIGHT_TABLE] * 8))
    thumb = ju.theory.rule_of_thumb(32, selection)
    for r, share in zip((0, thumb.r, thumb.selected / 32), shares, strict=True):
        model = ju.UMDA(land, selection=selection, mutation=ju.BayesPrior(r))
        found = ju.optimize(model, KEY, runs=400, target=80, max_generations=300)
        assert found.success.mean() == pytest.approx(
            share, abs=0.02 + 0.3 * (share - share**2) ** 0.5
        )


@pytest.mark.parametrize("selection", [ju.Proportionate(), ju.Tournament(), ju.Truncation()])
@pytest.mark.parametrize("population", [300, 10**6])
def test_an_optimum_in_the_first_generation_is_reported(selection, population):
    found = ju.optimize(ju.UMDA(WRIGHT, population, selection=selection), KEY, target=10)
    assert (found.genotype[0], found.best_fitness[0], found.generations[0]) == ("1100", 10, 1)


def test_a_run_is_the_same_in_any_batch():
    many, few = (ju.optimize(ONEMAX, KEY, runs=runs, target=20) for runs in (3000, 5))
    np.testing.assert_array_equal(many.generations[:5], few.generations)
    assert len(set(many.generations)) > 5


def test_without_a_target_the_whole_budget_is_used():
    found = ju.optimize(ONEMAX, KEY, runs=5, max_generations=70)
    assert (set(found.generations), found.unfinished, found.success.any()) == ({70}, 0, False)
    hitting = ju.optimize(ONEMAX, KEY, runs=5, target=20).generations
    np.testing.assert_array_equal(found.best_generation, hitting)


def test_runs_that_miss_the_target_are_counted():
    times = ju.optimize(ONEMAX, KEY, runs=5, target=20).generations
    budget = int(np.median(times))
    found = ju.optimize(ONEMAX, KEY, runs=5, target=20, max_generations=budget)
    np.testing.assert_array_equal(found.success, times <= budget)
    assert found.unfinished == (times > budget).sum()


def test_minimising_reports_fitness_in_its_own_units():
    model = ju.UMDA(ju.Additive(np.arange(1, 11), offset=-3), 30)
    found = ju.optimize(model, KEY, runs=2, target=-3, minimize=True)
    assert (found.best_fitness.tolist(), found.best.any(), found.unfinished) == ([-3, -3], False, 0)


def test_a_trace_follows_each_run_until_it_stops():
    model = ju.UMDA(ONEMAX.landscape, 30, selection=ju.Truncation(1 / 30), mutation=0.05)
    found = ju.optimize(model, KEY, runs=4, target=19, trace=1)
    for p, end, best in zip(found.trace.p, found.generations, found.best, strict=True):
        assert p[end].round().sum() == best.sum()
        assert np.isnan(p[end + 1 :]).all()


def test_a_sweep_over_rates_compiles_once(caplog):
    def sweep(rate):
        model = ju.PBIL(WRIGHT, 20, rate=rate, selection=ju.Truncation(rate), mutation=rate / 9)
        ju.optimize(model, KEY, target=20 * rate, max_generations=int(100 * rate))

    sweep(0.1)
    with jax.log_compiles():
        sweep(0.4)
    assert "Compiling" not in caplog.text


class Holed(ju.Landscape):
    n_loci = 3

    def __call__(self, x):
        return jnp.where(x[0] == 1, jnp.nan, 1.0 + x.sum())


@pytest.mark.parametrize("selection", [ju.Tournament(), ju.Truncation(0.9), ju.Proportionate()])
@pytest.mark.parametrize("population", [100, 10_000])
def test_a_nan_fitness_is_never_selected_and_is_counted(selection, population):
    model = ju.UMDA(Holed(), population, selection=selection, mutation=0)
    found = ju.optimize(model, KEY, max_generations=3, trace=1)
    assert (found.genotype[0], found.best_fitness[0]) == ("011", 3)
    assert not found.trace.p[0, 1:, 0].any()
    reference.assert_count(found.nan_count[0], population, 0.5)


def test_progress_rises_to_the_total():
    seen = []
    ju.optimize(ONEMAX, KEY, runs=3000, target=20, progress=lambda *now: seen.append(now))
    assert seen == sorted(seen)
    assert seen[-1] == (3000, 3000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ju.optimize(ju.Wright(WRIGHT), KEY), "needs a finite population"),
        (lambda: ju.optimize(ONEMAX, 0), "random key"),
        (lambda: ju.optimize(ONEMAX, KEY, runs=0), "runs is 0"),
        (lambda: ju.optimize(ONEMAX, KEY, target=np.nan), "target is nan"),
        (lambda: ju.optimize(ju.UMDA(5), KEY), "ask and tell"),
        (
            lambda: ju.optimize(ju.UMDA(WRIGHT, selection=ju.Proportionate()), KEY, minimize=True),
            "cannot minimise",
        ),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ju.InputError, match=message):
        call()
