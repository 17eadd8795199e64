"""A store's small files: the Zarr metadata, the coordinates and the table of attractors."""

import warnings
from typing import Any

import numpy as np

from ..basins.ranking import Label
from ..basins.result import LABEL_CODES
from .tiling import Tiling

ROOT, JOB = "zarr.json", "tiles/job.npz"
LABELS, STEPS, OWN_LABELS = "labels", "steps", "tiles/labels"


def table_key(tile: int) -> str:
    return f"tiles/attractors/{tile}.npz"


def small_files(
    tiling: Tiling, dims: list[str], variables: dict[str, Any], attributes: dict[str, Any]
) -> dict[str, bytes]:
    """The bytes of each, made in memory so that they can be written one by one, the root last."""
    import xarray  # These are slow to import, and a reader needs neither.
    import zarr
    from zarr.codecs import BloscCodec, Crc32cCodec

    buffers: dict[str, Any] = {}
    memory = zarr.storage.MemoryStore(buffers)
    dataset = xarray.Dataset(variables, attrs=attributes)
    dataset.to_zarr(memory, zarr_format=3, consolidated=False, write_empty_chunks=True)
    for name in (LABELS, STEPS, OWN_LABELS):
        zarr.create_array(
            memory,
            name=name,
            shape=tiling.shape,
            chunks=tiling.chunk,
            dtype=np.int32,
            fill_value=-1 if name == STEPS else int(Label.NOT_COMPUTED),
            compressors=[BloscCodec(cname="zstd", clevel=1, shuffle="shuffle"), Crc32cCodec()],
            dimension_names=dims,
            attributes={} if name == STEPS else dict(LABEL_CODES),
        )
    with warnings.catch_warnings():  # xarray expects this index, which the standard leaves out.
        warnings.filterwarnings("ignore", "Consolidated metadata")
        zarr.consolidate_metadata(memory)
    return {key: buffer.to_bytes() for key, buffer in buffers.items()}
