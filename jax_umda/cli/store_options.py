"""The options that send a basin map to a store."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import jax_umda as ju

from .parsing import blame, option

_PANEL = "Store"
_OTHER_FORMATS = (
    ".npy",
    ".npz",
    ".csv",
    ".tsv",
    ".txt",
    ".json",
    ".nc",
    ".h5",
    ".png",
    ".pdf",
    ".svg",
)


@dataclasses.dataclass
class StoreOptions:
    out: Annotated[
        Path | None,
        option(
            "Write every label to a Zarr store. The same command resumes it.", _PANEL, "MAP.zarr"
        ),
    ] = None
    part: Annotated[
        str | None,
        option(
            "Do this share of the tiles. A SLURM job array's task knows its own.", _PANEL, "I/N"
        ),
    ] = None
    tile: Annotated[
        int | None, option("The most starts in a tile, which a kill can lose.", _PANEL, "COUNT")
    ] = None

    def __post_init__(self) -> None:
        for name in ("part", "tile"):
            if self.out is None and getattr(self, name) is not None:
                raise ju.InputError(f"--{name} divides a store: give --out.")
        if self.out is not None and self.out.suffix.lower() in _OTHER_FORMATS:
            raise ju.InputError(
                f"--out {self.out}: that is not a store, which is a Zarr folder: use .zarr."
            )
        if self.part is not None:
            with blame("--part", self.part):
                ju.cluster.Part.of(self.part)

    def run(self, model: ju.Model, starts: Any, **options: Any) -> ju.cluster.StoredMap:
        assert self.out is not None
        return ju.cluster.run(model, starts, self.out, part=self.part, tile=self.tile, **options)
