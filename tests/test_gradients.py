import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jax_umda as ju

from . import reference

WRIGHT = ju.landscapes.wright()
SLICE = ju.Grid([(0, 1), (2, 3)], 96)


def differences(f, x, h=1e-6):
    """Of second order, and one-sided, so that they hold on the faces too."""
    steps = h * np.diag(np.where(np.asarray(x) == 1, -1, 1))
    return np.array([(4 * f(x + e) - f(x + 2 * e) - 3 * f(x)) / (2 * e.sum()) for e in steps])


def assert_derivatives(f, x):
    f, gradient = jax.jit(f), jax.jit(jax.grad(f))
    np.testing.assert_allclose(gradient(x), differences(f, x), rtol=1e-5, atol=1e-7)
    np.testing.assert_allclose(jax.jit(jax.jacfwd(f))(x), gradient(x), rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(jax.jit(jax.hessian(f))(x), differences(gradient, x), 1e-4, 1e-5)


def model_of(numbers, selection=None):
    return ju.Wright(
        ju.Pairwise(numbers[:4], WRIGHT.pairs), selection=selection, mutation=numbers[4]
    )


@pytest.mark.parametrize("rate", [0, 0.01])
@pytest.mark.parametrize("p0", [(0, 1, 0.5, 0.3), (0.4, 0.4, 0.7, 0.7)], ids=["face", "tie"])
def test_simulate_in_the_start_the_landscape_and_the_rate(p0, rate, x64):
    def late(x):
        return ju.simulate(model_of(x[4:]), x[:4], 12).p[-1] @ np.array([1, 2, 3, 4])

    assert_derivatives(late, np.array([*p0, 7, 7, 6, 6, rate]))


@pytest.mark.parametrize("selection", [ju.Tournament(3), ju.Truncation(0.4)])
def test_selection_by_rank_in_the_start_and_in_rates_that_change(selection, x64):
    def late(x):
        model = ju.Schedule(ju.Wright(WRIGHT, selection=selection), x[4:])
        return ju.simulate(model, x[:4], 4).mean_fitness[-1]

    assert_derivatives(late, np.array([0.3, 0.45, 0.6, 0.72, 0.1, 0.03, 0.2]))


def test_a_schedule_takes_its_rates_in_turn_and_goes_on_from_a_state(x64):
    rates, p = [0.1, 0, 0.3], np.array([0.2, 0.7, 0.4, 0.9])
    model = ju.Schedule(ju.Wright(WRIGHT), rates)
    run = ju.simulate(model, ju.simulate(model, p, 1).state, 3)
    for rate in [*rates, 0.3]:
        p = rate + (1 - 2 * rate) * reference.selected(reference.WRIGHT_TABLE, p)
    np.testing.assert_allclose(run.p[-1], p)
    finite = ju.Schedule(ju.UMDA(ju.landscapes.onemax(1), 10), [0, 0.3])
    assert ju.simulate(finite, [1.0], 2, key=jax.random.key(0)).p.ravel().tolist() == [1, 1, 0.7]


@pytest.mark.parametrize("every", [100_003, 1000])
def test_a_long_gradient_is_exact_and_keeps_few_states(every, x64):
    """At one locus the log-odds grow by log(1 + s) in each step."""
    steps, s = 100_003, 1e-5

    def late(s):
        model = ju.Wright(ju.Additive(s[None], 1.0))
        return model.frequencies(ju.simulate(model, [0.5], steps, every=every).state)[0]

    gradient = jax.jit(jax.grad(late)).lower(s).compile()
    p = 1 / (1 + (1 + s) ** -steps)
    assert gradient(s) == pytest.approx(p * (1 - p) * steps / (1 + s), rel=1e-8)
    assert gradient.memory_analysis().temp_size_in_bytes < 2 * steps


def test_the_gradient_of_a_large_batch_keeps_few_states(x64):
    starts, steps, s = np.linspace(0.1, 0.9, 40_000)[:, None], 100, 0.01

    def late(s):
        run = ju.simulate(ju.Wright(ju.Additive(s[None], 1.0)), starts, steps, every=steps)
        return run.p[:, -1].mean()

    gradient = jax.jit(jax.grad(late)).lower(s).compile()
    p = 1 / (1 + (1 / starts - 1) * (1 + s) ** -steps)
    assert gradient(s) == pytest.approx((p * (1 - p)).mean() * steps / (1 + s), rel=1e-10)
    assert gradient.memory_analysis().temp_size_in_bytes < starts.nbytes * steps


def test_long_records_are_in_order(x64):
    run = ju.simulate(ju.Wright(ju.Additive([1e-3], 1.0)), [0.5], 1031)
    np.testing.assert_allclose(run.p[:, 0], 1 / (1 + 1.001 ** -np.arange(1032.0)))


@pytest.mark.parametrize("rate", [0, 0.02])
def test_an_equilibrium_has_implicit_derivatives(rate, x64):
    def limit(x):
        return ju.equilibrium(model_of(x), [0.6, 0.6, 0.4, 0.3]) @ np.array([1, 2, 3, 4])

    assert_derivatives(limit, np.array([7, 7, 6, 6, rate], float))


def test_the_equilibrium_of_onemax_is_equation_8_under_vmap():
    def limit(rate):
        model = ju.Wright(ju.landscapes.onemax(20), mutation=ju.AdditiveMutation(rate))
        return ju.equilibrium(model, np.full(20, 0.5))[0]

    def closed(rate):
        return ju.theory.proportionate_attractor(rate, 20)

    rates = jnp.array([0.01, 0.05, 0.2])
    ours, theirs = (jax.vmap(jax.value_and_grad(f))(rates) for f in (limit, closed))
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)


@pytest.mark.parametrize(
    ("model", "p0", "limit"),
    [
        (ju.Wright(WRIGHT), [5 / 12 + 1e-9, 5 / 12 + 1e-9, 2 / 3, 2 / 3], [1, 1, 0, 0]),
        (ju.Wright(WRIGHT), [[1, 0, 0.9, 0.9]], [[1, 0, 0.5, 0.5]]),
        (ju.Wright(ju.Table([[1, 2.3], [2, 2.002]])), [0.5, 0.01], [0, 1]),
        (ju.Wright(ju.Table([[1, 2.3], [2, 2.0]]), selection=ju.Truncation()), [0.1, 0.9], [0, 1]),
        (ju.Wright(ju.Table([1, 1.0001, 0.5])), [[0.3, 0.3, 0.4]], [[0, 1, 0]]),
    ],
)
def test_an_equilibrium_is_the_true_limit(model, p0, limit):
    np.testing.assert_allclose(ju.equilibrium(model, p0), limit, atol=1e-7)


@pytest.mark.parametrize(
    ("model", "p0", "cause"),
    [
        (ju.Wright(ju.Additive([1, 0], 1)), [0.5, 0.3], "eigenvalue of 1"),
        (ju.Wright(WRIGHT), [0.0] * 4, "W = 0"),
        (ju.Wright(ju.Table([1, 1]), mutation=1), [0.25], "cycle"),
        (ju.Wright(ju.Table([1, 1.0001])), [0.5], "max_steps"),
    ],
)
def test_without_an_isolated_limit_there_is_an_error_or_nan(model, p0, cause):
    def limit(p0):
        return ju.equilibrium(model, p0, max_steps=5000)[0]

    with pytest.raises(ju.ConvergenceError, match=cause):
        jax.grad(limit)(jnp.array(p0))
    assert np.isnan(jax.jit(limit)(jnp.array(p0)))


def slice_share(shared):
    land = ju.Pairwise(jnp.repeat(shared, 2), WRIGHT.pairs)
    return ju.basin_share(ju.Wright(land), SLICE, [1, 1, 0, 0])


def test_the_share_of_the_slice_and_its_derivatives():
    shared = jnp.array([7.0, 6.0])
    share, gradient = jax.value_and_grad(slice_share)(shared)
    assert share == pytest.approx(0.66421, abs=1e-4)
    np.testing.assert_allclose(gradient, [0.163033, -0.158260], rtol=1e-3)
    np.testing.assert_allclose(
        jax.jvp(slice_share, (shared,), (jnp.ones(2),))[1], sum(gradient), 1e-3
    )


def test_a_boundary_on_a_plane_of_symmetry_moves_too():
    def share(linear):
        model = ju.Wright(ju.Pairwise(linear, WRIGHT.pairs))
        return ju.basin_share(model, ju.Sobol(2**17), [1, 0, 1, 0])

    def counted(linear):
        model = ju.Wright(ju.Pairwise(linear, WRIGHT.pairs))
        found = ju.basin_map(model, ju.Sobol(2**21), shares_only=True).attractors
        return found.fraction[found.genotype == "1010"][0]

    change = np.array([1, -1, 0.5, 0])
    slope = (counted(WRIGHT.linear + 0.02 * change) - counted(WRIGHT.linear - 0.02 * change)) / 0.04
    assert jax.grad(share)(WRIGHT.linear) @ change == pytest.approx(slope, rel=0.03)


def test_the_share_of_a_window_changes_with_the_rate_as_its_differences_say(x64):
    def share(rate):
        window = ju.Grid([(0, 1), (2, 3)], 64, window=[(0.1, 0.6), (0.4, 0.9)])
        return ju.basin_share(ju.Wright(WRIGHT, mutation=rate), window, [1, 1, 0, 0])

    np.testing.assert_allclose(jax.grad(share)(0.01), (share(0.011) - share(0.009)) / 0.002, 0.02)


class Matching(ju.Landscape):
    n_loci: int
    pattern: np.ndarray
    bonus: float

    def __call__(self, x):
        return 1.0 + (x[0] == x[1]) + self.bonus * (x == self.pattern).all()


def test_a_users_landscape_may_hold_more_than_floats():
    def share(land):
        return ju.basin_share(ju.Wright(land), ju.Grid(size=32), [1, 1])

    own = jax.grad(lambda bonus: share(Matching(2, np.array([1, 1]), bonus)))(0.5)
    np.testing.assert_allclose(
        own, jax.grad(lambda f: share(ju.Table([[2, 1], [1, f]])))(2.5), 1e-5
    )


def test_basin_share_refuses_what_it_cannot_differentiate():
    for transformed in (jax.jit(slice_share), jax.hessian(slice_share)):
        with pytest.raises(ju.InputError, match="first derivatives only"):
            transformed(jnp.array([7.0, 6.0]))
    with pytest.raises(ju.InputError, match="needs a region"):
        ju.basin_share(ju.Wright(WRIGHT), np.full((3, 4), 0.5), [1, 1, 0, 0])


def test_a_basin_that_no_start_reaches_has_no_share_and_a_vanished_one_is_refused():
    land, window = ju.landscapes.wright(), [(0.8, 1), (0, 0.2)]
    grid = ju.Grid([(0, 1), (2, 3)], 4, window=window)
    assert ju.basin_share(ju.Wright(land), grid, [0, 0, 1, 1]) == 0
    assert ju.basin_share(ju.Wright(land), grid, [1, 1, 0, 0]) == 1
    with pytest.raises(ju.ConvergenceError, match="vanished"):
        ju.basin_share(ju.Wright(land, mutation=0.04), grid, [0, 0, 1, 1])


TWO_PEAKS = ju.Table([[2, 1], [1, 3]])


@pytest.mark.parametrize(
    ("step", "wrong"),
    [
        (lambda x: ju.Wright(TWO_PEAKS, mutation=x)([0.6, 0.3]), -0.01),
        (lambda x: ju.Wright(TWO_PEAKS, mutation=ju.BayesPrior(x, 100))([0.6, 0.3]), -1),
        (lambda x: ju.Wright(TWO_PEAKS, mutation=ju.Margins(x))([0.6, 0.3]), 0.6),
        (lambda x: ju.Wright(TWO_PEAKS, selection=ju.Truncation(x))([0.6, 0.3]), 1.1),
        (lambda x: ju.Wright(TWO_PEAKS)([x, 0.3]), 1.01),
        (lambda x: ju.GenotypeDynamics(TWO_PEAKS, x)([0.6, 0.3]), 1.1),
        (lambda x: ju.PBIL(TWO_PEAKS, 4, rate=x)([0.6, 0.3], jax.random.key(0)), 1.1),
    ],
)
def test_a_traced_number_outside_its_range_gives_nan(step, wrong):
    right, spoilt = jax.jit(jax.vmap(step))(np.array([0.2, wrong]))
    assert np.isfinite(right).all()
    assert np.isnan(spoilt).all()
