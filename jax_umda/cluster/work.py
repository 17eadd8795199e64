"""`run`: computing the tiles that a store lacks, and finishing it."""

import dataclasses
import math
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..basins.mapping import Mapper, checked_job
from ..basins.ranking import relabel
from ..basins.result import attractor_variables, axes_of
from ..formats.archive import pack
from ..formats.recipes import recipe_of
from ..landscapes.checks import InputError
from ..models.base import Model
from ..runs.workers import Crew
from .files import Files, chunk_key
from .layout import JOB, LABELS, ROOT, small_files
from .parts import Part, own_tiles
from .store import Store, Tile, is_vacant, new_header
from .stored import StoredMap, gathered
from .tiling import Tiling


def run(
    model: Model,
    starts: Any,
    path: str | os.PathLike,
    *,
    part: str | tuple[int, int] | None = None,
    max_steps: int | None = None,
    tile: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> StoredMap:
    """`basin_map`, written tile by tile into a Zarr store. The same call again resumes it.

    `part`, such as "3/8", does a share of the tiles; in a SLURM job array it is the task's own
    by default. The processes of one `srun`, or of `jax.distributed`, divide that share among them.
    Whichever worker ends last finishes the store. A `tile` has at most so many starts.
    """
    starts, shape, max_steps = checked_job(model, starts, max_steps)
    if not shape:
        raise InputError("starts is a single point: a store needs an array of them, or a Grid.")
    path, crew = Path(path).expanduser(), Crew(progress=progress)
    tiling = Tiling.of(shape, model.landscape.n_loci, tile)
    mapper = Mapper(model, starts, max_steps, crew, math.prod(tiling.chunk))
    chosen = None if part is None else Part.of(part)

    worker = _Worker(mapper, path, tiling)
    if tile is not None and worker.store.tiling != tiling:
        raise InputError(
            f"{path} has tiles of {math.prod(worker.store.tiling.chunk):,} starts: leave tile out."
        )
    worker.compute(own_tiles(worker.store.tiling.tiles, chosen))
    if not worker.store.has_every_table():
        found = gathered(worker.store, model, starts, mapper.plan)
        if found.tiles_done < found.tiles:
            return found
    return worker.finish()


class _Worker:
    """Every step is safe to repeat, and to take while another worker takes it."""

    def __init__(self, mapper: Mapper, path: Path, tiling: Tiling) -> None:
        self.mapper, self.crew = mapper, mapper.crew
        alleles = mapper.model.landscape.alleles
        self.dims, self.coordinates = axes_of(mapper.starts, alleles)
        job = {
            "model": recipe_of(mapper.model),
            "starts": recipe_of(mapper.starts.spelt_out(alleles)),
            "max_steps": mapper.max_steps,
        }
        if is_vacant(path):
            header = new_header(job, tiling) | {"finished": False}
            Files(path).create(ROOT, small_files(tiling, self.dims, self.coordinates, header)[ROOT])
        self.store = Store(path)
        self.store.require_job(job)
        self.store.files.write(JOB, pack(job))
        self._write_small_files({}, {})
        self.tiles: dict[int, Tile] = {}

    def compute(self, numbers: Any) -> None:
        """Make sure that these tiles are whole."""
        stretch = self.store.tiling.stretch
        numbers = [number for number in numbers if number not in self.tiles]
        self.crew.total += sum(len(stretch(number)) for number in numbers)

        def compute_tile(number: int) -> None:
            count = len(stretch(number))
            if tile := self.store.tile(number):
                self.crew.countdown(count)(0)
            else:
                labels, steps = np.empty((2, count), np.int32)
                census, own = self.mapper.label(stretch(number), (labels, steps))
                tile = self.store.write(
                    number, census, self.mapper.device, relabel(labels, own), steps
                )
            self.tiles[number] = tile

        self.crew.map(compute_tile, numbers)

    def finish(self) -> StoredMap:
        """Give all tiles one numbering, write the attractors, and then the mark."""
        store, mapper, numbers = self.store, self.mapper, range(self.store.tiling.tiles)
        self.compute(numbers)
        found = gathered(store, mapper.model, mapper.starts, mapper.plan, self.tiles)

        def renumber(number: int) -> None:
            store.files.write_tile(LABELS, store.tiling, number, found.labels.tile(number))

        if store.attributes().get("checksum") != (checksum := self._checksum()):
            self.crew.map(renumber, numbers)
            checksum = self._checksum()
        totals = {name: getattr(found, name) for name in ("device", "unfinished", "invalid")}
        mark = {"finished": True, **totals, "checksum": checksum}
        store.files.write(
            ROOT, self._write_small_files(attractor_variables(found.attractors), mark)
        )
        return dataclasses.replace(found, finished=True)

    def _checksum(self) -> int:
        """Of every tile, and of the final labels that were made from it."""

        def of_tile(number: int) -> list[int]:
            final = self.store.files.checksum(chunk_key(LABELS, self.store.tiling, number))
            return [*self.tiles[number].checksums, final]

        return zlib.crc32(np.array(self.crew.map(of_tile, sorted(self.tiles)), "<u4").tobytes())

    def _write_small_files(self, variables: dict[str, Any], mark: dict[str, Any]) -> bytes:
        """Write all but the root, which is returned."""
        store = self.store
        files = small_files(
            store.tiling, self.dims, self.coordinates | variables, store.header | mark
        )
        root = files.pop(ROOT)
        self.crew.map(lambda key: store.files.write(key, files[key]), list(files))
        return root
