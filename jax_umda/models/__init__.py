"""One generation: selection, mutation, Wright's equation and the finite populations."""

from .base import Model, State
from .breeding import (
    EBT,
    Breeder,
    BreedingModel,
    DirichletProcess,
    LogFitness,
    MemberFitness,
    Urn,
    WrightFisher,
)
from .finite import FDA, PBIL, UMDA, CompactGA, FiniteModel
from .genotypes import GenotypeDynamics
from .mutation import AdditiveMutation, BayesPrior, Margins, Mutation
from .schedule import Schedule
from .selection import Proportionate, Tournament, Truncation
from .wright import Wright

__all__ = [
    "EBT",
    "FDA",
    "PBIL",
    "UMDA",
    "AdditiveMutation",
    "BayesPrior",
    "Breeder",
    "BreedingModel",
    "CompactGA",
    "DirichletProcess",
    "FiniteModel",
    "GenotypeDynamics",
    "LogFitness",
    "Margins",
    "MemberFitness",
    "Model",
    "Mutation",
    "Proportionate",
    "Schedule",
    "State",
    "Tournament",
    "Truncation",
    "Urn",
    "Wright",
    "WrightFisher",
]
