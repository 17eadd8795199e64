"""One generation: selection, mutation, Wright's equation and the finite populations."""

from .base import Model, State
from .finite import FDA, PBIL, UMDA, CompactGA, FiniteModel
from .mutation import AdditiveMutation, BayesPrior, Margins, Mutation
from .schedule import Schedule
from .selection import Proportionate, Tournament, Truncation
from .wright import Wright

__all__ = [
    "FDA",
    "PBIL",
    "UMDA",
    "AdditiveMutation",
    "BayesPrior",
    "CompactGA",
    "FiniteModel",
    "Margins",
    "Model",
    "Mutation",
    "Proportionate",
    "Schedule",
    "State",
    "Tournament",
    "Truncation",
    "Wright",
]
