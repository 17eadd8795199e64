"""Basin maps whose answers are known from the paper or on paper."""

import numpy as np
import pytest

import jax_umda as ju

from . import reference
from .reference import WRIGHT_TABLE

WRIGHT = ju.landscapes.wright()
MODEL = ju.Wright(WRIGHT)
SADDLE = (1, 0, 0.5, 0.5)
TABLE_1 = {
    (0.11, 0.10, 0.26, 0.25): (0, 0, 1, 1),
    (0.11, 0.10, 0.24, 0.25): (1, 0, 0, 1),
    (0.11, 0.11, 0.24, 0.24): (1, 1, 0, 0),
    (0.11, 0.11, 0.25, 0.25): (0, 0, 1, 1),
    (0.11, 0.10, 0.24, 0.24): SADDLE,
    (0.11, 0.10, 0.2401, 0.24): (1, 0, 1, 0),
    (1, 0, 0.9, 0.9): SADDLE,
    (1, 0, 0.1, 0.1): SADDLE,
    (1, 0, 0.9, 0.901): (1, 0, 0, 1),
}


def limits(model, starts, **options):
    basins = ju.basin_map(model, starts, **options)
    assert (basins.labels >= 0).all()
    return basins.attractors[basins.labels]


def with_prior(r):
    return ju.Wright(WRIGHT, mutation=ju.BayesPrior(r, 1000))


@pytest.mark.parametrize("land", [WRIGHT, ju.Table(WRIGHT_TABLE)])
def test_table_1(land):
    found = limits(ju.Wright(land), list(TABLE_1))
    np.testing.assert_allclose(found.point, list(TABLE_1.values()), atol=1e-12)
    assert found.kind.tolist() == ["saddle" if x == SADDLE else "stable" for x in TABLE_1.values()]
    np.testing.assert_allclose(found[4].eigenvalues, np.array([5, 7, 7, 9]) / 8)
    np.testing.assert_allclose(found[2].eigenvalues, [0.7, 0.7, 0.8, 0.8])


def test_basin_volumes():
    found = ju.basin_map(MODEL, ju.Sobol(2**18), shares_only=True).attractors
    assert found.genotype.tolist() == ["1100", "0101", "0110", "1001", "1010", "0011"]
    assert found.fitness.tolist() == [10, 9, 9, 9, 9, 8]
    np.testing.assert_allclose(found.fraction, [0.352, *[0.147] * 4, 0.061], atol=0.001)
    half_width = 1.96 * np.sqrt(found.fraction * (1 - found.fraction) / 2**18)
    expected = found.fraction[:, None] + np.outer(half_width, [-1, 1])
    np.testing.assert_allclose(found.interval, expected, atol=1e-5)


def test_the_tied_slice():
    found = ju.basin_map(MODEL, ju.Grid([(0, 1), (2, 3)], 512)).attractors
    assert found.genotype.tolist() == ["1100", "0011"]
    assert found[0].fraction == pytest.approx(0.66421, abs=2e-4)


@pytest.mark.parametrize(
    ("r", "count", "best"), [(20, 6, (0.932256, 0.091466)), (40, 1, (0.864838, 0.171577))]
)
def test_attractors_under_a_prior(r, count, best):
    found = ju.basin_map(with_prior(r), ju.Sobol(4096)).attractors
    assert found.kind.tolist() == ["stable"] * count
    assert found.fraction.sum() == pytest.approx(1)
    np.testing.assert_allclose(found[0].point, np.repeat(best, 2), atol=1e-6)


def test_the_ghost_of_a_fold_is_no_attractor():
    basins = ju.basin_map(with_prior(26.19), ju.Grid([(0, 1), (2, 3)], 16))
    assert basins.attractors.fraction.tolist() == [1]
    assert basins.steps.max() > 1000


def test_a_tiny_first_step_is_no_limit():
    assert limits(MODEL, [5 / 12 + 1e-9, 5 / 12 + 1e-9, 2 / 3, 2 / 3]).genotype == "1100"


def test_orbits_leave_the_saddles_whose_eigenvalue_is_one():
    """With p1 = p2 kept, orbits creep up to (3/4, 3/4, 0, 1), and then away to the optimum."""
    starts = ju.Grid(size=16).points(WRIGHT).reshape(-1, 4)
    starts = starts[(starts[:, 0] == starts[:, 1]) & (starts[:, 2] < starts[:, 3])]
    a, b, c = starts[:, 1:].T
    x, y, z = np.log(a / (1 - a)), np.log(b / (1 - b)), np.log(c / (1 - c))
    lingered = np.zeros(len(starts), bool)
    for step in range(20_000):
        a, b, c = (np.exp(-np.logaddexp(0, -odds)) for odds in (x, y, z))
        mean = 14 * a + 6 * (b + c) - 4 * (a * a + 2 * a * (b + c) + b * c)
        slopes = (a, 7 - 4 * (a + b + c)), (b, 6 - 4 * (2 * a + c)), (c, 6 - 4 * (2 * a + b))
        x, y, z = np.array([x, y, z]) + [np.log1p(g / (mean - p * g)) for p, g in slopes]
        lingered |= (step == 300) & (abs(a - 0.75) < 0.01)
    left = abs(a - 0.75) > 0.2
    assert (lingered & left).sum() > 10
    expected = np.stack([a, a, b, c], 1)
    np.testing.assert_allclose(limits(MODEL, starts).point[left], expected[left], atol=1e-9)


@pytest.mark.parametrize("rival", [2.02, 2.002])
def test_a_rare_allele_returns(rival):
    assert limits(ju.Wright(ju.Table([[1, 2.3], [2, rival]])), [0.5, 0.01]).genotype == "01"


def test_a_denormal_frequency_is_not_zero():
    found = limits(ju.Wright(ju.Table([[1, 2], [3, 4]])), [[0, 0.3], [1e-320, 0.3]])
    assert found.genotype.tolist() == ["01", "11"]
    assert found.kind.tolist() == ["saddle", "stable"]


@pytest.mark.parametrize("mutation", [0.0, [0.01, 0.0]])
def test_a_continuum_is_one_attractor(mutation):
    model = ju.Wright(ju.Additive([1, 0], 1), mutation=mutation)
    (found,) = ju.basin_map(model, ju.Grid(size=16)).attractors
    assert (found.kind, found.genotype, found.fraction) == ("neutral", "1*", 1)
    assert np.isnan(found.point).tolist() == [False, True]


def test_a_bent_plateau_is_one_attractor():
    (found,) = ju.basin_map(ju.Wright(ju.Table([[1, 2], [2, 2]])), ju.Sobol(256)).attractors
    assert (found.kind, found.fitness, found.fraction) == ("neutral", 2, 1)


def test_mirrored_loci_stay_mirrored():
    found = limits(ju.Wright(ju.Table([[2, 1], [1, 2]])), [[0.25, 0.75], [0.25, 0.76]])
    np.testing.assert_allclose(found.point, [[0.5, 0.5], [1, 1]])
    assert found.kind.tolist() == ["saddle", "stable"]


def test_equation_7_can_cycle():
    model = ju.Wright(WRIGHT, mutation=ju.AdditiveMutation(0.8))
    found = ju.basin_map(model, ju.Sobol(256)).attractors
    cycle = found[found.kind.tolist().index("cycle")]

    def step(p):
        return reference.selected(WRIGHT_TABLE, p) + 0.8 * (1 - 2 * p)

    assert cycle.period == 2
    assert abs(step(cycle.point) - cycle.point).max() > 0.01
    np.testing.assert_allclose(step(step(cycle.point)), cycle.point, atol=1e-9)


def test_unfinished_and_invalid_starts_have_their_own_codes():
    starts = [[0, 0, 0, 0], [0.9, 0.8, 0.1, 0.2], [0.4167, 0.4166, 0.6667, 0.6666]]
    basins = ju.basin_map(MODEL, starts, max_steps=16)
    assert basins.labels.tolist() == [ju.Label.INVALID, 0, ju.Label.UNFINISHED]
    assert (basins.invalid, basins.unfinished, basins.attractors[0].fraction) == (1, 1, 1 / 3)


def test_weak_selection_finishes_by_default():
    land = ju.Pairwise(WRIGHT.linear, WRIGHT.pairs, 1e6)
    basins = ju.basin_map(ju.Wright(land), [[0.5, 0.49, 0.6, 0.59]])
    assert basins.attractors.genotype.tolist() == ["1100"]
    assert basins.steps[0] > 10**6


def test_orbits_that_creep_toward_a_plateau_are_proved_to_end_there():
    # Each rare allele is neutral alone, so equal ones fall only as 1 / t.
    land = ju.Pairwise([0, 0, 0, 1], -np.triu(np.ones((4, 4)), 1) * [0, 1, 1, 0], offset=4)
    starts = np.array([[0.2, 0.2 + 1e-9, 0.2 - 1e-9, 0.5], [0.3, 0.3, 0.1, 0.5]])
    basins = ju.basin_map(ju.Wright(land), starts, max_steps=5000)
    assert basins.labels.tolist() == [0, 0]
    assert (basins.attractors[0].genotype, basins.attractors[0].fitness) == ("***1", 5)


@pytest.mark.parametrize("seed", range(3))
def test_the_plateaus_of_random_formulas_have_the_fitness_that_orbits_reach(seed, x64):
    rng = np.random.default_rng(seed)
    literals = np.argsort(rng.random((36, 8)))[:, :3] + 1
    literals *= rng.choice([-1, 1], literals.shape)
    land = ju.landscapes.Clauses.of(8, np.arange(36).repeat(3), literals.ravel(), -np.ones(36), 36)
    model, starts = ju.Wright(land), rng.random((64, 8))
    basins = ju.basin_map(model, starts, max_steps=10**5)
    done = basins.labels >= 0
    reached = ju.simulate(model, starts, 10**5, every=10**5).mean_fitness[:, -1]
    assert done.mean() > 0.9
    np.testing.assert_allclose(
        basins.attractors.fitness[basins.labels[done]], reached[done], atol=1e-3
    )
