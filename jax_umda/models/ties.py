"""Frequencies that are equal by symmetry, and must not be parted by rounding.

An entry is one allele of one locus. `leader`, of shape `(k, n, lanes)`, gives for each entry the
flat index of the first entry that it equals for all time.
"""

from collections.abc import Callable, Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.base import rounding
from ..landscapes.checks import Numbers
from ..landscapes.scaled import Scaled

ABSENT = -1
"""The leader of an allele that is absent and cannot arise."""

_COMPARE_ALL_UP_TO = 256
_SELECT_UP_TO = 16

type Key = tuple[Array, Array | float]
"""Values that tied entries share, and the difference between them that rounding allows."""


def find_leaders(
    freq: Scaled, absent: Array, fixed_keys: Sequence[Array], response: Callable[[Array], Key]
) -> Array:
    """The coarsest grouping of equal entries that the dynamics keep equal.

    Groups are split until every member has the same `response` at a generic point of the
    subspace that they define. That finds swaps of loci, of alleles, and any product of them.
    """
    freq = lax.stop_gradient(freq)
    shape, dtype = absent.shape, freq.mantissa.dtype
    leader = jnp.zeros(shape, jnp.int32)
    leader = _split(leader, [(key, 0) for key in (*freq, *fixed_keys)])
    weights = jnp.asarray(np.random.default_rng(0).uniform(0.5, 1.5, shape[0] * shape[1]), dtype)

    def refine(pair: tuple[Array, Array]) -> tuple[Array, Array]:
        leader, _ = pair
        probe = jnp.where(absent, 0, weights[leader])
        probe = probe / probe.sum(0, keepdims=True)
        keys = lax.stop_gradient([(probe, rounding(dtype)), response(probe)])
        return _split(leader, keys), leader

    own = own_places(shape)
    leader, _ = lax.while_loop(lambda pair: (pair[0] != pair[1]).any(), refine, (leader, own))
    is_fixed = (~absent).sum(0, keepdims=True) == 1
    return jnp.where(absent, ABSENT, jnp.where(is_fixed, own, leader))


def own_places(shape: tuple[int, ...]) -> Array:
    """The leaders of entries that are tied to no other."""
    places = jnp.arange(shape[0] * shape[1], dtype=jnp.int32)
    return jnp.broadcast_to(places.reshape(*shape[:2], 1), shape)


def follows(leader: Array) -> Array:
    """Which entries are tied to an earlier one."""
    return (leader != ABSENT) & (leader != own_places(leader.shape))


def kept(untied: Scaled, leader: Array) -> tuple[Scaled, Array]:
    """The frequencies after a step with their ties restored, and the ties that still hold."""

    def restore(freq: Scaled, leader: Array) -> tuple[Scaled, Array]:
        freq, parted = retie(freq, leader)
        return freq, jnp.where(parted, own_places(leader.shape), leader)

    freq, leader = lax.cond(follows(leader).any(), restore, lambda *same: same, untied, leader)
    return freq.normalised(), leader


def retie(freq: Scaled, leader: Array) -> tuple[Scaled, Array]:
    """Give each entry its leader's value but its own derivative.

    Also returns the entries that have parted from their leaders by more than rounding can explain.
    Those are left as they are.
    """
    flat = leader.reshape(-1, leader.shape[-1])
    led = Scaled(*(rows_at(x.reshape(flat.shape), flat) for x in lax.stop_gradient(freq)))
    wanted = led.reshape(*leader.shape).mantissa_at(lax.stop_gradient(freq.exponent))
    close = is_close(wanted, freq.mantissa)
    tied = wanted + (freq.mantissa - lax.stop_gradient(freq.mantissa))
    mantissa = jnp.where(follows(leader) & close, tied, freq.mantissa)
    return Scaled(mantissa, freq.exponent), follows(leader) & ~close


def rows_at(values: Array, rows: Array) -> Array:
    """`values[rows[i, lane], lane]`. For a few rows by selects, which vectorise."""
    if len(values) > _SELECT_UP_TO:
        return jnp.take_along_axis(values, jnp.maximum(rows, 0), 0, mode="clip")
    found = values[:1]
    for row in range(1, len(values)):
        found = jnp.where(rows == row, values[row : row + 1], found)
    return jnp.broadcast_to(found, rows.shape)


def is_close(wanted: Array, value: Array) -> Array:
    """Whether rounding can explain the difference between two tied numbers."""
    return abs(wanted - value) <= jnp.finfo(wanted.dtype).eps ** 0.5 * abs(value)


def signature(leader: Numbers) -> Numbers:
    """A number for each lane that names its invariant subspace; 0 if nothing is tied or absent."""
    weights = np.random.default_rng(0).integers(2**31, size=(*leader.shape[:2], 1), dtype=np.int32)
    places = np.arange(weights.size, dtype=np.int32).reshape(weights.shape)
    return ((leader - places) * (weights | 1)).sum((0, 1), dtype=np.int32)


def _split(leader: Array, keys: Sequence[Key]) -> Array:
    """Part the members of each group that differ in any key."""
    shape = leader.shape

    def flat(x: Array | float) -> Array:
        return jnp.broadcast_to(x, shape).reshape(-1, shape[-1])

    groups, flat_keys = flat(leader), [(flat(values), flat(slack)) for values, slack in keys]
    if len(groups) <= _COMPARE_ALL_UP_TO:
        return _first_alike(groups, flat_keys).reshape(shape)
    for values, slack in flat_keys:
        groups = _first_alike_by_sorting(groups, values, slack)
    return groups.reshape(shape)


def _first_alike(groups: Array, keys: Sequence[tuple[Array, Array]]) -> Array:
    alike = groups[:, None] == groups[None]
    for values, slack in keys:
        alike &= abs(values[:, None] - values[None]) <= slack[None]
    places = jnp.arange(len(groups), dtype=jnp.int32)
    return jnp.where(alike, places[:, None, None], places[None, :, None]).min(0)


def _first_alike_by_sorting(groups: Array, values: Array, slack: Array) -> Array:
    places = lax.broadcasted_iota(jnp.int32, groups.shape, 0)
    groups, values, slack, order = lax.sort((groups, values, slack, places), 0, num_keys=2)
    continues = (groups == jnp.roll(groups, 1, 0)) & (values - jnp.roll(values, 1, 0) <= slack)
    run = lax.cummax(jnp.where(continues, 0, places), 0)
    lanes = lax.broadcasted_iota(jnp.int32, groups.shape, 1)
    first_of_run = jnp.full_like(order, len(order)).at[run, lanes].min(order)
    return jnp.empty_like(order).at[order, lanes].set(first_of_run[run, lanes])
