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
    ],
)
def test_bad_input_exits_with_2_and_names_the_option(line, message):
    assert message in refusal(line)
