"""The time loops."""

from .optimize import Found, optimize
from .sample import sample
from .samples import Samples, SamplingWarning
from .search import Search
from .simulate import Run, simulate

__all__ = ["Found", "Run", "Samples", "SamplingWarning", "Search", "optimize", "sample", "simulate"]
