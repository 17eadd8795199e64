"""A stored map, finished or not, which is read a tile at a time."""

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from ..basins.ranking import Label, empty_census, merged, relabel
from ..basins.result import BasinMap
from ..basins.starts import Starts
from ..formats.archive import unpack
from ..formats.recipes import built
from ..landscapes.black_box import BlackBox
from ..landscapes.boltzmann import exponent_of
from ..landscapes.checks import InputError
from ..models.base import Model
from ..models.plan import BasinPlan
from .cells import Cells
from .layout import JOB, OWN_LABELS, STEPS
from .store import Store, Tile

if TYPE_CHECKING:
    import xarray


@dataclasses.dataclass(frozen=True, eq=False)
class StoredMap(BasinMap):
    """A `BasinMap` whose `labels` and `steps` stay on the disk until they are indexed.

    Until it is finished it has the attractors found so far, whose numbers may still change.
    """

    path: Path
    finished: bool
    tiles: int
    tiles_done: int
    header: dict[str, Any] = dataclasses.field(repr=False)
    """The format's version, the releases that began the store, and the job in outline."""

    def to_xarray(self) -> "xarray.Dataset":
        import xarray

        return xarray.open_zarr(self.path) if self.finished else super().to_xarray()


def load(path: str | os.PathLike) -> StoredMap:
    """Open a store that `run` has written, or is still writing."""
    store = Store(Path(path).expanduser())
    try:
        job = unpack(store.files.read(JOB))
    except InputError:
        raise InputError(f"{store.path} lacks its {JOB}: run its job again to write it.") from None
    model, starts = built(job["model"]), built(job["starts"])
    with jax.enable_x64(True):
        plan = None if isinstance(exponent_of(model.landscape), BlackBox) else model.basin_plan()
    return gathered(store, model, starts, plan)


def gathered(
    store: Store,
    model: Model,
    starts: Starts,
    plan: BasinPlan | None,
    tiles: dict[int, Tile] | None = None,
) -> StoredMap:
    """The map of some whole tiles: by default, all that the store has now."""
    tiling, marked = store.tiling, store.attributes()["finished"]
    if tiles is None:
        tiles = {i: tile for i in range(tiling.tiles) if (tile := store.tile(i, thorough=False))}
    numbers = sorted(tiles)
    parts = [empty_census(model.landscape.alleles), *(tiles[i].census for i in numbers)]
    census, (_, *finals) = merged(parts)
    final = dict(zip(numbers, finals, strict=True))

    def labels(number: int) -> np.ndarray:
        return relabel(store.files.read_tile(OWN_LABELS, tiling, number), final[number])

    def steps(number: int) -> np.ndarray:
        return store.files.read_tile(STEPS, tiling, number)

    return StoredMap.of(
        census,
        model,
        starts,
        plan,
        device=", ".join(sorted({tile.device for tile in tiles.values()})),
        labels=Cells(tiling, labels, final.keys(), Label.NOT_COMPUTED),
        steps=Cells(tiling, steps, final.keys(), -1),
        path=store.path,
        finished=marked and len(tiles) == tiling.tiles,
        tiles=tiling.tiles,
        tiles_done=len(tiles),
        header=store.header,
    )
