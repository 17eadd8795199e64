import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jax_umda as ju

from . import reference
from .reference import WRIGHT_TABLE

WRIGHT = ju.landscapes.wright()
P = np.array([0.2, 0.7, 0.4, 0.9])
S = reference.selected(WRIGHT_TABLE, P)
RATES = np.array([0.0, 0.1, 0.2, 0.05])


@pytest.mark.parametrize(
    ("mutation", "expected"),
    [
        (0.0, S),
        (0.1, 0.9 * S + 0.1 * (1 - S)),
        (RATES, (1 - RATES) * S + RATES * (1 - S)),
        (ju.Mutation(0.1, back=0.3), 0.7 * S + 0.1 * (1 - S)),
        (ju.BayesPrior(20, 1000), (S + 0.02) / 1.04),
        (ju.AdditiveMutation(0.02), S + 0.02 * (1 - 2 * P)),
    ],
)
def test_one_step_is_selection_and_then_mutation(mutation, expected, x64):
    np.testing.assert_allclose(ju.Wright(WRIGHT, mutation=mutation)(P), expected, rtol=1e-14)


def test_several_alleles_match_enumeration(x64):
    rng = np.random.default_rng(0)
    table = rng.random((3, 2, 4))
    p, counts = reference.random_point(rng, table.shape), np.array([[3], [2], [4]])
    s = reference.selected(table, p)
    mutated = (0.9 * s + 0.1 * (1 - s) / (counts - 1)) * (np.arange(4) < counts)
    np.testing.assert_allclose(ju.Wright(ju.Table(table))(p), s, rtol=1e-13)
    np.testing.assert_allclose(ju.Wright(ju.Table(table), mutation=0.1)(p), mutated, rtol=1e-13)


def test_equation_7_leaves_the_cube_as_printed():
    model = ju.Wright(WRIGHT, mutation=ju.AdditiveMutation(0.02))
    assert model([0.1, 0, 0, 0])[0] == pytest.approx(1.016)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_mean_fitness_never_falls_and_frequencies_stay_frequencies(dtype, x64):
    rng = np.random.default_rng(0)
    for _ in range(10):
        table = np.exp(rng.normal(size=(3, 2, 3)) * 10 ** rng.uniform(-2, 1))
        starts = np.array([reference.random_point(rng, table.shape) for _ in range(8)], dtype)
        run = jax.device_get(ju.simulate(ju.Wright(ju.Table(table)), starts, 50))
        assert run.p.dtype == dtype
        assert run.p.min() >= 0
        np.testing.assert_allclose(run.p.sum(-1), 1, atol=4 * np.finfo(dtype).eps)
        assert (np.diff(np.log(run.mean_fitness.astype(float))) > -20 * np.finfo(dtype).eps).all()


@pytest.mark.parametrize("rival", [2.02, 2.002])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_never_fixes_an_allele(rival, dtype, x64):
    model = ju.Wright(ju.Table([[1, 2.3], [2, rival]]))
    run = ju.simulate(model, np.array([0.5, 0.01], dtype), 40_000, every=100)
    assert run.p[:, 0].max() == 1 or rival == 2.02
    np.testing.assert_allclose(run.p[-1], [0, 1], atol=1e-6)


def test_a_weak_allele_keeps_its_marginal_fitness(x64):
    state = ju.simulate(ju.Wright(ju.Table([1e17, 1])), [0.5], 1)
    assert state.p[1, 0] == pytest.approx(1e-17, rel=1e-12, abs=0)


def test_boltzmann_does_not_overflow():
    model = ju.Wright(ju.Boltzmann(ju.landscapes.onemax(2000), np.log(2)))
    np.testing.assert_allclose(model(np.full(2000, 0.5)), 2 / 3, rtol=1e-6)


def test_close_rivals_are_ranked_in_float32():
    model = ju.Wright(ju.Pairwise([2048, 2049], [[0, -4097], [0, 0]], 1))
    run = ju.simulate(model, [0.5, 0.5], 200, every=200)
    np.testing.assert_allclose(run.p[-1], [0, 1], atol=1e-6)


@pytest.mark.parametrize("land", [WRIGHT, ju.Table(WRIGHT_TABLE)])
def test_ties_stay_exact(land):
    run = ju.simulate(ju.Wright(land), [0.11, 0.10, 0.24, 0.24], 2000)
    assert (run.p[:, 2] == run.p[:, 3]).all()
    np.testing.assert_allclose(run.p[-1], [1, 0, 0.5, 0.5], atol=1e-5)


def test_ties_do_not_alter_derivatives(x64):
    def last(p):
        return ju.simulate(ju.Wright(WRIGHT), p, 20).p[-1, 3]

    assert jax.grad(last)(jnp.array([1, 0, 0.9, 0.9]))[3] == pytest.approx(9.21, abs=0.005)


def test_gradients_on_faces_match_one_sided_differences(x64):
    def outcome(p):
        return ju.simulate(ju.Wright(WRIGHT), p, 200).mean_fitness.sum()

    def by_enumeration(p):
        orbit = [p := np.asarray(p)] + [
            p := reference.selected(WRIGHT_TABLE, p) for _ in range(200)
        ]
        return sum(reference.mean_fitness(WRIGHT_TABLE, point) for point in orbit)

    p, inward = np.array([0, 1, 0.5, 0.3]), 1e-7 * np.diag([1, -1, 1, 1])
    expected = [(by_enumeration(p + h) - by_enumeration(p)) / h.sum() for h in inward]
    np.testing.assert_allclose(jax.grad(outcome)(p), expected, rtol=1e-4)


def test_thinning_and_going_on_give_the_same_orbit():
    model, starts = ju.Wright(WRIGHT, mutation=0.01), np.random.default_rng(0).random((2, 3, 4))
    whole = ju.simulate(model, starts, 100)
    thin = ju.simulate(model, starts, 37, every=10)
    rest = ju.simulate(model, thin.state, 63, every=63)
    assert (whole.p.shape, whole.mean_fitness.shape) == ((2, 3, 101, 4), (2, 3, 101))
    np.testing.assert_array_equal(thin.p, whole.p[:, :, :37:10])
    np.testing.assert_array_equal(rest.p[:, :, -1], whole.p[:, :, -1])
    assert rest.generations[0, 0].tolist() == [37, 100]


@pytest.mark.parametrize("batch", [5, 7])
def test_a_batch_that_fills_no_vector_goes_on_exactly(batch):
    model, starts = ju.Wright(WRIGHT), np.random.default_rng(0).random((batch, 4))
    rest = ju.simulate(model, ju.simulate(model, starts, 37, every=10).state, 63, every=63)
    np.testing.assert_array_equal(rest.p[:, -1], ju.simulate(model, starts, 100).p[:, -1])


def test_progress_does_not_change_a_run(monkeypatch):
    monkeypatch.setitem(ju.simulate.__globals__, "_LEG_WORK", 10**4)
    model, reports = ju.Wright(WRIGHT), []
    run = ju.simulate(model, P, 95, every=10, progress=lambda *report: reports.append(report))
    np.testing.assert_array_equal(run.p, ju.simulate(model, P, 95, every=10).p)
    assert len(reports) > 1
    assert reports[-1] == (95, 95)


def test_rates_and_coefficients_can_be_mapped_over():
    def last(rate, offset):
        land = ju.Pairwise(WRIGHT.linear, WRIGHT.pairs, offset)
        return ju.simulate(ju.Wright(land, mutation=rate), P, 30).p[-1]

    swept = jax.jit(jax.vmap(last))(jnp.array([0, 0.01]), jnp.array([1.0, 5.0]))
    np.testing.assert_allclose(swept, [last(0, 1.0), last(0.01, 5.0)], atol=1e-5)


def test_an_invalid_start_spoils_only_its_own_orbit():
    run = ju.simulate(ju.Wright(WRIGHT), [[0, 0, 0, 0], P], 1)
    assert np.isnan(run.p[0, 1]).all()
    np.testing.assert_allclose(run.p[1, 1], S, rtol=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ju.Wright(ju.Table([[1, -2], [3, 4]])), "Genotype 01 has the negative fitness -2"),
        (lambda: ju.Wright(ju.Pairwise(np.ones(40), -np.ones((40, 40)))), "add a constant"),
        (lambda: ju.Wright(WRIGHT, mutation=1.5), "mutation is 1.5: use rates from 0 to 1"),
        (lambda: ju.Wright(WRIGHT, mutation=[0.1, 0.2]), "one for each of the 4 loci"),
        (lambda: ju.Wright(WRIGHT, mutation=ju.BayesPrior(20)), "no size"),
        (lambda: ju.Wright(WRIGHT_TABLE), "wrap it in Table"),
        (lambda: ju.simulate(WRIGHT, P, 1), r"such as Wright\(land\)"),
        (lambda: ju.simulate(ju.Wright(WRIGHT), [0, 0, 1.5, 0], 1), r"p0\[2\] is 1.5"),
        (lambda: ju.simulate(ju.Wright(WRIGHT), P, -1), "steps is -1"),
        (lambda: ju.simulate(ju.Wright(WRIGHT), np.ones((10**4, 4)), 10**9), "record less often"),
        (lambda: ju.Wright(ju.Table([1, 2, 3]))([[0.5, 0.2, 0.2]]), "add up to 1"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(ju.InputError, match=message):
        make()


def test_a_large_batch_has_the_runs_of_small_ones():
    land, starts = ju.landscapes.wright(), np.random.default_rng(0).random((3, 1001, 4))
    run = ju.simulate(ju.Wright(land), starts, 7, every=3)
    few = ju.simulate(ju.Wright(land), starts[:, -1], 7, every=3)
    np.testing.assert_allclose(run.p[:, -1], few.p, 1e-4)
    assert run.state.generation.shape == (3, 1001)
    with pytest.raises(ju.InputError, match="p0 is empty"):
        ju.simulate(ju.Wright(land), starts[:0], 1)
