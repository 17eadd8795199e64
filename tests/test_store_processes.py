"""Stores that several processes write, and that are killed meanwhile."""

import json
import multiprocessing
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import jax
import pytest

import jax_umda as ju

from .command import record
from .stores import COMMAND, GRID, MODEL, contents, launch, output, stamps

KILLS = int(os.environ.get("KILLS", 8))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "map.zarr"
    return contents(ju.cluster.run(MODEL, GRID, path, tile=140).path)


@pytest.fixture(scope="module")
def processes():
    """A context whose processes begin with their imports done."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["jax_umda.cluster.work", "xarray", "zarr", "pytest"])
    return context


def work(path, working=None, largest_file=None):
    ju.basin_map(MODEL, GRID)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if working:
        working.set()
    try:
        ju.cluster.run(MODEL, GRID, path, tile=140)
    except ju.cluster.StoreError as error:
        os._exit(3 if "File too large" in str(error) else 1)


def test_a_store_survives_signals_at_random_moments(processes, whole, tmp_path):
    rng, path, kept, seconds = random.Random(0), tmp_path / "0.zarr", {}, None
    for number in [None, signal.SIGTERM, signal.SIGINT, *[signal.SIGKILL] * KILLS, None]:
        worker = processes.Process(target=work, args=(path, working := processes.Event()))
        worker.start()
        assert working.wait(120)
        begun = time.monotonic()
        worker.join(seconds * rng.uniform(0, 0.8) if number else 120)
        if worker.is_alive():
            os.kill(worker.pid, number)
        worker.join()
        seconds = seconds or time.monotonic() - begun
        assert kept.items() <= (kept := stamps(path)).items()
        if worker.exitcode == 0:
            assert contents(path) == whole
            path, kept = tmp_path / f"{rng.random()}.zarr", {}
    assert worker.exitcode == 0


@pytest.mark.parametrize("largest_file", [100, 1000, 9000])
def test_a_store_survives_a_disk_that_takes_no_more(largest_file, processes, whole, tmp_path):
    path = tmp_path / "map.zarr"
    if largest_file == 1000:
        ju.cluster.run(MODEL, GRID, path, tile=140, part="1/2")
    worker = processes.Process(target=work, args=(path, None, largest_file))
    worker.start()
    worker.join()
    assert worker.exitcode == 3
    ju.cluster.run(MODEL, GRID, path, tile=140)
    assert contents(path) == whole


def test_workers_may_be_given_the_same_part(processes, whole, tmp_path):
    workers = [processes.Process(target=work, args=(tmp_path,)) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    assert contents(tmp_path) == whole


def under_srun(line, **variables):
    ranks = [
        launch(line, SLURM_PROCID=rank, SLURM_STEP_NUM_TASKS=2, **variables) for rank in range(2)
    ]
    return list(map(output, ranks))


def test_two_ranks_of_two_devices_write_the_same_store(whole, tmp_path):
    under_srun(f"{COMMAND} --out {tmp_path} --tile 140", JAX_NUM_CPU_DEVICES=2)
    assert contents(tmp_path) == whole


def test_two_ranks_without_a_store_pool_their_counts():
    first, second = under_srun(f"{COMMAND} --json", SLURM_JOB_ID=os.getpid())
    assert (json.loads(first), second) == (record(COMMAND), "")


def work_as_rank(rank, port, path):
    jax.config.update("jax_cpu_collectives_implementation", None)
    address = f"127.0.0.1:{port}"
    jax.distributed.initialize(address, 2, rank, coordinator_bind_address=address)
    assert ju.cluster.rank() == (rank + 1, 2)
    work(path)
    jax.distributed.shutdown()


def test_the_processes_of_jax_distributed_write_the_same_store(processes, whole, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    ranks = [processes.Process(target=work_as_rank, args=(i, port, tmp_path)) for i in (0, 1)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join()
    assert [rank.exitcode for rank in ranks] == [0, 0]
    assert contents(tmp_path) == whole


def test_the_template_of_a_job_array_needs_a_store(tmp_path):
    template = Path(__file__).parent.parent / "docs/slurm/array.sbatch"
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    refused, passed = (
        subprocess.run(["bash", template, *x], capture_output=True, text=True, env=env)
        for x in (["wright"], ["wright", "--out", tmp_path, "--help"])
    )
    assert (refused.returncode, passed.returncode) == (2, 0)
    assert "Give --out" in refused.stderr
