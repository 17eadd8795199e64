import jax
import matplotlib.pyplot as plt
import numpy as np
import pytest

import jax_umda as ju

WRIGHT = ju.landscapes.wright()
MODEL = ju.Wright(WRIGHT)
SLICE = ju.Grid([0, 2], (40, 20), {1: 0.3, 3: 0.55})


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def legend_colours(figure):
    legend = figure.axes[0].get_legend()
    rows = zip(legend.get_texts()[1:], legend.get_patches()[1:], strict=True)
    return {text.get_text().split()[0]: patch.get_facecolor()[:3] for text, patch in rows}


def test_each_pixel_has_the_colour_that_the_legend_gives_its_genotype():
    basins = ju.basin_map(MODEL, SLICE)
    figure = basins.plot()
    colours = legend_colours(figure)
    expected = np.array([colours[name] for name in basins.attractors.genotype])[basins.labels.T]
    assert len(set(colours.values())) == 6
    np.testing.assert_allclose(figure.axes[0].images[0].get_array() / 255, expected, atol=0.003)


def test_a_colour_stays_with_its_attractor():
    everywhere = legend_colours(ju.basin_map(MODEL, SLICE).plot())
    mutating = ju.basin_map(ju.Wright(WRIGHT, mutation=0.02), ju.Grid([(0, 1), (2, 3)], 16))
    assert legend_colours(mutating.plot()) == {name: everywhere[name] for name in ("1100", "0011")}


def test_shading_darkens_slow_starts():
    basins = ju.basin_map(MODEL, SLICE)
    plain, shaded = (basins.plot(shade=x).axes[0].images[0].get_array() for x in (False, True))
    brightness = (shaded.sum(-1) / plain.sum(-1)).T
    assert np.corrcoef(brightness.ravel(), np.log(basins.steps).ravel())[0, 1] < -0.99


def test_a_sample_is_drawn_as_shares():
    basins = ju.basin_map(MODEL, ju.Sobol(1024))
    bars = basins.plot().axes[0].patches
    np.testing.assert_allclose([bar.get_width() for bar in bars], basins.attractors.fraction)


def test_orbits_are_drawn_on_the_landscape_and_against_time():
    run = ju.simulate(MODEL, [0.3, 0.3, 0.1, 0.1], 20)
    figure = ju.plots.plot_landscape(MODEL, ju.Grid([(0, 1), (2, 3)]), run=run)
    np.testing.assert_allclose(figure.axes[0].lines[0].get_xydata(), run.p[:, ::2], rtol=1e-6)
    np.testing.assert_array_equal(run.plot().axes[0].lines[0].get_ydata(), run.mean_fitness)


def test_a_fixation_map_is_drawn_over_its_grid_or_as_shares():
    def fixed_from(starts):
        model = ju.UMDA(WRIGHT, 30, mutation=0)
        return ju.fixation_map(model, starts, jax.random.key(0), replicates=20)

    plane, line, sample = map(fixed_from, (ju.Grid([0, 2], (4, 3)), ju.Grid([0], 5), ju.Sobol(8)))
    np.testing.assert_allclose(plane.plot().axes[0].images[0].get_array(), plane.probability.T[0])
    np.testing.assert_allclose(line.plot().axes[0].lines[0].get_ydata(), line.probability[:, 0])
    assert sample.plot().axes[0].patches[0].get_width() == sample.fraction[0]


def test_runs_that_did_not_finish_keep_the_hitting_times_below_all():
    model = ju.UMDA(ju.landscapes.onemax(20), 30)
    found = ju.optimize(model, jax.random.key(0), runs=50, target=20, max_generations=9)
    assert 0 < found.plot().axes[0].patches[0].get_data().values[-1] == found.success.mean() < 1
