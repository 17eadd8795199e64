"""`equilibrium`: the limit of an orbit, with derivatives from the implicit function theorem."""

import enum
import functools
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import concrete_or_error

from ..landscapes.base import rounding
from ..landscapes.checks import ConvergenceError, as_count, is_traced
from ..landscapes.lanes import as_points, batch_shape, choose_lanes, float_dtype, from_lanes, matmul
from ..landscapes.scaled import Scaled
from ..models.base import State, state_dtype, unbatch
from ..models.sharding import by_block
from ..models.ties import ABSENT
from ..models.wright import Lanes, Wright, require_wright
from ..runs.compiling import compiled
from ..runs.workers import by_core

MAX_LOCI = 1024

_STRIDE = 32
_JACOBIAN_NUMBERS = 2**22
_RESTING = -1


class _Status(enum.IntEnum):
    SETTLED, MOVING, INVALID, CYCLE, REPELLING, SINGULAR = range(6)


_CAUSES = {
    _Status.MOVING: "had not settled within max_steps: allow more",
    _Status.INVALID: "met W = 0 or a negative marginal fitness, or left the cube",
    _Status.CYCLE: "ends in a cycle, and has no equilibrium: see basin_map",
    _Status.REPELLING: "rests on a fixed point that repels: start beside it",
    _Status.SINGULAR: (
        "rests where the Jacobian has an eigenvalue of 1, so it has no isolated limit"
    ),
}


class _Orbits(NamedTuple):
    lanes: Lanes
    steps: Array
    status: Array
    stuck: Array
    """Whether the last stride changed nothing at all."""


def equilibrium(model: Wright, p0: Any, *, max_steps: int = 10**7) -> Array:
    """The fixed point that the orbit from `p0` converges to. Leading axes of `p0` are a batch.

    It is differentiable to any order in the model's numbers, at no cost for each step. Where there
    is no isolated limit it raises `ConvergenceError`, or under `jit` and `vmap` gives NaN.
    Outside those, the orbit is followed in float64.

    >>> import jax_umda as ju
    >>> def limit(rate):
    ...     return equilibrium(ju.Wright(ju.Table([1, 2]), mutation=rate), [0.5])[0]
    >>> round(float(jax.grad(limit)(0.0)), 4)
    -2.0
    """
    require_wright(model, "equilibrium")
    as_count(model.landscape.n_loci, "The number of loci of an equilibrium", most=MAX_LOCI)
    budget = np.array(as_count(max_steps, "max_steps", most=2**31 - 1 - _STRIDE), np.int32)
    frozen, p0 = jax.tree.map(_frozen, (model, p0))
    dtype, alleles = float_dtype(p0), model.landscape.alleles
    p0 = as_points(p0, alleles, "p0")
    batch = batch_shape(p0, alleles)
    if is_traced((frozen, p0)):
        freq, status = _settle(frozen, budget, frozen.init(p0.astype(dtype)))
    else:
        with jax.core.eval_context(), jax.enable_x64(True):
            settled = by_core(functools.partial(_settle, frozen, budget), frozen.init(p0), batch)
        freq, status = jax.device_get(settled)
    freq, status = freq.reshape(-1, *freq.shape[-2:]), status.ravel()
    if not is_traced(status) and (failed := np.flatnonzero(status)).size:
        which = f" from start {failed[0]}" if batch else ""
        raise ConvergenceError(f"The orbit{which} {_CAUSES[_Status(int(status[failed[0]]))]}.")
    points = from_lanes(_implicit(model, freq.astype(dtype), status))
    return points.reshape(batch + points.shape[1:])


def _frozen(leaf: Any) -> Any:
    """The value without its derivative. Under `grad` alone, that is a plain array."""
    try:
        return concrete_or_error(None, leaf)
    except jax.errors.ConcretizationTypeError:
        return lax.stop_gradient(leaf)


def _step(model: Wright, freq: Array) -> Array:
    """The untied map of one `(k, n)` point, which a change of a locus's total does not affect."""
    return model.next_point(freq / freq.sum(0, keepdims=True))


@compiled
def _settle(model: Wright, budget: Any, start: State) -> tuple[Array, Array]:
    """Each start's `(k, n)` limit, and its status."""
    model, noise = model.prepared(state_dtype(start)), rounding(state_dtype(start))
    moving = jnp.int32(_Status.MOVING)

    def at_rest(before: Scaled, after: Scaled) -> Array:
        """Each allele has stopped, or else is all but gone and still falls."""
        change = after.mantissa_at(before.exponent) - before.mantissa
        gone = (before.value() < noise**2) & (change <= 0)
        return ((abs(change) <= noise * before.mantissa) | gone).all((0, 1))

    def stride(orbits: _Orbits) -> _Orbits:
        first = orbits.lanes
        last, lanes = lax.fori_loop(
            0, _STRIDE, lambda _, x: (x[1].freq, model.step_lanes(x[1])), (first.freq, first)
        )
        p, resting = lanes.freq.value(), at_rest(last, lanes.freq)
        stuck = (lanes.freq.mantissa_at(first.freq.exponent) == first.freq.mantissa).all((0, 1))
        cycles = (abs(p - last.value()).max((0, 1)) > noise**0.25) & at_rest(first.freq, lanes.freq)
        status = jnp.select(
            [jnp.isnan(p).any((0, 1)), cycles, resting],
            [_Status.INVALID, _Status.CYCLE, _RESTING],
            moving,
        )
        after = _Orbits(lanes, orbits.steps + _STRIDE, status.astype(np.int32), stuck)
        return choose_lanes(is_going(orbits), after, orbits)

    def is_going(orbits: _Orbits) -> Array:
        return (orbits.status == moving) & (orbits.steps < budget)

    def until_judged(orbits: _Orbits) -> _Orbits:
        orbits = lax.while_loop(lambda x: is_going(x).any(), stride, orbits)
        rests = (
            jnp.moveaxis(orbits.lanes.freq.value(), -1, 0),
            jnp.moveaxis(orbits.lanes.leader, -1, 0),
        )
        status = lax.map(lambda x: _judge(model, *x), rests, batch_size=_at_once(*rests[0].shape))
        status = jnp.where((status == _Status.REPELLING) & ~orbits.stuck, moving, status)
        return orbits._replace(status=jnp.where(orbits.status == _RESTING, status, orbits.status))

    def follow(state: State) -> tuple[Array, Array]:
        zeros = state.generation.ravel()
        orbits = _Orbits(state.lanes(), zeros, zeros + moving, zeros > 0)
        orbits = lax.while_loop(lambda x: is_going(x).any(), until_judged, orbits)
        p = orbits.lanes.freq.value()
        limits = jnp.where((p < noise**2) & ~model.mutation.arises, 0, p), orbits.status
        return jax.tree.map(lambda x: unbatch(x, state.generation.shape), limits)

    return by_block(follow, start, start.generation.shape)


def _at_once(count: int, k: int, n: int) -> int | None:
    """All Jacobians at once if they fit, else one by one. A size between would compile twice."""
    return count if count * (k * n) ** 2 <= _JACOBIAN_NUMBERS else None


def _judge(model: Wright, freq: Array, leader: Array) -> Array:
    """Whether a fixed point attracts within the subspace of an orbit's zeros and ties."""
    leader, noise = leader.ravel(), rounding(freq.dtype)
    tied = ((leader[:, None] == leader[None]) & (leader != ABSENT)[None]).astype(freq.dtype)
    within = tied / jnp.maximum(tied.sum(0, keepdims=True), 1)
    jacobian = jax.jacfwd(_step, 1)(model, freq).reshape(within.shape)

    level = noise**0.6

    def square(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        """The norm of a high power bounds the largest eigenvalue, and tends to it."""
        power, log_radius, weight = state
        norm = jnp.maximum(abs(power).sum(1).max(), jnp.finfo(freq.dtype).tiny)
        return matmul(power / norm, power / norm), log_radius + jnp.log(norm) * weight, weight / 2

    def is_open(state: tuple[Array, Array, Array]) -> Array:
        return (state[1] >= -level) & (state[2] > jnp.finfo(freq.dtype).eps / 16)

    zero = jnp.zeros((), freq.dtype)
    start = matmul(within, matmul(jacobian, within)), zero, zero + 1
    log_radius = lax.while_loop(is_open, square, start)[1]
    unsure = jnp.where(log_radius > level, _Status.REPELLING, _Status.SINGULAR)
    return jnp.where(log_radius < -level, _Status.SETTLED, unsure).astype(np.int32)


@eqx.filter_jit
def _implicit(model: Wright, freq: Array, status: Array) -> Array:
    model = model.prepared(freq.dtype)

    def solve(linear: Any, right: Array) -> Array:
        """NaN if the matrix is singular, as it can be across the subspace of a saddle."""
        matrix = jax.jacfwd(linear)(right).reshape(right.size, -1)
        inverse = jnp.linalg.inv(matrix)
        regular = abs(inverse).max() * rounding(right.dtype) < 0.01
        return matmul(inverse * jnp.where(regular, 1, jnp.nan), right.ravel()).reshape(right.shape)

    def root(guess: Array) -> Array:
        return lax.custom_root(lambda x: _step(model, x) - x, guess, lambda _, x: x, solve)

    return jax.vmap(root, 0, -1)(freq) * jnp.where(status == 0, 1, jnp.nan)[None, None]
