"""Corners as fixed points of selection alone: their stability, and the plateaus that hold them."""

from typing import NamedTuple

import numpy as np

from ..landscapes.lanes import existing, one_hot
from ..models.plan import BasinPlan

MAX_PLATEAU = 4096
"""A plateau that is not one face of the cube is explored up to this many genotypes."""

_CHUNK = 2**20


class Corners(NamedTuple):
    """Facts about genomes, which come as `(n, lanes)`. The last axis is for lanes here too."""

    fitness: np.ndarray
    rank: np.ndarray
    """A number in the same order as the fitness, which does not overflow."""
    level: np.ndarray
    """The alleles, other than its own, with which a genome would be as fit."""
    improvable: np.ndarray


def examine(plan: BasinPlan, genomes: np.ndarray) -> Corners:
    size = max(1, _CHUNK // len(genomes))
    chunks = [_examine(plan, genomes[:, i : i + size]) for i in range(0, genomes.shape[1], size)]
    return Corners(*(np.concatenate(field, -1) for field in zip(*chunks, strict=True)))


def _examine(plan: BasinPlan, genomes: np.ndarray) -> Corners:
    own = one_hot(genomes, max(plan.model.form.alleles))
    fitness, rank, marginals = plan.survey(own.astype(float))
    others = existing(plan.model.form.alleles)[..., None] & ~own
    effects, noise = np.stack(marginals.effects), marginals.noise
    gains = effects - np.take_along_axis(effects, genomes[None], 0)
    level, better = others & (abs(gains) <= noise), others & (gains > noise)
    return Corners(fitness, rank, level, better.any((0, 1)))


def corner_eigenvalues(plan: BasinPlan, genomes: np.ndarray) -> np.ndarray:
    """A row for each genome: the fitness of each of its neighbours, relative to its own."""
    own = one_hot(genomes, max(plan.model.form.alleles))
    fitness = np.stack(plan.survey(own.astype(float))[2].fitness())
    ratios = fitness / np.take_along_axis(fitness, genomes[None], 0)
    others = existing(plan.model.form.alleles)[..., None] & ~own
    return ratios.T[others.T].reshape(genomes.shape[1], -1)


def plateaus_of(
    plan: BasinPlan, genomes: np.ndarray, level: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each genome, the first genome of its plateau, and the loci that vary on that plateau.

    A plateau is a largest set of equally fit genotypes that single changes connect.
    """
    span = level | one_hot(genomes, len(level))
    first, free = span.argmax(0).astype(genomes.dtype), level.sum(0) > 0
    explored: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}
    for lane in np.flatnonzero(~_is_whole_plateau(plan, genomes, span)):
        start = np.where(plan.idle, 0, genomes[:, lane]).astype(genomes.dtype)
        if start.tobytes() not in explored:
            members = _explore(plan, start)
            varying = (members != start).any(0) | plan.idle
            if len(members) > MAX_PLATEAU:
                members = start[None]
            found = members[np.lexsort(members.T[::-1])[0]], varying
            explored.update((member.tobytes(), found) for member in members)
        first[:, lane], free[:, lane] = explored[start.tobytes()]
    return first, free


def _is_whole_plateau(plan: BasinPlan, genomes: np.ndarray, span: np.ndarray) -> np.ndarray:
    """Whether no allele's gain changes over the face of `span`, so that the face is the plateau."""
    weights = span * np.random.default_rng(0).uniform(0.5, 1.5, (*span.shape[:2], 1))
    _, _, inside = plan.survey(weights / weights.sum(0))
    _, _, corner = plan.survey(one_hot(genomes, len(span)).astype(float))
    gains = [np.stack(marginals.effects) for marginals in (inside, corner)]
    gains = [effects - np.take_along_axis(effects, genomes[None], 0) for effects in gains]
    unchanged = abs(gains[0] - gains[1]) <= inside.noise
    return (unchanged | ~existing(plan.model.form.alleles)[..., None]).all((0, 1))


def _explore(plan: BasinPlan, start: np.ndarray) -> np.ndarray:
    seen, frontier = {start.tobytes(): start}, start[None]
    while len(frontier) and len(seen) <= MAX_PLATEAU:
        allele, locus, lane = np.nonzero(examine(plan, frontier.T).level & ~plan.idle[:, None])
        neighbours = frontier[lane]
        neighbours[np.arange(len(lane)), locus] = allele
        fresh = {key: genome for genome in neighbours if (key := genome.tobytes()) not in seen}
        seen.update(fresh)
        frontier = np.array(list(fresh.values()))
    return np.array(list(seen.values()))
