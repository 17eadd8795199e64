"""Chains of `sample`."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..runs.samples import Samples
from .canvas import new_figure, unbox
from .colours import PALETTE

_CHAINS, _POINTS = 4, 1000


def plot_samples(samples: Samples) -> Figure:
    """A few chains' traces and distributions, beside their mean frequencies or their clusters."""
    figure, (trace, spread, third) = new_figure(12, 3.8, columns=3)
    logs = np.where(np.isfinite(samples.mean_log_fitness), samples.mean_log_fitness, np.nan)[
        :_CHAINS
    ]
    draws = np.arange(0, samples.draws, -(-samples.draws // _POINTS))
    edges = np.histogram_bin_edges(logs[~np.isnan(logs)], 30)
    for chain, values in enumerate(logs):
        style = {"color": PALETTE[[0, 1, 2, 6][chain]], "label": f"chain {chain + 1}"}
        trace.plot(draws + 1, values[draws], lw=0.7, marker="." * (len(draws) < 50), **style)
        spread.stairs(np.histogram(values, edges)[0] / len(values), edges, **style)
        if "frequencies" in samples.summaries:
            p = samples.frequencies[chain].mean(0)
            p = p if p.ndim == 1 else 1 - p[:, 0]
            third.plot(np.arange(len(p)) + 1, p, "o", ms=4, alpha=0.8, **style)
            third.set(
                xlabel="locus", ylabel="mean frequency of alleles other than 0", ylim=(-0.03, 1.03)
            )
        else:
            counts = np.bincount(samples.clusters[chain]) / samples.draws
            third.plot(np.arange(1, len(counts)), counts[1:], "o-", ms=4, **style)
            third.set(xlabel="different genomes", ylabel="share of draws")
    third.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    trace.set(xlabel="draw", ylabel="mean log fitness", xmargin=0.01)
    spread.set(xlabel="mean log fitness", ylabel="share of draws")
    spread.legend(frameon=False)
    for ax in (trace, spread, third):
        unbox(ax)
    return figure
