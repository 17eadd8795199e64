"""`basin_share`: the size of a basin, with the derivative that comes from its boundary's movement.

Lines of starts along each axis are bisected to the boundary. Orbits on either side of a crossing
part along one direction. A change of the model and a change of the start cancel along it when the
start moves with the boundary, so the ratio of the two derivatives is the boundary's speed.
"""

import functools
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..basins import Attractors, Grid, Label, Sobol, basin_map
from ..basins.grid import Frame, point_at
from ..landscapes.base import Landscape
from ..landscapes.checks import ConvergenceError, InputError, is_traced
from ..landscapes.lanes import choose_lanes, float_dtype, to_lanes
from ..landscapes.pairwise import Additive
from ..landscapes.scaled import Scaled
from ..models.wright import Wright, require_wright
from ..runs.checkpoints import repeat
from ..runs.compiling import compiled
from .edges import WIDTH, bisect, part

MAX_STARTS = 2**24

_GAP, _PARTED = 1e-9, 1e-3
_MOST_STEPS = 2**20
_CELLS_OF_A_LINE = 32
_INSET = 1e-9
_FAR = 0.75
"""An attractor that is this far from a point at some locus is not the one that was meant."""


class _Lines(NamedTuple):
    """Lines along every axis of a frame, in coordinates that run from 0 to 1."""

    nodes: list[np.ndarray]
    """For each axis, an array of lines, nodes and coordinates."""
    origin: np.ndarray
    directions: np.ndarray

    def points(self, coordinates: np.ndarray) -> np.ndarray:
        return (self.origin + np.tensordot(coordinates, self.directions, 1)).clip(0, 1)


class _Crossings(NamedTuple):
    share: float
    inside: np.ndarray
    outside: np.ndarray
    axis: np.ndarray
    weight: np.ndarray
    """The share of its axis's lines that a crossing's line stands for."""


def basin_share(model: Wright, starts: Grid | Sobol, attractor: Any) -> Array:
    """The share of a grid's window, or of the cube, that leads to the attractor nearest a point.

    It has first derivatives in the model's numbers, forward and reverse, but works outside `jit`
    and `vmap` only. Both are computed in float64.

    >>> import jax_umda as ju
    >>> def share(fitness):
    ...     model = ju.Wright(ju.Table([[2, 1], [1, fitness]]))
    ...     return basin_share(model, ju.Grid(size=64), [1, 1])
    >>> [round(float(x), 3) for x in jax.value_and_grad(share)(2.0)]
    [0.5, 0.359]
    """
    alleles = require_wright(model, "basin_share").landscape.alleles
    with jax.core.eval_context():
        lines, target = _lines_of(starts, model), point_at(attractor, alleles, "attractor")
    # Only tracers go through JAX, so the other numbers keep their float64.
    varied, held = eqx.partition(model, is_traced)

    def measured(varied: Wright) -> tuple[Wright, _Crossings]:
        if is_traced(varied):
            raise InputError("basin_share has first derivatives only, and none under jit or vmap.")
        numbers = eqx.combine(varied, eqx.filter(held, eqx.is_inexact_array))
        host = eqx.combine(jax.tree.map(lambda x: np.asarray(x, float), numbers), held)
        with jax.core.eval_context():
            return host, _crossings(host, lines, target)

    @jax.custom_jvp
    def share(varied: Wright) -> Array:
        return jnp.asarray(measured(varied)[1].share, float_dtype(None))

    @share.defjvp
    def _(primals: tuple[Wright], tangents: tuple[Wright]) -> tuple[Array, Array]:
        host, crossings = measured(*primals)
        terms = jax.tree.map(
            lambda tangent, slope: None if tangent is None else (tangent * slope).sum(),
            tangents[0],
            _gradient(host, lines, crossings),
            is_leaf=lambda x: x is None,
        )
        value = jnp.asarray(crossings.share, float_dtype(None))
        return value, jnp.asarray(sum(jax.tree.leaves(terms)), value.dtype)

    return share(varied)


def _lines_of(starts: Any, model: Wright) -> _Lines:
    alleles = model.landscape.alleles
    if not isinstance(starts, Grid) and not (isinstance(starts, Sobol) and max(alleles) == 2):
        raise InputError(
            "basin_share needs a region, since the share of a list of points only jumps: "
            "pass a Grid, or for binary loci a Sobol sample."
        )
    starts = starts.numbered(model.landscape.about)
    if np.prod(starts.shape(alleles)) > MAX_STARTS:
        raise InputError(f"basin_share takes at most {MAX_STARTS:,} starts: use fewer.")
    frame: Frame = (starts if isinstance(starts, Grid) else Grid(size=_CELLS_OF_A_LINE)).frame(
        alleles
    )
    dimensions, nodes = len(frame.shape), []
    for axis, cells in enumerate(frame.shape):
        across: Grid | Sobol
        if isinstance(starts, Grid):
            across = Grid(size=[1 if a == axis else size for a, size in enumerate(frame.shape)])
        else:
            across = Sobol(-(-starts.count // (dimensions * cells)), starts.seed + axis)
        bases = across.points(Additive(np.ones(dimensions))).reshape(-1, 1, dimensions)
        nodes.append(bases.repeat(cells + 1, 1))
        nodes[-1][..., axis] = np.linspace(_INSET, 1 - _INSET, cells + 1)
    low, widths = frame.window[:, 0], np.diff(frame.window).reshape(-1, *(1,) * frame.origin.ndim)
    return _Lines(
        nodes, frame.origin + np.tensordot(low, frame.directions, 1), frame.directions * widths
    )


def _crossings(model: Wright, lines: _Lines, target: np.ndarray) -> _Crossings:
    flat = np.concatenate([nodes.reshape(-1, nodes.shape[-1]) for nodes in lines.nodes])
    basins = basin_map(
        model, np.concatenate([lines.points(flat), _around(target, model.landscape)])
    )
    labels = basins.labels[: len(flat)]
    if unfinished := (labels == Label.UNFINISHED).sum():
        raise ConvergenceError(f"{unfinished:,} starts are unfinished, so the share is not known.")
    wanted = _nearest(basins.attractors, target)
    ends = np.cumsum([nodes[..., 0].size for nodes in lines.nodes])
    share, parts = 0.0, []
    for axis, reached in enumerate(np.split(labels == wanted, ends[:-1])):
        nodes = lines.nodes[axis]
        reached = reached.reshape(nodes.shape[:2])
        share += (reached[:, 1:] & reached[:, :-1]).mean() / len(ends)
        line, cell = np.nonzero(reached[:, 1:] != reached[:, :-1])
        inner = ~reached[line, cell]
        each = np.ones(len(line))
        parts.append(
            (nodes[line, cell + inner], nodes[line, cell + ~inner], axis * each, each / len(nodes))
        )
    first, last, axes, weights = map(np.concatenate, zip(*parts, strict=True))
    inside, outside = lines.points(first), lines.points(last)
    if len(first):
        near, far = bisect(model, inside, outside, _GAP)
        moved, whole = (abs(x - inside).reshape(len(first), -1).max(1) for x in (near, outside))
        share += (weights * moved / whole * abs(last - first).max(1)).sum() / len(ends)
        inside, outside = near, far
    return _Crossings(share, inside, outside, axes.astype(int), weights)


def _around(target: np.ndarray, land: Landscape) -> np.ndarray:
    """Starts that find the target's own attractor, even if no other start leads there."""
    return 0.99 * target + 0.01 * Sobol(4).points(land)


def _nearest(found: Attractors, target: np.ndarray) -> int:
    gaps = np.nan_to_num(abs(found.point - target)).reshape(len(found), target.size)
    if not len(found) or gaps[nearest := (gaps**2).sum(1).argmin()].max() > _FAR:
        raise ConvergenceError(
            "No attractor lies near that point: it may have vanished. See basin_map for those left."
        )
    return int(nearest)


def _gradient(model: Wright, lines: _Lines, crossings: _Crossings) -> Any:
    """The boundary's outward speed, integrated over it.

    An axis's lines carry the part of that integral that is the square of the normal along them,
    so a boundary that runs along one axis is measured by the others.
    """
    total = jax.tree.map(np.zeros_like, eqx.filter(model, eqx.is_inexact_array))
    if not len(crossings.axis):
        return total
    with jax.enable_x64(True), jax.core.eval_context():
        parting = part(model, crossings.inside, crossings.outside, _PARTED, _MOST_STEPS)
        if (parting.steps < 0).any():
            raise ConvergenceError(
                f"Orbits beside the boundary did not part within {_MOST_STEPS:,} steps, "
                "so its speed is not known."
            )
        order = np.argsort(parting.steps)
        alleles = model.landscape.alleles
        directions = to_lanes(lines.directions, alleles) - to_lanes(0 * lines.directions, alleles)
        given = (
            to_lanes(crossings.inside, alleles),
            parting.outside - parting.inside,
            parting.steps,
            crossings.axis,
            crossings.weight,
        )
        pulled = functools.partial(_pulled_back, model, directions)
        for first in range(0, len(order), WIDTH):
            lanes = order[np.minimum(np.arange(first, first + WIDTH), len(order) - 1)]
            *block, weight = (x[..., lanes] for x in given)
            length = 8 ** max(3, -(-int(block[2].max()).bit_length() // 3))
            weight = weight * (np.arange(first, first + WIDTH) < len(order))
            total = jax.tree.map(np.add, total, jax.device_get(pulled(length, *block, weight)))
    return total


@compiled
def _pulled_back(
    model: Wright,
    directions: Array,
    length: int,
    freq: Array,
    outward: Array,
    steps: Array,
    axis: Array,
    weight: Array,
) -> Any:
    def late(model: Wright, freq: Array) -> Array:
        model = model.prepared(np.float64)

        def advance(state: tuple[Array, Any]) -> tuple[tuple[Array, Any], None]:
            done, lanes = state
            after = jax.lax.cond(done < steps.max(), lambda: model.step_lanes(lanes), lambda: lanes)
            return (done + 1, choose_lanes(done < steps, after, lanes)), None

        start = jnp.int64(0), model.init_lanes(Scaled.of(freq))
        return (repeat(advance, start, length)[0][1].freq.value() * outward).sum((0, 1))

    _, pull_back = eqx.filter_vjp(late, model, freq)
    normal = jnp.einsum("knl,kna->al", pull_back(jnp.ones(WIDTH))[1], directions)
    along = abs(jnp.take_along_axis(normal, axis[None], 0)[0])
    return pull_back(-weight * along / (normal**2).sum(0))[0]
