"""The compiled loop that follows many orbits until each has a verdict.

One block of lanes is stepped at a time. At every checkpoint, each lane that has finished takes
the next start, so no lane waits for a slower one. The block's width depends only on the model,
which makes a start's arithmetic the same in any batch.
"""

import enum
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.lanes import to_lanes
from ..models.steppers import Stepper
from ..models.ties import signature
from .corners import CornerCode
from .sizes import Sizes

compiled: Any = functools.partial(eqx.filter_jit, compiler_options={"xla_cpu_prefer_vector_width": 512})


class Verdict(enum.IntEnum):
    """How an orbit left the loop. Larger numbers than these name its limit."""

    INVALID = 0
    UNFINISHED = 1
    FAILED = 2
    """The stepper could not follow it."""
    TOO_LONG = 3
    """It reached the stepper's horizon."""
    RESTING = 4
    """It has almost stopped, or run out of steps, outside every known region."""
    CORNER = 5
    """It ends at a corner whose code is too long to be the verdict itself."""


FIRST_LIMIT = len(Verdict)


class Traps(NamedTuple):
    """Regions that lead to known attractors: `sum((weight * (freq - centre))**2) <= 1`."""

    count: Any
    centre: Any
    weight: Any
    signature: Any
    """The invariant subspace that an orbit must lie in, or 0 for any."""
    verdict: Any


class Work(NamedTuple):
    """The starts of a tile whose rows are the first `count` entries of `order`."""

    count: Any
    order: Any
    points: Any
    leader: Any
    patience: Any
    """For each start, the generation before which it is not reported as resting."""
    traps: Traps | None
    max_steps: Any


class Progress(NamedTuple):
    lanes: Any
    clock: Array
    index: Array
    """The start that each lane holds."""
    free: Array
    taken: Array
    rows: Array
    """For each start: its verdict, its steps, and any words of its corner's code."""
    rests: Array | None
    """For each start that is resting, its frequencies."""


def follow(stepper: Stepper, work: Work, sizes: Sizes, report: Callable[[int], None]) -> Progress:
    """Run every start of `work` to a verdict, and now and then `report` the number done."""
    form = stepper.model.form
    job = stepper, jax.device_put(work), np.array(sizes.rounds(form, stepper.stride))
    progress = _advance(job, None, sizes.width(form))
    while True:
        taken, index, free = jax.device_get((progress.taken, progress.index, progress.free))
        done = min(taken, work.count) - np.count_nonzero(~free & (index < work.count))
        if done == work.count:
            return progress
        report(int(done))
        progress = _advance(job, progress, sizes.width(form))


def _begin(stepper: Stepper, work: Work, width: int) -> Progress:
    alleles, capacity = stepper.model.form.alleles, len(work.points)
    zeros = jnp.zeros(width, jnp.int32)
    rows = jnp.zeros((capacity, 2 + CornerCode.of(alleles).extra_words), jnp.int32)
    rests = None if work.traps is None else jnp.zeros((capacity, max(alleles), len(alleles)))
    lanes = _enter(stepper, work, zeros)
    return Progress(lanes, zeros, zeros, zeros == 0, jnp.int32(0), rows, rests)


@functools.partial(compiled, donate="all-except-first")
def _advance(job: tuple[Stepper, Work, Array], progress: Progress | None, width: int) -> Progress:
    stepper, work, rounds = job

    def unfinished(loop: tuple[Array, Progress]) -> Array:
        number, now = loop
        busy = (~now.free & (now.index < work.count)).any()
        return (number < rounds) & (busy | (now.taken < work.count))

    def one_round(loop: tuple[Array, Progress]) -> tuple[Array, Progress]:
        number, now = loop
        return number + 1, _burst(stepper, work, _refill(stepper, work, now))

    first = progress or _begin(stepper, work, width)
    return lax.while_loop(unfinished, one_round, (jnp.int32(0), first))[1]


def _enter(stepper: Stepper, work: Work, index: Array) -> Any:
    rows = work.order.at[jnp.minimum(index, work.count - 1)].get(mode="promise_in_bounds")

    def take(array: Array) -> Array:
        return array.at[rows].get(mode="promise_in_bounds")

    leader = None if work.leader is None else jnp.moveaxis(take(work.leader), 0, -1)
    return stepper.enter(to_lanes(take(work.points), stepper.model.form.alleles), leader)


def _refill(stepper: Stepper, work: Work, now: Progress) -> Progress:
    place = now.taken + jnp.cumsum(now.free, dtype=jnp.int32)
    index = jnp.where(now.free, place - 1, now.index)
    lanes = jax.tree.map(
        lambda new, old: lax.select(jnp.broadcast_to(now.free, new.shape), new, old),
        _enter(stepper, work, index),
        now.lanes,
    )
    clock = jnp.where(now.free, 0, now.clock)
    return now._replace(lanes=lanes, clock=clock, index=index, taken=place[-1])


def _burst(stepper: Stepper, work: Work, now: Progress) -> Progress:
    real = now.index < work.count
    lanes, elapsed = stepper.burst(now.lanes, jnp.where(real, work.max_steps - now.clock, stepper.stride))
    clock, freq = jnp.where(real, now.clock + elapsed, 0), stepper.freq(lanes)
    spent = clock + stepper.stride > work.max_steps

    # Later lines overrule earlier ones.
    verdict = jnp.full_like(clock, -1)
    if stepper.horizon:
        verdict = jnp.where(clock >= stepper.horizon, Verdict.TOO_LONG, verdict)
    if work.traps is None:
        verdict = jnp.where(spent, Verdict.UNFINISHED, verdict)
    else:
        moved = abs(freq.value() - stepper.freq(now.lanes).value()).max((0, 1))
        slow = moved * clock < (1e-6 if stepper.horizon else 1e-2) * stepper.stride
        patience = work.patience.at[now.index].get(mode="clip")
        verdict = jnp.where(spent | (slow & (clock >= patience)), Verdict.RESTING, verdict)
        verdict = _trapped(work.traps, freq.value(), lanes.leader, verdict)
    code, words = CornerCode.of(stepper.model.form.alleles), []
    if (corner := stepper.prove(freq)) is not None:
        words = code.pack(corner)
        proved, words = ~jnp.isnan(sum(words)), [word.astype(jnp.int32) for word in words]
        named = Verdict.CORNER if code.extra_words else FIRST_LIMIT + words.pop()
        verdict = jnp.where(proved, named, verdict)
    verdict = jnp.where(stepper.failed(lanes), Verdict.FAILED, verdict).astype(jnp.int32)

    row = jnp.stack([verdict, clock, *words], 1)
    rows = now.rows.at[now.index, : row.shape[1]].set(row, mode="drop", unique_indices=True)
    rests = now.rests
    if rests is not None:
        resting = jnp.where(verdict == Verdict.RESTING, now.index, len(rests))
        rests = rests.at[resting].set(jnp.moveaxis(freq.value(), -1, 0), mode="drop")
    return now._replace(lanes=lanes, clock=clock, free=real & (verdict >= 0), rows=rows, rests=rests)


def _trapped(traps: Traps, freq: Array, leader: Array | None, verdict: Array) -> Array:
    subspace = 0 if leader is None else signature(leader)

    def test(number: Array, verdict: Array) -> Array:
        trap = jax.tree.map(lambda field: field[number], traps._replace(count=None))
        inside = (((freq - trap.centre[..., None]) * trap.weight[..., None]) ** 2).sum((0, 1)) <= 1
        applies = (trap.signature == 0) | (trap.signature == subspace)
        return jnp.where(inside & applies, trap.verdict, verdict)

    return lax.fori_loop(0, traps.count, test, verdict.astype(jnp.int32))
