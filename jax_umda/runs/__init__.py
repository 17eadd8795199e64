"""The time loops."""

from .optimize import Found, optimize
from .search import Search
from .simulate import Run, simulate

__all__ = ["Found", "Run", "Search", "optimize", "simulate"]
