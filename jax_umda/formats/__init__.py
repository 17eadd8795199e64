"""Readers of files."""

from .counts import Counts, load_counts
from .samples import load_samples

__all__ = ["Counts", "load_counts", "load_samples"]
