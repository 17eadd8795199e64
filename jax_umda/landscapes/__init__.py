"""What fitness is, and the built-in problems."""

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
from .counting import OnesCount
from .factors import Factors
from .function import from_function
from .pairwise import Additive, Pairwise
from .table import Table

__all__ = [
    "Additive",
    "BlackBox",
    "Boltzmann",
    "ConvergenceError",
    "Factors",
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
    "traps",
    "wright",
]
