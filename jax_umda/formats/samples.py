"""Samples as a netCDF file in ArviZ's layout, with the chains' state beside the draws."""

import os
from pathlib import Path

import numpy as np

from ..landscapes.checks import InputError
from ..runs.samples import Position, Samples, entry_axes
from .files import replacing, require_version

FORMAT, FORMAT_VERSION = "jax-umda samples", 1


def save_samples(samples: Samples, path: str | os.PathLike) -> None:
    import xarray

    genomes, run, generation = samples.state
    entry = entry_axes(genomes.ndim - 2, "frequencies" in samples.summaries)
    state = {
        "genomes": (("chain", "member", *entry), genomes),
        "run": ("chain", run),
        "generation": ("chain", generation),
        "key": ("word", samples.key),
    }
    groups = {
        "/": xarray.Dataset(attrs={"format": FORMAT, "format_version": FORMAT_VERSION}),
        "posterior": samples.to_xarray(),
        "state": xarray.Dataset(state),
    }
    with replacing(path) as draft:
        xarray.DataTree.from_dict(groups).to_netcdf(draft, engine="h5netcdf")


def load_samples(path: str | os.PathLike) -> Samples:
    """Read what `Samples.save` wrote."""
    import xarray

    try:
        with xarray.open_datatree(Path(path).expanduser(), engine="h5netcdf") as opened:
            tree = opened.load()
        require_version(path, tree.attrs, FORMAT, FORMAT_VERSION)
        arrays = {str(name): x.to_numpy() for name, x in tree["posterior"].data_vars.items()}
        state = Position(*(tree["state"][name].to_numpy() for name in Position._fields))
        key, facts = np.asarray(tree["state"]["key"]), tree["posterior"].attrs
        settings = int(facts["warmup"]), int(facts["thin"]), facts["device"], facts["sampler"]
        loci = tuple(tree["posterior"].indexes.get("locus", ()))
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or holds no samples of jax-umda.") from error
    return Samples(arrays.pop("genomes", None), arrays, state, key, *settings, loci)
