"""Stores: what they hold, their parts, and what they refuse."""

import json
import shutil

import jax.numpy as jnp
import numpy as np
import pytest
import xarray

import jax_umda as ju
from jax_umda.cluster.parts import own_tiles
from jax_umda.cluster.tiling import Tiling
from jax_umda.formats.archive import outline, pack, unpack
from jax_umda.formats.recipes import built, recipe_of

from .command import printed, record, refusal
from .stores import COMMAND, GRID, MODEL, contents, stamps

WRIGHT = MODEL.landscape
TIED = ju.Grid([(0, 1), (2, 3)], 40)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return ju.cluster.run(MODEL, GRID, tmp_path_factory.mktemp("whole") / "map.zarr").path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "map.zarr"


@pytest.mark.parametrize(
    ("model", "starts"),
    [
        (MODEL, GRID),
        (MODEL, ju.Grid(size=8)),
        (MODEL, [[0, 0, 0, 0], [1, 0, 0.9, 0.9], *np.random.default_rng(0).random((700, 4))]),
        (ju.Wright(WRIGHT, mutation=0.01), ju.Sobol(3001, 5)),
        (ju.Wright(ju.landscapes.hopfield(20)), ju.Sobol(1000)),
        (ju.Wright(ju.Additive([1, 0, 0, 1], 1)), ju.Sobol(1000)),
        (ju.Wright(WRIGHT, mutation=ju.AdditiveMutation(0.8)), ju.Sobol(700)),
    ],
)
def test_a_store_made_in_parts_is_the_map_in_memory(model, starts, path):
    expected = ju.basin_map(model, starts)
    states = [ju.cluster.run(model, starts, path, part=(i, 3), tile=300) for i in (3, 1, 2)]
    assert [state.finished for state in states] == [False, False, True]
    xarray.testing.assert_equal(xarray.open_zarr(path).load(), expected.to_xarray())
    stored = ju.cluster.load(path)
    np.testing.assert_array_equal(stored.labels, expected.labels)
    np.testing.assert_array_equal(stored.attractors.eigenvalues, expected.attractors.eigenvalues)
    assert (stored.invalid, stored.unfinished) == (expected.invalid, expected.unfinished)


def test_a_tile_that_is_not_computed_never_reads_as_a_label(path, whole):
    early, final = ju.cluster.run(MODEL, GRID, path, part="1/7"), ju.cluster.load(whole)
    labels = np.asarray(early.labels)
    done = labels != ju.Label.NOT_COMPUTED
    assert (~done).sum() == early.not_computed == 6300 - 14 * 70
    assert len(early.attractors) < len(final.attractors)
    np.testing.assert_array_equal(
        early.attractors.point[labels[done]], final.attractors.point[final.labels][done]
    )
    assert (xarray.open_zarr(path).labels == ju.Label.NOT_COMPUTED).all()
    ju.cluster.run(MODEL, GRID, path)
    assert contents(path) == contents(whole)


def test_stored_labels_index_like_an_array(whole):
    labels = ju.cluster.load(whole).labels
    array, rows = np.asarray(labels), np.array([80, 3, -1])
    for index in (5, (-1, 2), np.s_[::-7, 3:50], np.s_[:, 4], (rows, rows % 70), ..., np.s_[4:4]):
        np.testing.assert_array_equal(labels[index], array[index], strict=True)
    with pytest.raises(IndexError):
        labels[90]


@pytest.mark.parametrize("damage", ["empty", "torn", "zeroed", "lost"])
def test_damage_is_mended_and_nothing_else_is_redone(damage, whole, path):
    shutil.copytree(whole, path)
    hurt = "steps/c/6/0", "tiles/labels/c/1/0", "tiles/attractors/2.npz", "labels/c/6/0"
    for file in (path / name for name in (*hurt, "point/c/0/0", "steps/zarr.json")):
        data = file.read_bytes()
        file.unlink()
        half = data[: len(data) // 2]
        if damage != "lost":
            file.write_bytes({"empty": b"", "torn": half}.get(damage, half.ljust(len(data), b"\0")))
    if damage != "zeroed":
        assert (ju.cluster.load(path).tiles_done, ju.cluster.load(path).finished) == (4, False)
    before = stamps(path, "tiles/labels/c")
    assert ju.cluster.run(MODEL, GRID, path).finished
    assert contents(path) == contents(whole)
    redone = {x.parent.name for x, _ in stamps(path, "tiles/labels/c").items() - before.items()}
    assert redone == {"1", "2", "6"}


def test_a_finished_store_is_not_touched_again(whole):
    before = stamps(whole, ".")
    assert ju.cluster.run(MODEL, GRID, whole, part="2/5").finished
    assert stamps(whole, ".") == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": ju.Wright(WRIGHT, mutation=0.1)}, "model.mutation.rate is 0.0, not 0.1"),
        ({"model": ju.Wright(ju.Pairwise(WRIGHT.linear, WRIGHT.pairs, 1e-9))}, "landscape.offset"),
        ({"starts": TIED}, "starts.axes"),
        ({"max_steps": 5}, "max_steps"),
        ({"tile": 100}, "has tiles of 980 starts"),
        ({"part": "0/3"}, "with I from 1 to N"),
    ],
)
def test_another_job_is_refused_and_the_store_untouched(change, message, whole):
    before = stamps(whole, ".")
    with pytest.raises(ju.InputError, match=message):
        ju.cluster.run(**{"model": MODEL, "starts": GRID, "path": whole} | change)
    assert stamps(whole, ".") == before


def test_what_is_no_store_is_refused_and_untouched(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    xarray.Dataset({"labels": ("x", [1])}).to_zarr(tmp_path / "theirs.zarr", consolidated=False)
    before = stamps(tmp_path, ".")
    for target in (tmp_path, tmp_path / "notes.txt", tmp_path / "theirs.zarr"):
        assert "is not a store" in refusal(f"{COMMAND} --out {target}")
        assert ("add a header" if target.is_file() else "is not a store") in refusal(
            f"info {target}"
        )
    assert "make it first" in refusal(f"{COMMAND} --out {tmp_path}/typo/map.zarr")
    assert "give --out" in refusal(f"{COMMAND} --part 1/2")
    assert "--part 9/8" in refusal(f"{COMMAND} --out {tmp_path}/a.zarr --part 9/8")
    assert "--out" in refusal(f"{COMMAND} --out {tmp_path}/a.zarr --population 10")
    assert stamps(tmp_path, ".") == before


def test_a_newer_format_is_refused(whole, path):
    root = shutil.copytree(whole, path) / "zarr.json"
    root.write_text(root.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(ju.InputError, match="upgrade jax-umda"):
        ju.cluster.load(path)


def test_the_commands_on_a_store(path, tmp_path, whole):
    picture = tmp_path / "map.png"
    assert "3 of 7 tiles" in printed(f"{COMMAND} --out {path} --part 1/3 --plot {picture}")
    assert not picture.exists()
    printed(f"plot {path} --out {picture} --shade")
    assert picture.stat().st_size > 10_000
    assert record(f"info {path}")["not_computed"] == 3920
    finished = record(f"{COMMAND} --out {path}")
    assert finished == record(f"info {path}")
    assert finished["attractors"] == record(COMMAND)["attractors"]
    assert finished["job"]["starts"]["size"] == [90, 70]
    assert contents(path) == contents(whole)


class Chain(ju.Landscape):
    """Too large to tabulate."""

    weight: float
    n_loci = 30

    def __call__(self, x):
        return self.mean_fitness(x)

    def mean_fitness(self, p):
        return 1 + self.weight * jnp.sum(p)


def test_a_landscape_that_is_code_is_known_by_its_values(path):
    ju.cluster.run(ju.Wright(Chain(1.0)), ju.Sobol(50), path)
    assert record(f"info {path}")["attractors"][0]["genotype"] == "1" * 30
    with pytest.raises(ju.InputError, match="another job"):
        ju.cluster.run(ju.Wright(Chain(1.001)), ju.Sobol(50), path)


@pytest.mark.parametrize(
    "value",
    [
        ju.Wright(ju.Boltzmann(ju.landscapes.jump(5), 2), mutation=ju.BayesPrior(2, 100)),
        ju.Wright(ju.landscapes.leading_ones(4), selection=ju.Tournament(3), mutation=ju.Margins()),
        ju.Wright(
            ju.Factors(3, [(0, 1), (2,)], [np.ones((2, 3)), [1, 2]]),
            selection=ju.Truncation(0.3),
            mutation=ju.AdditiveMutation([0.1, 0.2, 0.3]),
        ),
        ju.Wright(ju.Table(np.arange(512.0).reshape(8, 8, 8))),
        ju.Grid([(0, 1), 3], (4, 5), [0, 0, 0.1, 0], window=(0.2, 0.3)),
        ju.Grid.affine([1, 0, 0.2, 0.2], [[-1, 1, 0, 0]], 7),
    ],
)
def test_a_job_is_rebuilt_from_its_recipe(value):
    again = built(unpack(pack(recipe_of(value))))
    assert repr(again) == repr(value)
    assert json.dumps(outline(recipe_of(again))) == json.dumps(outline(recipe_of(value)))


def test_tiles_cover_any_shape_once():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shape, most = tuple(rng.integers(1, 9, rng.integers(1, 5)).tolist()), rng.integers(1, 99)
        tiling, cells = Tiling.of(shape, 4, most), np.arange(np.prod(shape)).reshape(shape)
        tiles = [cells[tiling.region(i)].ravel().tolist() for i in range(tiling.tiles)]
        assert tiles == [list(tiling.stretch(i)) for i in range(tiling.tiles)]
        assert np.concatenate(tiles).tolist() == cells.ravel().tolist()
        assert max(map(len, tiles)) <= most


@pytest.mark.parametrize(
    ("tasks", "step", "ranks"),
    [([1, 2, 3], 1, 1), ([0, 1, 2], 1, 2), ([4, 6, 8], 2, 1), ([3], 1, 1), ([2, 3, 7], 1, 2)],
)
def test_the_tasks_of_any_job_array_cover_every_tile(tasks, step, ranks, monkeypatch):
    array = {"MIN": tasks[0], "MAX": tasks[-1], "COUNT": len(tasks), "STEP": step}
    taken = []
    for task in tasks:
        for rank in range(ranks):
            variables = {f"ARRAY_TASK_{name}": x for name, x in (array | {"ID": task}).items()}
            for name, value in (variables | {"PROCID": rank, "STEP_NUM_TASKS": ranks}).items():
                monkeypatch.setenv(f"SLURM_{name}", str(value))
            taken += own_tiles(50)
    times = len(tasks) if 7 in tasks else 1  # With gaps, each task tries all.
    assert sorted(taken) == sorted(list(range(50)) * times)
