"""Fixed points, and their changes along a sweep."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..equilibria.fixed import FixedPoints
from ..studies.sweep import Sweep
from .canvas import as_text, locus_symbol, new_figure, unbox
from .colours import PALETTE, genotype_colours
from .shares import shortened

_MOST_ROWS, _MOST_NAMED = 48, 24
_KIND_COLOURS = {
    "stable": PALETTE[4],
    "saddle": "0.45",
    "source": PALETTE[5],
    "neutral": PALETTE[2],
}
_MARKERS = {"fold": "o", "pitchfork": "^", "transcritical": "s", "period doubling": "D"}
_UNSTABLE = {"color": "0.55", "ls": "--", "lw": 1}


def plot_fixed_points(found: FixedPoints) -> Figure:
    """A row for each point, with its frequencies and eigenvalues. Of many, the most stable."""
    shown = found[np.sort(np.argsort(found.unstable, kind="stable")[:_MOST_ROWS])]
    figure, (left, right) = new_figure(9, 1.6 + 0.2 * len(shown), columns=2)
    p = shown.point.reshape(len(shown), int(np.prod(shown.point.shape[1:])))
    width = p.shape[1] / len(found.alleles)
    extent = 0.5, 0.5 + p.shape[1] / width, len(p) - 0.5, -0.5
    image = left.imshow(p, "cividis", vmin=0, vmax=1, aspect="auto", extent=extent)
    figure.colorbar(image, ax=left, label="frequency")
    names = [f"{x.kind}, W = {x.fitness:.4g}" for x in shown]
    left.set_yticks(range(len(shown)), names, size="small")
    left.set(xlabel="locus")
    left.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if 0 < len(found.about.names) <= _MOST_NAMED:
        left.set_xticks(
            np.arange(len(found.alleles)) + 1, map(as_text, found.about.names), rotation=90
        )
    for row, x in enumerate(shown):
        moduli = abs(x.eigenvalues)
        right.plot(moduli, np.full(len(moduli), row), "o", color=_KIND_COLOURS[x.kind], alpha=0.6)
    right.axvline(1, color="0.2", lw=0.8)
    right.set(xlabel="modulus of eigenvalue", ylim=left.get_ylim(), yticks=[])
    unbox(right)
    if len(shown) < len(found):
        figure.suptitle(f"The {len(shown)} most stable of {len(found):,}", size="medium")
    return figure


def plot_sweep(sweep: Sweep, label: str = "parameter") -> Figure:
    """Mean fitness and the first locus along each branch, above any basin shares."""
    rows = 2 + bool(sweep.shares)
    figure, axes = new_figure(8.6, 2.9 * rows, rows)
    stable = [branch.name for branch in sweep.branches if branch.kind == "stable"]
    names = list(dict.fromkeys([*stable, *sweep.shares]))[: len(PALETTE)]
    colours = dict(
        zip(names, map(tuple, genotype_colours(sweep.model.landscape, names)), strict=True)
    )
    for branch in reversed(sweep.branches):
        style: Any = {"color": colours.get(branch.name, "0.2"), "lw": 2.2}
        style = style if branch.kind == "stable" else _UNSTABLE
        axes[0].plot(branch.values, branch.fitness, **style)
        axes[1].plot(branch.values, _first_locus(branch.points), **style)
    keys = [Line2D([], [], color=colours[name], lw=2.2, label=shortened(name)) for name in names]
    keys.append(Line2D([], [], label="unstable", **_UNSTABLE))  # type: ignore[arg-type]
    for kind in dict.fromkeys(event.kind for event in sweep.bifurcations):
        events = [event for event in sweep.bifurcations if event.kind == kind]
        values, points = [x.value for x in events], np.array([x.point for x in events])
        marks = {
            "marker": _MARKERS.get(kind, "X"),
            "ls": "",
            "color": "black",
            "mfc": "white",
            "ms": 5,
        }
        keys += axes[0].plot(values, [x.fitness for x in events], label=kind, **marks)
        axes[1].plot(values, _first_locus(points), **marks)
    axes[0].set(ylabel="mean fitness $W$")
    axes[1].set(ylabel=locus_symbol(0, sweep.model.landscape.about), ylim=(-0.04, 1.04))
    if sweep.shares:
        _draw_shares(axes[2], sweep, colours)
    for ax in axes:
        ax.sharex(axes[0])
        ax.margins(x=0)
        unbox(ax)
    axes[-1].set(xlabel=label)
    figure.legend(handles=keys, loc="outside right upper", frameon=False)
    return figure


def _draw_shares(ax: Axes, sweep: Sweep, colours: dict[str, tuple[float, ...]]) -> None:
    names = [name for name in colours if name in sweep.shares]
    shares = [sweep.shares[name] for name in names]
    fills: Any = [*(colours[name] for name in names), "0.85"]
    ax.stackplot(sweep.values, *shares, 1 - np.sum(shares, 0), colors=fills, step="mid", lw=0)
    ax.set(ylabel="share of starts", ylim=(0, 1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _first_locus(points: np.ndarray) -> np.ndarray:
    return points[:, 0] if points.ndim == 2 else points[:, 0, 1]
