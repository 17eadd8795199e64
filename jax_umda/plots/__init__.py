"""Figures. Each function returns a Matplotlib figure, and counts loci from 1, as the paper does."""

from .basins import plot_basins
from .fixation import plot_fixation
from .found import plot_found
from .landscape import plot_landscape
from .runs import plot_run

__all__ = ["plot_basins", "plot_fixation", "plot_found", "plot_landscape", "plot_run"]
