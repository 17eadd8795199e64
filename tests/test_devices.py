"""Several devices give the answers of one, and the hot functions lower for CUDA."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import equinox as eqx
import jax
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding, PartitionSpec

import jax_umda as ju
from jax_umda.basins import engine, grid, record, screening, sobol
from jax_umda.basins.catalogue import Catalogue
from jax_umda.basins.sizes import Sizes
from jax_umda.models.sharding import on_cpu
from jax_umda.runs import race

WRIGHT = ju.landscapes.wright()
KEY = jax.random.key(3)

several_devices = pytest.mark.skipif(jax.device_count() < 4, reason="runs in a process of its own")


@pytest.mark.skipif(jax.device_count() >= 4, reason="this is that process")
def test_in_a_process_with_four_devices():
    done = subprocess.run(
        [sys.executable, "-m", "pytest", __file__, "-q", "-k", "Four", "-p", "no:cacheprovider"],
        env=os.environ | {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"},
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert "6 passed" in done.stdout


def spy_on_devices(monkeypatch, module):
    used, advance = set(), module._advance

    def spy(*arguments):
        results = advance(*arguments)
        used.update(results[-1].devices())
        return results

    monkeypatch.setattr(module, "_advance", spy)
    return used


@several_devices
class TestFour:
    def test_a_map_uses_all_and_has_the_labels_of_one(self, monkeypatch):
        model, starts = ju.Wright(WRIGHT, mutation=0.01), ju.Sobol(50_001)
        used = spy_on_devices(monkeypatch, engine)
        with jax.default_device(jax.devices()[2]):
            one = ju.basin_map(model, starts)
        assert used == {jax.devices()[2]}
        four = ju.basin_map(model, starts)
        assert used == set(jax.devices())
        assert four.to_xarray().identical(one.to_xarray())

    def test_optimize_uses_all_and_has_the_runs_of_one(self, monkeypatch):
        model = ju.UMDA(ju.landscapes.onemax(20))
        with jax.default_device(jax.devices()[0]):
            one = ju.optimize(model, KEY, runs=301, target=20)
        used = spy_on_devices(monkeypatch, race)
        four = ju.optimize(model, KEY, runs=301, target=20)
        assert used == set(jax.devices())
        np.testing.assert_array_equal(four.generations, one.generations)

    def test_sample_uses_all_and_has_the_chains_of_one(self, monkeypatch):
        model = ju.EBT(WRIGHT, 3)
        with jax.default_device(jax.devices()[0]):
            one = ju.sample(model, KEY, draws=2, chains=7)
        used = spy_on_devices(monkeypatch, sys.modules["jax_umda.runs.sample"])
        np.testing.assert_array_equal(ju.sample(model, KEY, draws=2, chains=7).genomes, one.genomes)
        assert len(used) > 1

    @pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit])
    def test_simulate_follows_its_input(self, kind):
        mesh = jax.make_mesh((4,), ("runs",), axis_types=(kind,))
        sharding = NamedSharding(mesh, PartitionSpec(None, "runs"))
        p = np.random.default_rng(0).random((2, 8, 4), np.float32)
        spread = jax.device_put(p, sharding)
        for model in (ju.Wright(ju.Table(WRIGHT.values())), ju.UMDA(WRIGHT, 20)):
            run = ju.simulate(model, spread, 3, key=KEY)
            later = ju.simulate(model, run.state, 3, key=KEY)
            assert later.p.sharding.is_equivalent_to(sharding, 4)
            np.testing.assert_allclose(later.p, ju.simulate(model, p, 6, key=KEY).p[:, :, 3:], 1e-4)

        def final_fitness(land, p):
            return ju.simulate(ju.Wright(land), p, 3).mean_fitness.sum()

        slope = jax.jit(jax.grad(final_fitness))
        with jax.set_mesh(mesh):
            sharded = np.asarray(slope(WRIGHT, spread).linear)
        np.testing.assert_allclose(sharded, slope(WRIGHT, p).linear, 1e-4)

    def test_a_sharded_start_is_checked(self):
        mesh = jax.make_mesh((4,), ("runs",))
        p = jax.device_put(np.full((4, 4), 1.5), NamedSharding(mesh, PartitionSpec("runs")))
        with pytest.raises(ju.InputError, match="use frequencies from 0 to 1"):
            ju.simulate(ju.Wright(WRIGHT), p, 1)


def lower_for_cuda(function, *arguments):
    arrays, rest = eqx.partition(arguments, eqx.is_array)
    leaves, tree = jax.tree.flatten(arrays)

    def flat(*leaves):
        return jax.tree.leaves(function(*eqx.combine(jax.tree.unflatten(tree, leaves), rest)))

    exported = jax.export.export(jax.jit(flat), platforms=["cuda"])(*leaves)
    assert exported.platforms == ("cuda",)
    assert "callback" not in exported.mlir_module()


@pytest.fixture
def lowered(monkeypatch):
    """Lowers each compiled function for CUDA before its first call, and notes its name."""
    names = set()

    def watch(module, name):
        function = getattr(module, name)

        def call(*arguments):
            if name not in names:
                lower_for_cuda(function, *arguments)
                names.add(name)
            return function(*arguments)

        monkeypatch.setattr(module, name, call)

    watch(race, "_advance")
    watch(grid, "_cell_centres")
    watch(sobol, "_points")
    for name in ("_patterns", "_subspaces"):
        watch(screening, name)
    for name in ("_matching", "_compress", "_histogram"):
        watch(record, name)
    return names


def test_starts_screening_compaction_and_runs_lower_for_cuda(lowered):
    ju.basin_map(ju.Wright(WRIGHT), ju.Grid([0, 1], 256))
    ju.basin_map(ju.Wright(WRIGHT), ju.Sobol(8))
    ju.optimize(ju.UMDA(WRIGHT), KEY, max_generations=1)
    assert len(lowered) == 8


@pytest.mark.parametrize(
    "model",
    [
        ju.Wright(WRIGHT),
        ju.Wright(ju.landscapes.hopfield(32), mutation=0.01),
        ju.Wright(ju.Table(np.arange(1.0, 7).reshape(2, 3))),
        ju.Wright(ju.landscapes.nk(20)),
        ju.Wright(WRIGHT, selection=ju.Tournament()),
    ],
)
def test_every_stepper_of_a_gpu_lowers_for_cuda(model, x64):
    plan, alleles = model.basin_plan(on_gpu=True), model.landscape.alleles
    points, count = ju.Sobol(256).points(model.landscape), np.array(256, np.int32)
    rows = record.Rows(np.arange(256, dtype=np.int32), count)
    work = engine.Work(rows, points, None, Catalogue(plan).traps([], 8), rows.order, count, count)

    def follow(stepper, work):
        block, blank = (
            engine._empty_block(stepper, work, 256),
            record.blank_record(256, alleles, True),
        )
        return engine._advance((stepper, work, count), block, blank)

    for stepper in (*plan.fast, plan.exact):
        lower_for_cuda(follow, stepper, work)


@pytest.mark.parametrize(
    "kind", [ju.Wright, ju.UMDA, ju.PBIL, ju.FDA, partial(ju.EBT, population=40)]
)
def test_simulate_lowers_for_cuda(kind):
    model = kind(ju.landscapes.traps(6, 3))
    lower_for_cuda(lambda m, p: ju.simulate(m, p, 5, key=KEY), model, np.full((3, 6), 0.5))


def test_the_cut_for_a_gpu_gives_the_same_map(monkeypatch):
    model, starts = ju.Wright(WRIGHT, mutation=0.01), ju.Grid([0, 1], 64)
    expected = ju.basin_map(model, starts).to_xarray()
    monkeypatch.setattr(Sizes, "on", lambda *_: Sizes(2048, 2048, 64, 2**13, on_gpu=True))
    assert ju.basin_map(model, starts).to_xarray().identical(expected)


def test_a_gpu_sends_the_rows_that_are_asked_for(monkeypatch):
    monkeypatch.setattr(record, "on_cpu", lambda: False)
    tile = np.arange(2**17).reshape(-1, 2)
    for count in (1, 300, 2**14, 2**14 + 1):
        rows = np.random.default_rng(count).permutation(len(tile))[:count]
        np.testing.assert_array_equal(record.fetch(jax.device_put(tile), rows), tile[rows])


def test_the_cpu_of_a_machine_with_a_gpu_counts_as_a_cpu(monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert not on_cpu()
    for choice in ("cpu", jax.devices("cpu")[0]):
        with jax.default_device(choice):
            assert on_cpu()


def test_a_gpu_tile_fits_the_free_memory_and_leaves_the_width_alone():
    def sizes(free, starts):
        memory = {"bytes_limit": 2**36, "bytes_in_use": 2**36 - free}
        gpu = SimpleNamespace(platform="gpu", memory_stats=lambda: memory)
        return Sizes.on(SimpleNamespace(devices=[gpu], size=2), 4 * starts)

    form = WRIGHT.prepared()
    roomy, tight, small = sizes(2**36, 10**10), sizes(2**30, 10**10), sizes(2**36, 1000)
    assert tight.capacity(form) * 4 * 8 * 2 < 2**30 / 8
    assert tight.capacity(form) < small.capacity(form) < roomy.capacity(form)
    assert tight.width(form) == small.width(form) == roomy.width(form)
