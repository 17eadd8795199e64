"""A store: the job that it belongs to, and its tiles.

A tile is its steps, its labels in its own numbering, and its own table of attractors. The table
is written last and vouches for the other two, so a tile is either whole or counts as missing.
"""

import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from ..basins.ranking import Census, Limits
from ..formats.archive import outline, pack, unpack
from ..formats.files import require_version
from ..landscapes.checks import InputError
from .files import Files, chunk_key
from .layout import OWN_LABELS, ROOT, STEPS, table_key
from .tiling import Tiling

FORMAT, FORMAT_VERSION = "jax-umda basin map", 1

_MARK = "finished", "device", "unfinished", "invalid", "checksum"
_BEING_CREATED = {f"{ROOT}.__lock"}


class Tile(NamedTuple):
    census: Census
    device: str
    checksums: list[int]


class Store:
    def __init__(self, path: Path) -> None:
        self.path, self.files = path, Files(path)
        self.header = {name: x for name, x in self.attributes().items() if name not in _MARK}
        self.tiling = Tiling(tuple(self.header["shape"]), tuple(self.header["tile"]))

    def attributes(self) -> dict[str, Any]:
        """The root's attributes as they are now: the header, and the mark of a finished store."""
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist.")
        try:
            attributes = json.loads((self.path / ROOT).read_bytes())["attributes"]
            ours = attributes["format"] == FORMAT
        except FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError:
            ours = False
        if not ours:
            raise InputError(f"{self.path} is not a store of jax-umda, and is left as it is.")
        require_version(self.path, attributes, FORMAT, FORMAT_VERSION)
        return attributes

    def require_job(self, job: dict[str, Any]) -> None:
        if difference := _difference(self.header["job"], outline(job)):
            raise InputError(
                f"{self.path} belongs to another job, and is left as it is: {difference}. "
                "Repeat its own job, or name another store."
            )

    def write(self, number: int, census: Census, device: str, labels: Any, steps: Any) -> Tile:
        self.files.write_tile(STEPS, self.tiling, number, steps)
        self.files.write_tile(OWN_LABELS, self.tiling, number, labels)
        keys = self._chunk_keys(number)
        checksums = list(map(self.files.checksum, keys))
        table = {
            "census": census_data(census),
            "device": device,
            "sizes": list(map(self.files.size, keys)),
            "checksums": checksums,
        }
        self.files.write(table_key(number), pack(table))
        return Tile(census, device, checksums)

    def tile(self, number: int, thorough: bool = True) -> Tile | None:
        """A tile's table, if the tile is whole: by its checksums, or only by its sizes."""
        try:
            table = unpack(self.files.read(table_key(number)))
        except InputError:
            return None
        name, measure = (
            ("checksums", self.files.checksum) if thorough else ("sizes", self.files.size)
        )
        if table[name] != list(map(measure, self._chunk_keys(number))):
            return None
        return Tile(census_from(table["census"]), table["device"], table["checksums"])

    def has_every_table(self) -> bool:
        return all((self.path / table_key(number)).exists() for number in range(self.tiling.tiles))

    def _chunk_keys(self, number: int) -> list[str]:
        return [chunk_key(array, self.tiling, number) for array in (STEPS, OWN_LABELS)]


def is_vacant(path: Path) -> bool:
    """Whether a new store may be made here."""
    if not path.parent.is_dir():
        raise InputError(f"{path.parent} is not a folder: make it first.")
    return set(os.listdir(path)) <= _BEING_CREATED if path.is_dir() else not path.exists()


def new_header(job: dict[str, Any], tiling: Tiling) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "versions": {name: version(name) for name in ("jax-umda", "jax", "jaxlib")},
        **outline({"shape": tiling.shape, "tile": tiling.chunk, "job": job}),
    }


def census_data(census: Census) -> dict[str, Any]:
    return census._asdict() | {"limits": census.limits._asdict()}


def census_from(data: dict[str, Any]) -> Census:
    return Census(**data)._replace(limits=Limits(**data["limits"]))


def _difference(stored: Any, given: Any, name: str = "job") -> str | None:
    """The first thing in which two outlines differ, in words."""
    if stored == given:
        return None
    if isinstance(stored, dict) and isinstance(given, dict) and "sha256" not in stored:
        key = next(key for key in [*stored, *given] if stored.get(key) != given.get(key))
        return _difference(stored.get(key), given.get(key), f"{name}.{key}".removeprefix("job."))
    values = f"{stored}, not {given}"
    return f"its {name} is {values if len(values) < 80 else 'different'}"
