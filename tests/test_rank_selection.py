"""Tournament and truncation in an infinite population."""

import numpy as np
import pytest

import jax_umda as ju

from . import reference

WRIGHT = ju.landscapes.wright()
SCHEMES = {
    "tournament-2": (ju.Tournament(), lambda f, p: reference.by_tournament(f, p, 2)),
    "tournament-5": (ju.Tournament(5), lambda f, p: reference.by_tournament(f, p, 5)),
    "truncation-0.3": (ju.Truncation(0.3), lambda f, p: reference.by_truncation(f, p, 0.3)),
    "truncation-1": (ju.Truncation(1.0), lambda f, p: p),
}


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("alleles", [(2, 2, 2, 2), (3, 2, 4)])
def test_a_step_equals_enumeration_also_with_ties_and_negative_fitness(scheme, alleles, x64):
    (selection, expected), rng = SCHEMES[scheme], np.random.default_rng(0)
    for _ in range(10):
        table, p = rng.integers(-3, 4, alleles), reference.random_point(rng, alleles)
        step = ju.Wright(ju.Table(table), selection=selection)(p)
        np.testing.assert_allclose(step, expected(table, p), atol=1e-13)


@pytest.mark.parametrize("scheme", ["tournament-5", "truncation-0.3"])
def test_counting_ones_equals_enumeration(scheme, x64):
    (selection, expected), p = SCHEMES[scheme], np.random.default_rng(1).random(10)
    land = ju.landscapes.jump(10, 3)
    table = reference.table_of(lambda x: land.by_count[x.sum()], (2,) * 10)
    np.testing.assert_allclose(ju.Wright(land, selection=selection)(p), expected(table, p))


@pytest.mark.parametrize(
    ("selection", "n", "p", "ratio"),
    [
        (ju.Tournament(), 64, 0.99, 0.8820051529741815),
        (ju.Tournament(), 1000, 0.5, 0.9998750078174115),
        (ju.Truncation(), 1000, 0.5, 0.9997500312890636),
    ],
)
def test_equation_6_is_close_to_the_exact_step(selection, n, p, ratio, x64):
    step = ju.Wright(ju.landscapes.onemax(n), selection=selection)(np.full(n, p)) - p
    np.testing.assert_allclose(step / ju.theory.rank_gain(p, n, selection.intensity), ratio, 1e-8)


@pytest.mark.parametrize(
    ("mutation", "limit"), [(ju.AdditiveMutation(1 / 64), 0.9554553357), (1 / 64, 0.9530352759)]
)
def test_the_tournament_attractor_of_onemax(mutation, limit, x64):
    model = ju.Wright(ju.landscapes.onemax(64), selection=ju.Tournament(), mutation=mutation)
    np.testing.assert_allclose(ju.simulate(model, np.full(64, 0.5), 400).p[-1], limit, 1e-9)


@pytest.mark.parametrize(
    ("selection", "cube", "tied"),
    [(ju.Tournament(), 0.413, 0.775), (ju.Truncation(), 0.261, 0.718)],
)
def test_the_share_of_wrights_optimum(selection, cube, tied):
    model = ju.Wright(WRIGHT, selection=selection)
    for starts, share in ((ju.Sobol(2**17), cube), (ju.Grid([(0, 1), (2, 3)], 256), tied)):
        basins = ju.basin_map(model, starts)
        assert (basins.attractors[0].genotype, basins.unfinished) == ("1100", 0)
        assert basins.attractors[0].fraction == pytest.approx(share, abs=0.0015)


@pytest.mark.parametrize("selection", [ju.Tournament(), ju.Truncation()])
def test_the_slope_of_mean_fitness_does_not_decide_the_label(selection):
    model = ju.Wright(ju.Table([[3, 1], [2, 10]]), selection=selection)
    assert ju.basin_map(model, [[0.3, 0.3]]).attractors.point.tolist() == [[0, 0]]


@pytest.mark.parametrize("scheme", ["tournament-2", "truncation-0.3"])
@pytest.mark.parametrize("levels", [4, 1000])
def test_labels_are_where_plain_iteration_ends(scheme, levels):
    (selection, step), rng = SCHEMES[scheme], np.random.default_rng(levels)
    for _ in range(3):
        table, starts = rng.integers(levels, size=(2, 2, 2)), rng.random((12, 3))
        basins = ju.basin_map(ju.Wright(ju.Table(table), selection=selection), starts)
        for p, label in zip(starts, basins.labels, strict=True):
            for _ in range(150):
                p = step(table, p).clip(0, 1)
            assert label >= 0
            found = basins.attractors[label]
            assert found.fitness == pytest.approx(reference.mean_fitness(table, p), abs=0.01)
            assert not np.any(abs(found.point - p) > 0.05)


def test_mean_fitness_can_fall(x64):
    model = ju.Wright(ju.Table([[1, 2], [10, 1]]), selection=ju.Tournament())
    run = ju.simulate(model, [0.25, 0.75], 1)
    np.testing.assert_allclose(run.mean_fitness, [2.125, 1.984], atol=5e-4)


def test_margins_hold_an_attractor_off_the_corner():
    model = ju.Wright(WRIGHT, selection=ju.Tournament(), mutation=ju.Margins(0.02))
    best = ju.basin_map(model, ju.Sobol(256)).attractors[0]
    np.testing.assert_allclose(best.point, [0.98, 0.98, 0.02, 0.02])


def test_a_landscape_too_large_to_rank_is_refused():
    with pytest.raises(ju.InputError, match="too many to rank"):
        ju.Wright(ju.landscapes.spin_glass(40), selection=ju.Tournament())
