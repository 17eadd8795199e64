"""The `plot` command."""

from pathlib import Path
from typing import Annotated

import typer

import jax_umda as ju

from .output import OutputOptions
from .parsing import option
from .picture_options import PictureOptions

_Store = Annotated[Path, typer.Argument(help="A store that `basins --out` wrote, finished or not.")]


def plot(
    store: _Store,
    out: Annotated[
        Path, option("The figure: PNG, PDF or SVG.", "Output", "FILE", "--plot", "--out")
    ],
    picture: PictureOptions,
) -> None:
    """Draw the basins in a store."""
    output, found = OutputOptions(plot=out), ju.cluster.load(store)
    picture.require_possible(found.model, found.starts, output)
    output.save(lambda: picture.draw(found))
