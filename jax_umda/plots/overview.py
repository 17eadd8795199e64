"""Figures of a landscape's survey, and of the linkage check."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..landscapes.checks import InputError
from ..studies.linkage import Linkage
from ..studies.overview import Overview
from .canvas import new_figure, unbox
from .colours import PALETTE
from .shares import percent


def plot_epistasis(overview: Overview) -> Figure:
    """The share of variance at each order."""
    if (shares := overview.variance_by_order) is None:
        raise InputError("The variance by order needs every genotype, or a sum of small terms.")
    figure, ax = new_figure(6.4, 3.2)
    bars = ax.bar(np.arange(len(shares)) + 1, shares, color=PALETTE[4])
    ax.bar_label(bars, [percent(x) if x >= 0.001 else "" for x in shares], padding=2, size="small")
    ax.set(xlabel="loci that act together", ylabel="share of variance", ylim=(0, 1.08))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    unbox(ax)
    return figure


def plot_linkage(check: Linkage) -> Figure:
    """The agreement of the two models against the rate of outcrossing."""
    figure, ax = new_figure(6.4, 3.2)
    errors = abs(check.interval - check.agreement[:, None]).T
    ax.errorbar(check.outcrossing, check.agreement, errors, fmt="o-", color=PALETTE[4], capsize=3)
    ax.set(xlabel="share of children from outcrossing", ylabel="starts that agree", ylim=(0, 1.04))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    unbox(ax)
    return figure
