import subprocess
import sys
from pathlib import Path

import numpy as np

EXPECTED = {
    "Fixed points": ([34], 0),
    "From (0.11, 0.1, 0.26, 0.25)": ([0, 0, 1, 1], 0),
    "From (0.11, 0.1, 0.24, 0.24)": ([1, 0, 0.5, 0.5], 1e-6),
    "tournament from C: runs that end at 8, 9, 10": ([0, 0, 1], 0),
    "proportionate": ([0.352, 0.147, 0.147, 0.147, 0.147, 0.061], 0.01),
    "The chance of the optimum there": ([0.00030073], 1e-8),
    "Tournament, n = 64, rate 1/n: by the formula, and exactly": ([0.95713, 0.95546], 1e-5),
    "r = 40: the chance of the optimum": ([0.5133], 1e-4),
    "r = I M / n": ([1], 0.05),
    "One member: the chance of 00 to 11": ([5 / 88], 1e-6),
    "The mean number of clusters, which is exactly 4.4715": ([4.4715], 0.2),
    "N = 100": ([0.92761, 0.09901], 0.02),
}


def test_the_quick_remake_has_the_right_values_and_its_figures(tmp_path):
    command = [sys.executable, "-m", "experiments.papers", "--quick", "--out", tmp_path]
    subprocess.run(command, cwd=Path(__file__).parent.parent, check=True, capture_output=True)
    lines = (tmp_path / "comparison.md").read_text("utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line.startswith("| ")]
    computed = {row[1]: row[3] for row in rows}
    for what, (values, slack) in EXPECTED.items():
        numbers = [float(number) for number in computed[what].split(",")]
        np.testing.assert_allclose(numbers, values, atol=slack, err_msg=what)
    assert len(list(tmp_path.glob("*.png"))) == 9
