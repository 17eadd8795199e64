import csv

import numpy as np
import pytest

from . import reference
from .command import printed, record, refusal


def test_basins_prints_a_table_and_draws(tmp_path):
    line = "basins wright --axis 1 --axis 3 --at 2=0.3 --at 4=0.55 --size 64 --shade --flow"
    text = printed(f"{line} --plot {tmp_path}/basins.png")
    assert "6 attractors from 4,096 starts" in text
    assert [row.split()[:3] for row in text.splitlines()[4:6]] == [
        ["1100", "stable", "10"],
        ["0101", "stable", "9"],
    ]
    assert (tmp_path / "basins.png").read_bytes().startswith(b"\x89PNG")


def test_basins_samples_the_cube():
    best = record("basins wright --samples 65536")["attractors"][0]
    assert (best["point"], best["kind"], best["fitness"]) == ([1, 1, 0, 0], "stable", 10)
    assert best["interval"][0] < 0.3525 < best["interval"][1]


def test_loci_count_from_one_and_may_be_tied():
    (found,) = record("basins wright --axis 3,4 --at 1=1 --at 2=0 --size 8")["attractors"]
    assert (found["point"], found["kind"]) == (pytest.approx([1, 0, 0.5, 0.5]), "saddle")


def test_a_prior_makes_an_interior_attractor():
    assert "0.8648 0.8648 0.1716 0.1716" in printed("basins wright --prior 40 --prior-size 1000")


def test_simulate_follows_each_start():
    run = record("simulate wright --start 0.2,0.7,0.4,0.9 --start 0 --steps 1 --mutation 0.1")
    selected = reference.selected(reference.WRIGHT_TABLE, [0.2, 0.7, 0.4, 0.9])
    np.testing.assert_allclose(run["p"][0][1], 0.1 + 0.8 * selected, rtol=1e-14)
    assert run["p"][1][1] == [None] * 4


def test_simulate_prints_a_table_and_draws(tmp_path):
    text = printed(f"simulate onemax:3 --steps 1 --plot {tmp_path}/run.svg")
    assert text.splitlines()[-1].split() == ["1", "2", "0.6667", "0.6667", "0.6667"]
    assert "<svg" in (tmp_path / "run.svg").read_text()


def test_selection_by_rank_changes_the_basins():
    best = record("basins wright --selection truncation:0.5")["attractors"][0]
    assert best["fraction"] == pytest.approx(0.261, abs=0.002)


def test_simulate_draws_a_finite_population_from_its_seed():
    line = "simulate wright --population 20 --selected 5 --mutation 0 --steps 1 --seed"
    first, again, other = (record(f"{line} {seed}")["p"][1] for seed in (1, 1, 2))
    assert first == again != other
    assert {round(5 * p, 9) % 1 for p in first} == {0}
    assert printed(f"{line} 1").startswith("UMDA, 5 of 20 by truncation, no mutation")


def test_basins_of_a_finite_population_are_odds_of_fixing(tmp_path):
    line = "basins wright --axis 1,2 --axis 3,4 --size 4 --population 50 --replicates 8"
    fixed = record(f"{line} --plot {tmp_path}/odds.png")
    assert (fixed["genotypes"][0]["genotype"], fixed["probability"][3][0][0]) == ("1100", 1)
    assert printed(line).splitlines()[5].split()[:3] == ["1100", "yes", "10"]


def test_optimize_reports_the_best_and_writes_a_row_for_each_run(tmp_path):
    line = "optimize onemax:12 --margins 1/n --runs 7 --target 0 --minimize"
    found = record(f"{line} --csv {tmp_path}/runs.csv --plot {tmp_path}/runs.pdf")
    assert (found["best"], found["best_fitness"], found["unfinished"]) == ("0" * 12, 0, 0)
    rows = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    job = {"landscape": "onemax:12", "n_loci": 12, "seed": 0, "population": 36, "selected": 18}
    assert rows == [{name: str(x) for name, x in (run | job).items()} for run in found["runs"]]
    assert "Unfinished: 7" in printed(f"{line} --max-generations 1")


@pytest.mark.parametrize("algorithm", ["pbil:0.3", "cga:30", "fda"])
def test_optimize_runs_the_relatives(algorithm):
    found = record(f"optimize traps:4,2 --algorithm {algorithm} --target 4")
    assert found["best"] == "1111"


def test_fixed_points_says_whether_its_list_is_complete(tmp_path):
    found = record(f"fixed-points wright --plot {tmp_path}/points.png")
    assert (len(found["fixed_points"]), found["complete"]) == (34, True)
    text = printed("fixed-points wright --prior 40 --prior-size 1000")
    assert "from a search" in text
    assert "0.864838 0.864838 0.171577 0.171577" in text


def test_sweep_locates_bifurcations_and_measures_shares(tmp_path):
    line = "sweep wright --vary prior --prior-size 1000 --from 26 --to 27 --values 2"
    found = record(f"{line} --plot {tmp_path}/sweep.png")
    (event,) = found["bifurcations"]
    assert (event["kind"], event["value"]) == ("fold", pytest.approx(26.17918))
    assert found["shares"] == {"1100": [1, 1]}


def test_sweep_varies_a_coefficient():
    text = printed("sweep onemax:2 --vary pair:1,2 --from -1.7 --to 1 --samples 0")
    assert text.splitlines()[4].split()[:2] == ["-1", "transcritical"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("basins rosenbrock", "rosenbrock"),
        ("basins onemax", "write onemax:N"),
        ("basins onemax:0", "onemax:0: n is 0"),
        ("basins wright --axis 0", "--axis 0: locus '0' is unknown: count from 1 to 4"),
        ("basins wright --axis 1 --at 1=0.5", "--axis 1: a locus is named twice"),
        ("basins wright --axis 1 --at 2=1.3", "--at 2=1.3: 1.3 is no frequency"),
        ("basins wright --axis 1 --at 2=nan", "--at 2=nan"),
        ("basins wright --axis 1 --at 0.3", "as in 2=0.3"),
        ("basins wright --axis 1 --size 0", "--size 0"),
        ("basins wright --axis 1 --window 0.6:0.2", "--window 0.6:0.2"),
        ("basins wright --size 100000", "--size 100000"),
        ("basins wright --axis 1 --samples 10", "--samples and --axis cannot be combined"),
        ("basins wright --mutation 2", "--mutation 2: "),
        ("basins wright --mutation 0.1,0.2", "--mutation 0.1,0.2: "),
        ("basins wright --prior 20", "--prior-size"),
        ("basins wright --max-steps 0", "--max-steps 0"),
        ("basins wright --plot no/folder.png", "--plot no/folder.png"),
        ("basins wright --plot basins.docx", "--plot basins.docx"),
        ("simulate wright --start 0.1,0.2", "--start 0.1,0.2: "),
        ("simulate wright --steps -1", "--steps -1"),
        ("simulate wright --selection roulette", "--selection roulette: it is unknown"),
        ("simulate wright --selection truncation:2", "--selection truncation:2: "),
        ("simulate wright --population 0", "--population 0: "),
        ("basins wright --replicates 5", "give --population"),
        ("basins wright --population 9 --mutation 0.1", "never fixes"),
        ("optimize wright --population 9 --selected 10", "--selected 10: "),
        ("optimize wright --algorithm cga", "--algorithm cga: "),
        ("optimize wright --algorithm fda", "no factors"),
        ("optimize wright --margins 0.7", "--margins 0.7: "),
        ("optimize wright --runs 0", "--runs 0"),
        ("fixed-points wright --population 9", "--population is for finite"),
        ("sweep wright --vary size --to 1", "--vary size"),
        ("sweep wright --to 2", "--to 2"),
        ("sweep wright --to 0", "give a range"),
        ("sweep wright --to 0.1 --mutation 0.2", "cannot be combined"),
        ("fit nowhere.csv", "nowhere.csv: No such file"),
        ("optimize wright --seed -1", "--seed -1"),
        ("optimize wright --csv no/folder.csv", "--csv no/folder.csv"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_option(line, message):
    assert message in refusal(line)
