import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.random import threefry_2x32
from scipy import stats

import jax_umda as ju
from jax_umda.landscapes.packed import count_bits, unpacked, weighted_bits
from jax_umda.models.finite.binomial import binomial, multinomial
from jax_umda.models.finite.bits import bernoulli_words
from jax_umda.models.finite.population import independent_loci
from jax_umda.models.finite.stream import Stream, threefry
from jax_umda.runs.compiling import compiled

from .reference import assert_count


def repeated(draw, times):
    """The results of `draw` on the streams of so many runs."""

    def one(run):
        return draw(Stream.of(jax.random.key(1), run, jnp.int32(0)))

    return np.asarray(compiled(lambda runs: jax.lax.map(one, runs))(jnp.arange(times)))


def test_the_generator_is_that_of_jax():
    words = np.random.default_rng(0).integers(2**32, size=22, dtype=np.uint32)
    key, counters = jnp.asarray(words[:2]), jnp.asarray(words[2:])
    ours = threefry(tuple(key), counters[:10], counters[10:])
    np.testing.assert_array_equal(np.concatenate(ours), threefry_2x32(key, counters))


@pytest.mark.parametrize("digits", [2, 4, None])
def test_digits_and_rare_hits_add_up_to_the_chance(digits):
    chance = np.array([0, 0.003, 0.06, 0.2499, 0.25, 1 / 3, 0.49, 0.5], np.float32)
    words = repeated(lambda stream: bernoulli_words(stream, jnp.array(chance), 1, digits), 20_000)
    assert_count(np.bitwise_count(words).sum((0, 2)), 32 * len(words), chance)


def test_a_chance_far_below_the_last_digit_is_neither_rounded_up_nor_lost():
    chance, width, times = np.array([1e-12, 1e-10, 3e-8, 1e-6], np.float32), 2**13, 4000

    def hits(stream):
        return jax.lax.population_count(bernoulli_words(stream, jnp.array(chance), width)).sum(1)

    counts = repeated(hits, times).sum(0)
    low, high = stats.poisson.interval(1 - 1e-5, 32.0 * width * times * chance.astype(float))
    assert np.all((low <= counts) & (counts <= high))
    assert low[2] > 0


def test_uniform_numbers_resolve_chances_of_1e_minus_12(monkeypatch):
    """Too many draws would be needed to see such a hit, so the words that give one are counted."""
    low = np.array([0, int(1e-12 * 2**64 * 0.9999), int(1e-12 * 2**64 * 1.0001)], np.uint32)
    monkeypatch.setattr(Stream, "words", lambda *_: (jnp.zeros(3, np.uint32), jnp.array(low)))
    assert (Stream(None).uniform(np.float32, 3) < 1e-12).tolist() == [True, True, False]


@pytest.mark.parametrize("size", [5, 70])
def test_loci_and_individuals_are_independent(size):
    p = np.array([1e-12, 0.02, 0.3, 0.5, 0.77, 0.999, 1 - 1e-12, 1])
    freq = jnp.array(np.stack([1 - p, p]), np.float32)
    x = repeated(lambda stream: independent_loci(stream, freq, size).genomes(), 20_000)
    assert_count(x.sum((0, 2)), len(x) * size, p)
    cells = x[:, 2:5].reshape(len(x), -1)
    correlations = np.corrcoef(cells.T)[np.triu_indices(cells.shape[1], 1)]
    assert stats.kstest(correlations * np.sqrt(len(x)), "norm").pvalue > 1e-4
    assert abs(correlations).max() * np.sqrt(len(x)) < 5.5


def test_several_alleles_are_drawn_by_their_frequencies():
    freq = np.array([[0.2, 0.5], [0.001, 0.5], [0.799, 0]], np.float32)
    x = repeated(lambda stream: independent_loci(stream, jnp.array(freq), 100).genomes(), 3000)
    assert_count(np.array([(x == a).sum((0, 2)) for a in range(3)]), 300_000, freq)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_binomial_draws_follow_their_law(dtype, x64):
    cases = [
        (5, 0.5),
        (40, 0.24),
        (21, 0.5),
        (1000, 0.011),
        (10**6, 0.3),
        (10**9, 2e-9),
        (10**9, 0.5),
    ]
    trials, chance = np.array(cases).T
    given = jnp.array(trials, np.int32), jnp.array(chance, dtype)
    draws = repeated(lambda stream: binomial(stream, *given), 20_000)
    jitter = np.random.default_rng(0).random(draws.shape)
    law = stats.binom(trials.astype(int), chance)
    uniform = law.cdf(draws - 1) + jitter * law.pmf(draws)
    assert stats.kstest(uniform, "uniform").pvalue.min() > 1e-4


def test_multinomial_draws_have_the_right_means_and_covariances():
    weights, total = np.array([3, 0, 1e-3, 5, 2, 0.5]), 5000
    counts = repeated(lambda stream: multinomial(stream, total, jnp.array(weights)), 20_000)
    p = weights / weights.sum()
    assert set(counts.sum(1)) == {total}
    assert_count(counts.sum(0), total * len(counts), p)
    covariance = total * (np.diag(p) - np.outer(p, p))
    scale = np.sqrt(np.outer(*[covariance.diagonal()] * 2))
    assert np.all(abs(np.cov(counts.T) - covariance) <= 0.06 * scale)


@pytest.mark.parametrize(("n", "width"), list(itertools.product([1, 15, 17, 300], [1, 3])))
def test_packed_sums_are_those_of_the_unpacked_bits(n, width):
    rng = np.random.default_rng(n)
    words = rng.integers(2**32, size=(n, width), dtype=np.uint32) | np.uint32(5)
    bits = np.unpackbits(words.view(np.uint8), 1, bitorder="little")
    weights = rng.integers(-99, 99, n).astype(np.float32)
    np.testing.assert_array_equal(jax.jit(unpacked)(words), bits)
    np.testing.assert_array_equal(jax.jit(count_bits)(words), bits.sum(0))
    np.testing.assert_array_equal(jax.jit(weighted_bits)(weights, words), weights @ bits)


@pytest.mark.parametrize(
    "land",
    [
        ju.landscapes.lattice_glass(3, 4),
        ju.Factors(12, [(0, 5), (5, 7), (3,)], [[[0, 0], [0, -2]], [[0, 3], [3, 0]], [0, 7]]),
        ju.landscapes.nk(12, 1),
        ju.landscapes.Clauses.of(
            12, np.array([0, 0, 1, 2, 2]), np.array([1, -4, 12, -2, -3]), np.arange(3.0), 1
        ),
    ],
)
@pytest.mark.parametrize("width", [3, 701])
def test_packed_genomes_score_as_listed_ones(land, width, x64):
    words = np.random.default_rng(0).integers(2**32, size=(12, width), dtype=np.uint32)
    genomes = (words[..., None] >> np.arange(32) & 1).reshape(12, -1).T
    packed = jax.jit(lambda land: land.scorer().packed_scores(words))(land)
    np.testing.assert_allclose(packed, jax.jit(lambda x: land(x))(genomes), 1e-13)
