"""Trajectories against time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..runs.simulate import Run
from .canvas import locus_symbol, new_figure, unbox
from .colours import PALETTE

_MOST_LINES = 400
_DASHES = ("-", "--", "-.", ":")


def plot_run(run: Run) -> Figure:
    """Mean fitness and frequencies against time. Of a large batch, an even sample is drawn."""
    figure, (upper, lower) = new_figure(7.2, 5.6, rows=2)
    draw_run(upper, lower, run)
    return figure


def draw_run(upper: Axes, lower: Axes, run: Run) -> None:
    times = run.mean_fitness.shape[-1]
    fitness = np.reshape(run.mean_fitness, (-1, times))
    generations = np.reshape(run.generations, (-1, times))
    point = run.p.shape[run.mean_fitness.ndim :]
    p = np.reshape(run.p, (len(fitness), times, -1))
    names = [
        locus_symbol(place[0], run.about) + "".join(f"({allele})" for allele in place[1:])
        for place in np.ndindex(point)
    ]
    shown = _sample(len(p), max(1, _MOST_LINES // len(names)))
    alpha = _alpha(len(shown) * max(1, len(names) // len(PALETTE)))

    upper.sharex(lower)
    runs = _sample(len(p), _MOST_LINES)
    upper.plot(generations[runs].T, fitness[runs].T, color="0.15", alpha=_alpha(len(runs)))
    keys = []
    for entry in _sample(len(names), _MOST_LINES):
        # Dashes keep tied loci visible, where their lines lie on each other.
        style = {"color": PALETTE[entry % len(PALETTE)], "ls": _DASHES[entry % len(_DASHES)]}
        lower.plot(generations[shown].T, p[shown, :, entry].T, alpha=alpha, **style)
        keys += lower.plot([], [], label=names[entry], **style)
    if len(names) <= len(PALETTE):
        lower.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    upper.set(ylabel="mean fitness $W$", xmargin=0)
    lower.set(xlabel="generation", ylabel="frequency", ylim=(-0.03, 1.03), xmargin=0)
    for ax in (upper, lower):
        unbox(ax)


def _alpha(lines: int) -> float:
    return np.clip(2 * lines**-0.5, 0.15, 1)


def _sample(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
