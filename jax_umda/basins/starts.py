"""Where orbits begin. Any stretch of the starts can be made without those before it."""

import abc
import dataclasses
import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from ..landscapes.about import About
from ..landscapes.base import Landscape
from ..landscapes.checks import InputError, require_concrete
from ..landscapes.lanes import Alleles, as_points, batch_shape, point_shape

MAX_STARTS = 2**44

type Tiler = Callable[[int], Any]
"""From the number of a start to a tile of it and those after it, padded past the last."""


class Starts(abc.ABC):
    @abc.abstractmethod
    def shape(self, alleles: Alleles) -> tuple[int, ...]:
        """The shape of the labels. Refuses starts that do not fit the landscape."""

    @abc.abstractmethod
    def tiler(self, alleles: Alleles, capacity: int) -> Tiler: ...

    def spelt_out(self, alleles: Alleles) -> Starts:
        """The same starts, in the one form that all ways to write them share."""
        return self

    def numbered(self, about: About) -> Starts:
        """The same starts, with a number in place of each locus's name."""
        return self

    def points(self, landscape: Landscape) -> np.ndarray:
        """Every start at once, shaped like the labels."""
        starts = self.numbered(landscape.about)
        shape = starts.shape(landscape.alleles)
        with jax.enable_x64(True):
            tile = starts.tiler(landscape.alleles, math.prod(shape))(0)
            return np.asarray(tile).reshape(shape + point_shape(landscape.alleles))


@dataclasses.dataclass(frozen=True, eq=False)
class Points(Starts):
    """Starts given one by one."""

    array: np.ndarray

    def shape(self, alleles: Alleles) -> tuple[int, ...]:
        return batch_shape(self.array, alleles, "starts")

    def tiler(self, alleles: Alleles, capacity: int) -> Tiler:
        rows = self.array.reshape(-1, *point_shape(alleles))

        def tile(first: int) -> np.ndarray:
            part = rows[first : first + capacity]
            if len(part) == capacity:
                return part
            padded = np.zeros((capacity, *part.shape[1:]))
            padded[: len(part)] = part
            return padded

        return tile


def as_starts(starts: Any, land: Landscape) -> Starts:
    if isinstance(starts, Starts):
        return starts.numbered(land.about)
    points = as_points(starts, land.alleles, "starts")
    require_concrete(points, "A map")
    if not points.size:
        raise InputError("starts is empty: give at least one point.")
    return Points(points)
