"""Finite populations: UMDA and its relatives, and the samplers that they share."""

from .base import FiniteModel
from .fda import FDA
from .univariate import PBIL, UMDA, CompactGA

__all__ = ["FDA", "PBIL", "UMDA", "CompactGA", "FiniteModel"]
