"""Figures and axes in one style."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..basins.grid import Frame
from ..landscapes.about import About

_MOST_NAMED = 4


def new_figure(width: float, height: float, rows: int = 1, columns: int = 1) -> tuple[Figure, Any]:
    return plt.subplots(rows, columns, figsize=(width, height), dpi=150, layout="compressed")


def figure_of(ax: Axes | None, width: float, height: float) -> tuple[Figure, Axes]:
    """The caller's axes, or new ones."""
    if ax is None:
        return new_figure(width, height)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def unbox(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def locus_symbol(locus: int, about: About) -> str:
    return as_text(about.names[locus]) if about.names else f"$p_{{{locus + 1}}}$"


def as_text(name: str) -> str:
    """A name from a file, which Matplotlib must not take for a formula or a hidden label."""
    return name.replace("$", r"\$").lstrip("_")


def label_slice(ax: Axes, frame: Frame, about: About) -> None:
    """Name a grid's axes, and say where its other loci are held."""
    names = [f"$u_{axis + 1}$" for axis in range(len(frame.shape))]
    if frame.axes:
        names = [_tied(loci, about) for loci in frame.axes]
        held = sorted(set(range(len(frame.origin))).difference(*frame.axes))
        values = frame.origin if frame.origin.ndim == 1 else frame.origin[:, 1]
        ax.set_title(_held(held, values, about))
    ax.set(**dict(zip(("xlabel", "ylabel"), names, strict=False)))
    ax.title.set_fontsize("medium")


def _tied(loci: tuple[int, ...], about: About) -> str:
    symbols = [locus_symbol(locus, about) for locus in loci]
    return " = ".join(symbols if len(loci) <= _MOST_NAMED else [*symbols[:2], "…", symbols[-1]])


def _held(loci: list[int], values: np.ndarray, about: About) -> str:
    if len(loci) <= _MOST_NAMED:
        return ",  ".join(f"{locus_symbol(locus, about)} = {values[locus]:g}" for locus in loci)
    return f"other loci at {values[loci[0]]:g}" if np.ptp(values[loci]) == 0 else ""
