"""From a catalogue's provisional numbers to the final, ordered table of attractors."""

import enum
import math
from typing import NamedTuple

import numpy as np

from ..equilibria import plateaus
from ..equilibria.records import fittest_first
from ..equilibria.regions import MARGINAL, eigenvalues
from ..landscapes.lanes import from_lanes, one_hot
from ..models.plan import BasinPlan
from ..theory.intervals import wilson
from .attractors import Attractors
from .catalogue import Catalogue
from .record import FIRST_LIMIT, Verdict


class Label(enum.IntEnum):
    """The labels of starts that have no attractor."""

    UNFINISHED = -1
    """No limit was established within `max_steps`."""
    INVALID = -2
    """The orbit met W = 0 or a negative marginal fitness, or left the cube."""
    NOT_COMPUTED = -3


class _Limits(NamedTuple):
    """The first axis of each field has a place for each limit."""

    number: np.ndarray
    anchor: np.ndarray
    free: np.ndarray
    fitness: np.ndarray
    rank: np.ndarray
    unstable: np.ndarray
    period: np.ndarray


def rank(catalogue: Catalogue, counts: np.ndarray, sampled: bool) -> tuple[Attractors, np.ndarray]:
    """The attractors that were reached, and the final label of each provisional number."""
    plan = catalogue.plan
    labels = np.full(len(counts), Label.INVALID, np.int32)
    labels[Verdict.UNFINISHED] = Label.UNFINISHED
    reached = FIRST_LIMIT + np.flatnonzero(counts[FIRST_LIMIT:])
    interior = np.isin(reached, list(catalogue.orbits))
    parts = [_no_limits(plan)]
    parts += [_interior(plan, number, catalogue.orbits[number]) for number in reached[interior]]
    if not interior.all():
        parts.append(
            _corners(plan, reached[~interior], catalogue.corner_genomes(reached[~interior]))
        )
    limits = _Limits(*map(np.concatenate, zip(*parts, strict=True)))

    # Corners of one plateau share an anchor, so they come out next to each other.
    places = limits.anchor.reshape(len(limits.anchor), math.prod(limits.anchor.shape[1:]))
    order = fittest_first(places, limits.rank)
    is_new = np.ones(len(order), bool)
    is_new[1:] = (places[order[1:]] != places[order[:-1]]).any(1)
    labels[limits.number[order]] = np.cumsum(is_new) - 1
    count = np.bincount(labels[limits.number], counts[limits.number]).astype(np.int64)
    limits = _Limits(*(field[order[is_new]] for field in limits))

    free = limits.free.reshape(limits.free.shape + (1,) * (limits.anchor.ndim - 2))
    conditions = [limits.period > 1, limits.free.any(1), limits.unstable]
    attractors = Attractors(
        point=np.where(free, np.nan, limits.anchor),
        kind=np.select(conditions, ["cycle", "neutral", "saddle"], "stable"),
        fitness=limits.fitness,
        period=limits.period,
        count=count,
        fraction=count / counts.sum(),
        interval=wilson(count / counts.sum(), int(counts.sum())) if sampled else None,
        anchor=limits.anchor,
        alleles=plan.model.form.alleles,
        plan=plan,
    )
    return attractors, labels


def _no_limits(plan: BasinPlan) -> _Limits:
    alleles = plan.model.form.alleles
    anchor, none = from_lanes(np.zeros((max(alleles), len(alleles), 0))), np.zeros(0, int)
    return _Limits(
        none, anchor, np.zeros((0, len(alleles)), bool), none / 1, none / 1, none > 0, none
    )


def _corners(plan: BasinPlan, numbers: np.ndarray, genomes: np.ndarray) -> _Limits:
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
    ones = np.ones_like(numbers)
    return _Limits(numbers, anchor, free.T, facts.fitness, facts.rank, facts.improvable, ones)


def _interior(plan: BasinPlan, number: int, orbit: np.ndarray) -> _Limits:
    fitness, rank, _ = plan.survey(np.moveaxis(orbit, 0, -1))
    best = fittest_first(orbit, rank)[:1]
    unstable = abs(eigenvalues(plan, orbit[0], len(orbit))).max() > 1 + MARGINAL
    anchor = from_lanes(np.moveaxis(orbit[best], 0, -1))
    scalars = fitness[best], rank[best], np.array([unstable]), np.array([len(orbit)])
    return _Limits(np.array([number]), anchor, plan.idle[None], *scalars)
