import jax
import numpy as np
import pytest
from scipy import stats

import jax_umda as ju
from jax_umda import theory
from jax_umda.theory.intervals import wilson


def test_equation_8_is_a_fixed_point_of_equation_7(x64):
    model = ju.Wright(ju.landscapes.onemax(20), mutation=ju.AdditiveMutation(0.03))
    p = np.full(20, theory.proportionate_attractor(0.03, 20))
    np.testing.assert_allclose(model(p), p)


def test_the_chance_of_the_optimum_and_the_lemma():
    assert theory.optimum_chance(1 / 20, 20) == pytest.approx(0.00030073, rel=1e-4)
    assert theory.optimum_chance(1 / 400, 20) == pytest.approx(0.3944, abs=1e-4)
    for power in (1, 2, 3):
        chance = theory.optimum_chance(0.7 / 1e6**power, 1e6)
        assert chance == pytest.approx(theory.optimum_chance_limit(0.7, power), abs=1e-5)


def test_the_rank_attractor_balances_equation_6_and_tends_to_equation_9():
    p = theory.rank_attractor(0.5 / 64, 64)
    assert p == pytest.approx(0.98816, abs=1e-5)
    assert theory.rank_gain(p, 64) == pytest.approx(0.5 / 64 * (2 * p - 1))
    k = np.array([0.25, 0.5, 1])
    np.testing.assert_allclose(theory.rank_optimum_chance_limit(k), [0.822, 0.456, 0.0432], 1e-3)
    far = theory.rank_attractor(k / 1e7, 1e7, 0.8) ** 1e7
    np.testing.assert_allclose(far, theory.rank_optimum_chance_limit(k, 0.8), 1e-5)


def test_the_forms_can_be_differentiated():
    assert jax.grad(theory.proportionate_attractor)(0.0, 20) == pytest.approx(-20)


def test_intensities_are_the_means_of_selected_normals():
    normals = np.random.default_rng(0).normal(size=(10**6, 5))
    assert theory.intensity(ju.Tournament()) == pytest.approx(np.pi**-0.5)
    assert theory.intensity(ju.Tournament(5)) == pytest.approx(normals.max(1).mean(), abs=0.003)
    tail = stats.truncnorm(stats.norm.isf(0.2), np.inf)
    assert theory.intensity(ju.Truncation(0.2)) == pytest.approx(tail.mean())
    assert theory.intensity(ju.Truncation(1.0)) == 0
    with pytest.raises(ju.InputError, match="no fixed intensity"):
        theory.intensity(ju.Proportionate())


def test_equation_10_is_the_posterior_mean():
    assert theory.bayes_estimate(7, 30, 2) == pytest.approx(stats.beta(7 + 2, 23 + 2).mean())


@pytest.mark.parametrize("alleles", [2, 3])
def test_a_prior_and_its_rate_are_the_same_map(alleles, x64):
    land, rate = ju.Table(np.arange(1, alleles + 1)), theory.rate_of_prior(20, 1000, alleles)
    p = [0.3] if alleles == 2 else [[0.2, 0.3, 0.5]]
    by_prior = ju.Wright(land, mutation=ju.BayesPrior(20, 1000))(p)
    np.testing.assert_allclose(ju.Wright(land, mutation=rate)(p), by_prior)
    assert theory.prior_of_rate(rate, 1000, alleles) == pytest.approx(20)


def test_the_rule_of_thumb_gives_a_rate_near_the_intensity_over_n():
    thumb = theory.rule_of_thumb(1000, ju.Tournament())
    assert (thumb.population, thumb.selected) == (3000, 3000)
    assert thumb.rate == pytest.approx(0.5642 / 1000, rel=0.002)


def test_wilsons_interval_is_that_of_scipy():
    for count in (0, 3, 20):
        expected = stats.binomtest(count, 20).proportion_ci(method="wilson")
        np.testing.assert_allclose(wilson(np.array(count / 20), 20), expected, atol=1e-12)
