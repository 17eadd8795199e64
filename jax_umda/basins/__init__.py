"""Basin maps: the starts, the labelling of a tile, and the result."""

from .attractors import Attractors
from .fixation import FixationMap, fixation_map
from .grid import Grid, point_at
from .mapping import as_max_steps, basin_map
from .ranking import Label
from .result import BasinMap
from .sobol import Sobol

__all__ = [
    "Attractors",
    "BasinMap",
    "FixationMap",
    "Grid",
    "Label",
    "Sobol",
    "as_max_steps",
    "basin_map",
    "fixation_map",
    "point_at",
]
