"""Fixed points, their stability, and their derivatives."""

from .fixed import FixedPoints, fixed_points
from .implicit import equilibrium

__all__ = ["FixedPoints", "equilibrium", "fixed_points"]
