"""Selection in a finite population: how many copies of each individual, or genotype, are counted.

Individuals are independent draws, so their order is random, and settles ties fairly.
A fitness that is NaN is never selected.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.lanes import take
from ..levels import Levels, exceeds
from ..selection import Selection, Tournament, Truncation
from .binomial import multinomial
from .stream import Stream


def most_copies(selection: Selection, population: int) -> int:
    return 1 if isinstance(selection, Truncation) else selection.count(population)


def choose(selection: Selection, stream: Stream, scores: Array, in_logs: bool) -> Array:
    """The copies of each individual."""
    size, valid, count = len(scores), ~jnp.isnan(scores), selection.count(len(scores))
    if isinstance(selection, Truncation):
        return _fittest(scores, valid, count).astype(np.int32)
    if isinstance(selection, Tournament):
        chosen = _winners(stream, scores, selection.size, count)
    else:
        running = jnp.cumsum(_odds(scores, valid, in_logs))
        chosen = jnp.searchsorted(running, stream.uniform(scores.dtype, count) * running[-1])
    return jnp.zeros(size, np.int32).at[chosen].add(1, mode="drop") * valid


def choose_counts(
    selection: Selection,
    stream: Stream,
    scores: Array,
    in_logs: bool,
    levels: Levels,
    counts: Array,
    chances: Array,
    population: int,
) -> Array:
    """The copies of each genotype, of which there are `counts`, drawn with `chances`."""
    counts, wanted = counts * ~jnp.isnan(scores), selection.count(population)
    if isinstance(selection, Tournament):
        shares = counts.astype(scores.dtype) / population
        return multinomial(stream, wanted, shares * selection.weight(*levels.shares(shares)))
    if not isinstance(selection, Truncation):
        return multinomial(stream, wanted, counts * _odds(scores, counts > 0, in_logs))
    # Given their number, the members of the level at the cut are independent draws from it.
    (worse, no_better), cut = levels.shares(counts), counts.sum(dtype=np.int32) - wanted
    whole = jnp.where(worse >= cut, counts, 0)
    at_cut = (worse < cut) & (no_better > cut) & ~jnp.isnan(scores)
    return whole + multinomial(stream, wanted - whole.sum(dtype=np.int32), chances * at_cut)


def _fittest(scores: Array, valid: Array, count: Array) -> Array:
    scores = jnp.where(valid, scores, -jnp.inf)
    last = _sorted(scores)[len(scores) - count]
    above = exceeds(scores, last)
    level = valid & ~above & ~exceeds(last, scores)
    return above | (
        level & (jnp.cumsum(level, dtype=np.int32) <= count - above.sum(dtype=np.int32))
    )


def _sorted(values: Array) -> Array:
    """Sort by way of integers in the same order, which XLA compares much faster."""
    info = jnp.iinfo(f"int{jnp.finfo(values.dtype).bits}")

    def flipped(bits: Array) -> Array:
        return jnp.where(bits < 0, bits ^ info.max, bits)

    keys = lax.sort(flipped(lax.bitcast_convert_type(values, info.dtype)), is_stable=False)
    return lax.bitcast_convert_type(flipped(keys), values.dtype)


def _winners(stream: Stream, scores: Array, size: int, count: int) -> Array:
    entrants = (stream.words(size, count)[0] % len(scores)).astype(np.int32)

    def challenge(leader: Array, rival: Array) -> tuple[Array, None]:
        best = take(scores, leader)
        return jnp.where(exceeds(take(scores, rival), best) | jnp.isnan(best), rival, leader), None

    return lax.scan(challenge, entrants[0], entrants[1:], unroll=4)[0]


def _odds(scores: Array, present: Array, in_logs: bool) -> Array:
    """Fitness relative to the best. If every fitness is zero, all have the same odds."""
    best = jnp.where(present, scores, -jnp.inf).max()
    relative = jnp.exp(scores - best) if in_logs else scores / best
    return jnp.where(present, jnp.where(scores == best, 1, relative), 0)
