"""Populations of genomes that breed from each other: EBT, and Wright-Fisher to compare it with."""

from .base import BreedingModel
from .breeders import Breeder, DirichletProcess, Urn
from .ebt import EBT
from .fitness import LogFitness, MemberFitness
from .wright_fisher import WrightFisher

__all__ = [
    "EBT",
    "Breeder",
    "BreedingModel",
    "DirichletProcess",
    "LogFitness",
    "MemberFitness",
    "Urn",
    "WrightFisher",
]
