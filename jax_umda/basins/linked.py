"""Labelling the starts of the genotype dynamics.

Rare genotypes grow by a map with no negative coefficient. So if all of them shrink at once, by
more than their own presence can change, they shrink for ever, however near a saddle they are.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..equilibria import linked
from ..landscapes.lanes import floor_power, from_lanes, in_blocks, to_lanes
from ..landscapes.scaled import Scaled
from ..models import ties
from ..models.genotypes import GenotypeDynamics, Lanes, pairs_of
from ..runs.compiling import compiled
from .ranking import Census, Limits, empty_census, ranked
from .record import FIRST_LIMIT, Verdict
from .sizes import Sizes

_RUNNING, _STEADY = -1, Verdict.RESTING
_STILL, _GONE, _LEVEL = 2e-14, 1e-15, 1e-13
"""A change of log frequency that is only rounding, a frequency of no effect, and equal fitness."""
_FIRST_STRIDE = 16


class _Limit(NamedTuple):
    number: int
    freq: np.ndarray
    free: np.ndarray
    repels: bool


class LinkedMethod:
    """Like `WrightMethod`. A corner's number is its place in the table."""

    def __init__(self, model: GenotypeDynamics, max_steps: int | None, sizes: Sizes) -> None:
        self.model, self.alleles = model, model.landscape.alleles
        work = pairs_of(self.alleles)
        self.width = floor_power(
            min(2**22 / work, 2**16) if sizes.on_gpu else min(2**16 / work, 128)
        )
        self.capacity, self._longest = 64 * self.width, max(1, 2**27 // (work * self.width))
        self.max_steps = max_steps or int(np.clip(2**32 // work, 10**4, 10**7))
        self._first_other = FIRST_LIMIT + model.landscape.n_genotypes
        self._others: list[_Limit] = []
        self._lock = threading.Lock()
        assert model.fitness is not None
        self._logs, self._values = (
            np.ravel(x) for x in (model.fitness.log(), model.fitness.value())
        )

    @property
    def size(self) -> int:
        return self._first_other + len(self._others)

    def label(self, points: Any, count: int, report: Callable) -> tuple[Any, np.ndarray]:
        freq = to_lanes(np.asarray(points)[:count], self.alleles)
        lanes = in_blocks(lambda block: _enter(self.model, block), self.width, freq)
        entries, rows, clock = np.zeros((count, 2), np.int32), np.arange(count), 0
        while len(rows):
            stride = min(max(_FIRST_STRIDE, clock // 4), self._longest, self.max_steps - clock)
            clock += stride

            def burst(*block: Any, stride: int = stride, left: int = len(rows)) -> Any:
                report(left)
                return jax.device_get(
                    _burst(self.model, Lanes(Scaled(*block[:2]), block[2]), np.array(stride))
                )

            lanes, verdict = in_blocks(burst, self.width, *lanes.freq, lanes.leader)
            for lane in np.flatnonzero(verdict == _STEADY):
                mantissa, exponent = (x[:, 0, lane] for x in lanes.freq)
                verdict[lane] = self._number(mantissa * 2.0**exponent, lanes.leader[..., lane])
            if clock == self.max_steps:
                verdict[verdict == _RUNNING] = Verdict.UNFINISHED
            entries[rows, 0], entries[rows, 1], going = verdict, clock, verdict == _RUNNING
            rows, lanes = rows[going], jax.tree.map(lambda x, going=going: x[..., going], lanes)
        return entries, np.bincount(entries[:, 0], minlength=FIRST_LIMIT)

    def census(self, counts: np.ndarray) -> tuple[Census, np.ndarray]:
        counts = np.pad(counts, (0, self.size - len(counts)))
        reached = FIRST_LIMIT + np.flatnonzero(counts[FIRST_LIMIT:])
        return ranked(
            [empty_census(self.alleles).limits, *map(self._limits, reached)], reached, counts
        )

    def _limits(self, number: Any) -> Limits:
        if number < self._first_other:
            freq = (np.arange(len(self._logs)) == number - FIRST_LIMIT) * 1.0
            free, repels = np.zeros(len(self.alleles), bool), self._repels(freq)
        else:
            _, freq, free, repels = self._others[number - self._first_other]
        rank = np.logaddexp.reduce(self._logs[freq > 0] + np.log(freq[freq > 0]))
        fitness = freq[freq > 0] @ self._values[freq > 0]
        anchor = from_lanes(linked.allele_frequencies(self.model, freq)[..., None])[0]
        facts = anchor, free, fitness, rank, repels, 1
        return Limits(*(np.array([fact]) for fact in facts))

    def _repels(self, freq: np.ndarray) -> bool:
        return bool(abs(linked.eigenvalues(self.model, freq)[-1]) > 1 + 1e-9)

    def _number(self, freq: np.ndarray, leader: np.ndarray) -> int:
        """Of a population that has stopped: a fixed point, or one of a plateau of equal fitness."""
        mutates, free = self.model.mutation.arises.any(), np.zeros(len(self.alleles), bool)
        freq = freq if mutates else np.where(freq < _GONE, 0, freq)
        if is_level := not mutates and np.ptp(self._logs[freq > 0]) <= _LEVEL:
            free = np.ptp(self.model.genotypes[freq > 0], 0) > 0
            freq = (np.arange(len(freq)) == np.argmax(freq > 0)) * 1.0
            if not free.any():
                return FIRST_LIMIT + int(freq.argmax())
        with self._lock:
            found = (
                x
                for x in self._others
                if (x.free == free).all() and np.allclose(x.freq, freq, 1e-6, 1e-12)
            )
            if (limit := next(found, None)) is None:
                freq = freq if is_level else linked.polished(self.model, freq)
                if np.isnan(freq).any():
                    return _RUNNING
                self._others.append(limit := _Limit(self.size, freq, free, self._repels(freq)))
        confined = ties.signature(leader[..., None])[0] != 0
        return limit.number if confined or is_level or not limit.repels else _RUNNING


@compiled
def _enter(model: GenotypeDynamics, freq: Array) -> Lanes:
    return model.init_lanes(Scaled.of(freq))


@compiled
def _burst(model: GenotypeDynamics, lanes: Lanes, stride: Array) -> tuple[Lanes, Array]:
    """The lanes after so many generations, and verdicts from the last one's change."""
    assert model.fitness is not None
    before, lanes = lax.fori_loop(
        0, stride, lambda _, pair: (pair[1].freq, model.step_lanes(pair[1])), (lanes.freq, lanes)
    )
    freq, none = lanes.freq.value(), (lanes.freq.mantissa == 0) & (before.mantissa == 0)
    growth = lanes.freq.over(before).value() - 1
    top = before.value().argmax(0)
    is_top = jnp.arange(len(freq))[:, None, None] == top[None]
    rest = jnp.where(is_top, 0, before.value()).sum(0, keepdims=True)
    best = model.fitness.part(model.fitness.log().argmax()).reshape(1, 1, 1)
    reach = best.over(before.times(model.fitness).total(0)).value()
    dying = growth < -jnp.maximum(16 * rest * reach, _STILL)
    at_corner = (is_top | none | dying).all(0) & ~jnp.any(model.mutation.arises)
    vanishing = (freq < _GONE) & (growth < 0) & ~jnp.any(model.mutation.arises)
    steady = (none | vanishing | (abs(growth) <= _STILL)).all(0)
    verdict = jnp.select(
        [jnp.isnan(freq).any(0), at_corner, steady],
        [Verdict.INVALID, FIRST_LIMIT + top, _STEADY],
        _RUNNING,
    )
    return lanes, verdict[0].astype(np.int32)
