"""Regular grids of starts, on any affine slice of the cube."""

import copy
import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.about import About
from ..landscapes.checks import InputError, as_count, as_numbers, require, require_fractions
from ..landscapes.lanes import Alleles, as_points, existing, point_shape
from .starts import MAX_STARTS, Starts, Tiler


class Grid(Starts):
    """The centres of a regular grid's cells, on a slice of the cube.

    Each axis is a locus, by number or name, or a tuple of tied loci; by default each has an axis.
    `base` sets the other loci: a number, a whole point, or a mapping from locus to frequency.
    `size` and `window`, a `(low, high)` pair, are given once or for each axis. At a locus with
    several alleles these numbers are the frequency of allele 1, and the others share the rest.

    >>> from jax_umda.landscapes import wright
    >>> Grid(axes=[(0, 1), 3], size=2, base=0.1).points(wright())[1].tolist()
    [[0.75, 0.75, 0.1, 0.25], [0.75, 0.75, 0.1, 0.75]]
    """

    def __init__(
        self, axes: Any = None, size: Any = 256, base: Any = 0.5, *, window: Any = (0.0, 1.0)
    ) -> None:
        self.axes = None if axes is None else _as_axes(axes)
        self.size = tuple(as_count(cells, "size") for cells in np.ravel(size).tolist())
        self.base = dict(base) if isinstance(base, Mapping) else as_numbers(base, "base")
        self.window = as_numbers(window, "window")
        self.directions: np.ndarray | None = None
        if self.window.shape[-1:] != (2,) or self.window.ndim > 2:
            raise InputError(f"window is {window!r}: give (low, high), once or for each axis.")
        widths = self.window[..., 1] - self.window[..., 0]
        require(widths > 0, widths, "The width of window", "put low before high")

    @classmethod
    def affine(cls, origin: Any, directions: Any, size: Any = 256, **options: Any) -> Grid:
        """The slice `origin + sum(u[a] * directions[a])`, with each `u[a]` across its window."""
        grid = cls(None, size, as_numbers(origin, "origin"), **options)
        grid.directions = as_numbers(directions, "directions")
        if not grid.directions.size or grid.directions.shape[1:] != np.shape(origin):
            raise InputError(
                f"directions has shape {grid.directions.shape}: give a list of directions, each "
                f"of the origin's shape {np.shape(origin)}."
            )
        return grid

    def __repr__(self) -> str:
        slice_ = f"axes={self.axes}" if self.directions is None else f"directions={self.directions}"
        return f"Grid({slice_}, size={self.size}, base={self.base}, window={self.window.tolist()})"

    def shape(self, alleles: Alleles) -> tuple[int, ...]:
        shape = self.frame(alleles).shape
        as_count(math.prod(shape), "The grid's number of cells", most=MAX_STARTS)
        return shape

    def tiler(self, alleles: Alleles, capacity: int) -> Tiler:
        frame = self.frame(alleles)
        arrays = frame.origin, frame.directions, frame.window, np.array(frame.shape)
        return lambda first: _cell_centres(*arrays, first, capacity)

    def numbered(self, about: About) -> Grid:
        def number(locus: Any) -> Any:
            return about.locus(locus) if isinstance(locus, str) else locus

        grid = copy.copy(self)
        if self.axes is not None:
            grid.axes = _as_axes([list(map(number, axis)) for axis in self.axes])
        if isinstance(self.base, dict):
            grid.base = {number(locus): p for locus, p in self.base.items()}
        return grid

    def spelt_out(self, alleles: Alleles) -> Grid:
        frame = self.frame(alleles)
        if frame.axes is None:
            return Grid.affine(frame.origin, frame.directions, frame.shape, window=frame.window)
        return Grid(frame.axes, frame.shape, frame.origin, window=frame.window)

    def frame(self, alleles: Alleles) -> Frame:
        """This grid, laid in the cube of a landscape."""
        if self.directions is None:
            axes = self.axes or tuple((locus,) for locus in range(len(alleles)))
            origin, directions = _along_loci(axes, self.base, alleles)
        else:
            axes, origin, directions = None, np.asarray(self.base), self.directions
            _require_one_point(origin, alleles, "origin")
        count = len(directions)
        if len(self.size) not in (1, count) or self.window.size not in (2, 2 * count):
            raise InputError(f"The grid has {count} axes: give size and window once, or for each.")
        window = np.broadcast_to(self.window, (count, 2))
        frame = Frame(origin, directions, window, self.size * (count // len(self.size)), axes)
        frame.require_inside(alleles)
        return frame


@dataclasses.dataclass(frozen=True, eq=False)
class Frame:
    """A grid as an affine map from its axes to frequencies."""

    origin: np.ndarray
    directions: np.ndarray
    window: np.ndarray
    shape: tuple[int, ...]
    axes: tuple[tuple[int, ...], ...] | None

    def centres(self, axis: int) -> np.ndarray:
        low, high = self.window[axis]
        return low + (high - low) * ((np.arange(self.shape[axis]) + 0.5) / self.shape[axis])

    def project(self, points: np.ndarray) -> np.ndarray:
        """The coordinates of the places on the slice that are closest to `points`."""
        batch = points.shape[: points.ndim - self.origin.ndim]
        inverse = np.linalg.pinv(self.directions.reshape(len(self.shape), -1))
        return (points - self.origin).reshape(*batch, -1) @ inverse

    def require_inside(self, alleles: Alleles) -> None:
        reach = np.einsum("ae,a...->ea...", self.window, self.directions)
        for extreme in (self.origin + reach.min(0).sum(0), self.origin + reach.max(0).sum(0)):
            require_fractions(extreme.round(12), "At the grid's edge, p", "frequencies")
        if max(alleles) > 2:
            for edge in reach.swapaxes(0, 1):
                middle = self.origin + reach.mean(0).sum(0)
                as_points((middle + edge - edge.mean(0)).round(12), alleles, "the grid's p")


@functools.partial(jax.jit, static_argnames="capacity")
def _cell_centres(
    origin: Array, directions: Array, window: Array, shape: Array, first: Array, capacity: int
) -> Array:
    # Indices are floats, exact below 2**53, because XLA does not vectorise integer division.
    index, places = first + lax.iota(float, capacity), []
    for (low, high), cells in zip(window[::-1], shape[::-1].astype(float), strict=True):
        rest = jnp.floor((index + 0.5) / cells)
        places.append(low + (high - low) * ((index - rest * cells + 0.5) / cells))
        index = rest
    points = origin[None]
    for place, direction in zip(lax.optimization_barrier(places[::-1]), directions, strict=True):
        points = points + place.reshape(-1, *(1,) * origin.ndim) * direction[None]
    return points.clip(0, 1)


def _as_axes(axes: Any) -> tuple[tuple[Any, ...], ...]:
    def listed(value: Any) -> Any:
        return value if np.iterable(value) and not isinstance(value, str) else [value]

    def checked(locus: Any) -> int | str:
        return locus if isinstance(locus, str) else as_count(locus, "An axis's locus", least=0)

    groups = tuple(tuple(map(checked, listed(axis))) for axis in listed(axes))
    loci = [locus for group in groups for locus in group]
    if not groups or not all(groups) or len(set(loci)) < len(loci):
        raise InputError(f"axes is {axes!r}: give one or more axes, and use each locus only once.")
    return groups


def _along_loci(
    axes: Sequence[Sequence[int]], base: Any, alleles: Alleles
) -> tuple[np.ndarray, np.ndarray]:
    n = len(alleles)
    for locus in [
        *(locus for axis in axes for locus in axis),
        *(base if isinstance(base, dict) else ()),
    ]:
        if locus not in range(n):
            raise InputError(f"Locus {locus!r} is unknown: count from 0 to {n - 1}.")
    if isinstance(base, dict):
        base = [base.get(locus, 0.5) for locus in range(n)]
    base = point_at(base, alleles, "base")
    moves = np.array([np.isin(range(n), axis) for axis in axes], float)
    if base.ndim == 1:
        return base * (1 - moves.sum(0)), moves
    none, only = _mixed(np.zeros(n), base), _mixed(np.ones(n), base)
    return np.where(moves.sum(0)[:, None] > 0, none, base), moves[..., None] * (only - none)


def point_at(p: Any, alleles: Alleles, name: str) -> np.ndarray:
    """One point: given whole, or by the frequency of allele 1 at all loci or at each."""
    point = as_numbers(p, name)
    require_fractions(point, name)
    if point.shape in ((), (len(alleles),)):
        point = _mixed(point + np.zeros(len(alleles)), existing(alleles).T * 1.0)
    _require_one_point(point, alleles, name)
    return as_points(point, alleles, name)


def _mixed(share: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The point where allele 1 has `share`, and the rest keep the ratios of `others`."""
    if others.shape[1] == 2:
        return share
    is_one = np.arange(others.shape[1]) == 1
    others = others * ~is_one
    others[:, 0] += others.sum(1) == 0
    return np.where(is_one, share[:, None], (1 - share[:, None]) * others / others.sum(1)[:, None])


def _require_one_point(point: np.ndarray, alleles: Alleles, name: str) -> None:
    if point.shape != point_shape(alleles):
        raise InputError(
            f"{name} has shape {point.shape}, but the landscape has {len(alleles)} loci: "
            f"give one point, of shape {point_shape(alleles)}."
        )
