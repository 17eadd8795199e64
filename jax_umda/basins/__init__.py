"""Basin maps: the starts, the labelling of a tile, and the result."""

from .attractors import Attractors
from .mapping import as_max_steps, basin_map
from .ranking import Label
from .result import BasinMap
from .starts import Grid, Sobol, point_at

__all__ = [
    "Attractors",
    "BasinMap",
    "Grid",
    "Label",
    "Sobol",
    "as_max_steps",
    "basin_map",
    "point_at",
]
