"""Many runs of a finite population, each of which stops at its own time.

A block of runs advances together, and a run that has stopped gives its lane to the next.
"""

import abc
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.checks import InputError, require_concrete
from ..landscapes.lanes import floor_power, take
from ..models.finite.base import Brood, FiniteModel, Lanes
from ..models.finite.stream import key_words
from .compiling import compiled
from .workers import Crew

MAX_GENERATIONS = 2**31 - 1

_BLOCK_WORK = {"cpu": 2**16, "other": 2**27}
_CALL_WORK = 2**13
"""The blocks' worth of work in one call: so little that Ctrl-C is soon heard."""
_QUEUE_ALLELES, _FEW_LANES = 2**18, 8


class Goal(eqx.Module):
    """What is noted of one run, and when it stops."""

    @abc.abstractmethod
    def first_notes(self, model: FiniteModel, lane: Lanes) -> Any: ...

    @abc.abstractmethod
    def noted(self, model: FiniteModel, notes: Any, lane: Lanes, brood: Brood) -> Any:
        """The notes after a generation, which drew `brood` and led to `lane`."""

    @abc.abstractmethod
    def reached(self, notes: Any) -> Array: ...


class Finish(NamedTuple):
    notes: Any
    generations: Any
    invalid: Any


class _Job(NamedTuple):
    """Runs `first` to `first + count`. If there is one start, they all share it."""

    model: FiniteModel
    goal: Goal
    key: Any
    starts: Any
    first: Any
    count: Any
    budget: Any
    rounds: Any


class _Block(NamedTuple):
    lanes: Lanes
    notes: Any
    place: Array
    stopped: Array
    taken: Array
    finishes: Finish


def require_finite(model: Any, caller: str) -> None:
    if not isinstance(model, FiniteModel):
        raise InputError(
            f"{caller} needs a finite population, not a {type(model).__name__}: pass UMDA(land)."
        )
    require_concrete(model, caller)


def race(
    model: FiniteModel,
    goal: Goal,
    key: Array,
    runs: int,
    budget: int,
    starts_of: Callable[[np.ndarray], np.ndarray],
    keep: Callable[[int, Finish], None],
    progress: Callable[[int, int], None] | None,
) -> None:
    """Hand `keep` the finishes of each stretch of runs, after the number of its first.

    `starts_of` gives the `(k, n)` frequencies of some runs, or one such for all.
    """
    crew, words = Crew(runs, progress), np.asarray(key_words(key))
    width, rounds = _pace(model, -(-runs // len(crew.devices)), crew.devices[0])
    capacity = max(4 * width, floor_power(_QUEUE_ALLELES / max(model.landscape.n_loci, 16)))
    size = min(capacity, width * math.ceil(runs / (width * (4 * crew.size - 3))))

    def work(first: int) -> None:
        count = left = min(size, runs - first)
        starts = starts_of(first + np.minimum(np.arange(capacity), count - 1))
        counts = (np.array(x, np.int32) for x in (count, budget, rounds))
        job = _Job(model, goal, words, starts, np.array(first, np.uint32), *counts)
        block, report = _empty_block(job, width, capacity), crew.countdown(count)
        while left:
            block, left = _advance(job, block)
            report(int(left))
        finish = jax.tree.map(lambda x: np.asarray(x)[:count], block.finishes)
        if finish.invalid.any():
            raise InputError(
                f"Run {first + finish.invalid.argmax()} met a negative fitness, which "
                "proportionate selection cannot use: add a constant, or use Boltzmann."
            )
        with crew.lock:
            keep(first, finish)

    crew.map(work, range(0, runs, size))


def _pace(model: FiniteModel, runs: int, device: Any) -> tuple[int, int]:
    """The runs in a block, of a device that has `runs` in all, and the generations in a call."""
    land, block = model.landscape, _BLOCK_WORK.get(device.platform, _BLOCK_WORK["other"])
    members = max(model.population, 32)  # Fewer cost about as much as one packed word.
    work = 512 * land.n_genotypes if model.draws_counts else (land.n_loci + 16) * members
    width = floor_power(block / work)
    if runs < 2 * width:  # A CPU needs a few blocks to share out, and each width is compiled anew.
        few = _FEW_LANES if runs >= 2 * _FEW_LANES and width > 2 * _FEW_LANES else 1
        width = few if device.platform == "cpu" else floor_power(runs)
    return width, max(1, _CALL_WORK * block // max(block, work))


def _fresh(job: _Job, place: Array) -> tuple[Lanes, Any]:
    freq = take(job.starts, jnp.minimum(place, len(job.starts) - 1))
    lane = Lanes(job.model.tables_at(freq), job.first + place.astype(np.uint32), jnp.int32(0))
    return lane, job.goal.first_notes(job.model, lane)


@compiled
def _empty_block(job: _Job, width: int, capacity: int) -> _Block:
    zeros = jnp.zeros(width, np.int32)
    lanes, notes = jax.vmap(functools.partial(_fresh, job))(zeros)
    finishes = jax.tree.map(
        lambda x: jnp.zeros((capacity, *x.shape[1:]), x.dtype), Finish(notes, zeros, zeros > 0)
    )
    return _Block(lanes, notes, zeros + capacity, zeros == 0, jnp.int32(0), finishes)


@functools.partial(compiled, donate="all-except-first")
def _advance(job: _Job, block: _Block) -> tuple[_Block, Array]:
    job = job._replace(model=job.model.prepared(np.float64))

    def left(block: _Block) -> Array:
        return jnp.maximum(job.count - block.taken, 0) + jnp.sum(~block.stopped, dtype=np.int32)

    def lap(state: tuple[Array, _Block]) -> tuple[Array, _Block]:
        rounds, block = _run_on(job, state[0], _refill(job, state[1]))
        finish = Finish(block.notes, block.lanes.generation, jax.vmap(_invalid)(block.lanes))
        finishes = jax.tree.map(
            lambda all_, these: all_.at[block.place].set(these, mode="drop"), block.finishes, finish
        )
        return rounds, block._replace(finishes=finishes)

    _, block = lax.while_loop(lambda x: (x[0] > 0) & (left(x[1]) > 0), lap, (job.rounds, block))
    return block, left(block)


def _refill(job: _Job, block: _Block) -> _Block:
    ends = block.taken + jnp.cumsum(block.stopped, dtype=np.int32)
    place = jnp.where(block.stopped, ends - 1, block.place)
    fresh = jax.vmap(functools.partial(_fresh, job))(place)
    lanes, notes = jax.vmap(_where)(block.stopped, fresh, (block.lanes, block.notes))
    stopped = (place >= job.count) | jax.vmap(job.goal.reached)(notes)
    return _Block(lanes, notes, place, stopped, jnp.minimum(ends[-1], job.count), block.finishes)


def _run_on(job: _Job, rounds: Array, block: _Block) -> tuple[Array, _Block]:
    """Advance until enough lanes have stopped to be worth refilling."""
    width = len(block.place)
    enough = jnp.where(block.taken < job.count, -(-width // 8), width)

    def generation(lane: Lanes, notes: Any, stopped: Array) -> tuple[Lanes, Any, Array]:
        after, brood = job.model.advance(lane, job.key)
        news = after, job.goal.noted(job.model, notes, after, brood)
        lane, notes = _where(stopped, (lane, notes), news) if width > 1 else news
        spent = (lane.generation >= job.budget) | _invalid(lane)
        return lane, notes, stopped | spent | job.goal.reached(notes)

    rounds, (lanes, notes, stopped) = lax.while_loop(
        lambda x: (x[0] > 0) & (x[1][2].sum(dtype=np.int32) < enough),
        lambda x: (x[0] - 1, jax.vmap(generation)(*x[1])),
        (rounds, (block.lanes, block.notes, block.stopped)),
    )
    return rounds, block._replace(lanes=lanes, notes=notes, stopped=stopped)


def _invalid(lane: Lanes) -> Array:
    return jnp.isnan(lane.tables.ravel()[0])


def _where(condition: Array, first: Any, second: Any) -> Any:
    return jax.tree.map(functools.partial(jnp.where, condition), first, second)
