"""The labelling of one tile of starts."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from ..equilibria.chart import untied
from ..landscapes.lanes import existing, from_lanes
from ..models.plan import BasinPlan
from ..models.ties import signature
from ..runs.workers import devices
from .catalogue import TRAPS_AT_ONCE, Catalogue
from .engine import Work, follow
from .ranking import Census, census_of
from .record import Record, Rows, Verdict, blank_record, fetch
from .screening import Screen
from .sizes import Sizes

MAX_STEPS = 2 * 10**9

_PILOTS = 256
_TRAPS_IN_A_KERNEL = 8


class WrightMethod:
    """Labels the tiles of Wright's equation, on any device, under one catalogue."""

    def __init__(self, plan: BasinPlan, max_steps: int | None, sizes: Sizes) -> None:
        self.width, self.capacity = sizes.width(plan.model.form), sizes.capacity(plan.model.form)
        self._catalogue = catalogue = Catalogue(plan)
        self._labeller = functools.cache(lambda device: Labeller(catalogue, sizes, max_steps))

    def label(self, points: Any, count: int, report: Callable) -> tuple[Any, np.ndarray]:
        """Each start's provisional number and steps, and how many starts have each number."""
        record = self._labeller(devices()[0]).label(points, count, report)
        return record.entries, record.tally(count, self._catalogue.size).copy()

    def census(self, counts: np.ndarray) -> tuple[Census, np.ndarray]:
        """From those counts: the census, and each provisional number's label."""
        limits = self._labeller(devices()[0]).follow_exits()
        counts = np.bincount(limits[: len(counts)], counts, len(limits)).astype(np.int64)
        census, final = census_of(self._catalogue, counts)
        return census, final[limits]


class Labeller:
    """Labels tiles on the device that is the default when it is made."""

    def __init__(self, catalogue: Catalogue, sizes: Sizes, max_steps: int | None) -> None:
        self.catalogue, self.plan, self.sizes = catalogue, catalogue.plan, sizes
        self.max_steps, self.max_work = max_steps or MAX_STEPS, max_steps or self.plan.default_work
        steppers = [
            dataclasses.replace(stepper, stride=min(stepper.stride, self.max_steps))
            for stepper in (*self.plan.fast, self.plan.exact)
        ]
        self.steppers = jax.device_put(steppers)
        self.capacity = sizes.capacity(self.plan.model.form)
        numbers = np.arange(self.capacity, dtype=np.int32)
        self.every_row, self.no_patience = jax.device_put((numbers, 0 * numbers))
        self.screen = Screen(self.plan, sizes)

    def label(self, points: Any, count: int, report: Callable[[int], None]) -> Record:
        """The provisional number of each start's limit, and its steps."""
        points, rows = jax.device_put(points), Rows(self.every_row, np.array(count, np.int32))
        leader, plain, special = self.screen(points, rows)
        tile = _Tile(self, points, leader, report)
        if plain:
            tile.settle(plain, with_ties=False)
        if special:
            tile.settle(special, with_ties=True)
        if not self.catalogue.code.extra_words:
            return tile.record
        entries = np.array(tile.record.entries)
        corners = np.flatnonzero(entries[:count, 0] == Verdict.CORNER)
        entries[corners, 0] = self.catalogue.number_corners(entries[corners, 2:])
        return Record(entries, None)

    def follow_exits(self) -> np.ndarray:
        """For each provisional number, itself or, if it is a gate's, that of the limit beyond."""
        catalogue, beyond = self.catalogue, self.catalogue.beyond
        with catalogue.lock:
            while waiting := catalogue.exits.keys() - beyond.keys():
                gate = waiting.pop()
                tile = from_lanes(catalogue.exits[gate][..., None]).repeat(self.capacity, 0)
                beyond[gate] = np.asarray(self.label(tile, 1, lambda left: None).entries)[0, 0]
            numbers, gates = np.arange(catalogue.size), list(beyond)
            numbers[gates] = list(beyond.values())
        for _ in gates:
            numbers = numbers[numbers]
        return np.where(np.isin(numbers, gates), Verdict.UNFINISHED, numbers)


class _Pass(NamedTuple):
    """Starts to follow from their beginning, with the regions that they may be caught in."""

    rows: Rows
    regions: Sequence[int]
    patience: Any


class _Tile:
    """A label comes only from a proof or a region.

    An orbit that rests outside the known regions is searched from and then followed again from its
    start, so its steps do not depend on when its region was found.
    """

    def __init__(self, job: Labeller, points: Any, leader: Any, report: Callable) -> None:
        self.job, self.points, self.leader, self.report = job, points, leader, report
        with_rests = leader is not None or not job.plan.only_corners
        self.record = blank_record(job.capacity, job.plan.model.form.alleles, with_rests)

    def settle(self, rows: Rows, with_ties: bool) -> None:
        job = self.job
        if not with_ties and job.plan.only_corners:
            rests = self.record.rests
            self.record = self.record._replace(rests=None)
            self._run(_Pass(rows, (), None), None)
            self.record = self.record._replace(rests=rests)
            return
        leader = self.leader if with_ties else None
        if not job.catalogue.regions and not job.plan.only_corners and rows.count > 8 * _PILOTS:
            pilots = rows.array()[:: rows.count // _PILOTS]  # They find the main attractors.
            self.settle(Rows.of(pilots, job.capacity), with_ties)
        passes = [
            _Pass(rows, range(min(TRAPS_AT_ONCE, len(job.catalogue.regions))), job.no_patience)
        ]
        while passes:
            current = passes.pop()
            self._run(current, leader)
            if stopped := self.record.sift(current.rows, Verdict.RESTING, Verdict.UNFINISHED):
                passes += self._reconsider(current, stopped.array(), leader)

    def _run(self, current: _Pass, leader: Any) -> None:
        """Take starts through the steppers, each passing on what it cannot follow."""
        job = self.job
        group = _TRAPS_IN_A_KERNEL if job.sizes.on_gpu else 1
        traps = None if current.patience is None else job.catalogue.traps(current.regions, group)
        rows: Rows | None = current.rows
        for stepper in job.steppers:
            if rows is None:
                break
            limits = (
                np.array(x, np.int32) for x in (job.max_steps, job.max_work // stepper.stride)
            )
            work = Work(rows, self.points, leader, traps, current.patience, *limits)
            self.record = follow(stepper, work, self.record, job.sizes, self.report)
            rows = self.record.sift(rows, Verdict.PASSED_ON)

    def _reconsider(self, last: _Pass, rows: np.ndarray, leader: Any) -> list[_Pass]:
        """Search from stopped orbits, and plan the passes that follow them further."""
        job, catalogue = self.job, self.job.catalogue
        freq = fetch(self.record.rests, rows)
        verdict, steps = fetch(self.record.entries, rows)[:, :2].T
        if leader is None:
            leader = np.broadcast_to(untied(existing(job.plan.model.form.alleles)), freq.shape)
            subspace = np.zeros(len(rows), np.int32)
        else:
            leader = fetch(leader, rows)
            subspace = signature(np.moveaxis(leader, 0, -1))
        spent = verdict == Verdict.UNFINISHED
        catalogue.search(freq, leader, subspace, steps, last=spent.any())
        closest, inside = catalogue.nearest(freq, subspace)

        patience = np.zeros(job.capacity, np.int32)
        patience[rows] = np.minimum(4.0 * steps, np.iinfo(np.int32).max)
        again = ~spent | (inside & ~np.isin(closest, last.regions))
        wanted, passes = np.unique(closest[again]), []
        for first in range(0, len(wanted), TRAPS_AT_ONCE):
            chosen = wanted[first : first + TRAPS_AT_ONCE]
            theirs = Rows.of(rows[again & np.isin(closest, chosen)], job.capacity)
            passes.append(_Pass(theirs, chosen[chosen >= 0].tolist(), patience))
        return passes
