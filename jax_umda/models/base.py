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
from jax.sharding import NamedSharding

from ..landscapes.base import Landscape
from ..landscapes.checks import InputError, is_traced
from ..landscapes.lanes import (
    as_points,
    batch_shape,
    cast,
    float_dtype,
    from_lanes,
    point_shape,
    to_lanes,
)
from ..landscapes.scaled import Scaled
from .mutation import Affine
from .sharding import batch_sharding, by_shard

if TYPE_CHECKING:
    from .plan import BasinPlan


class State(eqx.Module):
    """All that a model needs to go on. Every leaf has the batch's axes first."""

    generation: Array
    values: Any

    @classmethod
    def from_lanes(cls, generation: Array, lanes: Any) -> State:
        return cls(generation, jax.tree.map(lambda x: unbatch(x, generation.shape), lanes))

    @property
    def sharding(self) -> NamedSharding | None:
        return batch_sharding(self.generation, self.generation.ndim)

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
    def init_lanes(self, freq: Scaled, runs: Array | None = None) -> Any:
        """`runs` has each lane's place in the batch, if these lanes are only a part of it."""

    @abc.abstractmethod
    def step_lanes(self, lanes: Any, key: Array | None = None) -> Any: ...

    @abc.abstractmethod
    def freq_lanes(self, lanes: Any) -> Scaled: ...

    @abc.abstractmethod
    def basin_plan(self, on_gpu: bool = False) -> "BasinPlan":
        """How to find the limits of this model's orbits."""

    def with_mutation(self, rule: Any, dtype: Any) -> Self:
        """This prepared model, with another mutation rule, which is prepared as its own was."""
        if isinstance(self.mutation, Affine):  # type: ignore[attr-defined]
            rule = cast(rule.affine(self.landscape.alleles), dtype)
        return eqx.tree_at(lambda model: model.mutation, self, rule)

    def means(self, dtype: Any) -> Callable[[Any, Array | None], Array]:
        """A function from lanes, and the run's key, to mean fitness. Call it outside time loops."""
        form = cast(self.landscape.prepared(), dtype)
        return lambda lanes, key: form.lane_mean(self.freq_lanes(lanes).value())

    def init(self, p: Any, name: str = "p") -> State:
        alleles, dtype = self.landscape.alleles, float_dtype(p)
        if sharding := batch_sharding(p, getattr(p, "ndim", 0) - len(point_shape(alleles))):
            for shard in () if is_traced(p) else p.addressable_shards:
                as_points(shard.data, alleles, f"On {shard.device}, {name}")
            return _init_sharded(self, p.astype(dtype), sharding)
        points = as_points(p, alleles, name)
        if not points.size:
            raise InputError(f"{name} is empty: give at least one point.")
        freq = to_lanes(points, alleles)
        if isinstance(freq, np.ndarray):  # Split in float64, so that float32 loses no rare allele.
            parts = Scaled(*(part.astype(dtype) for part in np.frexp(freq)))
        else:
            parts = Scaled.of(freq.astype(dtype))
        return _init(self, parts, batch_shape(points, alleles))

    def step(self, state: State, key: Array | None = None) -> State:
        return _on_state(_step, (self, key), state, state.sharding)

    def frequencies(self, state: State) -> Array:
        return _on_state(_frequencies, self, state, state.sharding)

    def __repr__(self) -> str:
        def shown(leaf: Any) -> Any:
            return leaf.item() if isinstance(leaf, np.ndarray) and not leaf.ndim else leaf

        return eqx.tree_pformat(jax.tree.map(shown, self))

    def __call__(self, p: Any, key: Array | None = None) -> Array:
        """The frequencies one generation after `p`."""
        return self.frequencies(self.step(self.init(p), key))


def state_dtype(state: State) -> Any:
    return jnp.result_type(*filter(eqx.is_inexact_array, jax.tree.leaves(state.values)))


@eqx.filter_jit
def _init(model: Model, freq: Scaled, batch: tuple[int, ...], runs: Array | None = None) -> State:
    lanes = model.prepared(freq.mantissa.dtype).init_lanes(freq.normalised(), runs)
    return State.from_lanes(jnp.zeros(batch, jnp.int32), lanes)


@eqx.filter_jit
def _init_sharded(model: Model, p: Array, sharding: NamedSharding) -> State:
    def init(model: Model, part: tuple[Array, Array]) -> State:
        points, runs = part
        freq = Scaled.of(to_lanes(points, model.landscape.alleles))
        return _init(model, freq, runs.shape, runs.ravel())

    batch = batch_shape(p, model.landscape.alleles)
    runs = jnp.arange(math.prod(batch), dtype=np.uint32).reshape(batch)
    return by_shard(sharding, init, model, (p, runs))


@eqx.filter_jit
def _on_state(function: Callable, shared: Any, state: State, sharding: NamedSharding | None) -> Any:
    return by_shard(sharding, function, shared, state)


def _step(shared: tuple[Model, Array | None], state: State) -> State:
    model, key = shared
    lanes = model.prepared(state_dtype(state)).step_lanes(state.lanes(), key)
    return State.from_lanes(state.generation + 1, lanes)


def _frequencies(model: Model, state: State) -> Array:
    points = from_lanes(model.freq_lanes(state.lanes()).value())
    return points.reshape(state.generation.shape + points.shape[1:])
