"""The outcome of `optimize`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..runs.optimize import Found
from .canvas import new_figure, unbox
from .colours import PALETTE
from .runs import draw_run

_BLUE = PALETTE[4]
_MOST_BINS, _MOST_TICKS = 30, 2


def plot_found(found: Found) -> Figure:
    """Hitting times and best fitnesses, beside mean fitness and frequencies if they were traced."""
    if found.trace is None:
        figure, (times, bests) = new_figure(10.4, 3.8, columns=2)
    else:
        figure, ((fitness, times), (frequencies, bests)) = new_figure(11.6, 6.2, 2, 2)
        draw_run(fitness, frequencies, found.trace)
    _draw_times(times, found)
    _draw_bests(bests, found.best_fitness[np.isfinite(found.best_fitness)])
    unbox(times)
    unbox(bests)
    return figure


def _draw_times(ax: Axes, found: Found) -> None:
    """Runs that did not finish keep the curve below 100%."""
    aimless = found.target is None
    times = np.sort(found.best_generation if aimless else found.generations[found.success])
    edges = [0, *times, found.generations.max() * 1.03]
    ax.stairs(
        np.arange(len(times) + 1) / len(found.success), edges, baseline=None, color=_BLUE, lw=2
    )
    reached = "their own best" if aimless else f"the target {found.target:g}"
    ax.set(xlabel="generation", ylabel=f"runs that reached {reached}", xmargin=0)
    ax.set_ylim(-0.03, 1.03)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_bests(ax: Axes, bests: np.ndarray) -> None:
    values, counts = np.unique(bests, return_counts=True)
    if len(values) > _MOST_BINS:
        ax.hist(bests, _MOST_BINS, color=_BLUE, rwidth=0.9)
    else:
        ax.vlines(values, 0, counts, color=_BLUE, lw=6)
    if len(values) <= _MOST_TICKS:
        ax.set_xticks(values, [f"{value:.6g}" for value in values])
    elif np.all(values % 1 == 0):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="best fitness", ylabel="runs", xmargin=0.1, ylim=(0, None))
