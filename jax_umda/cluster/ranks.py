"""The processes of one `srun`, which pool their counts through `jax.distributed`."""

import itertools
import math
import os
import re
from collections.abc import Callable
from typing import Any

import jax
from jax._src.distributed import global_state

from ..basins.mapping import Mapper, checked_job
from ..basins.ranking import merged
from ..basins.result import BasinMap
from ..formats.archive import pack, unpack
from ..models.base import Model
from ..runs.workers import Crew
from .parts import rank, slurm_number
from .store import census_data, census_from

_FIRST_PORT, _PORTS = 61440, 4096
_PATIENCE_MS = 2**31 - 1
_calls = itertools.count()


def connect() -> None:
    """Under `srun`, start `jax.distributed`, listening on one address. Call it before any work."""
    number, processes = rank()
    if processes == 1 or jax.distributed.is_initialized():
        return
    host = "127.0.0.1"
    if slurm_number("STEP_NUM_NODES", 1) > 1:
        host = re.sub(r"\[(\d+)[^]]*]", r"\1", os.environ["SLURM_STEP_NODELIST"]).split(",")[0]
    port = _FIRST_PORT + (61 * slurm_number("JOB_ID", 0) + slurm_number("STEP_ID", 0)) % _PORTS
    jax.config.update("jax_cpu_collectives_implementation", None)  # They would open more ports.
    jax.distributed.initialize(
        f"{host}:{port}",
        processes,
        number - 1,
        cluster_detection_method="deactivate",
        coordinator_bind_address=f"{host}:{port}",
    )


def shares(
    model: Model,
    starts: Any,
    *,
    max_steps: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> BasinMap:
    """`basin_map` with `shares_only`, divided among the processes of `jax.distributed`.

    Every process must call it alike, and each gets the whole result.
    """
    starts, shape, max_steps = checked_job(model, starts, max_steps)
    me, processes, total = jax.process_index(), jax.process_count(), math.prod(shape)
    stretch = range(total * me // processes, total * (me + 1) // processes)
    mapper = Mapper(model, starts, max_steps, Crew(len(stretch), progress), len(stretch))
    census, _ = mapper.spread(stretch)
    if processes == 1:
        return mapper.result(census)

    # Unlike a collective, the coordinator's table waits for a process however slow it is.
    table, name = global_state.client, f"jax-umda/{next(_calls)}"
    assert table is not None
    table.key_value_set_bytes(f"{name}/{me}", pack(census_data(census)))
    posts = [
        table.blocking_key_value_get_bytes(f"{name}/{i}", _PATIENCE_MS) for i in range(processes)
    ]
    return mapper.result(merged([census_from(unpack(post)) for post in posts])[0])
