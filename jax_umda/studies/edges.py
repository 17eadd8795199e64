"""Pairs of points on either side of a basin boundary: narrowing them, and following them."""

import math
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..basins import basin_map
from ..landscapes.lanes import choose_lanes, in_blocks, to_lanes
from ..landscapes.scaled import Scaled
from ..models.wright import Wright
from ..runs.compiling import compiled

WIDTH = 64

_CUTS_AT_ONCE = 2**14


class Parting(NamedTuple):
    """Two orbits, when they have first come some distance apart. Lanes are on the last axis."""

    steps: Any
    """-1 if they never did."""
    inside: Any
    outside: Any


def bisect(
    model: Wright, inside: np.ndarray, outside: np.ndarray, gap: float
) -> tuple[np.ndarray, np.ndarray]:
    """Bring pairs within `gap`, keeping the first of each in its basin and the second out of it."""
    rows = np.arange(len(inside))
    parts = int(np.clip(_CUTS_AT_ONCE // len(rows), 4, 64))
    shares = np.linspace(0, 1, parts + 1).reshape(1, -1, *(1,) * (inside.ndim - 1))
    for _ in range(math.ceil(math.log(max(abs(outside - inside).max(), gap) / gap, parts))):
        cuts = (inside[:, None] + shares * (outside - inside)[:, None]).clip(0, 1)
        labels = basin_map(model, cuts[:, :-1]).labels
        last = (labels == labels[:, :1]).cumprod(1).sum(1) - 1
        inside, outside = cuts[rows, last], cuts[rows, last + 1]
    return inside, outside


def part(model: Wright, inside: np.ndarray, outside: np.ndarray, gap: float, most: int) -> Parting:
    """Follow pairs of points for at most `most` steps, until some frequency differs by `gap`."""
    pair = (to_lanes(points, model.landscape.alleles) for points in (inside, outside))
    return in_blocks(lambda *x: _part(model, np.array(gap), np.array(most), *x), WIDTH, *pair)


@compiled
def _part(model: Wright, gap: Array, most: Array, inside: Array, outside: Array) -> Parting:
    model = model.prepared(np.float64)

    def advance(state: tuple[Array, Any, Parting]) -> tuple[Array, Any, Parting]:
        steps, lanes, found = state
        lanes = model.step_lanes(lanes)
        first, second = jnp.split(lanes.freq.value(), 2, -1)
        apart = (found.steps < 0) & (abs(first - second).max((0, 1)) > gap)
        now = Parting(jnp.full(WIDTH, steps + 1), first, second)
        return steps + 1, lanes, choose_lanes(apart, now, found)

    lanes = model.init_lanes(Scaled.of(jnp.concatenate([inside, outside], -1)))
    start = jnp.int64(0), lanes, Parting(jnp.full(WIDTH, -1, np.int64), inside, outside)
    return lax.while_loop(lambda x: (x[0] < most) & (x[2].steps < 0).any(), advance, start)[2]
