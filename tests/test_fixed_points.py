import numpy as np
import pytest

import jax_umda as ju

from . import reference

WRIGHT = ju.landscapes.wright()


def with_prior(r):
    return ju.Wright(WRIGHT, mutation=ju.BayesPrior(r, 1000))


def at(found, point):
    (row,) = np.flatnonzero(abs(found.point - point).max(1) < 1e-6)
    return found[row]


@pytest.mark.parametrize("land", [WRIGHT, ju.Table(reference.WRIGHT_TABLE)])
def test_wrights_function_has_34_on_faces_of_every_dimension(land):
    found = ju.fixed_points(ju.Wright(land))
    dimensions = ((found.point > 0) & (found.point < 1)).sum(1)
    assert (found.complete, np.bincount(dimensions).tolist()) == (True, [15, 0, 12, 6, 1])
    assert found[found.kind == "stable"].fitness.tolist() == [10, 9, 9, 9, 9, 8]
    assert at(found, [1, 1, 1, 1]).kind == "source"
    centre = at(found, [5 / 12, 5 / 12, 2 / 3, 2 / 3])
    assert (centre.kind, centre.unstable) == ("saddle", 3)
    np.testing.assert_allclose(centre.eigenvalues, [0.5966, 1.1285, 1.1343, 1.1406], atol=1e-4)


def test_the_papers_fixed_points_under_a_prior():
    found = ju.fixed_points(with_prior(20))
    assert (len(found), found.complete, (found.kind == "stable").sum()) == (15, False, 6)
    printed = [(0.158871, 0.889656), (0.349797, 0.723039), (0.932256, 0.0914656)]
    assert [at(found, np.repeat(p, 2)).kind for p in printed] == ["stable", "saddle", "stable"]
    (only,) = ju.fixed_points(with_prior(40))
    np.testing.assert_allclose(only.point, np.repeat([0.864838, 0.171577], 2), atol=6e-7)


def test_a_search_finds_what_is_solved_for():
    """A term of third order that is too small to matter forces the search."""
    land = ju.landscapes.spin_glass(4, seed=3)
    table = reference.table_of(lambda x: land.offset + x @ (land.linear + land.pairs @ x), (2,) * 4)
    table[1, 1, 1, 1] += 1e-9
    solved, searched = (ju.fixed_points(ju.Wright(x)) for x in (land, ju.Table(table)))
    assert (solved.complete, searched.complete, len(searched)) == (True, False, len(solved))
    assert [at(searched, x.point).kind for x in solved] == solved.kind.tolist()


@pytest.mark.parametrize("alleles", [(2, 2, 2), (3, 2)])
def test_under_mutation_points_are_fixed_and_their_indices_sum_to_one(alleles):
    rng = np.random.default_rng(0)
    for _ in range(5):
        table = rng.random(alleles)
        found = ju.fixed_points(
            ju.Wright(ju.Table(table), mutation=ju.BayesPrior(1, 300)), searches=2000
        )
        assert ((-1) ** found.unstable).sum() == 1
        for p in map(reference.rows, found.point):
            k = np.array(alleles)[:, None]
            after = (reference.rows(reference.selected(table, p)) + (p > 0) / 300) / (1 + k / 300)
            np.testing.assert_allclose(after, p, atol=1e-12)


def test_a_continuum_is_one_row():
    found = ju.fixed_points(ju.Wright(ju.Additive([1, 0], 1)))
    assert (found.genotype.tolist(), set(found.kind)) == (["1*", "0*"], {"neutral"})
    searched = ju.fixed_points(ju.Wright(ju.Additive([1, 0], 1), mutation=[0.1, 0]))
    assert searched.genotype.tolist() == ["1*"]


def test_tournaments_keep_the_six_peaks():
    found = ju.fixed_points(ju.Wright(WRIGHT, selection=ju.Tournament()))
    assert found[found.kind == "stable"].fitness.tolist() == [10, 9, 9, 9, 9, 8]


def test_a_finite_population_is_refused():
    with pytest.raises(ju.InputError, match="limit"):
        ju.fixed_points(ju.UMDA(WRIGHT))


BIFURCATIONS = [
    *[("fold", 5.02928)] * 2,
    *[("pitchfork", 11.29620)] * 2,
    *[("fold", 20.65554)] * 4,
    ("pitchfork", 24.83338),
    ("pitchfork", 25.84608),
    ("fold", 26.17918),
]


@pytest.mark.parametrize(("start", "stop"), [(0, 40), (33, 1)])
def test_the_bifurcations_of_wrights_function(start, stop):
    sweep = ju.continuation(with_prior, start, stop)
    found = [(event.kind, pytest.approx(event.value, abs=1e-5)) for event in sweep.bifurcations]
    assert (found[:: np.sign(stop - start)], sweep.stalls) == (BIFURCATIONS, [])
    for r, count, attractors in ((2, 23, 6), (8, 19, 6), (20, 15, 6), (22, 7, 2), (26, 3, 1)):
        kinds = [x.kind for x in sweep.branches if x.values.min() < r < x.values.max()]
        assert (len(kinds), kinds.count("stable")) == (count, attractors)


def test_attractors_keep_their_names_when_others_vanish():
    sweep = ju.continuation(with_prior, 18, 28, starts=ju.Sobol(2048), values=6)
    alive = {name: sweep.values[share > 0].max() for name, share in sweep.shares.items()}
    assert alive == {"1100": 28, "0011": 24} | dict.fromkeys(("0101", "0110", "1001", "1010"), 20)
    np.testing.assert_allclose(sum(sweep.shares.values()), 1)
    drawn = sweep.plot().legends[0]
    assert len({tuple(line.get_color()) for line in drawn.get_lines()[:6]}) == 6


def test_a_coefficient_makes_a_corner_stable():
    sweep = ju.continuation(lambda f: ju.Wright(ju.Table([[3, 1], [2, f]])), 1.5, 2.9)
    assert {(event.kind, round(event.value, 6)) for event in sweep.bifurcations} == {
        ("transcritical", 2)
    }
    spans = {x.name: x.values[[0, -1]].round(6).tolist() for x in sweep.branches if not x.unstable}
    assert spans == {"00": [1.5, 2.9], "11": [2, 2.9]}


def test_equation_7_doubles_its_period():
    """On a flat landscape its eigenvalue is 1 - 2 rate, and selection lowers that."""

    def model(rate):
        return ju.Wright(ju.Table([1, 9]), mutation=ju.AdditiveMutation(rate))

    (event,) = ju.continuation(model, 0.1, 1).bifurcations
    (p,) = event.point
    assert event.kind == "period doubling"
    assert 9 / (1 + 8 * p) ** 2 - 2 * event.value == pytest.approx(-1, abs=1e-7)
