import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jax_umda as ju
from jax_umda.landscapes import neighbours
from jax_umda.landscapes.clauses import Clauses

from . import reference

rng = np.random.default_rng(0)
LINEAR, PAIRS = rng.normal(size=5), rng.normal(size=(5, 5))
MIXED = rng.random((2, 3, 4))
SCOPES = [(0, 1), (3, 1, 2), (2,), (1, 0), (0, 1)]
TABLES = [rng.random([(2, 3, 2, 2)[locus] for locus in scope]) for scope in SCOPES]


class Listed(ju.Landscape):
    n_loci = 3

    def __call__(self, x):
        return 1.0 + x.sum() % 2 + x[0]


class WithOwnMean(ju.Landscape):
    weight: float
    n_loci = 3

    def __call__(self, x):
        return 1 + self.weight * x.prod()

    def mean_fitness(self, p):
        return 1 + self.weight * jnp.prod(p)


def trap(block):
    return len(block) if block.all() else len(block) - 1 - block.sum()


def agreeing_neighbours(x):
    sites = x.reshape(2, 3)
    return (sites[0] == sites[1]).sum() + (sites == np.roll(sites, 1, 1)).sum()


CASES = {
    "additive": (ju.Additive(LINEAR, 2), lambda x: 2 + LINEAR @ x),
    "pairwise": (ju.Pairwise(LINEAR, PAIRS, 3), lambda x: 3 + LINEAR @ x + x @ PAIRS @ x),
    "table": (ju.Table(MIXED), lambda x: MIXED[tuple(x)]),
    "factors": (
        ju.Factors(4, SCOPES, TABLES),
        lambda x: sum(table[tuple(x[list(s)])] for s, table in zip(SCOPES, TABLES, strict=True)),
    ),
    "boltzmann-additive": (
        ju.Boltzmann(ju.Additive(LINEAR, 1), 2),
        lambda x: np.exp(2 + 2 * LINEAR @ x),
    ),
    "boltzmann-table": (ju.Boltzmann(ju.Table(MIXED), -3), lambda x: np.exp(-3 * MIXED[tuple(x)])),
    "subclass": (Listed(), lambda x: 1 + x.sum() % 2 + x[0]),
    "subclass-with-mean": (WithOwnMean(2.0), lambda x: 1 + 2 * x.all()),
    "wright": (ju.landscapes.wright(), reference.wright_fitness),
    "onemax": (ju.landscapes.onemax(4), sum),
    "leading-ones": (ju.landscapes.leading_ones(5), lambda x: [*x, 0].index(0)),
    "binval": (ju.landscapes.binval(4), lambda x: int("".join(map(str, x)), 2)),
    "jump": (ju.landscapes.jump(6, 3), lambda x: [3, 4, 5, 6, 2, 1, 9][x.sum()]),
    "traps": (ju.landscapes.traps(6, 3), lambda x: trap(x[:3]) + trap(x[3:])),
    "ising": (ju.landscapes.ising(2, 3), agreeing_neighbours),
    "nk": (ju.landscapes.nk(6, 2, 1), None),
    "lattice-glass": (ju.landscapes.lattice_glass(2, 3, 1), None),
    "spin-glass": (ju.landscapes.spin_glass(5, 1), None),
    "hopfield": (ju.landscapes.hopfield(5, 2, 1), None),
}


@pytest.mark.parametrize("name", CASES)
def test_mean_fitness_and_its_gradient_match_enumeration(name, x64):
    land, f = CASES[name]
    values = jax.jit(jax.vmap(land.__call__))(reference.genotypes(land.alleles))
    table = np.asarray(values).reshape(land.alleles)
    if f is None:
        assert table.min() >= -1e-12 < np.ptp(table)
    else:
        np.testing.assert_allclose(table, reference.table_of(f, land.alleles), atol=1e-12)
    rng = np.random.default_rng(1)
    p, other = (reference.random_point(rng, land.alleles) for _ in range(2))
    mean, slope = jax.device_get(jax.jit(jax.value_and_grad(land.mean_fitness))(p))
    ahead, behind = (reference.mean_fitness(table, p + h * (other - p)) for h in (1e-5, -1e-5))
    assert mean == pytest.approx(reference.mean_fitness(table, p), rel=1e-12)
    assert np.vdot(slope, other - p) == pytest.approx((ahead - behind) / 2e-5, rel=1e-6)


def test_spin_glasses_do_not_change_when_every_spin_flips(x64):
    for name in ("lattice-glass", "spin-glass", "hopfield"):
        values = np.ravel(CASES[name][0].values())
        np.testing.assert_allclose(values, values[::-1], atol=1e-12)


def test_mean_fitness_follows_the_batch_and_dtype_of_p(x64):
    p = np.random.default_rng(0).random((2, 3, 4), np.float32)
    mean = ju.landscapes.wright().mean_fitness(p)
    assert (mean.shape, mean.dtype) == ((2, 3), np.float32)
    assert mean[1, 2] == pytest.approx(
        reference.mean_fitness(reference.WRIGHT_TABLE, p[1, 2]), 1e-5
    )


def test_a_landscape_keeps_its_own_copy_in_float64():
    values = np.array([1.0, 1 + 1e-12])
    land = ju.Table(values)
    values[1] = 5
    assert land.table.tolist() == [1.0, 1 + 1e-12]


def plain_python(x):
    return 3 if x[0] and x[1] else int(x[2])


@pytest.mark.parametrize(
    ("f", "n", "kind"),
    [
        (lambda x: 2 * x.sum() + 1, 4, ju.Additive),
        (lambda x: (x.sum() - 2) ** 2, 4, ju.Pairwise),
        (lambda x: 1 + 1e-9 * x.prod(), 4, ju.Table),
        (plain_python, 4, ju.Table),
    ],
)
def test_from_function_finds_the_simplest_true_form(f, n, kind, x64):
    land, p = ju.from_function(f, n), np.linspace(0.2, 0.9, n)
    assert type(land) is kind
    expected = reference.mean_fitness(reference.table_of(f, (2,) * n), p)
    assert land.mean_fitness(p) == pytest.approx(expected, rel=1e-13)


def test_from_function_proves_the_form_of_many_loci(x64):
    land = ju.from_function(lambda x: (x.sum() - 2) ** 2, 40)
    assert land.mean_fitness(np.full(40, 0.5)) == pytest.approx(18**2 + 10)


def test_from_function_is_not_fooled_by_a_needle():
    land = ju.from_function(lambda x: x.sum() + 100 * (x == jnp.arange(40) % 2).all(), 40)
    assert land(np.arange(40) % 2) == 120
    with pytest.raises(ju.InputError, match="no exact mean fitness"):
        land.mean_fitness(np.full(40, 0.5))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ju.Additive([1, np.nan]), r"linear\[1\] is nan: use finite"),
        (lambda: ju.Additive([[1, 2]]), "pass a vector"),
        (lambda: ju.Additive(["a"]), "must be real numbers"),
        (lambda: ju.Pairwise([1, 2], np.ones((3, 3))), r"pass a matrix of shape \(2, 2\)"),
        (lambda: ju.Table([[1, 2], [3]]), "rows of equal length"),
        (lambda: ju.Table([[1, 2]]), "at least two alleles"),
        (lambda: ju.Table(np.broadcast_to(1.0, (2,) * 30)), "more than the 16,777,216"),
        (lambda: ju.Factors(2, [(0, 2)], [np.eye(2)]), "unknown or repeated locus"),
        (lambda: ju.Factors(2, [(0,), (0,)], [[1, 2], [1, 2, 3]]), "2 alleles in one table and 3"),
        (lambda: ju.landscapes.traps(7, 5), "number of blocks"),
        (lambda: ju.landscapes.wright()([0, 1, 0.5, 0]), "use an allele's number"),
        (lambda: ju.landscapes.wright().mean_fitness([0.5] * 3), "has 4 loci"),
        (lambda: ju.from_function(lambda x: 1 / x.sum(), 2), r"f\(00\) is inf"),
        (lambda: ju.from_function(lambda x: x, 2), "return one real number"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(ju.InputError, match=message):
        make()


def random_terms(rng, n):
    scopes = [rng.permutation(n)[:size] for size in rng.integers(1, 4, 9)]
    return ju.Factors(n, scopes, [rng.normal(size=(2,) * len(x)) for x in scopes])


def random_clauses(rng, n):
    """With an empty clause, and one so long that it is padded."""
    literals = [(1 + rng.permutation(n)[:size]) for size in (0, 1, 2, 3, 3, 3, 5)]
    clause = np.repeat(range(7), list(map(len, literals)))
    signed = np.concatenate(literals) * rng.choice([-1, 1], len(clause))
    return Clauses.of(n, clause, signed, rng.normal(size=7), 3.0)


@pytest.mark.parametrize("make", [random_terms, random_clauses])
def test_terms_arranged_by_locus_have_the_same_mean_and_slopes(make, monkeypatch, x64):
    monkeypatch.setattr(neighbours, "_MOST_ENTRIES", 256)
    land, p = make(np.random.default_rng(1), 6), np.random.default_rng(2).random(6)
    arranged, table = neighbours.ByLocus.of(land.prepared()), np.asarray(land.values())
    assert isinstance(arranged, neighbours.ByLocus)
    found = jax.jit(neighbours.ByLocus.marginals)(arranged, np.stack([1 - p, p])[..., None])
    assert found.mean[0] == pytest.approx(reference.mean_fitness(table, p), abs=1e-12)
    for allele, locus in np.ndindex(2, 6):
        given = reference.mean_fitness(table, np.where(np.arange(6) == locus, allele, p))
        assert found.fitness()[allele][locus, 0] == pytest.approx(given, abs=1e-12)
