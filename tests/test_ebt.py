"""EBT's running kernel against its exact law, and the exact law against brute force."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jax_umda as ju
from jax_umda.models.breeding import removal, slots
from jax_umda.models.finite.stream import Stream

from . import breeding_reference as reference
from .breeding_reference import p_value, state_numbers

KEY = jax.random.key(0)
TABLE, HALVES = np.array([[1.0, 2], [3, 10]]), [[0.5, 0.5]] * 2
LAND = ju.Table(TABLE)
THREE, UNEVEN = np.array([[1, 4], [0.5, 2], [3, 0.0]]), [[0.3, 1, 0.6], [0.9, 0.4]]
UNEVEN_URN = ju.Urn([UNEVEN[0], [*UNEVEN[1], 0]])
NEAL = np.array([-1.48, -1.40, -1.16, -1.08, -1.02, 0.14, 0.51, 0.53, 0.78])


def final_states(model, chains=2**15, warmup=None, start=None):
    """Independent populations: the last one of each of many chains."""
    warmup = 100 * model.population if warmup is None else warmup
    drawn = ju.sample(model, KEY, draws=1, chains=chains, warmup=warmup, start=start)
    return state_numbers(drawn.genomes, model.landscape.alleles)


@pytest.mark.parametrize(
    ("size", "options", "three_alleles"),
    [
        (1, {}, True),
        (2, {}, False),
        (3, {}, True),
        (4, {}, False),
        (1, {"rule": "metropolis"}, False),
        (2, {"children": 2}, True),
        (3, {"children": 2, "rule": "metropolis"}, False),
        (4, {"children": 3}, False),
    ],
)
def test_the_kernel_draws_the_exact_law_by_the_exact_moves(size, options, three_alleles):
    table, weights, urn = (THREE, UNEVEN, UNEVEN_URN) if three_alleles else (TABLE, HALVES, None)
    model = ju.EBT(ju.Table(table), size, breeder=urn, **options)
    law, chain = reference.law([table] * size, weights), ju.theory.exact_chain(model)
    assert p_value(final_states(model), law) > 1e-3
    np.testing.assert_allclose(chain.law, law, atol=1e-14)
    flows = law[:, None] * chain.transition
    np.testing.assert_allclose(flows, flows.T, atol=1e-14)
    np.testing.assert_allclose(chain.transition.sum(1), 1)
    start = len(law) * 5 // 6
    moved = final_states(model, warmup=0, start=chain.populations[start])
    assert p_value(moved, chain.transition[start]) > 1e-3


@pytest.mark.parametrize(
    ("variant", "distance"), [("independent", 0.022), ("remove twice", 0.073), ("keep by f", 0.060)]
)
def test_that_test_rejects_the_wrong_variants(variant, distance):
    wrong, law = reference.wrong_law(variant, TABLE, HALVES), reference.law([TABLE] * 2, HALVES)
    assert abs(wrong - law).sum() / 2 == pytest.approx(distance, abs=5e-4)
    assert p_value(np.random.default_rng(0).choice(16, 2**15, p=wrong), law) < 1e-6
    assert p_value(final_states(ju.EBT(LAND, 2, children=2)), wrong) < 1e-6


def test_one_member_follows_barkers_rule():
    chain = ju.theory.exact_chain(ju.EBT(LAND, 1))
    np.testing.assert_allclose(chain.transition[0], [477 / 704, 1 / 8, 9 / 64, 5 / 88])
    by_metropolis = ju.theory.exact_chain(ju.EBT(LAND, 1, rule="metropolis"))
    assert by_metropolis.transition[0, 3] == pytest.approx(1 / 16)
    assert by_metropolis.gap > chain.gap
    assert ju.theory.exact_chain(ju.EBT(ju.Table([1, 3]), 1)).gap == pytest.approx(1 / 4)
    one_of_two = ju.theory.stationary_law(ju.EBT(LAND, 2)).sum(1)
    np.testing.assert_allclose(one_of_two * 694, [17, 54, 93, 530])


def test_many_members_and_loci_draw_the_law_of_a_product_landscape():
    size, r, logs = 40, 2.0, np.linspace(-0.1, 0.1, 37)
    model = ju.EBT(ju.Boltzmann(ju.Additive(logs), 1), size, breeder=ju.Urn(r))
    drawn = ju.sample(model, KEY, draws=1, chains=1024, warmup=6000)
    np.testing.assert_array_equal(drawn.frequencies, drawn.genomes.mean(2))
    for locus in (0, 18, 19, 33, 36):
        odds = reference.stats.betabinom(size, r, r).pmf(range(41)) * np.exp(
            logs[locus] * np.r_[:41]
        )
        assert p_value(drawn.genomes[:, 0, :, locus].sum(1), odds / odds.sum()) > 1e-3


@pytest.mark.parametrize("size", [33, 1100])
def test_a_large_population_loses_members_in_proportion(size):
    logs, runs = (
        np.random.default_rng(0).normal(5000, 2, size + 1),
        jnp.arange(2**13, dtype=np.uint32),
    )
    logs[-1] = 4996

    @jax.jit
    def draw(logs):
        stream, groups = Stream.of(KEY, runs, 0 * runs), removal.group_logs(logs[:-1])
        slot, groups = removal.removed(stream, logs[:-1], groups, logs[-1])
        return slot, groups, removal.group_logs(slots.put(logs[:-1], slot, logs[-1]))

    slot, groups, afresh = draw(np.repeat(logs[:, None], len(runs), 1))
    assert p_value(np.asarray(slot), np.exp(5000 - logs) / np.exp(5000 - logs).sum()) > 1e-3
    np.testing.assert_allclose(groups, afresh, rtol=1e-7)


def test_a_large_population_sits_at_the_attractor_of_equation_11():
    model = ju.EBT(ju.landscapes.wright(), 1000, breeder=ju.Urn(20))
    start = model.init(np.tile([0.9, 0.9, 0.1, 0.1], (16, 1)))
    drawn = ju.sample(
        model, KEY, draws=7, thin=30_000, warmup=40_000, start=start, summaries_only=True
    )
    pairs = drawn.predictive.reshape(-1, 2, 2).mean((0, 2))
    np.testing.assert_allclose(pairs, [0.9319, 0.0921], atol=0.004)


def neal_model(**options):
    fitness = ju.MemberFitness(lambda theta, y: -0.5 * ((y - theta) / 0.1) ** 2, NEAL)
    prior = ju.DirichletProcess(jax.random.normal, 1.0, jax.scipy.stats.norm.logpdf)
    return ju.EBT(fitness, 9, breeder=prior, **options)


def test_neals_nine_points_have_their_clusters():
    drawn = ju.sample(neal_model(), KEY, draws=4, thin=1000, chains=2048, warmup=15_000)
    assert drawn.clusters.mean() == pytest.approx(4.4715, abs=0.035)
    assert drawn.genomes[:, 0, 5].mean() == pytest.approx(0.1558, abs=0.005)
    assert drawn.clusters[:9, 0].tolist() == [len(set(x)) for x in drawn.genomes[:9, 0]]


def test_the_density_of_a_dirichlet_process(x64):
    genomes, norm = np.repeat([-1.2, 0.5], [5, 4]), reference.stats.norm
    partition = np.log(24 * 6 / 362880) + norm.logpdf([-1.2, 0.5]).sum()
    expected = partition - 50 * ((NEAL - genomes) ** 2).sum()
    assert neal_model().log_density(genomes) == pytest.approx(expected)


class OwnUrn(ju.Breeder):
    def breed(self, key, genomes, present):
        return jax.random.bernoulli(key, self.chance(genomes, present))

    def log_predictive(self, child, genomes, present):
        chance = self.chance(genomes, present)
        return jnp.log(jnp.where(child == 1, chance, 1 - chance)).sum()

    def chance(self, genomes, present):
        return ((genomes * present[:, None]).sum(0) + 0.5) / (present.sum() + 1)


def test_a_breeder_of_ones_own():
    model = ju.EBT(LAND, 2, breeder=OwnUrn(), children=2)
    law = reference.law([TABLE] * 2, HALVES)
    assert p_value(final_states(model, 2**13), law) > 1e-3
    np.testing.assert_allclose(ju.theory.stationary_law(model).ravel(), law)


@pytest.mark.parametrize("options", [{}, {"children": 2, "rule": "barker"}])
def test_a_fitness_for_each_member_draws_its_law(options):
    tables = np.array([TABLE, TABLE.T[::-1], 1 / TABLE])
    fitness = ju.MemberFitness(lambda g, table: jnp.log(table[g[0], g[1]]), tables, 2, int)
    drawn = ju.sample(
        ju.EBT(fitness, 3, breeder=OwnUrn(), **options), KEY, draws=1, chains=2**13, warmup=200
    )
    assert p_value(state_numbers(drawn.genomes, (2, 2)), reference.law(tables, HALVES)) > 1e-3


def test_a_dirichlet_process_over_genotypes():
    process = ju.DirichletProcess(
        lambda key: jax.random.bernoulli(key, 0.5, (2,)), 2, lambda g: np.log(0.25)
    )
    model, law = ju.EBT(LAND, 3, breeder=process), reference.law([TABLE.ravel()] * 3, [[0.5] * 4])
    assert p_value(final_states(model, 2**13), law) > 1e-3
    np.testing.assert_allclose(ju.theory.exact_chain(model).law, law)


def test_wright_fisher_is_biased_downwards_in_the_smallest_populations():
    one = ju.theory.exact_chain(ju.WrightFisher(LAND, 1))
    np.testing.assert_allclose(one.law, [0.1038804, 0.1830029, 0.2422934, 0.4708233], atol=1e-7)
    for size, lower in ((1, True), (2, True), (3, False)):
        chain = ju.theory.exact_chain(model := ju.WrightFisher(LAND, size))
        unbiased = ju.theory.exact_chain(ju.EBT(LAND, size))
        assert (chain.mean_log_fitness < unbiased.mean_log_fitness) == lower
    assert p_value(final_states(model, warmup=50), chain.law) > 1e-3


@pytest.mark.parametrize(
    ("values", "weights", "expected"),
    [
        ([3e6, 1, 1, 1e6, 1, 1, 1, 5e6], 1e-4, (15.0973, 15.0758)),
        ([300, 1, 1, 500], [[0.001, 0.003], [0.001, 0.01]], (6.20044, 6.19932)),
    ],
)
def test_wright_fisher_can_be_the_fitter(values, weights, expected):
    land = ju.Table(np.reshape(values, (2,) * int(np.log2(len(values)))))
    chains = [
        ju.theory.exact_chain(kind(land, 1, breeder=ju.Urn(weights)))
        for kind in (ju.WrightFisher, ju.EBT)
    ]
    np.testing.assert_allclose([chain.mean_log_fitness for chain in chains], expected, rtol=4e-6)


def test_a_lethal_genome_is_removed_first():
    model = ju.EBT(ju.landscapes.wright(), 3, breeder=ju.Urn(1e-9))
    start = np.tile([[1, 1, 0, 0], [0, 0, 0, 0], [1, 1, 0, 0]], (500, 1, 1))
    run = ju.simulate(model, start, 1, key=KEY)
    after = model.genomes(run.state)
    np.testing.assert_array_equal(after[:, [0, 2]], start[:, [0, 2]])
    assert after[:, 1].any(1).mean() == pytest.approx(8 / 9, abs=0.05)
    assert np.isfinite(run.mean_fitness).all()


def test_it_is_a_model_like_the_others():
    model = ju.EBT(ju.Boltzmann(ju.landscapes.onemax(2000), 5), 10)
    state = model.init(np.linspace(0, 1, 2000))
    np.testing.assert_allclose(model.frequencies(state), np.linspace(0, 1, 2000), atol=0.0501)
    later = eqx.filter_jit(model.step)(state, KEY)
    np.testing.assert_allclose(model.frequencies(later), model.genomes(later).mean(0), rtol=1e-6)
    np.testing.assert_allclose(
        model.predictive(later), (model.genomes(later).sum(0) + 0.5) / 11, 1e-6
    )
    assert (model.genomes(later) != model.genomes(state)).any(1).sum() <= 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ju.EBT(ju.Table([1, -1]), 2), "negative fitness -1"),
        (lambda: ju.EBT(ju.Table([1, np.nan]), 2), "is nan"),
        (lambda: ju.Urn(0), "weights is 0.0: use a prior weight above 0"),
        (lambda: ju.EBT(LAND, 2, breeder=ju.Urn([[1, 1], [1, -1]])), r"weights\[1, 1\] is -1"),
        (lambda: ju.EBT(LAND, 2, breeder=ju.Urn([1, 1, 1])), "weights has shape"),
        (lambda: ju.DirichletProcess(jax.random.normal, 0), "concentration is 0"),
        (lambda: ju.EBT(LAND, 2, children=3), "no more children than members"),
        (lambda: ju.EBT(LAND, 2, rule="gibbs"), "choose from barker, metropolis"),
        (lambda: ju.EBT(LAND, 0), "population is 0"),
        (lambda: ju.EBT(ju.LogFitness(jnp.sum), 2), "pass a DirichletProcess"),
        (lambda: ju.EBT(LAND, 2).init(genomes=[[0, 2], [0, 0]]), "use an allele's number"),
        (lambda: ju.theory.exact_chain(ju.EBT(LAND, 7)), "more than 4,096 populations"),
        (lambda: ju.basin_map(ju.EBT(LAND, 2), ju.Sobol(4)), "use sample"),
    ],
)
def test_bad_models_name_their_cause(make, message):
    with pytest.raises(ju.InputError, match=message):
        make()


@pytest.mark.parametrize(
    "model",
    [
        ju.EBT(ju.from_function(lambda x: jnp.where(x[:3].prod() > 0, -1.0, 1.0), 30), 4),
        ju.EBT(ju.from_function(lambda x: jnp.sqrt(0.5 - x[:3].prod()), 30), 4, children=2),
        ju.WrightFisher(ju.from_function(lambda x: jnp.sqrt(0.5 - x[:3].prod()), 30), 4),
    ],
)
def test_a_bad_fitness_that_is_met_while_sampling_is_refused(model):
    with pytest.raises(ju.InputError, match="negative, NaN or infinite"):
        ju.sample(model, KEY, draws=1, start=np.zeros((4, 30), int))
