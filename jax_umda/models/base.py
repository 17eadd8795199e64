"""What a model is."""

import abc
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..landscapes.base import Landscape
from ..landscapes.lanes import as_points, batch_shape, cast, float_dtype, from_lanes, to_lanes
from ..landscapes.scaled import Scaled

if TYPE_CHECKING:
    from .mutation import MutationRule
    from .plan import BasinPlan


class State(eqx.Module):
    """All that a model needs to go on. Every leaf has the batch's axes first."""

    generation: Array
    values: Any

    @classmethod
    def from_lanes(cls, generation: Array, lanes: Any) -> "State":
        return cls(generation, jax.tree.map(lambda x: unbatch(x, generation.shape), lanes))

    def lanes(self) -> Any:
        """The values with the batch flattened into one last axis."""
        batch = self.generation.shape
        return jax.tree.map(
            lambda x: jnp.moveaxis(x.reshape(math.prod(batch), *x.shape[len(batch) :]), 0, -1),
            self.values,
        )


def unbatch(lanes: Array, batch: tuple[int, ...]) -> Array:
    """Turn a last axis of lanes into the batch's leading axes."""
    return jnp.moveaxis(lanes, -1, 0).reshape(batch + lanes.shape[:-1])


class Model(eqx.Module):
    """One generation's step on a landscape. Leading axes of `p` are a batch.

    A subclass writes the `*_lanes` methods, which keep the batch on the last axis.
    """

    landscape: eqx.AbstractVar[Landscape]

    @abc.abstractmethod
    def prepared(self, dtype: Any) -> Self:
        """The model made ready for the `*_lanes` methods. Call it outside time loops."""

    @abc.abstractmethod
    def init_lanes(self, freq: Scaled) -> Any: ...

    @abc.abstractmethod
    def step_lanes(self, lanes: Any, key: Array | None = None) -> Any: ...

    @abc.abstractmethod
    def freq_lanes(self, lanes: Any) -> Scaled: ...

    @abc.abstractmethod
    def basin_plan(self, on_gpu: bool = False) -> "BasinPlan":
        """How to find the limits of this model's orbits."""

    def with_mutation(self, rule: "MutationRule", dtype: Any) -> Self:
        """This prepared model, with another mutation rule."""
        return eqx.tree_at(lambda model: model.mutation, self, rule)

    def means(self, dtype: Any) -> Callable[[Any, Array | None], Array]:
        """A function from lanes, and the run's key, to mean fitness. Call it outside time loops."""
        form = cast(self.landscape.prepared(), dtype)
        return lambda lanes, key: form.lane_mean(self.freq_lanes(lanes).value())

    def init(self, p: Any, name: str = "p") -> State:
        alleles = self.landscape.alleles
        points, dtype = as_points(p, alleles, name), float_dtype(p)
        freq = to_lanes(points, alleles)
        if isinstance(freq, np.ndarray):  # Split in float64, so that float32 loses no rare allele.
            parts = Scaled(*(part.astype(dtype) for part in np.frexp(freq)))
        else:
            parts = Scaled.of(freq.astype(dtype))
        return _init(self, parts, batch_shape(points, alleles))

    def step(self, state: State, key: Array | None = None) -> State:
        return _step(self, state, key)

    def frequencies(self, state: State) -> Array:
        return _frequencies(self, state)

    def __call__(self, p: Any, key: Array | None = None) -> Array:
        """The frequencies one generation after `p`."""
        return self.frequencies(self.step(self.init(p), key))


def state_dtype(state: State) -> Any:
    return jnp.result_type(*filter(eqx.is_inexact_array, jax.tree.leaves(state.values)))


@eqx.filter_jit
def _init(model: Model, freq: Scaled, batch: tuple[int, ...]) -> State:
    lanes = model.prepared(freq.mantissa.dtype).init_lanes(freq.normalised())
    return State.from_lanes(jnp.zeros(batch, jnp.int32), lanes)


@eqx.filter_jit
def _step(model: Model, state: State, key: Array | None) -> State:
    lanes = model.prepared(state_dtype(state)).step_lanes(state.lanes(), key)
    return State.from_lanes(state.generation + 1, lanes)


@eqx.filter_jit
def _frequencies(model: Model, state: State) -> Array:
    points = from_lanes(model.freq_lanes(state.lanes()).value())
    return points.reshape(state.generation.shape + points.shape[1:])
