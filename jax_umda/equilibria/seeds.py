"""Where to look for fixed points."""

import itertools

import numpy as np

from ..landscapes.base import all_genotypes, rounding
from ..landscapes.lanes import existing, one_hot
from ..landscapes.survey import tabulated
from ..models.selection import Proportionate
from ..models.wright import Wright
from .chart import push

MAX_SOLVED_LOCI = 12

_INSIDE = 1e-9


def scattered(model: Wright, count: int, seed: int) -> np.ndarray:
    """Points on faces of every dimension. Some have taken steps, which brings them near roots."""
    rng, alleles = np.random.default_rng(seed), model.landscape.alleles
    weights = rng.exponential(size=(count, max(alleles), len(alleles))) * existing(alleles)
    lost = rng.random(weights.shape) < rng.uniform(-0.2, 1.2, (count, 1, 1))
    weights[lost & (weights < weights.max(1, keepdims=True))] = 0
    freq = weights / weights.sum(1, keepdims=True)
    if model.landscape.n_genotypes <= count:
        genomes = all_genotypes(alleles)
        freq = np.concatenate([freq, np.moveaxis(one_hot(genomes.T, max(alleles)), -1, 0)])
    late = freq[: count // 8 + 1]
    stepped = np.concatenate([push(model, freq, freq, 1)[0], push(model, late, late, 256)[0]])
    stepped = stepped.clip(0, 1)
    return np.where(stepped.sum(1, keepdims=True) > 0.5, stepped, np.nan)


def solved(model: Wright) -> np.ndarray | None:
    """Every fixed point, and one point of every continuum, if they solve linear equations.

    They do under proportionate selection alone, on binary loci that interact at most in pairs.
    """
    land, n = model.landscape, model.landscape.n_loci
    plain = isinstance(model.selection, Proportionate) and not model.mutation.arises.any()
    if not plain or max(land.alleles) > 2 or n > MAX_SOLVED_LOCI:
        return None
    values, corners = tabulated(land).ravel(), all_genotypes(land.alleles)
    if not np.isfinite(values).all():
        return None
    single = 2 ** np.arange(n)[::-1]
    linear, noise = values[single] - values[0], rounding(np.float64) * abs(values).max()
    coupling = values[single | single[:, None]] - values[0] - linear - linear[:, None]
    coupling *= ~np.eye(n, dtype=bool)
    fitted = values[0] + corners @ linear + ((corners @ coupling) * corners).sum(1) / 2
    if abs(fitted - values).max() > n * n * noise:
        return None
    faces = (_on_faces(linear, coupling, free > 0, n * noise) for free in corners)
    p = np.concatenate(list(faces))
    return np.stack([1 - p, p], 1)


def _on_faces(
    linear: np.ndarray, coupling: np.ndarray, free: np.ndarray, noise: float
) -> np.ndarray:
    """The points at which W is level along the `free` loci, while the others are 0 or 1."""
    p = np.zeros((2 ** (~free).sum(), len(free)))
    p[:, ~free] = list(itertools.product((0, 1), repeat=(~free).sum()))
    if not free.any():
        return p
    wanted = -(linear + p @ coupling)[:, free]
    sizes, axes = np.linalg.eigh(coupling[np.ix_(free, free)])
    flat = abs(sizes) <= noise
    p[:, free] = (wanted @ axes[:, ~flat] / sizes[~flat]) @ axes[:, ~flat].T
    p = p[(abs(wanted @ axes[:, flat]) <= noise).all(1)]
    for point in p if flat.any() else ():
        point[free] = _most_inside(point[free], axes[:, flat])
    return p[(abs(p[:, free] - 0.5) < 0.5 - _INSIDE).all(1)]


def _most_inside(point: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The place on a plane through `point` that is farthest from the faces of the cube."""
    centred = point + directions @ (directions.T @ (0.5 - point))
    if np.all(abs(centred - 0.5) < 0.49):
        return centred
    from scipy.optimize import linprog  # Slow to import, and seldom needed.

    limits = np.pad(np.vstack([directions, -directions]), ((0, 0), (0, 1)), constant_values=1)
    aim = -np.eye(limits.shape[1])[-1]
    best = linprog(aim, limits, np.concatenate([1 - point, point]), bounds=(None, None))
    return point + directions @ best.x[:-1]
