"""Trajectories of a model."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from ..landscapes.about import About
from ..landscapes.checks import InputError, as_count, is_traced
from ..landscapes.lanes import from_lanes
from ..models.base import Model, State, state_dtype
from ..models.sharding import by_block, by_shard
from .checkpoints import repeat
from .compiling import compiled
from .workers import by_core

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_RECORDED = 2**35
_LEG_WORK, _STEP_COST = 2**27, 256
"""The numbers stepped between two reports of progress, and a step's fixed cost in those."""


class Run(eqx.Module):
    """The record of `simulate`. The batch's axes come first, then one for time."""

    p: Array
    mean_fitness: Array
    generations: Array
    """The generation of each record."""
    state: State
    """The state after the last step. Pass it to `simulate` to go on exactly."""
    about: About = eqx.field(static=True, repr=False)

    def plot(self) -> "Figure":
        """Mean fitness and frequencies against time."""
        from ..plots import plot_run

        return plot_run(self)


def simulate(
    model: Model,
    p0: Any,
    steps: int,
    *,
    key: Array | None = None,
    every: int = 1,
    progress: Callable[[int, int], None] | None = None,
) -> Run:
    """Take `steps` generations from `p0`, recording the start and each `every`-th after it.

    A finite population needs a `key`, and each start of a batch is an independent run.
    `p0` is a point, a batch of points, or the `state` of an earlier run. An orbit is NaN from the
    step at which W is zero or a marginal fitness is negative. Works under `jit`, `vmap` and `grad`.
    Outside them, `progress` is called now and then with the steps done and their total.
    A batch that is sharded stays so, and each device steps its own part.

    >>> import jax_umda as ju
    >>> run = simulate(ju.Wright(ju.landscapes.wright()), [0.6, 0.5, 0.4, 0.3], 200, every=100)
    >>> run.p.shape, run.p[-1].round(3).tolist()
    ((3, 4), [1.0, 1.0, 0.0, 0.0])
    """
    require_model(model)
    steps, every = as_count(steps, "steps", least=0, most=2**31 - 1), as_count(every, "every")
    state = p0 if isinstance(p0, State) else model.init(p0, "p0")
    size = sum(leaf.size for leaf in jax.tree.leaves(state))
    if not is_traced((model, state, key)):
        require_recordable(steps // every + 1, size)

    def run(state: State, steps: int) -> Run:
        follow = functools.partial(_simulate, model, key, steps, every, state.sharding)
        return follow(state) if state.sharding else by_core(follow, state, state.generation.shape)

    if progress is None:
        return run(state, steps)
    leg = every * max(1, _LEG_WORK // ((size + _STEP_COST) * every))
    legs = []
    for done in range(0, max(steps, 1), leg):
        legs.append(run(state, min(leg, steps - done)))
        state = jax.block_until_ready(legs[-1].state)
        progress(min(done + leg, steps), steps)
    return _joined(legs)


def _joined(legs: list[Run]) -> Run:
    """One run from several, of which each goes on from the last."""
    time = legs[0].state.generation.ndim

    def join(first: Array, *later: Array) -> Array:
        parts = [lax.slice_in_dim(records, 1, None, axis=time) for records in later]
        return jnp.concatenate([first, *parts], time)

    p, fitness, times = jax.tree.map(
        join, *((leg.p, leg.mean_fitness, leg.generations) for leg in legs)
    )
    return Run(p, fitness, times, legs[-1].state, legs[-1].about)


def require_recordable(records: int, size: int) -> None:
    if records * size > _MAX_RECORDED:
        raise InputError(
            f"{records:,} records of this batch would not fit in memory: "
            "record less often, or take fewer steps or starts."
        )


def require_model(model: Any) -> None:
    if not isinstance(model, Model):
        raise InputError(f"A {type(model).__name__} is no model: pass one, such as Wright(land).")


@compiled
def _simulate(
    model: Model, key: Array | None, steps: int, every: int, sharding: Any, state: State
) -> Run:
    return by_shard(sharding, _run, (model, key, steps, every), state)


def _run(shared: tuple[Model, Array | None, int, int], state: State) -> Run:
    model, key, steps, every = shared
    dtype, about = state_dtype(state), getattr(model.landscape, "about", About())
    means, model = model.means(dtype), model.prepared(dtype)

    def advance(lanes: Any, count: int) -> Any:
        return repeat(lambda now: (model.step_lanes(now, key), None), lanes, count)[0]

    def observe(lanes: Any) -> tuple[Array, Array]:
        return from_lanes(model.freq_lanes(lanes).value()), means(lanes, key)

    def record(lanes: Any) -> tuple[Any, tuple[Array, Array]]:
        lanes = advance(lanes, every)
        return lanes, observe(lanes)

    def follow(state: State) -> Run:
        def timeline(first: Array, later: Array) -> Array:
            records = jnp.concatenate([first[None], later]).swapaxes(0, 1)
            return records.reshape(state.generation.shape + records.shape[1:])

        lanes, records = repeat(record, state.lanes(), steps // every)
        if steps % every:
            lanes = advance(lanes, steps % every)
        p, mean_fitness = jax.tree.map(timeline, observe(state.lanes()), records)
        times = jnp.broadcast_to(jnp.arange(0, steps + 1, every, jnp.int32), mean_fitness.shape)
        last = State.from_lanes(state.generation + steps, lanes)
        return Run(p, mean_fitness, state.generation[..., None] + times, last, about)

    return by_block(follow, state, state.generation.shape)
