"""`basin_boundary`: points on the boundaries of a map, and the saddles that they lead to."""

import dataclasses

import jax
import numpy as np

from ..basins import BasinMap, Grid
from ..basins.starts import Points
from ..equilibria.fixed import FixedPoints, described, distinct, roots_near
from ..landscapes.checks import InputError, as_count
from ..landscapes.lanes import from_lanes, to_lanes
from ..models.host import on_host
from ..models.wright import Wright, require_wright
from .edges import bisect, part

_GAP, _PARTED, _ARRIVED = 1e-12, 1e-5, 1e-3
_ROUNDS, _MOST_STEPS = 8, 10**6
_MOST_POINTS = 2**20


@dataclasses.dataclass(frozen=True, eq=False)
class Boundary:
    """Each array has a row for each point."""

    points: np.ndarray
    """Each is within 1e-12 of a boundary."""
    sides: np.ndarray
    """The labels of the two cells between which it was found."""
    saddle: np.ndarray
    """The row of `saddles` that the boundary leads to from there, or -1 if none was established."""
    saddles: FixedPoints


def basin_boundary(basins: BasinMap, *, count: int = 256) -> Boundary:
    """Bisect between neighbouring starts whose labels differ, for an even choice of `count` pairs.

    The boundary is then tracked: both sides are followed, and bisected again as they part.

    >>> import jax_umda as ju
    >>> basins = ju.basin_map(ju.Wright(ju.Table([[2, 1], [1, 2]])), ju.Grid([0], 8, base=0.3))
    >>> edge = basin_boundary(basins)
    >>> edge.points.round(9).tolist(), edge.saddles.point.round(9).tolist()
    ([[0.7, 0.3]], [[0.5, 0.5]])
    """
    gridded = isinstance(basins, BasinMap) and isinstance(basins.starts, Grid | Points)
    if not gridded or basins.labels is None:
        raise InputError("basin_boundary needs the labels of a map over a Grid or an array.")
    model, labels = require_wright(basins.model, "basin_boundary"), np.asarray(basins.labels)
    pairs = _neighbours(labels)
    count = min(len(pairs), as_count(count, "count", most=_MOST_POINTS))
    if not count:
        raise InputError("No neighbouring starts have different attractors: there is no boundary.")
    pairs = pairs[np.linspace(0, len(pairs) - 1, count).round().astype(int)]
    starts = basins.starts.points(model.landscape)
    ends = starts.reshape(-1, *starts.shape[labels.ndim :])[pairs.T]
    with jax.enable_x64(True):
        inside, outside = bisect(model, ends[0], ends[1], _GAP)
        prepared = on_host(model)
        roots, places = distinct(_tracked(model, prepared, inside, outside))
        saddles, rows = described(prepared, roots, complete=False)
    return Boundary(
        (inside + outside) / 2, labels.ravel()[pairs], np.append(rows, -1)[places], saddles
    )


def _neighbours(labels: np.ndarray) -> np.ndarray:
    """The flat indices of each pair of neighbouring cells with different attractors."""
    pairs = [np.zeros((0, 2), int)]
    for axis in range(labels.ndim):
        following = np.roll(labels, -1, axis)
        differs = (labels != following) & (labels >= 0) & (following >= 0)
        np.moveaxis(differs, axis, 0)[-1] = False
        stride = np.prod(labels.shape[axis + 1 :], dtype=int)
        pairs.append(np.flatnonzero(differs)[:, None] + [0, stride])
    return np.concatenate(pairs)


def _tracked(
    model: Wright, prepared: Wright, inside: np.ndarray, outside: np.ndarray
) -> np.ndarray:
    """The fixed point beside which each pair parts twice running, or NaN."""
    alleles, rows = model.landscape.alleles, np.arange(len(inside))
    saddles = np.full(np.moveaxis(to_lanes(inside, alleles), -1, 0).shape, np.nan)
    last = saddles.copy()
    for _ in range(_ROUNDS):
        parting = part(model, inside, outside, _PARTED, _MOST_STEPS)
        middle = np.moveaxis(parting.inside + parting.outside, -1, 0) / 2
        roots = roots_near(prepared, middle)
        roots[~(abs(roots - middle).max((1, 2)) < _ARRIVED) | (parting.steps < 0)] = np.nan
        arrived = abs(roots - last).max((1, 2)) < 1e-7
        saddles[rows[arrived]] = roots[arrived]
        if not (going := ~arrived & (parting.steps >= 0)).any():
            break
        rows, last = rows[going], roots[going]
        inside, outside = (from_lanes(freq[..., going]) for freq in parting[1:])
        inside, outside = bisect(model, inside, outside, _GAP)
    return saddles
