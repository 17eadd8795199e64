"""What fitness is, and the built-in problems."""

from .about import About
from .base import Landscape
from .black_box import BlackBox
from .boltzmann import Boltzmann
from .catalog import (
    binval,
    hopfield,
    ising,
    jump,
    lattice_glass,
    leading_ones,
    nk,
    onemax,
    spin_glass,
    traps,
    wright,
)
from .checks import ConvergenceError, InputError
from .clauses import Clauses
from .counting import OnesCount
from .factors import Factors
from .function import from_function
from .incomplete import Incomplete
from .pairwise import Additive, Pairwise
from .table import Table
from .transforms import transformed

__all__ = [
    "About",
    "Additive",
    "BlackBox",
    "Boltzmann",
    "Clauses",
    "ConvergenceError",
    "Factors",
    "Incomplete",
    "InputError",
    "Landscape",
    "OnesCount",
    "Pairwise",
    "Table",
    "binval",
    "from_function",
    "hopfield",
    "ising",
    "jump",
    "lattice_glass",
    "leading_ones",
    "nk",
    "onemax",
    "spin_glass",
    "transformed",
    "traps",
    "wright",
]
