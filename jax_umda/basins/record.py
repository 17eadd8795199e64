"""What is known of each start of a tile.

A large tile stays on its device, where it is sifted and counted. A small one is left to NumPy,
which is done before those kernels would have compiled.
"""

import enum
import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..landscapes.lanes import Alleles, ceil_power, take
from ..models.sharding import on_cpu
from ..runs.compiling import compiled
from .corners import CornerCode

SMALL_TILE = 2**14
_COUNTERS = 2**13


class Verdict(enum.IntEnum):
    """How an orbit left the engine. Larger numbers than these name its limit."""

    PASSED_ON = 0
    """The stepper could not follow it, or has reached its horizon."""
    RESTING = 1
    """It has almost stopped, outside every known region."""
    UNFINISHED = 2
    INVALID = 3
    CORNER = 4
    """It ends at a corner whose code is too long to be the verdict itself."""


FIRST_LIMIT = len(Verdict)


class Rows(NamedTuple):
    """Some rows of a tile: the first `count` entries of `order`."""

    order: Any
    count: Any

    @classmethod
    def of(cls, rows: np.ndarray, capacity: int) -> Rows:
        order = np.zeros(capacity, np.int32)
        order[: len(rows)] = rows
        return cls(jax.device_put(order), np.array(len(rows), np.int32))

    def chosen(self, mask: Any, count: Any) -> Rows | None:
        """The `count` rows whose places in `order` are marked, if there are any."""
        if int(count) in (0, int(self.count)):
            return self if int(count) else None
        if len(mask) <= SMALL_TILE:
            return Rows.of(np.asarray(self.order)[np.asarray(mask)], len(mask))
        return Rows(_compress(mask, self.order), np.asarray(count))

    def array(self) -> np.ndarray:
        return np.asarray(self.order)[: int(self.count)]


class Record(NamedTuple):
    entries: Any
    """For each start: its verdict, its steps, and the words of a long corner code."""
    rests: Any
    """For each start that is resting or unfinished, its frequencies, if regions are in use."""

    def sift(self, rows: Rows, *verdicts: Verdict) -> Rows | None:
        """Those of `rows` that have one of the verdicts, if there are any."""
        if len(self.entries) <= SMALL_TILE:
            chosen = np.isin(np.asarray(self.entries)[np.asarray(rows.order), 0], verdicts)
            chosen[rows.count :] = False
            return rows.chosen(chosen, chosen.sum(dtype=np.int32))
        return rows.chosen(*_matching(self.entries, rows, verdicts))

    def tally(self, count: int, kinds: int) -> np.ndarray:
        """How many of the first `count` starts have each of the first `kinds` verdicts."""
        if len(self.entries) <= SMALL_TILE:
            return np.bincount(np.asarray(self.entries)[:count, 0], minlength=kinds)
        bins = max(64, ceil_power(kinds))
        return np.asarray(_histogram(self.entries, np.array(count), bins))[:kinds]


def blank_record(capacity: int, alleles: Alleles, with_rests: bool) -> Record:
    zeros = (
        _zeros
        if capacity > SMALL_TILE
        else lambda *given: jax.device_put(np.zeros(*given), may_alias=False)
    )
    entries = zeros((capacity, 2 + CornerCode.of(alleles).extra_words), np.int32)
    rests = zeros((capacity, max(alleles), len(alleles)), np.float64) if with_rests else None
    return Record(entries, rests)


def fetch(array: Array, rows: np.ndarray) -> np.ndarray:
    """Some rows of a tile's array. A GPU sends little more than those."""
    padded = max(SMALL_TILE, 16 ** math.ceil(math.log(len(rows), 16)))
    if on_cpu() or padded >= len(array):
        return np.asarray(array)[rows]
    return np.asarray(_take(array, np.resize(rows, padded)))[: len(rows)]


_zeros, _take = compiled(jnp.zeros), compiled(take)


@compiled
def _matching(entries: Array, rows: Rows, verdicts: tuple[Verdict, ...]) -> tuple[Array, Array]:
    found = take(entries, (rows.order, 0))
    chosen = functools.reduce(jnp.logical_or, (found == verdict for verdict in verdicts))
    chosen &= jnp.arange(len(found), dtype=jnp.int32) < rows.count
    return chosen, chosen.sum(dtype=jnp.int32)


@compiled
def _compress(chosen: Array, order: Array) -> Array:
    place = jnp.where(chosen, jnp.cumsum(chosen, dtype=jnp.int32) - 1, len(order))
    return jnp.zeros_like(order).at[place].set(order, mode="drop")


@compiled
def _histogram(entries: Array, count: Array, bins: int) -> Array:
    # Neighbouring starts add to different copies of a counter, so that they need not take turns.
    copies, row = max(1, _COUNTERS // bins), jnp.arange(len(entries), dtype=jnp.int32)
    counter = jnp.where(row < count, (row & copies - 1) * bins + entries[:, 0], copies * bins)
    counters = jnp.zeros(copies * bins, jnp.int32).at[counter].add(1, mode="drop")
    return counters.reshape(copies, bins).sum(0, dtype=jnp.int64)
