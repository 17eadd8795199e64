"""Balls around a fixed point or cycle within which every orbit converges to it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..landscapes.lanes import existing
from ..models.plan import BasinPlan
from ..models.ties import ABSENT, signature
from .chart import Chart, push, untied
from .roots import Linear, find_root

MARGINAL = 1e-12
"""An eigenvalue this close to 1 counts as 1."""

_WIDEST, _WIDEST_MARGINAL, _NARROWEST = 2.0**-3, 2.0**-10, 1e-150
_PROBES = 8
_TRACE = 1e-250


class Region(NamedTuple):
    """The points with `sum((weight * (freq - centre))**2) <= 1` that lie in a subspace."""

    orbit: np.ndarray
    """The points of the cycle, or the one fixed point, starting with the centre."""
    weight: np.ndarray
    signature: int
    """The subspace in which the centre attracts, or 0 if it attracts from every side."""
    exit: np.ndarray | None = None
    """For a gate, a point on the one path along which all its orbits leave again.

    A gate is a fixed point on a face, with one eigenvalue of 1, that repels only by its square
    term. Orbits can take any time at all to pass it, but they all go the same way.
    """

    @property
    def centre(self) -> np.ndarray:
        return self.orbit[0]


def regions_near(plan: BasinPlan, freq: np.ndarray, leader: np.ndarray) -> Iterator[Region]:
    """The regions of the attractors that Newton's method finds from a slow point of an orbit."""
    # Idle loci are held at allele 0, and left out of every distance.
    held = plan.idle & (np.arange(len(freq)) > 0)[:, None]
    whole = untied(existing(plan.model.form.alleles) & ~held)
    freq, within = np.where(plan.idle, ~held, freq), np.where(plan.idle, whole, leader)
    subspaces = [(whole, 0), (within, int(signature(leader[..., None])[0]))]
    for period in plan.periods:
        for vanishing in (1e-7, _NARROWEST):
            root = find_root(plan.model, freq, period, vanishing)
            if root is None or (plan.proves_corners and np.isin(root, (0, 1)).all()):
                continue
            orbit = _orbit(plan, root, period)
            if period > 1 and np.allclose(orbit[period // 2], root, rtol=1e-6, atol=0):
                break
            for subspace, name in subspaces[: 1 + bool(subspaces[1][1])]:
                radius, exit_ = _ball(plan, Chart.near(root, subspace), root, period)
                if radius and (name or exit_ is None):
                    minor = Chart.near(root, whole).origin == 0
                    yield Region(orbit, (minor & (whole != ABSENT)) / radius, name, exit_)
                    break
            if root.all(where=within != ABSENT):
                break


def eigenvalues(plan: BasinPlan, root: np.ndarray, period: int) -> np.ndarray:
    """The eigenvalues of the whole map, with nothing tied, over one period."""
    return Linear.at(plan.model, root[None], period).eigenvalues()[0]


def _orbit(plan: BasinPlan, root: np.ndarray, period: int) -> np.ndarray:
    later = [push(plan.model, root[None], root[None], steps)[0][0] for steps in range(1, period)]
    polished = [find_root(plan.model, point, period, 0.0) for point in later]
    return np.stack([root, *(x if y is None else y for x, y in zip(later, polished, strict=True))])


def _ball(
    plan: BasinPlan, chart: Chart, root: np.ndarray, period: int
) -> tuple[float, np.ndarray | None]:
    """The radius of the region around `root`, or 0 if it has none in `chart`; and a gate's exit."""
    y = chart.coordinates(root)
    if not len(y):
        return _WIDEST, None
    _, (jacobian,) = chart.linearise(plan.model, y[None], period)
    if not np.isfinite(jacobian).all():
        return 0.0, None
    values, right = np.linalg.eig(jacobian)
    marginal = abs(values - 1) < MARGINAL
    if marginal.sum() > 1 or np.any(abs(values[~marginal]) > 1 - MARGINAL):
        return 0.0, None
    if not marginal.any():
        return _linear_radius(plan, chart, y, jacobian, jacobian, period, _WIDEST), None

    along = right[:, marginal.argmax()].real
    along = along * np.sign(along[y == 0].sum().round(6))
    across = np.linalg.svd(jacobian - np.eye(len(y)))[0][:, -1]
    if not along.any():
        return 0.0, None
    across = across / (across @ along)
    drift = _square_term(plan, chart, y, along, across, period)
    if not drift:
        return 0.0, None
    transverse = jacobian - np.outer(along, across)
    radius = _linear_radius(plan, chart, y, jacobian, transverse, period, _WIDEST_MARGINAL)
    traces = _TRACE * (1 + np.arange(len(y)))
    return radius, chart.freq(np.maximum(y + 4 * radius * along, traces)) if drift > 0 else None


def _linear_radius(
    plan: BasinPlan,
    chart: Chart,
    y: np.ndarray,
    jacobian: np.ndarray,
    contracting: np.ndarray,
    period: int,
    radius: float,
) -> float:
    """The radius, at most `radius`, of a ball in which the map is close enough to linear.

    In a norm in which `contracting` shrinks by `1 - gap`, the Jacobian changes by less than that
    gap, and the map leaves its linear part by less than half, at corners of a box around the ball.
    """
    norm = _contracting_norm(contracting)
    inverse = np.linalg.inv(norm)
    gap = 1 - np.linalg.norm(norm @ contracting @ inverse, 2)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, len(y)))
    signs[0] = 1
    while radius > _NARROWEST and gap > 0:
        probes = np.maximum(y + radius * np.vstack([signs, -signs]), 0)
        images, jacobians = chart.linearise(plan.model, probes, period)
        bend = np.linalg.norm(norm @ (jacobians - jacobian) @ inverse, axis=(1, 2)).max()
        miss = np.linalg.norm((images - y - (probes - y) @ jacobian.T) @ norm.T, axis=1).max()
        excess = np.maximum(bend, 2 * miss / (radius * np.linalg.norm(norm, 2))) / gap
        if excess <= 1:
            return radius / np.linalg.cond(norm)
        radius /= 2.0 ** np.clip(np.floor(2 * np.log2(np.nan_to_num(excess, nan=16))) / 2, 0.5, 8)
    return 0.0


def _contracting_norm(jacobian: np.ndarray) -> np.ndarray:
    """A matrix `R` such that `jacobian` shrinks `|R y|`: the identity where that will do."""
    gap = 1 - abs(np.linalg.eigvals(jacobian)).max()
    losses, axes = np.linalg.eigh(np.eye(len(jacobian)) - jacobian.T @ jacobian)
    if losses.min() >= gap / 2:
        return np.eye(len(jacobian))
    import scipy.linalg  # Slow to import, and seldom needed.

    wanted = axes * np.maximum(losses, gap) @ axes.T
    sizes, axes = np.linalg.eigh(scipy.linalg.solve_discrete_lyapunov(jacobian.T, wanted))
    return (axes * np.sqrt(abs(sizes))).T


def _square_term(
    plan: BasinPlan, chart: Chart, y: np.ndarray, along: np.ndarray, across: np.ndarray, period: int
) -> float:
    """`c` in `u' = u + c u**2`, for the distance `u` along a marginal direction; 0 if unclear."""
    lengths = _WIDEST_MARGINAL * np.array([4, 1])
    probes = np.maximum(y + lengths[:, None] * along, 0)
    images, _ = chart.linearise(plan.model, probes, period)
    far, near = (images - probes) @ across / lengths**2
    return float(near) if abs(near) > 1e-6 and abs(far - near) < abs(near) / 8 else 0.0
