"""Wright's equation for binary loci in plain floats, which gives up wherever they would not do."""

import math
from functools import partial
from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
from jax import Array, lax

from ..landscapes.checks import Numbers
from ..landscapes.lanes import ByAllele, column_sums
from ..landscapes.scaled import Scaled, is_tiny
from . import ties
from .plateau_proof import PlateauProof
from .steppers import Stepper
from .unrolling import unrolled

_SMALLEST = 1e-290
_FLOOR, _CEILING = -500.0, 2.0**-200
"""A frequency below `2**_FLOOR` is stepped from there, and may not rise past the ceiling."""
_CREEPING = 32
"""From this many bursts on, the proof for plateaus is tried each time that they have doubled."""


class Minor(NamedTuple):
    signed: Array
    """The rarer allele's frequency, negated if that is allele 0. NaN in a lane that has failed."""
    leader: Array | None
    debt: Numbers = None
    """The power of two by which the true frequency is smaller still."""


class Sprint(Stepper):
    """For short orbits: no frequency may come near underflow."""

    mutates: bool = eqx.field(static=True, default=False)
    may_vanish: bool = eqx.field(static=True, default=False, kw_only=True)
    """Whether an allele that underflows could not have grown to matter before the horizon."""
    fused: int = eqx.field(static=True, default=0, kw_only=True)
    """The generations in one GPU kernel, if the step is unrolled."""

    def enter(self, freq: Array, leader: Array | None) -> Minor:
        signed = _fold(freq)
        return Minor(jnp.where(is_tiny(signed, _SMALLEST), jnp.nan, signed), leader)

    def burst(self, lanes: Minor, room: Array) -> tuple[Minor, Array | int]:
        at_once = math.gcd(self.stride, self.fused or 1)

        def steps(_: Array, signed: Array) -> Array:
            return unrolled(self._step, signed, at_once) if self.fused else self._step(signed)

        signed = lax.fori_loop(0, self.stride // at_once, steps, lanes.signed)
        underflowed = (abs(signed) < _SMALLEST) & (lanes.signed != 0) & (not self.may_vanish)
        lanes = lanes._replace(signed=jnp.where(underflowed, jnp.nan, signed))
        if lanes.leader is not None:
            freq, parted = ties.retie(self.freq(lanes), lanes.leader)
            signed = jnp.where(parted[0] | parted[1], jnp.nan, _fold(freq.mantissa))
            lanes = lanes._replace(signed=lax.optimization_barrier(signed))
        return lanes, self.stride

    def prove(self, lanes: Minor, bursts: Array) -> Array | None:
        if self.fused and self.horizon and self.proof:
            return unrolled(partial(super().prove, bursts=bursts), lanes._replace(leader=None))
        return super().prove(lanes, bursts)

    def _step(self, signed: Array) -> Array:
        freq = _unfold(signed)
        after, sound = self.model.form.selected(freq)
        if self.mutates:
            after = [self.model.mutation.of(a)(after[a], freq[a]) for a in (0, 1)]
            sound &= (after[0] >= 0) & (after[1] >= 0)
            after = self.model.mutation.bounded(after)
        return jnp.where(sound, _fold(after), jnp.nan)

    def freq(self, lanes: Minor) -> Scaled:
        freq = jnp.stack(_unfold(lanes.signed))
        if lanes.debt is None:
            return Scaled(freq, jnp.zeros_like(freq))
        return Scaled(freq, jnp.where(freq < 0.5, lanes.debt[None], 0))

    def failed(self, lanes: Minor) -> Array:
        return jnp.isnan(column_sums(lanes.signed))


class Marathon(Sprint):
    """For long orbits: frequencies of any depth, and one leap over each stay at a corner."""

    hidden: Numbers = 2.0**-46
    """An allele rarer than this has no effect on any marginal fitness."""
    plateau_proof: PlateauProof | None = None

    def enter(self, freq: Array, leader: Array | None) -> Minor:
        lanes = super().enter(freq, leader)
        return _with_depth(lanes, Scaled.of(abs(lanes.signed)))

    def burst(self, lanes: Minor, room: Array) -> tuple[Minor, Array]:
        after, _ = super().burst(lanes, room)
        surfaced = (lanes.debt < 0) & (abs(after.signed) > _CEILING)
        old = Scaled(abs(lanes.signed), lanes.debt)
        new = Scaled(jnp.where(surfaced, jnp.nan, abs(after.signed)), lanes.debt)

        # While all that moves is hidden, it moves by the same factor in every burst.
        still = after.signed == lanes.signed
        same_side = jnp.signbit(after.signed) == jnp.signbit(lanes.signed)
        hidden = (jnp.maximum(old.value(), new.value()) < self.hidden) & same_side
        resting = column_sums(jnp.where(still if self.mutates else still | hidden, 0.0, 1.0)) == 0

        def leap() -> tuple[Scaled, Array]:
            growth = jnp.where(still, 0, jnp.log(new.mantissa / old.mantissa))
            allowed = jnp.where(growth > 0, (jnp.log(self.hidden) - new.log()) / growth, math.inf)
            bursts = jnp.where(
                resting, jnp.minimum(jnp.floor(allowed.min(0)), room // self.stride - 1), 0
            )
            factor = Scaled.from_log(jnp.where(resting[None], bursts[None] * growth, 0))
            return new.times(factor), bursts.astype(jnp.int32)

        new, skipped = lax.cond(resting.any(), leap, lambda: (new, jnp.zeros_like(room)))
        return _with_depth(after, new.normalised()), (1 + skipped) * self.stride

    def prove(self, lanes: Minor, bursts: Array) -> Array | None:
        corners = super().prove(lanes, bursts)
        if corners is None or self.plateau_proof is None:
            return corners
        doubled = (bursts >= _CREEPING) & (bursts & bursts - 1 == 0)
        return self.plateau_proof(
            self.freq(lanes), doubled & jnp.isnan(column_sums(corners)), corners
        )


def _with_depth(lanes: Minor, minor: Scaled) -> Minor:
    debt = jnp.minimum(minor.exponent - _FLOOR, 0)
    return Minor(jnp.copysign(minor.mantissa_at(debt), lanes.signed), lanes.leader, debt)


def _fold(freq: ByAllele) -> Array:
    return jnp.where(freq[1] <= freq[0], freq[1], -freq[0])


def _unfold(signed: Array) -> ByAllele:
    negated = jnp.signbit(signed)
    return jnp.where(negated, -signed, 1 - signed), jnp.where(negated, 1 + signed, signed)
