"""The survey of a landscape, its report, and the commands on a user's file."""

import csv
import itertools
from html.parser import HTMLParser

import numpy as np
import pytest

import jax_umda as ju

from .command import printed, record, refusal

HOSTILE = "<script>$x^$</script>"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a&b.csv"
    path.write_text(f"gyrA,{HOSTILE},fitness\n-,=,1.2\n-,@,1\n+,=,0.9\n+,@,1.5\n")
    return path


@pytest.mark.parametrize("seed", range(4))
def test_the_survey_is_that_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(4, size=(2,) * 5) + 1.0 * sum(np.indices((2,) * 5))
    found, genomes = ju.describe(ju.Table(values)), np.array(list(np.ndindex(values.shape)))
    apart = (genomes[:, None] != genomes[None]).sum(2)
    is_peak = [
        (x > values.ravel()[row == 1]).all() for x, row in zip(values.flat, apart, strict=True)
    ]
    assert sorted(found.peaks.tolist()) == genomes[is_peak].tolist()
    paths = (np.cumsum([0, *(1 << np.array(order))]) for order in itertools.permutations(range(5)))
    assert found.accessible_paths == sum((np.diff(values.flat[path]) > 0).all() for path in paths)
    walsh = (-1.0) ** (genomes @ genomes.T) @ values.ravel() / 32
    np.testing.assert_allclose(
        found.variance_by_order, np.bincount(genomes.sum(1), walsh**2)[1:] / values.var()
    )


def test_several_alleles_and_large_sums():
    additive = np.add.outer([0.0, 5, 1], [2, 0, 7, 3])
    assert ju.describe(ju.Table(additive)).variance_by_order.tolist() == [1, 0]
    ring = ju.describe(ju.landscapes.ising(1000))
    assert (ring.peaks, ring.variance_by_order.tolist()) == (None, [0, 1])


def test_commands_speak_in_the_files_own_names(file, tmp_path):
    found = record(f"info {file} --save {tmp_path}/saved.npz")
    assert found["peaks"] == [
        {"genotype": "+@", "fitness": 1.5},
        {"genotype": "-=", "fitness": 1.2},
    ]
    assert record(f"info {tmp_path}/saved.npz") == found
    assert record(f"info {file} --minimize")["optima"] == ["+="]
    assert "gyrA" in printed(f"simulate {file} --outcrossing 0.5 --plot {tmp_path}/run.png")
    basins = record(f"basins {file} --axis GYRA --axis 2 --size 16 --plot {tmp_path}/map.png")
    assert [x["genotype"] for x in basins["attractors"]] == ["+@", "-="]
    assert record(f"optimize {file} --population 20 --csv {tmp_path}/runs.csv")["best"] == "+@"
    with (tmp_path / "runs.csv").open() as runs:
        assert next(csv.DictReader(runs))["best"] == "'+@"
    assert "give a transform" in refusal(f"basins {file} --transform shift:-1")
    assert "revive" in refusal(f"info {file} --missing lethal --beta 2")
    assert "No such file" in refusal("info absent.csv")
    assert "is for files" in refusal("info wright --format cnf")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text


def test_the_report_is_one_page_in_which_names_stay_text(file, tmp_path):
    printed(f"info {file} --report {tmp_path}/page.html")
    page = Page(tmp_path / "page.html")
    assert HOSTILE in page.text
    assert "Not computed" not in page.text
    assert "script" not in dict(page.tags)
    sources = [attributes["src"][:15] for _, attributes in page.tags if "src" in attributes]
    assert sources == ["data:image/png;"] * 4
    printed(f"info {file} --minimize --report {tmp_path}/page.html")
    assert (
        Page(tmp_path / "page.html").text.count("Not computed. This landscape is to be minim") == 3
    )


def test_python_knows_the_files_own_names(file):
    land = ju.load(file)
    named, numbered = ju.Grid(["GYRA"], 8, {HOSTILE: 0.3}), ju.Grid([0], 8, {1: 0.3})
    np.testing.assert_array_equal(named.points(land), numbered.points(land))
    basins = ju.basin_map(ju.Wright(land), named)
    assert basins.to_xarray().locus.values.tolist() == ["gyrA", HOSTILE]
    rows = basins.attractors.to_dataframe()
    assert (rows.genotype.tolist(), rows.fitness.tolist()) == (["+@", "-="], [1.5, 1.2])
    with pytest.raises(ju.InputError, match="'parC' is unknown: use a number, or one of gyrA"):
        ju.Grid(["parC"]).points(land)
    assert "Zarr folder" in refusal(f"basins {file} --out labels.npy")
