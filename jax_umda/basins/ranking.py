"""From a catalogue's provisional numbers to the final, ordered table of attractors."""

import enum
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..equilibria import plateaus
from ..equilibria.records import fittest_first
from ..equilibria.regions import MARGINAL, eigenvalues
from ..landscapes.base import Landscape
from ..landscapes.lanes import Alleles, from_lanes, one_hot
from ..models.plan import BasinPlan
from ..theory.intervals import wilson
from .attractors import Attractors
from .catalogue import Catalogue
from .record import FIRST_LIMIT, Verdict

_RELABEL_CHUNK = 2**16
_SAME_POINT = 1e-9
"""Two kinds of device agree on a point to within this share."""


class Label(enum.IntEnum):
    """The labels of starts that have no attractor."""

    UNFINISHED = -1
    """No limit was established within `max_steps`."""
    INVALID = -2
    """The orbit met W = 0 or a negative marginal fitness, or left the cube."""
    NOT_COMPUTED = -3


class Limits(NamedTuple):
    """The first axis of each field has a place for each limit."""

    anchor: np.ndarray
    free: np.ndarray
    fitness: np.ndarray
    rank: np.ndarray
    unstable: np.ndarray
    period: np.ndarray


class Census(NamedTuple):
    """The attractors that some starts reached, in their final order, and how many reached each."""

    limits: Limits
    reached: np.ndarray
    unfinished: int
    invalid: int

    @property
    def starts(self) -> int:
        return int(self.reached.sum()) + self.unfinished + self.invalid

    def attractors(self, total: int, sampled: bool, land: Landscape, plan: Any) -> Attractors:
        """The table for users, with shares of `total` starts."""
        limits, fraction = self.limits, self.reached / total
        free = limits.free.reshape(limits.free.shape + (1,) * (limits.anchor.ndim - 2))
        conditions = [limits.period > 1, limits.free.any(1), limits.unstable]
        return Attractors(
            point=np.where(free, np.nan, limits.anchor),
            kind=np.select(conditions, ["cycle", "neutral", "saddle"], "stable"),
            fitness=limits.fitness,
            period=limits.period,
            count=self.reached,
            fraction=fraction,
            interval=wilson(fraction, total) if sampled and total == self.starts else None,
            anchor=limits.anchor,
            alleles=land.alleles,
            about=land.about,
            plan=plan,
        )


def empty_census(alleles: Alleles) -> Census:
    anchor, none = from_lanes(np.zeros((max(alleles), len(alleles), 0))), np.zeros(0, int)
    limits = Limits(anchor, np.zeros((0, len(alleles)), bool), none / 1, none / 1, none > 0, none)
    return Census(limits, none, 0, 0)


def census_of(catalogue: Catalogue, counts: np.ndarray) -> tuple[Census, np.ndarray]:
    """From the count of each provisional number: the census, and each number's label."""
    plan = catalogue.plan
    reached = FIRST_LIMIT + np.flatnonzero(counts[FIRST_LIMIT:])
    with catalogue.lock:
        inside = np.isin(reached, list(catalogue.orbits))
        orbits = [catalogue.orbits[number] for number in reached[inside].tolist()]
        genomes = catalogue.corner_genomes(reached[~inside])
    parts = [empty_census(plan.model.form.alleles).limits]
    parts += [_interior(plan, orbit) for orbit in orbits]
    parts += [_corners(plan, genomes)] if genomes.size else []
    return ranked(parts, np.concatenate([reached[inside], reached[~inside]]), counts)


def ranked(
    parts: Sequence[Limits], numbers: np.ndarray, counts: np.ndarray
) -> tuple[Census, np.ndarray]:
    """The same, given the limits of the `numbers` that were reached."""
    labels = np.full(len(counts), Label.INVALID, np.int32)
    labels[Verdict.UNFINISHED] = Label.UNFINISHED
    limits, count, labels[numbers] = _distinct(parts, counts[numbers])
    unfinished, invalid = (
        int(counts[labels == x].sum()) for x in (Label.UNFINISHED, Label.INVALID)
    )
    return Census(limits, count, unfinished, invalid), labels


def merged(parts: Sequence[Census]) -> tuple[Census, list[np.ndarray]]:
    """One census from several, and for each of those an array from its labels to the new."""
    tables, counts, unfinished, invalid = zip(*parts, strict=True)
    limits, count, labels = _distinct(tables, np.concatenate(counts))
    codes = np.array(sorted(Label), np.int32)  # Negative indices find these.
    by_part = np.split(labels, np.cumsum([len(x) for x in counts])[:-1])
    census = Census(limits, count, sum(unfinished), sum(invalid))
    return census, [np.concatenate([part, codes]) for part in by_part]


def relabel(labels: np.ndarray, final: np.ndarray) -> np.ndarray:
    """Replace each of a row of labels by its entry in `final`, a cache's worth at a time."""
    for first in range(0, len(labels), _RELABEL_CHUNK):
        chunk = labels[first : first + _RELABEL_CHUNK]
        chunk[:] = final.take(chunk)
    return labels


def _distinct(parts: Sequence[Limits], counts: np.ndarray) -> tuple[Limits, np.ndarray, np.ndarray]:
    """The different limits in order, their counts, and the place among them of each one given."""
    limits = Limits(*map(np.concatenate, zip(*parts, strict=True)))
    # Corners of one plateau share an anchor, so they too come out next to each other.
    places = limits.anchor.reshape(len(counts), math.prod(limits.anchor.shape[1:]))
    order = fittest_first(places, limits.rank)
    places, is_new = places[order], np.ones(len(order), bool)
    is_new[1:] = (abs(np.diff(places, axis=0)) > _SAME_POINT * places[1:]).any(1)
    labels = np.empty(len(order), np.int32)
    labels[order] = np.cumsum(is_new) - 1
    count = np.bincount(labels, counts).astype(np.int64)
    return Limits(*(field[order[is_new]] for field in limits)), count, labels


def _corners(plan: BasinPlan, genomes: np.ndarray) -> Limits:
    facts = plateaus.examine(plan, genomes)
    free, flat = np.zeros(genomes.shape, bool), facts.level.any((0, 1))
    if flat.any():
        genomes[:, flat], free[:, flat] = plateaus.plateaus_of(
            plan, genomes[:, flat], facts.level[..., flat]
        )
        first = plateaus.examine(plan, genomes[:, flat])
        facts.fitness[flat], facts.rank[flat] = first.fitness, first.rank
    k = max(plan.model.form.alleles)
    anchor = (genomes.T if k == 2 else from_lanes(one_hot(genomes, k))).astype(float)
    ones = np.ones(len(anchor), int)
    return Limits(anchor, free.T, facts.fitness, facts.rank, facts.improvable, ones)


def _interior(plan: BasinPlan, orbit: np.ndarray) -> Limits:
    fitness, rank, _ = plan.survey(np.moveaxis(orbit, 0, -1))
    best = fittest_first(orbit, rank)[:1]
    unstable = abs(eigenvalues(plan, orbit[0], len(orbit))).max() > 1 + MARGINAL
    anchor = from_lanes(np.moveaxis(orbit[best], 0, -1))
    scalars = fitness[best], rank[best], np.array([unstable]), np.array([len(orbit)])
    return Limits(anchor, plan.idle[None], *scalars)
