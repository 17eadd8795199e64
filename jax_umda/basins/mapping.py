"""`basin_map`: spreading tiles over the cores and devices, and gathering their labels."""

import math
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from ..landscapes.checks import InputError, as_count, require_concrete
from ..models.base import Model
from ..models.genotypes import GenotypeDynamics
from ..runs.simulate import require_model
from ..runs.workers import Crew
from .labelling import MAX_STEPS, WrightMethod
from .linked import LinkedMethod
from .ranking import Census, relabel
from .result import BasinMap
from .sizes import Sizes
from .starts import Starts, as_starts

MAX_LABELS = 2**30
MAX_LOCI = 2048


def basin_map(
    model: Model,
    starts: Any,
    *,
    max_steps: int | None = None,
    shares_only: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> BasinMap:
    """Find the attractor that each start leads to, in float64, on every local device.

    `starts` is an array of points, a `Grid` or a `Sobol` sample. With `shares_only`, nothing is
    kept for each start. `progress` is called now and then with the starts done and their total.

    >>> import jax_umda as ju
    >>> basins = basin_map(ju.Wright(ju.landscapes.wright()), ju.Sobol(2**16))
    >>> basins.attractors[0].genotype, round(basins.attractors[0].fraction, 2)
    ('1100', 0.35)
    """
    starts, shape, max_steps = checked_job(model, starts, max_steps)
    total = math.prod(shape)
    if not shares_only:
        require_keepable(total, "use fewer, ask for shares only, or write them to a store")
    mapper = Mapper(model, starts, max_steps, Crew(total, progress), total)
    if shares_only:
        return mapper.result(mapper.spread(range(total))[0])

    labels, steps = np.empty(total, np.int32), np.empty(total, np.int32)
    census, final = mapper.spread(range(total), (labels, steps))
    size = mapper.capacity
    mapper.crew.map(lambda i: relabel(labels[i : i + size], final), range(0, total, size))
    return mapper.result(census, labels.reshape(shape), steps.reshape(shape))


def checked_job(model: Any, starts: Any, max_steps: Any) -> tuple[Starts, tuple[int, ...], Any]:
    """The starts of a map, the shape of their labels, and the limit on steps."""
    require_model(model)
    require_concrete(model, "basin_map")
    alleles = model.landscape.alleles
    as_count(len(alleles), "The number of loci of a basin map", most=MAX_LOCI)
    starts = as_starts(starts, model.landscape)
    return starts, starts.shape(alleles), None if max_steps is None else as_max_steps(max_steps)


def as_max_steps(value: Any) -> int:
    return as_count(value, "max_steps", most=MAX_STEPS)


def require_keepable(count: int, remedy: str) -> None:
    if count > MAX_LABELS:
        raise InputError(
            f"{count:,} starts are more than the {MAX_LABELS:,} whose labels may be kept: {remedy}."
        )


class Mapper:
    """Labels stretches of one map's starts, of which none is longer than `longest`."""

    def __init__(
        self, model: Model, starts: Starts, max_steps: int | None, crew: Crew, longest: int
    ) -> None:
        self.model, self.starts, self.max_steps, self.crew = model, starts, max_steps, crew
        self.device, alleles = crew.devices[0].device_kind, model.landscape.alleles
        with jax.enable_x64(True):
            self.plan: Any = model.basin_plan(crew.devices[0].platform != "cpu")
            kind: Any = LinkedMethod if isinstance(model, GenotypeDynamics) else WrightMethod
            self._method = kind(self.plan, max_steps, Sizes.on(crew, longest * len(alleles)))
        self.capacity = self._method.capacity
        self._tiler = starts.tiler(alleles, self.capacity)

    def spread(self, stretch: range, kept: Any = ()) -> tuple[Census, np.ndarray]:
        """Like `label`, with the whole crew: in equal tiles, as few as keep it busy to the end."""
        tiles = self.crew.size * math.ceil(len(stretch) / (self.capacity * self.crew.size))
        least = min(4 * self._method.width, self.capacity)
        size = max(math.ceil(len(stretch) / max(tiles, 1)), least)
        return self.label(stretch, kept, size, self.crew.map)

    def label(
        self, stretch: range, kept: Any = (), size: int = 0, each: Callable = map
    ) -> tuple[Census, np.ndarray]:
        """The census of a stretch of starts, and the label in it of each provisional number.

        If `kept` is a pair of arrays, it is filled with those numbers and the steps.
        """
        size, counts = size or self.capacity, np.zeros(0, np.int64)

        def label_tile(first: int) -> None:
            nonlocal counts
            count = len(stretch[first : first + size])
            report = self.crew.countdown(count)
            entries, more = self._method.label(self._tiler(stretch[first]), count, report)
            for column, array in enumerate(kept):
                array[first : first + count] = np.asarray(entries)[:count, column]
            with self.crew.lock:
                shorter, counts = sorted((counts, more), key=len)
                counts[: len(shorter)] += shorter
            report(0)

        list(each(label_tile, range(0, len(stretch), size)))
        with jax.enable_x64(True):
            return self._method.census(counts)

    def result(self, census: Census, labels: Any = None, steps: Any = None) -> BasinMap:
        return BasinMap.of(census, self.model, self.starts, self.plan, self.device, labels, steps)
