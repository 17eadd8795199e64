"""`basin_map`: spreading tiles over the cores, and gathering their labels."""

import concurrent.futures
import math
import threading
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from ..landscapes.checks import InputError, as_count, require_concrete
from ..models.base import Model
from ..runs.simulate import require_model
from ..runs.workers import default_device, in_threads
from .labelling import MAX_STEPS, Labeller
from .ranking import Label, rank
from .result import BasinMap
from .sizes import Sizes
from .sobol import Sobol
from .starts import Tiler, as_starts

MAX_LABELS = 2**30
MAX_LOCI = 2048

_RELABEL_CHUNK = 2**16


def basin_map(
    model: Model,
    starts: Any,
    *,
    max_steps: int | None = None,
    shares_only: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> BasinMap:
    """Find the attractor that each start leads to, in float64.

    `starts` is an array of points, a `Grid` or a `Sobol` sample. With `shares_only`, nothing is
    kept for each start. `progress` is called now and then with the starts done and their total.

    >>> import jax_umda as ju
    >>> basins = basin_map(ju.Wright(ju.landscapes.wright()), ju.Sobol(2**16))
    >>> basins.attractors[0].genotype, round(basins.attractors[0].fraction, 2)
    ('1100', 0.35)
    """
    require_model(model)
    require_concrete(model, "basin_map")
    alleles = model.landscape.alleles
    as_count(len(alleles), "The number of loci of a basin map", most=MAX_LOCI)
    if max_steps is not None:
        max_steps = as_max_steps(max_steps)
    starts = as_starts(starts, alleles)
    shape = starts.shape(alleles)
    total = math.prod(shape)
    if total > MAX_LABELS and not shares_only:
        raise InputError(
            f"{total:,} starts are more than the {MAX_LABELS:,} whose labels may be kept: "
            "use fewer, or ask for shares only."
        )

    with jax.enable_x64(True):
        device = default_device()
        plan, sizes = model.basin_plan(device.platform != "cpu"), Sizes.on(device)
        capacity = sizes.capacity(plan.model.form)
        size = _tile_size(total, capacity, sizes.width(plan.model.form), sizes.workers)
        tally = _Tally(Labeller(plan, sizes, max_steps), total, shares_only, progress)
        tally.run(starts.tiler(alleles, capacity), size, device)
        limits = tally.labeller.follow_exits()
        counts = np.bincount(limits[: len(tally.counts)], tally.counts, len(limits)).astype(
            np.int64
        )
        attractors, final = rank(tally.labeller.catalogue, counts, isinstance(starts, Sobol))
        unfinished, invalid = (
            int(counts[final == x].sum()) for x in (Label.UNFINISHED, Label.INVALID)
        )
        final = final[limits]

    def relabel(first: int) -> None:
        chunk = tally.labels[first : first + _RELABEL_CHUNK]
        chunk[:] = final.take(chunk)

    labels = steps = None
    if tally.labels is not None and tally.steps is not None:
        in_threads(relabel, range(0, total, _RELABEL_CHUNK), sizes.workers, threading.Event())
        labels, steps = tally.labels.reshape(shape), tally.steps.reshape(shape)
    return BasinMap(
        attractors, labels, steps, total, unfinished, invalid, device.device_kind, model, starts
    )


def as_max_steps(value: Any) -> int:
    return as_count(value, "max_steps", most=MAX_STEPS)


def _tile_size(total: int, capacity: int, width: int, workers: int) -> int:
    """Equal tiles, as few as keep every worker busy to the end."""
    tiles = workers * math.ceil(total / (capacity * workers))
    return max(math.ceil(total / tiles), min(4 * width, capacity))


class _Tally:
    """Labels tiles in threads, and counts their labels."""

    def __init__(
        self, labeller: Labeller, total: int, shares_only: bool, progress: Callable | None
    ) -> None:
        self.labeller, self.total, self.progress = labeller, total, progress
        self.labels: Any = None if shares_only else np.empty(total, np.int32)
        self.steps = None if shares_only else np.empty(total, np.int32)
        self.counts = np.zeros(0, np.int64)
        self._done = 0
        self._lock, self._stop = threading.Lock(), threading.Event()

    def run(self, tiler: Tiler, size: int, device: Any) -> None:
        def work(first: int) -> None:
            with jax.enable_x64(True), jax.default_device(device):
                self._label(tiler(first), first, min(size, self.total - first))

        in_threads(work, range(0, self.total, size), self.labeller.sizes.workers, self._stop)

    def _label(self, tile: Any, first: int, count: int) -> None:
        reported = 0

        def report(left: int) -> None:
            nonlocal reported
            if self._stop.is_set():
                raise concurrent.futures.CancelledError
            with self._lock:
                self._done += max(0, count - left - reported)
                reported = max(reported, count - left)
                if self.progress:
                    self.progress(self._done, self.total)

        record = self.labeller.label(tile, count, report)
        if self.labels is not None and self.steps is not None:
            rows, entries = slice(first, first + count), np.asarray(record.entries)
            self.labels[rows], self.steps[rows] = entries[:count, :2].T
        counts = record.tally(count, self.labeller.catalogue.size)
        with self._lock:
            shorter, self.counts = sorted((self.counts, counts.copy()), key=len)
            self.counts[: len(shorter)] += shorter
        report(0)
