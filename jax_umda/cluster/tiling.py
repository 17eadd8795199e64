"""How a map is cut into tiles. A tile is one Zarr chunk, and one unbroken stretch of starts."""

import math
from typing import NamedTuple

import numpy as np

from ..landscapes.checks import InputError, as_count
from ..landscapes.lanes import floor_power

MAX_TILES = 2**20
MAX_TILE = 2**26

_FEWEST_TILES, _SMALLEST_TILE, _TILE_FREQUENCIES = 64, 2**10, 2**24


class Tiling(NamedTuple):
    shape: tuple[int, ...]
    chunk: tuple[int, ...]

    @classmethod
    def of(cls, shape: tuple[int, ...], n_loci: int, starts: int | None = None) -> Tiling:
        """Tiles of at most so many starts. The default depends on the job alone."""
        total = math.prod(shape)
        if starts is None:
            largest = max(_TILE_FREQUENCIES / max(n_loci, 4), 8 * total / MAX_TILES)
            starts = floor_power(min(max(total / _FEWEST_TILES, _SMALLEST_TILE), largest, MAX_TILE))
        room, chunk = as_count(starts, "tile", most=MAX_TILE), []
        for cells in reversed(shape):
            chunk.append(max(1, min(cells, room)))
            room //= cells
        tiling = cls(shape, tuple(reversed(chunk)))
        if tiling.tiles > MAX_TILES:
            raise InputError(
                f"tile is {starts:,}, which cuts {total:,} starts into more than {MAX_TILES:,} "
                "tiles: make it larger."
            )
        return tiling

    @property
    def grid(self) -> tuple[int, ...]:
        return tuple(-(-cells // size) for cells, size in zip(self.shape, self.chunk, strict=True))

    @property
    def tiles(self) -> int:
        return math.prod(self.grid)

    def place(self, tile: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(tile, self.grid)))

    def region(self, tile: int) -> tuple[slice, ...]:
        axes = zip(self.place(tile), self.chunk, self.shape, strict=True)
        return tuple(slice(i * size, min((i + 1) * size, cells)) for i, size, cells in axes)

    def stretch(self, tile: int) -> range:
        """The numbers of a tile's starts."""
        region = self.region(tile)
        first = int(np.ravel_multi_index([side.start for side in region], self.shape))
        return range(first, first + math.prod(side.stop - side.start for side in region))
