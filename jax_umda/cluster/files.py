"""A store's files. TensorStore writes each whole or not at all, and flushes it to the disk."""

import contextlib
import functools
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorstore

from .tiling import Tiling


class StoreError(OSError):
    """A store that could not be read or written, as on a full disk."""


class Files:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._spec = {"driver": "file", "path": f"{path.resolve()}/"}
        self._files = tensorstore.KvStore.open(self._spec).result()
        self._array = functools.cache(self._open_array)

    def read(self, key: str) -> bytes:
        """A file's bytes, of which a missing one has none."""
        with contextlib.suppress(FileNotFoundError):
            return (self.path / key).read_bytes()
        return b""

    def write(self, key: str, data: bytes) -> None:
        """Make a file hold `data`. One that does already is not touched."""
        if self.read(key) != data:
            with self._reporting("written"):
                self._files.write(key, data).result()

    def create(self, key: str, data: bytes) -> None:
        """Write a file that is missing. Of several workers that try at once, one succeeds."""
        with self._reporting("written"):
            missing = self._files.read(key).result()
            if missing.state == "missing":
                self._files.write(key, data, if_equal=missing.stamp.generation).result()

    def size(self, key: str) -> int:
        with contextlib.suppress(FileNotFoundError):
            return (self.path / key).stat().st_size
        return 0

    def checksum(self, key: str) -> int:
        return zlib.crc32(self.read(key))

    def read_tile(self, array: str, tiling: Tiling, tile: int) -> np.ndarray:
        with self._reporting("read"):
            return (
                self._chunk(array, tiling, tile)
                .read()
                .result()
                .ravel()[: len(tiling.stretch(tile))]
            )

    def write_tile(self, array: str, tiling: Tiling, tile: int, values: np.ndarray) -> None:
        with self._reporting("written"):
            chunk = self._chunk(array, tiling, tile)
            if padding := chunk.size - len(values):
                values = np.pad(values, (0, padding), constant_values=chunk.fill_value)
            values = values.reshape(chunk.shape)
            chunk.write(values, can_reference_source_data_indefinitely=True).result()

    def _chunk(self, array: str, tiling: Tiling, tile: int) -> Any:
        sides = zip(tiling.place(tile), tiling.chunk, strict=True)
        return self._array(array, tiling)[tuple(slice(i * n, (i + 1) * n) for i, n in sides)]

    def _open_array(self, array: str, tiling: Tiling) -> Any:
        """With its last chunk taken as whole, or else writing that would first read a torn one."""
        shape = np.multiply(tiling.grid, tiling.chunk).tolist()
        spec = {
            "driver": "zarr3",
            "kvstore": self._spec | {"path": f"{self._spec['path']}{array}/"},
            "metadata": json.loads(self.read(f"{array}/zarr.json")) | {"shape": shape},
        }
        return tensorstore.open(spec, open=True, assume_metadata=True).result()

    @contextlib.contextmanager
    def _reporting(self, verb: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:  # TensorStore's one kind of error.
            cause = str(error).partition(" [")[0].rpartition(": ")[2]
            raise StoreError(
                f"{self.path} could not be {verb}: {cause}. Its finished tiles are kept, so the "
                "same job will go on from them."
            ) from error


def chunk_key(array: str, tiling: Tiling, tile: int) -> str:
    return "/".join([array, "c", *map(str, tiling.place(tile))])
