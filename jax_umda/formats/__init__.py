"""Readers of files."""

from .counts import Counts, load_counts

__all__ = ["Counts", "load_counts"]
