"""One generation: selection, mutation and Wright's equation."""

from .base import Model, State
from .mutation import AdditiveMutation, BayesPrior, Mutation
from .selection import Proportionate
from .wright import Wright

__all__ = [
    "AdditiveMutation",
    "BayesPrior",
    "Model",
    "Mutation",
    "Proportionate",
    "State",
    "Wright",
]
