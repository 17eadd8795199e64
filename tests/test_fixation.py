import jax
import numpy as np
import pytest
from scipy import stats

import jax_umda as ju

from .reference import assert_count

KEY = jax.random.key(0)
WRIGHT = ju.landscapes.wright()
FIGURE_2 = np.repeat([[0.416, 0.667], [0.45, 0.7], [0.45, 0.6]], 2, 1)


def test_one_locus_fixes_as_its_markov_chain_says():
    size, fitness = 10, 1.3
    counts = np.arange(size + 1)
    drawn = stats.binom.pmf(counts, size, counts[:, None] / size)
    weighted = fitness * counts / (fitness * counts + size - counts)
    chain = drawn @ stats.binom.pmf(counts, size, weighted[:, None])
    model = ju.UMDA(ju.Table([1, fitness]), size, selection=ju.Proportionate(), mutation=0)
    fixed = ju.fixation_map(model, counts[:, None] / size, KEY, replicates=5000)
    exact = np.linalg.matrix_power(chain, 2**12)[:, -1].clip(0, 1)
    assert (fixed.genotype.tolist(), fixed.is_peak.tolist()) == (["1", "0"], [True, False])
    assert_count(5000 * fixed.probability[:, 0], 5000, exact)
    assert not fixed.steps[[0, -1]].any()


@pytest.mark.parametrize(
    ("selection", "population", "fitness", "chances"),
    [
        (ju.Proportionate(), 100, (9, 9, 10), (0.67, 0.66, 0.33)),
        (ju.Proportionate(), 1000, (9, 9, 10), (0.66, 0.64, 0.82)),
        (ju.Proportionate(), 10_000, (9, 9, 10), (0.65, 0.63, 1)),
        (ju.Tournament(), 100, (10, 10, 10), (0.53, 0.56, 0.77)),
        (ju.Tournament(), 1000, (10, 10, 10), (0.999, 0.997, 1)),
    ],
)
def test_the_runs_of_the_papers_figure_2(selection, population, fitness, chances):
    model = ju.UMDA(WRIGHT, population, selection=selection, mutation=0)
    fixed = ju.fixation_map(model, FIGURE_2, KEY, replicates=2000)
    ours = (fixed.probability * (fixed.fitness == np.array(fitness)[:, None])).sum(1)
    np.testing.assert_allclose(ours, chances, atol=0.045)


def test_a_small_population_fixes_genotypes_that_are_no_peaks():
    model = ju.UMDA(WRIGHT, 4, selection=ju.Proportionate(), mutation=0)
    fixed = ju.fixation_map(model, ju.Grid([0, 2], (3, 5)), KEY, replicates=300)
    assert fixed.probability.shape == (3, 5, len(fixed.genomes))
    assert set(fixed.genotype[fixed.is_peak]) == {"1100", "1010", "1001", "0110", "0101", "0011"}
    assert fixed.fraction[~fixed.is_peak].sum() > 0.1
    np.testing.assert_allclose(fixed.fitness, WRIGHT(fixed.genomes))
    np.testing.assert_allclose(fixed.probability.sum(-1), 1)


def test_intervals_cover_the_truth_of_neutral_drift():
    model = ju.UMDA(ju.Table([1, 1, 1]), 6, mutation=0)
    p = np.array([[0.2, 0.3, 0.5]])
    fixed = ju.fixation_map(model, np.broadcast_to(p, (500, 1, 3)), KEY, replicates=100)
    low, high = np.moveaxis(fixed.interval, -1, 0)
    assert ((low <= p) & (p <= high)).mean() == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize(
    "model", [ju.CompactGA(WRIGHT, 10, mutation=0), ju.FDA(WRIGHT, 9, factors=[(0, 1)], mutation=0)]
)
def test_the_relatives_fix_too(model):
    fixed = ju.fixation_map(model, [0.5] * 4, KEY, replicates=200, max_generations=2000)
    assert (fixed.unfinished, fixed.genotype[fixed.fraction.argmax()]) == (0, "1100")


def test_runs_that_have_not_fixed_get_no_genotype():
    model = ju.UMDA(WRIGHT, 1000, mutation=0)
    fixed = ju.fixation_map(model, [0.5] * 4, KEY, replicates=9, max_generations=1)
    assert (fixed.unfinished, fixed.probability.shape) == (9, (0,))
    assert set(fixed.labels) == {ju.Label.UNFINISHED}


@pytest.mark.parametrize(
    ("model", "replicates", "message"),
    [
        (ju.UMDA(WRIGHT), 1, "mutation=0"),
        (ju.PBIL(WRIGHT, mutation=0), 1, "never fixes"),
        (ju.Wright(WRIGHT), 1, "needs a finite population"),
        (ju.UMDA(WRIGHT, mutation=0), 0, "replicates is 0"),
        (ju.UMDA(WRIGHT, mutation=0), 10**9, "use fewer"),
    ],
)
def test_bad_input_names_its_cause(model, replicates, message):
    with pytest.raises(ju.InputError, match=message):
        ju.fixation_map(model, ju.Sobol(4), KEY, replicates=replicates)
