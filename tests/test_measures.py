import numpy as np
import pytest

import jax_umda as ju

WRIGHT = ju.landscapes.wright()
SLICE = ju.Grid([(0, 1), (2, 3)], 128)


def test_the_entropies_of_a_straight_boundary():
    labels = np.tile(np.arange(100) >= 55, (100, 1)).astype(int)
    assert ju.basin_entropy(labels, 10) == pytest.approx((0.1 * np.log(2), np.log(2)))
    assert ju.basin_entropy(0 * labels, 10) == (0, 0)


def test_entropy_equals_a_loop_over_boxes():
    labels = np.random.default_rng(0).choice(3, (7, 9, 4), p=[0.9, 0.05, 0.05])
    entropies = []
    for corner in np.ndindex(3, 4, 2):
        box = labels[tuple(slice(2 * i, 2 * i + 2) for i in corner)]
        shares = np.unique(box, return_counts=True)[1] / 8
        entropies.append(-(shares * np.log(shares)).sum())
    expected = np.mean(entropies), np.mean([x for x in entropies if x])
    assert ju.basin_entropy(labels, 2) == pytest.approx(expected)


def test_the_uncertainty_exponent_of_smooth_rough_and_riddled_boundaries():
    rng = np.random.default_rng(0)
    assert ju.uncertainty_exponent(ju.basin_map(ju.Wright(WRIGHT), SLICE)) == pytest.approx(1, 0.05)
    assert ju.uncertainty_exponent(rng.integers(2, size=(128, 128))) == pytest.approx(0, abs=0.02)
    under_a_walk = (np.arange(8192) < 4096 + 25 * rng.normal(size=(512, 1)).cumsum(0)).astype(int)
    assert ju.uncertainty_exponent(under_a_walk) == pytest.approx(0.55, abs=0.08)


def test_tipping_probabilities_carry_one_maps_shares_to_the_others():
    before, after = (ju.basin_map(ju.Wright(WRIGHT, mutation=x), SLICE) for x in (0, 0.02))
    tipping = ju.tipping_probabilities(before, after)
    np.testing.assert_allclose(before.attractors.fraction @ tipping, after.attractors.fraction)
    other = ju.basin_map(ju.Wright(WRIGHT), ju.Grid([0, 2], 128))
    with pytest.raises(ju.InputError, match="different starts"):
        ju.tipping_probabilities(before, other)


def test_the_boundary_of_the_slice_leads_to_the_central_saddle():
    line = ju.Grid([(2, 3)], 8, base=0.45)
    edge = ju.basin_boundary(ju.basin_map(ju.Wright(WRIGHT), line))
    np.testing.assert_allclose(edge.points, [[0.45, 0.45, *[0.6967477038989509] * 2]], atol=1e-11)
    np.testing.assert_allclose(edge.saddles.point[edge.saddle], [[5 / 12, 5 / 12, 2 / 3, 2 / 3]])


def test_a_boundary_between_two_peaks_leads_to_the_saddle_between_them():
    basins = ju.basin_map(ju.Wright(WRIGHT), ju.Grid([0, 2], 16, {1: 0.3, 3: 0.55}))
    edge = ju.basin_boundary(basins, count=16)
    peaks, saddles = basins.attractors.point[edge.sides], edge.saddles[edge.saddle]
    near = (peaks[:, 0] != peaks[:, 1]).sum(1) == 2
    assert (edge.saddle >= 0).all()
    assert (saddles.unstable == 1).all()
    assert ((saddles.point % 1 > 0) == (peaks[:, 0] != peaks[:, 1]))[near].mean() > 0.9


@pytest.mark.parametrize("measure", [ju.basin_entropy, ju.uncertainty_exponent])
def test_maps_that_cannot_be_measured_are_refused(measure):
    with pytest.raises(ju.InputError, match="from a Grid"):
        measure(ju.basin_map(ju.Wright(WRIGHT), ju.Sobol(64)))
    with pytest.raises(ju.ConvergenceError, match="unfinished"):
        measure(np.full((64, 64), ju.Label.UNFINISHED))
