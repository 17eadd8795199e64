"""Pictures of a basin map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from ..basins.attractors import Attractors
from ..basins.grid import Grid
from ..basins.ranking import Label
from ..basins.result import BasinMap
from .canvas import figure_of, label_slice, new_figure
from .colours import attractor_colours, ink_on
from .landscape import plot_landscape
from .shares import Entry, draw_legend, plot_shares, shortened

_CODE_COLOURS = {Label.NOT_COMPUTED: 0.9, Label.INVALID: 0.0, Label.UNFINISHED: 1.0}
_MOST_PIXELS = 1024
_DARKEST = 0.35
_LONGEST_TAG = 10
_TAG_CELLS = 96


def plot_basins(
    basins: BasinMap, *, shade: bool = False, flow: bool = False, ax: Axes | None = None
) -> Figure:
    """The basins of a grid with one or two axes, and for any other starts their shares.

    With `shade`, a start is darker the more steps it took. With `flow`, the figure also has a
    panel of mean fitness and the flow.
    """
    if flow:
        figure, (left, ax) = new_figure(14.4, 5.8 + 0.7 * shade, columns=2)
        plot_landscape(basins.model, basins.starts, ax=left)
    colours, listed = attractor_colours(basins.model.landscape, basins.attractors)
    entries = _entries(basins, colours, listed)
    axes = np.ndim(basins.labels)
    if not (axes == 2 or (axes == 1 and isinstance(basins.starts, Grid))):
        return plot_shares(entries, f"{basins.count:,} starts", ax)
    figure, ax = figure_of(ax, 8.6, (6.0 if axes == 2 else 3.2) + 0.7 * shade)
    labels = _thinned(basins.labels, _MOST_PIXELS)
    _draw_map(figure, ax, basins, labels.T, colours, shade)
    if axes == 2:
        _tag_basins(ax, _thinned(labels, _TAG_CELLS).T, basins.attractors, colours, listed)
    draw_legend(ax, entries)
    return figure


def _entries(basins: BasinMap, colours: np.ndarray, listed: np.ndarray) -> list[Entry]:
    entries = []
    for row, found in zip(listed, basins.attractors[listed], strict=True):
        name = shortened(found.genotype) + ("" if found.kind == "stable" else f" {found.kind}")
        entries.append(Entry(name, found.fraction, colours[row], found.fitness, found.interval))
    if others := len(colours) - len(listed):
        share = np.delete(basins.attractors.fraction, listed).sum()
        entries.append(Entry(f"{others:,} more", share, np.full(3, 0.85)))
    for code in Label:
        if count := getattr(basins, code.name.lower()):
            colour = np.full(3, _CODE_COLOURS[code])
            entries.append(Entry(code.name.lower().replace("_", " "), count / basins.count, colour))
    return entries


def _draw_map(
    figure: Figure, ax: Axes, basins: BasinMap, labels: np.ndarray, colours: np.ndarray, shade: bool
) -> None:
    codes = np.repeat([[grey] for _, grey in sorted(_CODE_COLOURS.items())], 3, 1)
    image = np.vstack([colours, codes]).astype(np.float32)[labels]
    if shade:
        steps = _thinned(basins.steps, _MOST_PIXELS).T
        steps = steps.clip(min=steps.min(initial=steps.max(initial=1), where=steps > 0))
        scale = LogNorm(steps.min(), max(2 * steps.min(), np.quantile(steps, 0.999)), clip=True)
        image *= 1 - (1 - _DARKEST) * np.asarray(scale(steps))[..., None]
        greys = LinearSegmentedColormap.from_list("steps", ["white", str(_DARKEST)])
        key = ScalarMappable(scale, greys)
        figure.colorbar(key, ax=ax, location="bottom", aspect=40, label="generations to a label")
    if isinstance(basins.starts, Grid):
        frame = basins.starts.frame(basins.model.landscape.alleles)
        window = [*frame.window.ravel(), 0, 1]
        label_slice(ax, frame, basins.model.landscape.about)
    else:
        window = [edge - 0.5 for cells in basins.labels.shape for edge in (0, cells)]
        ax.set(xlabel="first index", ylabel="second index")
    extent = window[0], window[1], window[2], window[3]
    pixels = (255 * image).round().astype(np.uint8)
    ax.imshow(pixels, origin="lower", extent=extent, aspect="auto", interpolation="nearest")
    ax.set_box_aspect(1 if basins.labels.ndim == 2 else 0.25)
    ax.yaxis.set_visible(basins.labels.ndim == 2)


def _thinned(cells: Any, most: int) -> np.ndarray:
    """An even sample of a grid's cells, with two axes."""
    counts = [(size, min(size, most)) for size in cells.shape]
    picks = [(2 * np.arange(kept) + 1) * size // (2 * kept) for size, kept in counts]
    return cells[np.ix_(*picks)].reshape(len(picks[0]), -1)


def _tag_basins(
    ax: Axes, labels: np.ndarray, found: Attractors, colours: np.ndarray, listed: np.ndarray
) -> None:
    """Write each genotype where its basin has most room, so that colour is not the only key."""
    from scipy.ndimage import distance_transform_edt

    cell = 1 / np.array(labels.shape)
    for row, name in zip(listed, found[listed].genotype, strict=True):
        room = distance_transform_edt(np.pad(labels == row, 1), cell)[1:-1, 1:-1]
        if len(name) <= _LONGEST_TAG and room.max() > cell.max() + 0.011 * max(len(name), 3):
            y, x = (np.array(np.unravel_index(room.argmax(), room.shape)) + 0.5) * cell
            ink = ink_on(colours[row])
            ax.text(
                x, y, shortened(name), color=ink, ha="center", va="center", transform=ax.transAxes
            )
