"""Ways to advance many orbits between checkpoints, from the fastest to the most careful."""

import abc
from typing import Any

import equinox as eqx
import jax.numpy as jnp
from jax import Array, lax

from ..landscapes.base import rounding
from ..landscapes.lanes import column_sums
from ..landscapes.scaled import Scaled
from .proof import Proof
from .ties import own_places
from .wright import Lanes, Wright


class Stepper(eqx.Module):
    """Advances a block of lanes `stride` generations at a time."""

    model: Wright
    proof: Proof | None
    stride: int = eqx.field(static=True)
    horizon: int | None = eqx.field(static=True, default=None)
    """The generation at which an orbit is left to the next stepper."""

    @abc.abstractmethod
    def enter(self, freq: Array, leader: Array | None) -> Any:
        """The lanes for some starts. Without `leader`, none of them has a tie."""

    @abc.abstractmethod
    def burst(self, lanes: Any, room: Array) -> tuple[Any, Array | int]:
        """The lanes at their next checkpoint, and the generations taken, at most `room`."""

    @abc.abstractmethod
    def freq(self, lanes: Any) -> Scaled: ...

    @abc.abstractmethod
    def failed(self, lanes: Any) -> Array:
        """Which lanes this stepper could not follow."""

    def prove(self, lanes: Any, bursts: Array) -> Array | None:
        """The alleles of the corner that each lane is proved to reach, or at least one NaN."""
        if self.proof is None:
            return None
        freq = self.freq(lanes)
        return self.proof.strict(freq) if self.horizon else self.proof.weak(freq)


class Exact(Stepper):
    """The model's own step. It fails only on an invalid orbit."""

    def enter(self, freq: Array, leader: Array | None) -> Lanes:
        return Lanes(Scaled.of(freq), own_places(freq.shape) if leader is None else leader)

    def burst(self, lanes: Lanes, room: Array) -> tuple[Lanes, int]:
        def step(_: Array, lanes: Lanes) -> Lanes:
            freq, leader = self.model.step_lanes(lanes)
            outside = freq.value() < -rounding(freq.mantissa.dtype)
            return Lanes(freq._replace(mantissa=jnp.where(outside, jnp.nan, freq.mantissa)), leader)

        return lax.fori_loop(0, self.stride, step, lanes), self.stride

    def freq(self, lanes: Lanes) -> Scaled:
        return lanes.freq

    def failed(self, lanes: Lanes) -> Array:
        return ~jnp.isfinite(column_sums(sum(lanes.freq.mantissa)))
