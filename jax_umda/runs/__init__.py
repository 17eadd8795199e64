"""The time loops."""

from .simulate import Run, simulate

__all__ = ["Run", "simulate"]
