"""The labelling of one tile of starts."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from ..equilibria.chart import untied
from ..landscapes.lanes import existing
from ..models.plan import BasinPlan
from ..models.steppers import Stepper
from ..models.ties import signature
from . import screening
from .catalogue import TRAPS_AT_ONCE, Catalogue
from .engine import Verdict, Work, follow
from .sizes import Sizes

_PILOT = 256
_MISSES, _LAST_MISSES = 8, 256


class Labeller:
    """What all the tiles of one map share."""

    def __init__(self, plan: BasinPlan, sizes: Sizes, max_steps: int) -> None:
        self.plan, self.sizes, self.max_steps = plan, sizes, max_steps
        self.catalogue = Catalogue(plan)
        self.steppers = [
            jax.device_put(dataclasses.replace(stepper, stride=min(stepper.stride, max_steps)))
            for stepper in (*plan.fast, plan.exact)
        ]

    def label(
        self, points: Any, count: int, report: Callable[[int], None]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The provisional number of each start's limit, and its steps."""
        points = jax.device_put(points)
        leader, tied = self._screen(points, count)
        verdicts, steps = np.empty((2, count), np.int32)
        if leader is None or not tied.any():
            groups = [(None, None)]
        else:
            groups = [(leader, np.flatnonzero(tied)), (None, np.flatnonzero(~tied))]
        for leader, lanes in groups:
            _Group(self, points, leader, verdicts, steps, report).settle(lanes)
        return verdicts, steps

    def _screen(self, points: Any, count: int) -> tuple[Any, np.ndarray]:
        options = np.array(count), self.sizes.width(self.plan.model.form), not self.plan.proves_corners
        if points.ndim == 2:
            suspect = np.asarray(screening.may_be_tied(points, *options))[:count]
            if not suspect.any():
                return None, suspect
        leader, tied = screening.subspaces(self.plan.model, points, *options)
        return leader, np.asarray(tied)[:count]


class _Pass(NamedTuple):
    """Starts to follow from their beginning, with the regions that they may be caught in."""

    lanes: np.ndarray | None
    regions: Sequence[int]
    patience: np.ndarray | None = None


@dataclasses.dataclass
class _Group:
    """Starts of a tile that all have ties, or all have none.

    A label comes only from a proof or a region. An orbit that rests outside the regions is
    searched from and then followed again, so its steps do not depend on when its region was found.
    """

    job: Labeller
    points: Any
    leader: Any
    verdicts: np.ndarray
    steps: np.ndarray
    report: Callable[[int], None]

    @property
    def uses_regions(self) -> bool:
        return self.leader is not None or not self.job.plan.proves_corners

    def settle(self, lanes: np.ndarray | None) -> None:
        """Label these starts of the tile; None stands for all."""
        count = len(self.verdicts if lanes is None else lanes)
        if self.uses_regions and count > 8 * _PILOT:  # A few go first, to find the main attractors.
            pilots = np.linspace(0, count - 1, _PILOT).astype(int)
            self.settle(pilots if lanes is None else lanes[pilots])
        known = range(min(TRAPS_AT_ONCE, len(self.job.catalogue.regions)))
        passes = [_Pass(lanes, known)] if count else []
        while passes:
            current = passes.pop()
            if rested := self._run(current):
                resting, freq = map(np.concatenate, zip(*rested, strict=True))
                passes += self._reconsider(current, resting, freq)

    def _run(self, current: _Pass) -> list[tuple[np.ndarray, np.ndarray]]:
        """Take a pass through the steppers. Returns the starts that rest, and where they do."""
        *fast, exact = self.job.steppers
        lanes, failed, rested = current.lanes, [], []
        for stepper in fast:
            left = self._follow(stepper, lanes, current, rested)
            failed.append(left[self.verdicts[left] == Verdict.FAILED])
            lanes = left[self.verdicts[left] == Verdict.TOO_LONG]
        left = self._follow(exact, np.concatenate(failed) if fast else lanes, current, rested)
        self.verdicts[left[self.verdicts[left] == Verdict.FAILED]] = Verdict.INVALID
        return rested

    def _follow(
        self, stepper: Stepper, lanes: np.ndarray | None, current: _Pass, rested: list
    ) -> np.ndarray:
        """Record one stepper's verdicts. Returns the starts for which it found no limit."""
        job, capacity = self.job, len(self.points)
        count = len(self.verdicts if lanes is None else lanes)
        if not count:
            return np.zeros(0, int)
        order = np.arange(capacity, dtype=np.int32)
        if lanes is not None:
            order[:count] = lanes
        traps = patience = None
        if self.uses_regions:
            traps = job.catalogue.traps(current.regions)
            patience = np.zeros(capacity, np.int32)
            if current.patience is not None:
                patience[:count] = current.patience[order[:count]]
        limit = np.array(job.max_steps, np.int32)
        work = Work(np.array(count, np.int32), order, self.points, self.leader, patience, traps, limit)
        waiting = len(self.verdicts) - count
        done = follow(stepper, work, job.sizes, lambda finished: self.report(waiting + finished))

        rows = np.asarray(done.rows)[:count]
        verdicts = rows[:, 0].copy()
        if job.catalogue.code.extra_words and (corners := verdicts == Verdict.CORNER).any():
            verdicts[corners] = job.catalogue.number_corners(rows[corners, 2:])
        where = slice(None) if lanes is None else lanes
        self.verdicts[where], self.steps[where] = verdicts, rows[:, 1]
        left = np.flatnonzero(verdicts <= Verdict.RESTING)
        if len(resting := left[verdicts[left] == Verdict.RESTING]):
            rested.append((order[resting], np.asarray(done.rests)[resting]))
        return order[left]

    def _reconsider(self, last: _Pass, lanes: np.ndarray, freq: np.ndarray) -> list[_Pass]:
        """Search from resting orbits, and plan the passes that follow them further."""
        job, catalogue = self.job, self.job.catalogue
        if self.leader is None:
            leader = np.broadcast_to(untied(existing(job.plan.model.form.alleles)), freq.shape)
            subspace = np.zeros(len(lanes), np.int32)
        else:
            leader = np.asarray(self.leader)[lanes]
            subspace = signature(np.moveaxis(leader, 0, -1))
        steps = self.steps[lanes].astype(np.int64)
        spent = steps + max(stepper.stride for stepper in job.steppers) > job.max_steps
        catalogue.search(freq, leader, subspace, _LAST_MISSES if spent.any() else _MISSES)
        closest, inside = catalogue.nearest(freq, subspace)

        patience = np.zeros(len(self.verdicts), np.int32) if last.patience is None else last.patience
        again = ~spent | (inside & ~np.isin(closest, last.regions))
        self.verdicts[lanes[~again]] = Verdict.UNFINISHED
        patience[lanes] = np.minimum(4 * steps, 2**31 - 1)
        lanes, closest = lanes[again], closest[again]
        wanted = np.unique(closest)
        passes = []
        for first in range(0, len(wanted), TRAPS_AT_ONCE):
            chosen = wanted[first : first + TRAPS_AT_ONCE]
            passes.append(_Pass(lanes[np.isin(closest, chosen)], chosen[chosen >= 0].tolist(), patience))
        return passes
