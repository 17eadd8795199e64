"""`fixed_points`: finding them on every face of the cube, and telling their kinds."""

import dataclasses
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from ..landscapes.checks import as_count, require_concrete
from ..landscapes.lanes import from_lanes
from ..models.host import on_host, survey_of
from ..models.wright import Wright, require_wright
from . import seeds
from .chart import push
from .records import Records, fittest_first, real_if_close
from .roots import Linear, in_stacks, newton

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LOCI = 128
MAX_SEARCHES = 2**20
LEVEL = 1e-11
"""An eigenvalue whose modulus is this close to 1 neither attracts nor repels."""

_VANISHING = 1e-7
_SAME = 1e-6
_NUDGE = 1e-3


@dataclasses.dataclass(frozen=True, eq=False)
class FixedPoints(Records):
    """Fixed points, ordered by fitness, highest first, and then by point."""

    eigenvalues: np.ndarray
    """Those of the untied map, by rising modulus."""
    complete: bool
    """Whether these are proved to be all. If not, they come from a search."""

    @property
    def unstable(self) -> Any:
        """The number of directions that repel."""
        return unstable_count(self.eigenvalues)

    def plot(self) -> "Figure":
        """Each point's frequencies, beside its eigenvalues."""
        from ..plots import plot_fixed_points

        return plot_fixed_points(self)


def fixed_points(model: Wright, *, searches: int | None = None, seed: int = 0) -> FixedPoints:
    """The fixed points of an infinite population, in float64, without those at which W is zero.

    Where they cannot be solved for, Newton's method is run from `searches` random points: by
    default 16,384 on up to 7 loci, and fewer on more.

    >>> import jax_umda as ju
    >>> found = fixed_points(ju.Wright(ju.landscapes.wright()))
    >>> len(found), found.complete, int((found.kind == "stable").sum())
    (34, True, 6)
    """
    require_concrete(require_wright(model, "fixed_points"), "fixed_points")
    n = as_count(model.landscape.n_loci, "The number of loci", most=MAX_LOCI)
    if searches is None:
        searches = max(256, 2**14 // max(n // 4, 1) ** 2)
    searches = as_count(searches, "searches", most=MAX_SEARCHES)
    with jax.enable_x64(True):
        prepared = on_host(model)
        roots, complete = roots_of(prepared, searches, as_count(seed, "seed", least=0))
        return described(prepared, roots, complete)[0]


def roots_of(model: Wright, searches: int, seed: int) -> tuple[np.ndarray, bool]:
    """The distinct fixed points of a prepared model, and whether they are surely all."""
    if (roots := seeds.solved(model)) is not None:
        return roots[np.isfinite(push(model, roots, roots, 1)[0]).all((1, 2))], True
    return distinct(roots_near(model, seeds.scattered(model, searches, seed)))[0], False


def roots_near(model: Wright, freq: np.ndarray) -> np.ndarray:
    return np.concatenate([newton(model, part, 1, _VANISHING) for part in in_stacks(freq)])


def distinct(roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different ones, and each root's place among them, which for NaN is -1."""
    flat, places = roots.reshape(len(roots), -1), np.full(len(roots), -1)
    waiting = np.flatnonzero(np.isfinite(flat).all(1))
    firsts: list[int] = []
    while len(waiting):
        same = abs(flat[waiting] - flat[waiting[0]]).max(1) < _SAME
        places[waiting[same]] = len(firsts)
        firsts.append(int(waiting[0]))
        waiting = waiting[~same]
    return roots[firsts], places


def unstable_count(eigenvalues: np.ndarray) -> Any:
    return (abs(eigenvalues) > 1 + LEVEL).sum(-1)


def kinds_of(eigenvalues: np.ndarray) -> np.ndarray:
    count, attracting = unstable_count(eigenvalues), (abs(eigenvalues) < 1 - LEVEL).all(-1)
    conditions = [attracting, count == eigenvalues.shape[-1], count > 0]
    return np.select(conditions, ["stable", "source", "saddle"], "neutral")


def described(model: Wright, roots: np.ndarray, complete: bool) -> tuple[FixedPoints, np.ndarray]:
    """The table of some distinct fixed points, and the row in it of each."""
    alleles = model.landscape.alleles
    values = np.zeros((len(roots), sum(alleles) - len(alleles)))
    free = np.zeros((len(roots), len(alleles)), bool)
    fitness = rank = np.zeros(0)
    if len(roots):
        values = np.concatenate([Linear.at(model, part).eigenvalues() for part in in_stacks(roots)])
        fitness, rank, _ = survey_of(model.form, np.moveaxis(roots, 0, -1))
    marginal = abs(values - 1).min(1) < _SAME
    if marginal.any():
        free[marginal] = np.concatenate([_free_loci(model, x) for x in in_stacks(roots[marginal])])
    owner = _owners(model, roots, free, marginal)
    anchor, kept = from_lanes(np.moveaxis(roots, 0, -1)), np.unique(owner)
    kept = kept[fittest_first(anchor[kept], rank[kept])]
    rows = np.zeros(len(roots), int)
    rows[kept] = np.arange(len(kept))
    point = anchor.copy()
    point[free] = np.nan
    kind = np.where(free.any(1), "neutral", kinds_of(values))
    every = FixedPoints(
        point,
        kind,
        fitness,
        anchor,
        alleles,
        model.landscape.about,
        real_if_close(values),
        complete,
    )
    return every[kept], rows[owner]


def _free_loci(model: Wright, roots: np.ndarray) -> np.ndarray:
    """The loci that vary along a continuum through each root: Newton's method keeps a nudge."""
    linear = Linear.at(model, roots)
    _, sizes, axes = np.linalg.svd(linear.restoring(linear.coordinates(roots) > 0))
    weights = np.random.default_rng(0).uniform(0.5, 1, sizes.shape[1]) * (sizes < _SAME)
    along = linear.change(np.einsum("ca,cay->cy", weights, axes))
    room = np.divide(roots, abs(along), np.ones(roots.shape), where=abs(along) > _SAME)
    length = np.minimum(_NUDGE, room.min((1, 2), keepdims=True) / 2)
    moved = newton(model, np.where(roots > 0, roots + length * along, 0)) - roots
    return (abs(moved) > length * _NUDGE).any(1) & (abs(moved) > length / 100).any((1, 2))[:, None]


def _owners(model: Wright, roots: np.ndarray, free: np.ndarray, marginal: np.ndarray) -> np.ndarray:
    """For each root, itself or a root of the largest continuum that holds it."""
    owner, waiting = np.arange(len(roots)), marginal.copy()
    for row in np.argsort(-free.sum(1), kind="stable")[: free.any(1).sum()]:
        if waiting[row]:
            agrees = (abs(roots - roots[row])[..., ~free[row]] < _SAME).all((1, 2))
            others = np.flatnonzero(waiting & agrees)
            middle = (roots[others] + roots[row]) / 2
            joined = abs(push(model, middle, middle, 1)[0] - middle).max((1, 2)) < 1e-12
            members = others[joined | (free[others] == free[row]).all(1)]
            owner[members], waiting[members] = row, False
    return owner
