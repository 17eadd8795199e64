"""The shares of outcomes, as bars or as a legend."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from .canvas import as_text, figure_of, unbox

_LONGEST_NAME = 24


class Entry(NamedTuple):
    """One line of a legend, or one bar."""

    name: str
    share: float
    colour: np.ndarray
    fitness: float | None = None
    interval: np.ndarray | None = None


def shortened(name: str) -> str:
    return as_text(
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}…{name[-8:]}"
    )


def draw_legend(ax: Axes, entries: list[Entry]) -> None:
    rows = [("genotype", "fitness", "share")]
    for entry in entries:
        fitness = "" if entry.fitness is None else f"{entry.fitness:.4g}"
        rows.append((entry.name, fitness, percent(entry.share)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{a:<{widths[0]}} {b:>{widths[1]}} {c:>{widths[2] + 1}}" for a, b, c in rows]
    keys = [Patch(facecolor=tuple(entry.colour), edgecolor="0.3", lw=0.5) for entry in entries]
    ax.legend(
        [Patch(visible=False), *keys],
        lines,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        frameon=False,
        handlelength=1.2,
        prop={"family": "monospace", "size": 9},
    )


def plot_shares(entries: list[Entry], whole: str, ax: Axes | None = None) -> Figure:
    figure, ax = figure_of(ax, 6.4, 1.2 + 0.35 * len(entries))
    for place, entry in enumerate(entries):
        error = None if entry.interval is None else abs(entry.interval - entry.share)[:, None]
        bar = ax.barh(place, entry.share, xerr=error, color=entry.colour, edgecolor="0.3", lw=0.5)
        ax.bar_label(bar, [percent(entry.share)], padding=3, size="small")
    names = [x.name + ("" if x.fitness is None else f"  ({x.fitness:.4g})") for x in entries]
    ax.set_yticks(range(len(entries)), names, family="monospace")
    ax.set(xlabel=f"share of {whole}", ylabel="genotype (fitness)", xmargin=0.12)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.invert_yaxis()
    unbox(ax)
    return figure


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"{100 * share:.1g}%"
