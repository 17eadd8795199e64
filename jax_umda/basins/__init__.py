"""Basin maps: the starts, the labelling of a tile, and the result."""

from .attractors import Attractors
from .mapping import basin_map
from .ranking import Label
from .result import BasinMap
from .starts import Grid, Sobol

__all__ = ["Attractors", "BasinMap", "Grid", "Label", "Sobol", "basin_map"]
