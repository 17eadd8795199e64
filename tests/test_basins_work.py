"""Starts, and the promise that an answer does not depend on how the work is cut."""

import dataclasses
import logging
import tracemalloc

import jax
import numpy as np
import pytest
from scipy.stats import qmc

import jax_umda as ju
from jax_umda.runs import workers

from .reference import WRIGHT_TABLE

WRIGHT = ju.landscapes.wright()
MODEL = ju.Wright(WRIGHT)


def outcomes(model, starts):
    basins = ju.basin_map(model, starts)
    assert basins.attractors.count.sum() == basins.labels.size
    return np.column_stack([basins.attractors.point[basins.labels], basins.steps])


@pytest.mark.parametrize("mutation", [0, 0.01])
def test_order_batches_and_tiles_change_nothing(mutation, monkeypatch):
    model, rng = ju.Wright(WRIGHT, mutation=mutation), np.random.default_rng(0)
    starts, order = rng.random((10_007, 4)), rng.permutation(10_007)
    starts[::7, 3] = starts[::7, 2]
    starts[::21, 0] = 1
    whole = outcomes(model, starts)
    np.testing.assert_array_equal(outcomes(model, starts[order]), whole[order])
    parts = [outcomes(model, part) for part in np.split(starts, [1, 700])]
    np.testing.assert_array_equal(np.concatenate(parts), whole)
    monkeypatch.setattr(workers, "worker_count", lambda devices: 5)
    np.testing.assert_array_equal(outcomes(model, starts), whole)


def test_new_numbers_need_no_compilation(caplog):
    def work(number):
        land = ju.Pairwise(WRIGHT.linear + number / 10, WRIGHT.pairs)
        ju.simulate(ju.Wright(land, mutation=number / 1000), np.full(4, 0.4), 5)
        for mutation in (0, 0.01 + number / 1000):
            ju.basin_map(ju.Wright(land, mutation=mutation), ju.Sobol(3000 + number, number))

    work(0)
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        for number in range(1, 10):
            work(number)
    assert not [line for line in caplog.messages if "Compiling" in line]


@pytest.mark.parametrize("land", [WRIGHT, ju.Table(WRIGHT_TABLE[0])])
def test_the_step_unrolled_for_a_gpu_is_the_same_step(land, x64):
    unrolled = dataclasses.replace(ju.Wright(land).basin_plan(on_gpu=True).fast[0], fused=2)
    p = np.random.default_rng(0).random((land.n_loci, 256))

    @jax.jit
    def burst(stepper):
        lanes, _ = stepper.burst(stepper.enter(np.stack([1 - p, p]), None), None)
        return lanes.signed, stepper.prove(lanes, None)

    for ours, plain in zip(
        burst(unrolled), burst(dataclasses.replace(unrolled, fused=0)), strict=True
    ):
        np.testing.assert_allclose(ours, plain, rtol=1e-9)


def test_shares_alone_need_no_memory_for_each_start():
    tracemalloc.start()
    basins = ju.basin_map(MODEL, ju.Grid([0, 2], 4096, {1: 0.3, 3: 0.55}), shares_only=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert basins.labels is None
    assert basins.attractors.count.sum() == 4096**2 > peak


def test_a_slice_through_many_loci():
    base = np.random.default_rng(0).random(100)
    model, grid = (
        ju.Wright(ju.landscapes.hopfield(100)),
        ju.Grid([range(30), range(30, 60)], 64, base),
    )
    basins = ju.basin_map(model, grid)
    ends = ju.simulate(model, grid.points(model.landscape)[::9, ::9], 2000, every=2000).p[:, :, -1]
    assert basins.labels.shape == (64, 64)
    assert not (abs(basins.attractors.point[basins.labels[::9, ::9]] - ends) > 1e-3).any()


def test_grids_hold_cell_centres_in_the_order_of_their_axes():
    grid = ju.Grid([3, (0, 1)], (4, 2), {2: 0.1}, window=[(0, 1), (0.4, 0.6)])
    np.testing.assert_allclose(grid.points(WRIGHT)[3, 0], [0.45, 0.45, 0.1, 0.875])
    tilted = ju.Grid.affine([1, 0, 0.2, 0.2], [[-1, 1, 0, 0]], 2)
    np.testing.assert_allclose(
        tilted.points(WRIGHT), [[0.75, 0.25, 0.2, 0.2], [0.25, 0.75, 0.2, 0.2]]
    )
    assert ju.Grid(size=3).points(WRIGHT).shape == (3, 3, 3, 3, 4)
    several = ju.Grid([0], 2).points(ju.Table(np.ones((3, 2))))
    np.testing.assert_allclose(several[0], [[0.375, 0.25, 0.375], [0.5, 0.5, 0]])


def test_a_grid_is_labelled_like_its_points():
    grid = ju.Grid([0, 2], (700, 500), {1: 0.3, 3: 0.55})
    basins = ju.basin_map(MODEL, grid)
    np.testing.assert_array_equal(basins.labels, ju.basin_map(MODEL, grid.points(WRIGHT)).labels)
    dataset = basins.to_xarray()
    label = dataset.labels.sel(p0=0.9, p2=0.9, method="nearest")
    assert dataset.genotype[label] == "1010"


def test_sobol_points_are_those_of_scipy_from_any_place(x64):
    expected = qmc.Sobol(4, bits=52, rng=3).random(4096)
    np.testing.assert_array_equal(ju.Sobol(4096, 3).points(WRIGHT), expected)
    np.testing.assert_array_equal(
        ju.Sobol(4096, 3).tiler((2,) * 4, 1000)(3001), expected[3001:4001]
    )


def test_sobol_points_are_uniform_on_a_simplex():
    points = ju.Sobol(4096).points(ju.Table(np.ones((3, 2))))
    np.testing.assert_allclose((points > 0.5).mean(0), [[0.25] * 3, [0.5, 0.5, 0]], atol=0.01)


def test_progress_rises_to_the_total():
    reports = []
    ju.basin_map(MODEL, ju.Sobol(10**6), progress=lambda *report: reports.append(report))
    assert reports == sorted(reports)
    assert reports[-1] == (10**6, 10**6)


@pytest.mark.parametrize(
    ("starts", "message"),
    [
        (lambda: [[0.5] * 4, [0.5, np.nan, 0.5, 0.5]], r"starts\[1, 1\] is nan"),
        (lambda: [-0.1, 0, 0, 0], "use frequencies from 0 to 1"),
        (lambda: np.ones((4, 3)), "the landscape has 4 loci"),
        (lambda: np.ones((0, 4)), "starts is empty"),
        (lambda: ju.Grid([0, 4]), "Locus 4 is unknown: count from 0 to 3"),
        (lambda: ju.Grid([0, (0, 1)]), "each locus only once"),
        (lambda: ju.Grid([0], base=2), "base is 2"),
        (lambda: ju.Grid([0], window=(0.5, 1.5)), "At the grid's edge"),
        (lambda: ju.Grid([0, 1], 2**16), "ask for shares only"),
        (lambda: ju.Grid(size=2**16), "number of cells"),
        (lambda: ju.Sobol(0), "count is 0"),
    ],
)
def test_bad_starts_name_their_cause(starts, message):
    with pytest.raises(ju.InputError, match=message):
        ju.basin_map(MODEL, starts())
