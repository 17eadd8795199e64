"""An array that is too large to hold."""

import math
from collections.abc import Callable, Container
from typing import Any

import numpy as np

from ..basins.mapping import require_keepable
from ..runs.workers import Crew
from .tiling import Tiling


class Cells:
    """A number for each start. Indexing reads only the tiles that it needs, a few at a time.

    An index is whole numbers and slices, or whole numbers and arrays of them, as in NumPy.
    """

    dtype = np.dtype(np.int32)

    def __init__(
        self, tiling: Tiling, tile: Callable[[int], np.ndarray], done: Container[int], fill: int
    ) -> None:
        self.shape, self.ndim, self.size = tiling.shape, len(tiling.shape), math.prod(tiling.shape)
        self.tile, self._tiling, self._done, self._fill = tile, tiling, done, fill

    def __repr__(self) -> str:
        return f"Cells(shape={self.shape})"

    def __len__(self) -> int:
        return self.shape[0]

    def __eq__(self, other: Any) -> Any:
        return np.asarray(self) == other

    def __ne__(self, other: Any) -> Any:
        return np.asarray(self) != other

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        require_keepable(self.size, "index a part of them")
        values = np.full(self.size, self._fill, self.dtype)

        def read(number: int) -> None:
            stretch = self._tiling.stretch(number)
            values[stretch.start : stretch.stop] = self.tile(number)

        Crew().map(read, [i for i in range(self._tiling.tiles) if i in self._done])
        return np.asarray(values.reshape(self.shape), dtype)

    def __getitem__(self, index: Any) -> Any:
        places, shape = self._places(index if isinstance(index, tuple) else (index,))
        require_keepable(math.prod(shape), "index fewer")
        tiling = self._tiling
        flat = np.ravel_multi_index(places, self.shape).ravel()
        chunks = [place // size for place, size in zip(places, tiling.chunk, strict=True)]
        tiles = np.ravel_multi_index(chunks, tiling.grid).ravel()
        order = np.argsort(tiles, kind="stable")
        numbers, firsts = np.unique(tiles[order], return_index=True)
        wanted = dict(zip(numbers.tolist(), np.split(order, firsts[1:]), strict=False))
        values = np.full(len(flat), self._fill, self.dtype)

        def read(number: int) -> None:
            rows = wanted[number]
            values[rows] = self.tile(number)[flat[rows] - tiling.stretch(number).start]

        Crew().map(read, [number for number in wanted if number in self._done])
        return values.reshape(shape)[()]

    def _places(self, index: tuple[Any, ...]) -> tuple[Any, tuple[int, ...]]:
        """The places along each axis, which broadcast together, and the shape of the result."""
        index = tuple(() if len(index) == 1 and index[0] is ... else index)
        index += (slice(None),) * (self.ndim - len(index))
        sliced = [isinstance(x, slice) for x in index]
        if len(index) > self.ndim or (any(sliced) and any(map(np.ndim, index))):
            raise IndexError(f"Give {self.ndim} indices, and do not mix slices with arrays.")
        places = list(map(_along, index, self.shape, strict=True))
        if not any(sliced):
            return places, np.broadcast_shapes(*(place.shape for place in places))
        shape = tuple(len(place) for place in places if place.ndim)
        return np.ix_(*map(np.ravel, places)), shape


def _along(index: Any, cells: int) -> np.ndarray:
    if isinstance(index, slice):
        require_keepable(len(range(cells)[index]), "index fewer")
        return np.arange(*index.indices(cells))
    place = np.asarray(index)
    if place.dtype.kind not in "iu" or ((place < -cells) | (place >= cells)).any():
        raise IndexError(f"An axis has {cells:,} cells: index it with whole numbers in that range.")
    return place.astype(np.int64) % cells
