import numpy as np
import pytest
from scipy import optimize, stats

import jax_umda as ju

from .command import invoke, printed, record, refusal

TIMES = np.arange(0, 61, 10)
TRUTH = np.array([0.08, -0.04, 0.02, 0.06, 0, -0.05])
CSV = """replicate,generation,locus,count,depth
01,0,NA,10,40
01,1,NA,20,50
01,2,NA,,50
2,0,NA,30,60
2,2,NA,40,50
"""


def orbits(coefficients, p, rng=None, population=None):
    linear, pairs, seen = coefficients[:3], np.zeros((3, 3)), []
    pairs[np.triu_indices(3, 1)] = coefficients[3:] if len(coefficients) > 3 else 0
    for _ in range(TIMES[-1] + 1):
        seen.append(p)
        mean = 1 + p @ linear + ((p @ pairs) * p).sum(1)
        p = p + p * (1 - p) * (linear + p @ (pairs + pairs.T)) / mean[:, None]
        p = rng.binomial(population, p) / population if population else p
    return np.stack(seen, 1)[:, TIMES]


def experiment(rng, order, replicates, population=None):
    p = orbits(TRUTH[: 3 * order], rng.uniform(0.1, 0.9, (replicates, 3)), rng, population)
    depths = rng.poisson(200, p.shape) * (rng.random(p.shape) > 0.1)
    return rng.binomial(depths, p), depths


@pytest.mark.parametrize(("order", "population"), [(1, None), (2, None), (1, 300), (2, 500)])
def test_intervals_cover_the_truth_95_times_in_100(order, population):
    rng, covered, truth = np.random.default_rng(order), [], TRUTH[: 3 * order]
    for _ in range(200):
        data = experiment(rng, order, 6, population)
        low, high = ju.fit(TIMES, *data, order=order, population=population).interval.T
        covered.append((low < truth) & (truth < high))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_without_drift_it_maximises_the_binomial_likelihood():
    counts, depths = experiment(np.random.default_rng(0), 1, 1)

    def surprise(x):
        return -stats.binom.logpmf(counts, depths, orbits(x[:3] / 10, x[None, 3:])).sum()

    found = ju.fit(TIMES, counts, depths)
    best = optimize.minimize(
        surprise, [0, 0, 0, 0.5, 0.5, 0.5], bounds=[(-2, 2)] * 3 + [(0.01, 0.99)] * 3
    )
    np.testing.assert_allclose([*10 * found.coefficients, *found.starts[0]], best.x, atol=1e-4)
    assert found.landscape([0, 0, 0]) == 1


def test_gaps_and_the_order_of_times_change_nothing():
    counts, depths = experiment(np.random.default_rng(0), 1, 2)
    found = ju.fit(TIMES, counts, depths).coefficients
    for holed in (np.where(depths, counts, np.nan), np.ma.array(counts, mask=depths == 0)):
        again = ju.fit(TIMES[::-1] + 7, holed[:, ::-1], np.where(depths, depths, 50)[:, ::-1])
        np.testing.assert_allclose(again.coefficients, found)


def test_drift_that_is_left_out_shows_as_dispersion():
    data = experiment(np.random.default_rng(0), 1, 6, population=100)
    assert ju.fit(TIMES, *data).dispersion > 2 > ju.fit(TIMES, *data, population=100).dispersion


def test_a_known_mutation_rate_is_allowed_for(x64):
    p = ju.simulate(ju.Wright(ju.Additive([0.1], 1), mutation=0.02), [0.05], 60, every=10).p
    found = ju.fit(TIMES, np.round(1e9 * p), 1e9, mutation=0.02)
    np.testing.assert_allclose(found.coefficients, [0.1], rtol=1e-6)


def test_what_the_data_cannot_identify_is_named_and_has_no_number():
    found = ju.fit([0, 4, 9], [[10, 0], [30, 0], [50, 0]], 100, order=2, loci="ab")
    assert (found.converged, found.unidentified) == (True, ["b", "a:b"])
    assert np.isnan(found.coefficients).tolist() == [False, True, True]
    assert ju.fit([0], [[10, 20]], 100).unidentified == ["0", "1"]


@pytest.mark.parametrize("counts", [[0, 100, 100], [0, 0, 100], [50, 0, 0]])
def test_a_best_fit_at_the_edge_has_not_converged(counts):
    found = ju.fit([0, 5, 9], np.array(counts)[:, None], 100)
    assert not found.converged
    assert np.isnan(found.interval).all()


@pytest.mark.parametrize(
    ("generations", "counts", "depths", "message"),
    [
        ([0, 1], [[[5], [11]]], 10, r"counts\[0, 1, 0\] is 11.0: a count cannot be above"),
        ([0, 1], [[5], [-1]], 10, "is -1"),
        ([0, 1], [[0.5], [0.6]], 10, "not frequencies"),
        ([0, 1.5], [[5], [6]], 10, "whole generations"),
        ([0, 1, 2], [[5], [6]], 10, "each of the 3 generations"),
        ([0, 1], [[5], [6]], [1, 2, 3], "depths has shape"),
        ([0, 1], [[np.nan], [0]], [[5], [0]], "Every count is missing"),
        ([0, 10**7], [[5], [6]], 10, "span"),
    ],
)
def test_bad_data_names_its_cause(generations, counts, depths, message):
    with pytest.raises(ju.InputError, match=message):
        ju.fit(generations, counts, depths)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "sep=;\n" + CSV.replace(",", ";").replace("40\n", "40,0\n"),
        "Counts, by lab\n\n" + CSV.replace(",", "\t").replace("count", "Count") + "\t\t\t\t\n",
        CSV.replace(",", " , ").replace("\n2 ", "\n# A second flask\n2 ").replace(",  ,", ", NA,"),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(text, tmp_path):
    (tmp_path / "counts.csv").write_bytes(text.encode())
    data = ju.load_counts(tmp_path / "counts.csv")
    assert (data.loci, data.replicates, data.generations.tolist()) == (
        ["NA"],
        ["01", "2"],
        [0, 1, 2],
    )
    np.testing.assert_array_equal(data.counts[..., 0], [[10, 20, np.nan], [30, np.nan, 40]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("10,40", "41,40"), "line 2 has the count '41'"),
        (CSV.replace("10,40", "10,1.040"), "thousands separator"),
        (CSV + "2,-1.000,NA,1,2\n", "thousands separator"),
        (CSV + "2,3,NA,1", "line 7 has 4 cells, and the header 5"),
        (CSV.replace("count", "count (%)"), "no column is called count"),
        (CSV.replace("10,40", "10,1,040"), "line 2 has the extra cell"),
        (CSV.replace("10,40", "0.25,40"), "whole number"),
        (CSV + "2,2,NA,1,2\n", "line 7"),
        (CSV + "2,1,na.,1,2\n", "an earlier line spells it 'NA'"),
        (CSV.replace("depth", "reads"), "no column is called depth"),
        (CSV.replace("NA", "é"), "not UTF-8"),
        (CSV.splitlines()[0], "no rows"),
    ],
)
def test_a_bad_file_names_its_line(text, message, tmp_path):
    (tmp_path / "counts.csv").write_bytes(text.encode("latin-1"))
    assert message in refusal(f"fit {tmp_path}/counts.csv")


def test_a_name_that_starts_like_a_comment_keeps_its_row(tmp_path):
    path = tmp_path / "counts.csv"
    path.write_text("locus,gen,count,depth,note\n#1,0,1,9,\n# Then, later\n#1,1,2,9\n#1,2,3,9,x\n")
    assert ju.load_counts(path).counts.ravel().tolist() == [1, 2, 3]
    path.write_text("id,genotype,fitness,note\n#1,0,1,\n#2,0,3,again\n#3,1,5,\n")
    assert ju.load(path).values().tolist() == [2, 5]


def test_the_command_fits_a_file_and_fails_if_it_has_not_converged(tmp_path):
    path = tmp_path / "counts.csv"
    path.write_text(CSV.replace("NA", "$[b]_$"))
    found = record(f"fit {path} --plot {tmp_path}/fit.png")
    assert found["coefficients"] == pytest.approx([1], abs=0.01)
    assert "$[b]_$" in printed(f"fit {path} --population 100")
    path.write_text("generation,locus,count,depth\n0,a,0,9\n1,a,9,9\n")
    assert invoke(f"fit {path}").exit_code == 1
