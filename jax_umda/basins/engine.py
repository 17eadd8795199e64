"""The compiled loop that follows many orbits until each has a verdict.

One block of lanes is stepped at a time. At every checkpoint, each lane that has finished takes
the next start, so no lane waits for a slower one. The block's width depends only on the model,
which makes a start's arithmetic the same in any batch.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.lanes import ByAllele, choose_lanes, column_sums, take, to_lanes
from ..models.steppers import Exact, Stepper
from ..models.ties import signature
from ..runs.compiling import compiled
from .corners import CornerCode
from .record import FIRST_LIMIT, Record, Rows, Verdict
from .sizes import Sizes

_RUNNING = -1
_SLOW_WHEN_YOUNG, _SLOW_WHEN_OLD = 1e-6, 1e-2
"""An orbit rests if, at its present speed, it would move less than this in its own age."""


class Traps(NamedTuple):
    """Regions that lead to known attractors: `sum((weight * (freq - centre))**2) <= 1`."""

    count: Any
    """The groups in use. Each other field has an axis of groups, and one of regions in a group."""
    centre: Any
    weight: Any
    signature: Any
    """The invariant subspace that an orbit must lie in, or 0 for any."""
    verdict: Any


class Work(NamedTuple):
    """The starts in some `rows` of a tile, and when to stop following them."""

    rows: Rows
    points: Any
    leader: Any
    traps: Traps | None
    patience: Any
    """For each start of the tile, the generation before which it is not reported as resting."""
    max_steps: Any
    max_bursts: Any
    """The limit on work, which a leap over many generations hardly touches."""


class _Block(NamedTuple):
    lanes: Any
    clock: Array
    bursts: Array
    place: Array
    """Each lane's place in the queue of rows. Past the queue's end, a lane idles."""
    free: Array
    taken: Array


def follow(
    stepper: Stepper, work: Work, record: Record, sizes: Sizes, report: Callable[[int], None]
) -> Record:
    """Record a verdict for every start of `work`, and now and then `report` the number left."""
    width, rounds = sizes.pace(stepper)
    job, block = (stepper, work, np.array(rounds)), _empty_block(stepper, work, width)
    while True:
        block, record, left = _advance(job, block, record)
        if not int(left):
            return record
        report(int(left))


@compiled
def _empty_block(stepper: Stepper, work: Work, width: int) -> _Block:
    zeros = jnp.zeros(width, jnp.int32)
    lanes = jax.tree.map(jnp.zeros_like, _enter(stepper, work, zeros))
    return _Block(lanes, zeros, zeros, zeros, zeros == 0, jnp.int32(0))


@functools.partial(compiled, donate="all-except-first")
def _advance(
    job: tuple[Stepper, Work, Array], block: _Block, record: Record
) -> tuple[_Block, Record, Array]:
    stepper, work, rounds = job

    def left(block: _Block) -> Array:
        busy = jnp.sum(~block.free & (block.place < work.rows.count), dtype=jnp.int32)
        return busy + jnp.maximum(work.rows.count - block.taken, 0)

    def one_round(loop: tuple[Array, _Block, Record]) -> tuple[Array, _Block, Record]:
        number, block, record = loop
        return number + 1, *_burst(stepper, work, _refill(stepper, work, block), record)

    start = jnp.int32(0), block, record
    _, block, record = lax.while_loop(
        lambda x: (x[0] < rounds) & (left(x[1]) > 0), one_round, start
    )
    return block, record, left(block)


def _row(work: Work, place: Array) -> Array:
    return take(work.rows.order, jnp.minimum(place, work.rows.count - 1))


def _enter(stepper: Stepper, work: Work, place: Array) -> Any:
    row = _row(work, place)
    leader = None if work.leader is None else jnp.moveaxis(take(work.leader, row), 0, -1)
    return stepper.enter(to_lanes(take(work.points, row), stepper.model.form.alleles), leader)


def _refill(stepper: Stepper, work: Work, block: _Block) -> _Block:
    ends = block.taken + jnp.cumsum(block.free, dtype=jnp.int32)
    place = jnp.where(block.free, ends - 1, block.place)
    fresh: Any = _enter(stepper, work, place), 0, 0
    lanes, clock, bursts = choose_lanes(block.free, fresh, (block.lanes, block.clock, block.bursts))
    return _Block(lanes, clock, bursts, place, block.free, ends[-1])


def _burst(stepper: Stepper, work: Work, block: _Block, record: Record) -> tuple[_Block, Record]:
    real = block.place < work.rows.count
    room = jnp.where(real, work.max_steps - block.clock, stepper.stride)
    lanes, elapsed = stepper.burst(block.lanes, room)
    after = block._replace(
        lanes=lanes, clock=(block.clock + elapsed) * real, bursts=(block.bursts + 1) * real
    )
    verdict, words = _judge(stepper, work, block.lanes, after)

    row = jnp.where(real, _row(work, block.place), len(record.entries))
    entries = record.entries.at[row].set(jnp.stack([verdict, after.clock, *words], 1), mode="drop")
    rests = record.rests
    if work.traps is not None:
        stopped = (verdict == Verdict.RESTING) | (verdict == Verdict.UNFINISHED)
        freq = jnp.moveaxis(stepper.freq(lanes).value(), -1, 0)
        rests = rests.at[jnp.where(stopped, row, len(rests))].set(freq, mode="drop")
    return after._replace(free=real & (verdict != _RUNNING)), Record(entries, rests)


def _judge(stepper: Stepper, work: Work, before: Any, block: _Block) -> tuple[Array, list[Array]]:
    """Each lane's verdict, and the words of a long corner code. A later test overrules."""
    clock = block.clock
    verdict = jnp.full_like(clock, _RUNNING)
    if stepper.horizon:
        verdict = jnp.where(clock >= stepper.horizon, Verdict.PASSED_ON, verdict)
    if work.traps is not None:
        pairs = zip(
            now := _by_allele(stepper, block.lanes), _by_allele(stepper, before), strict=True
        )
        moved = column_sums(lax.optimization_barrier(sum(abs(new - old) for new, old in pairs)))
        slow = _SLOW_WHEN_YOUNG if stepper.horizon else _SLOW_WHEN_OLD
        waited = clock >= take(work.patience, _row(work, block.place))
        verdict = jnp.where(
            waited & (moved * clock < slow * stepper.stride), Verdict.RESTING, verdict
        )
    spent = (clock + stepper.stride > work.max_steps) | (block.bursts >= work.max_bursts)
    verdict = jnp.where(spent, Verdict.UNFINISHED, verdict).astype(jnp.int32)
    if work.traps is not None:
        verdict = _trapped(work.traps, now, block.lanes.leader, verdict)

    code = CornerCode.of(stepper.model.form.alleles)
    words = [jnp.zeros_like(clock)] * code.extra_words
    if (corner := stepper.prove(block.lanes, block.bursts)) is not None:
        packed = code.pack(corner)
        words = [word.astype(jnp.int32) for word in packed]
        named = Verdict.CORNER if code.extra_words else FIRST_LIMIT + words.pop()
        verdict = jnp.where(jnp.isnan(sum(packed)), verdict, named)
    failure = Verdict.INVALID if isinstance(stepper, Exact) else Verdict.PASSED_ON
    return jnp.where(stepper.failed(block.lanes), failure, verdict).astype(jnp.int32), words


def _by_allele(stepper: Stepper, lanes: Any) -> ByAllele:
    return [allele.value() for allele in stepper.freq(lanes).alleles()]


def _trapped(traps: Traps, freq: ByAllele, leader: Array | None, verdict: Array) -> Array:
    subspace = 0 if leader is None else signature(leader)

    def test(group: Array, verdict: Array) -> Array:
        for fields in zip(*(field[group] for field in traps[1:]), strict=True):
            trap = Traps(1, *fields)
            offsets = zip(freq, trap.centre[..., None], trap.weight[..., None], strict=True)
            distance = column_sums(sum(((p - centre) * scale) ** 2 for p, centre, scale in offsets))
            applies = (trap.signature == 0) | (trap.signature == subspace)
            verdict = jnp.where((distance <= 1) & applies, trap.verdict, verdict)
        return verdict

    return lax.fori_loop(0, traps.count, test, verdict)
