"""The dynamics of all genotypes, against a list of every mating."""

import jax
import numpy as np
import pytest

import jax_umda as ju

RUGGED = np.random.default_rng(2).uniform(0.5, 1.5, (2, 2, 2))


def brute_force(table, p, outcrossing, rate, steps):
    """The genotype frequencies of each start, in plain floats."""
    genomes, alleles = np.array(list(np.ndindex(table.shape))), np.array(table.shape)
    is_own = genomes[:, None] == genomes[None]
    inherits = ((is_own[:, None] * 1.0 + is_own[None]) / 2).prod(-1)
    mutates = np.where(is_own, 1 - rate, rate / (alleles - 1)).prod(-1)
    x = p[:, np.arange(table.ndim), genomes].prod(-1)
    for _ in range(steps):
        x = x * table.ravel() / (x @ table.ravel())[:, None]
        x = (
            (1 - outcrossing) * x + outcrossing * np.einsum("si,sj,ijk->sk", x, x, inherits)
        ) @ mutates
    return x


def binary(p):
    return np.stack([1 - p, p], -1)


def test_it_is_the_sum_over_matings(x64):
    rng = np.random.default_rng(0)
    table, p = rng.uniform(0, 2, (3, 2, 2)), rng.dirichlet([1] * 3, (2, 3))
    p[:, 1:] = np.pad(rng.dirichlet([1] * 2, (2, 2)), ((0, 0), (0, 0), (0, 1)))
    model = ju.GenotypeDynamics(ju.Table(table), 0.3, mutation=0.02)
    run, expected = ju.simulate(model, p, 9), brute_force(table, p, 0.3, 0.02, 9)
    np.testing.assert_allclose(model.genotype_frequencies(run.state).reshape(2, -1), expected)
    np.testing.assert_allclose(run.mean_fitness[:, -1], expected @ table.ravel())
    np.testing.assert_allclose(run.p[:, -1, 0], expected.reshape(2, 3, 4).sum(2))

    def fitness(rate):
        return ju.simulate(
            ju.GenotypeDynamics(ju.Table(table), rate, mutation=0.02), p, 9
        ).mean_fitness[0, -1]

    assert float(jax.grad(fitness)(0.3)) == pytest.approx(
        float(fitness(0.30001) - fitness(0.29999)) / 2e-5, rel=1e-5
    )


def test_without_epistasis_it_is_wrights_equation_and_loses_no_allele():
    land, p = ju.Boltzmann(ju.Additive([0.3, -3]), 1), [0.01, 0.9]
    runs = [
        ju.simulate(model, p, 400) for model in (ju.Wright(land), ju.GenotypeDynamics(land, 0.5))
    ]
    np.testing.assert_allclose(runs[0].p[:20], runs[1].p[:20], rtol=1e-3)
    back = ju.GenotypeDynamics(ju.Boltzmann(ju.Additive([0.3, 3]), 1), 0.5)
    assert ju.simulate(back, runs[1].state, 400).p[-1, 1] == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize(("outcrossing", "rate"), [(1, 0), (0.2, 0), (0, 0), (1, 0.005)])
def test_labels_are_the_ends_of_long_orbits(outcrossing, rate):
    land, starts = ju.Table(RUGGED), np.random.default_rng(0).random((200, 3))
    starts[:20, 0] = 0
    basins = ju.basin_map(ju.GenotypeDynamics(land, outcrossing, mutation=rate), starts)
    ends = brute_force(RUGGED, binary(starts), outcrossing, rate, 5000) @ list(np.ndindex(2, 2, 2))
    assert basins.labels.min() == 0
    np.testing.assert_allclose(basins.attractors.point[basins.labels], ends, atol=1e-8)
    assert (abs(basins.attractors.eigenvalues).max(1) < 1).tolist() == (
        basins.attractors.kind == "stable"
    ).tolist()


def test_ties_plateaus_and_dead_starts():
    model = ju.GenotypeDynamics(ju.Table([[0, 2], [2, 1]]))
    basins = ju.basin_map(model, [[0.3, 0.3], [0.3, 0.3 + 1e-9], [0, 0]])
    assert basins.labels.tolist() == [1, 0, ju.Label.INVALID]
    assert (basins.attractors.genotype[0], basins.attractors.kind.tolist()) == (
        "01",
        ["stable", "saddle"],
    )
    flat = ju.basin_map(ju.GenotypeDynamics(ju.Table([[1, 1], [2, 2]])), ju.Sobol(32)).attractors
    assert (flat.genotype.tolist(), flat.kind.tolist()) == (["1*"], ["neutral"])


def test_the_check_counts_the_starts_that_agree(tmp_path):
    land, starts = ju.Table(RUGGED), ju.Sobol(128)
    check = ju.linkage_check(land, starts, outcrossing=[1, 0])
    unlinked = ju.basin_map(ju.Wright(land), starts)
    assert check.agreement[1] == unlinked.attractors[0].fraction  # Clones always find the best.
    assert check.agreement[0] > max(0.9, check.agreement[1])
    model = ju.GenotypeDynamics(land, 0.5)
    ju.cluster.run(model, starts, tmp_path, tile=50)
    np.testing.assert_array_equal(
        ju.cluster.load(tmp_path).labels, ju.basin_map(model, starts).labels
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"landscape": ju.landscapes.onemax(13)}, "12 binary loci"),
        ({"outcrossing": 2}, "outcrossing is 2"),
        ({"mutation": ju.Margins()}, "mutate one by one"),
    ],
)
def test_bad_models_name_their_cause(options, message):
    with pytest.raises(ju.InputError, match=message):
        ju.GenotypeDynamics(**{"landscape": ju.Table(RUGGED)} | options)
