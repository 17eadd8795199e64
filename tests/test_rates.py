import numpy as np
import pytest

import jax_umda as ju

WRIGHT = ju.landscapes.wright()
TRAPPED = [0.2, 0.2, 0.8, 0.8]
SELECTIONS = [ju.Proportionate(), ju.Tournament(), ju.Truncation()]


def chance(model, p0, steps):
    p = ju.simulate(model, p0, steps, every=steps).p[-1]
    return float(p[0] * p[1] * (1 - p[2]) * (1 - p[3]))


@pytest.mark.parametrize("selection", SELECTIONS)
def test_the_largest_rate_just_keeps_the_probability(selection, x64):
    found = ju.largest_rate(ju.Wright(WRIGHT, selection=selection), 0.6)
    at, above = (
        chance(ju.Wright(WRIGHT, selection=selection, mutation=rate), [1, 1, 0, 0], 2000)
        for rate in (found.rate, 1.001 * found.rate)
    )
    assert (found.converged, at) == (True, pytest.approx(0.6, abs=1e-6))
    assert above < 0.6


def test_the_largest_tournament_rate_on_onemax_inverts_its_exact_attractor():
    model = ju.Wright(ju.landscapes.onemax(64), selection=ju.Tournament())
    assert ju.largest_rate(model, 0.9530352759**64).rate == pytest.approx(1 / 64, rel=1e-6)


def test_the_largest_rate_of_a_lower_peak_is_its_fold():
    found = ju.largest_rate(ju.Wright(WRIGHT), 0.4, optimum=[1, 0, 1, 0])
    assert found.rate == pytest.approx(ju.theory.rate_of_prior(20.65554, 1000), rel=1e-4)


@pytest.mark.parametrize("selection", SELECTIONS)
def test_no_rate_beats_the_best_one(selection, x64):
    def outcome(rate):
        return chance(ju.Wright(WRIGHT, selection=selection, mutation=rate), TRAPPED, 30)

    best = ju.best_rate(ju.Wright(WRIGHT, selection=selection), 30, start=TRAPPED)
    assert best.probability == pytest.approx(outcome(best.rate))
    assert max(map(outcome, np.linspace(0, 0.5, 201))) <= best.probability + 1e-9


def test_the_best_schedule_scrambles_once_and_then_stops_mutating(x64):
    best = ju.best_rate(ju.Wright(WRIGHT), 30, start=TRAPPED, schedule=True)
    np.testing.assert_allclose(best.rate, [0.5] + [0] * 29, atol=1e-3)
    assert best.converged
    assert best.probability == pytest.approx(chance(ju.Wright(WRIGHT), [0.5] * 4, 29), 1e-4)


def test_onemax_is_best_without_mutation():
    assert ju.best_rate(ju.Wright(ju.landscapes.onemax(5)), 10).rate == 0


def test_an_unreachable_probability_is_an_error():
    with pytest.raises(ju.ConvergenceError, match="No rate"):
        ju.largest_rate(ju.Wright(WRIGHT), 0.5, optimum=[1, 1, 1, 1])
    with pytest.raises(ju.InputError, match="probability is 1"):
        ju.largest_rate(ju.Wright(WRIGHT), 1)
