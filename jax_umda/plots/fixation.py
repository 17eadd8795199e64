"""Pictures of a fixation map."""

import math

import numpy as np
from matplotlib.figure import Figure

from ..basins.fixation import FixationMap
from ..basins.grid import Frame, Grid
from ..basins.ranking import Label
from ..landscapes.about import About
from ..theory.intervals import wilson
from .canvas import label_slice, new_figure, unbox
from .colours import genotype_colours
from .shares import Entry, draw_legend, percent, plot_shares, shortened

_MOST_LISTED = 8
_RARE = 0.002
_COLUMNS = 4


def plot_fixation(fixed: FixationMap) -> Figure:
    """The commonest genotypes' odds over a grid of one or two axes, or else their shares."""
    entries, odds = _outcomes(fixed)
    if not isinstance(fixed.starts, Grid) or fixed.labels.ndim > 3:
        return plot_shares(entries, f"{fixed.labels.size:,} runs")
    frame = fixed.starts.frame(fixed.model.landscape.alleles)
    if len(frame.shape) == 2:
        return _panels(entries, odds, frame, fixed.model.landscape.about)
    figure, ax = new_figure(8.6, 4.2)
    for entry, chance in zip(entries, odds, strict=True):
        band = wilson(chance, fixed.replicates).T
        ax.fill_between(frame.centres(0), *band, color=entry.colour, alpha=0.25, lw=0)
        ax.plot(frame.centres(0), chance, color=entry.colour)
    ax.set(ylabel="probability of fixing, with 95% interval", ylim=(-0.02, 1.02), xmargin=0)
    label_slice(ax, frame, fixed.model.landscape.about)
    draw_legend(ax, entries)
    unbox(ax)
    return figure


def _outcomes(fixed: FixationMap) -> tuple[list[Entry], list[np.ndarray]]:
    """The commonest genotypes, the rest and the unfinished, and each one's odds at each start."""
    common = np.argsort(-fixed.fraction, kind="stable")[:_MOST_LISTED]
    visible = fixed.fraction[common] >= _RARE * fixed.fraction.max(initial=0)
    listed = np.sort(common[visible])
    names, intervals = fixed.genotype[listed].tolist(), fixed.fraction_interval
    colours = genotype_colours(fixed.model.landscape, names)
    entries, odds = [], []

    def add(name: str, happened: np.ndarray, colour: np.ndarray, *details: object) -> None:
        if happened.any():
            entries.append(Entry(name, happened.mean(), colour, *details))  # type: ignore[arg-type]
            odds.append(happened.mean(-1))

    for row, name, colour in zip(listed, names, colours, strict=True):
        name = shortened(name) + ("" if fixed.is_peak[row] else " no peak")
        add(name, fixed.labels == row, colour, fixed.fitness[row], intervals[row])
    others = (fixed.labels >= 0) & ~np.isin(fixed.labels, listed)
    add(f"{len(fixed.genomes) - len(listed):,} more", others, np.full(3, 0.7))
    add("unfinished", fixed.labels == Label.UNFINISHED, np.full(3, 0.2))
    return entries, odds


def _panels(entries: list[Entry], odds: list[np.ndarray], frame: Frame, about: About) -> Figure:
    rows = math.ceil(len(entries) / _COLUMNS)
    columns = math.ceil(len(entries) / rows)
    figure, grid = new_figure(3.0 * columns + 1.2, 3.1 * rows + 0.4, rows, columns)
    axes = np.ravel(grid)
    for ax, entry, chance in zip(axes, entries, odds, strict=False):
        extent = tuple(frame.window.ravel())
        image = ax.imshow(chance.T, "cividis", vmin=0, vmax=1, origin="lower", extent=extent)
        label_slice(ax, frame, about)
        figure.suptitle(ax.get_title(), size="medium")
        fitness = "" if entry.fitness is None else f" (f = {entry.fitness:.4g})"
        ax.set_title(f"{entry.name}{fitness}: {percent(entry.share)}", size="medium")
        ax.set(aspect="auto", box_aspect=1)
    for ax in axes[len(entries) :]:
        ax.set_axis_off()
    figure.colorbar(image, ax=axes, label="probability of fixing", aspect=20 * rows)
    return figure
