"""Finding the starts of a tile that lie in an invariant subspace.

A start's subspace depends only on which of its frequencies are equal or zero. Along a grid that
pattern seldom changes, so the subspace is worked out once for each run of starts that share it.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.base import rounding
from ..landscapes.lanes import column_sums, take, to_lanes
from ..landscapes.scaled import Scaled, is_tiny
from ..models import ties
from ..models.plan import BasinPlan
from ..models.wright import Wright
from ..runs.compiling import compiled
from .record import SMALL_TILE, Rows
from .sizes import Sizes


class Subspaces(NamedTuple):
    leader: Array | None
    plain: Rows | None
    special: Rows | None
    """The starts that have a tie or, if that matters, lie on a face. Only they need `leader`."""


class Screen:
    def __init__(self, plan: BasinPlan, sizes: Sizes) -> None:
        self.plan, self.model = plan, plan.model
        self.width = (sizes.capacity if sizes.on_gpu else sizes.width)(plan.model.form)
        self.study_width = sizes.width(plan.model.form, long=True)
        # A corner's proof allows for absent alleles by itself. A region has to be told of them.
        self.faces = not plan.only_corners

    def __call__(self, points: Array, rows: Rows) -> Subspaces:
        """Sort a tile's starts, which `rows` lists in order."""
        pattern = None
        if max(self.model.form.alleles) == 2:
            if len(points) <= SMALL_TILE and _all_generic(np.asarray(points)[: rows.count]):
                return Subspaces(None, rows, None)
            pattern, any_ = _patterns(points, rows.count, self.kin, self.width, self.faces)
            if not any_:
                return Subspaces(None, rows, None)
        options = self.study_width, self.faces
        leader, *masks = _subspaces(self.model, points, rows, pattern, *options)
        plain, special = (rows.chosen(*mask) for mask in masks)
        return Subspaces(None if special is None else leader, plain, special)

    @functools.cached_property
    def kin(self) -> np.ndarray:
        """A number for each binary locus, which it shares with any that it can be tied to.

        A subspace of ties alone holds the centre of the cube, so tied loci are equally steep there.
        """
        _, _, centre = self.plan.survey(np.full((2, self.model.form.n_loci, 1), 0.5))
        slope = abs(centre.effects[1] - centre.effects[0]).ravel()
        order, slack = np.argsort(slope), 4 * centre.noise.max() + rounding(float) * slope.max()
        return np.cumsum(np.diff(slope[order], prepend=0) > slack)[np.argsort(order)].astype(float)


def _all_generic(p: np.ndarray) -> bool:
    """Whether no start has two minor frequencies alike, or one of 0 or 1/2."""
    return bool(np.diff(np.sort(np.minimum(p, 1 - p)), prepend=0, append=0.5).all())


@compiled
def _patterns(
    points: Array, count: Array, kin: Array, width: int, faces: bool
) -> tuple[Array, Array]:
    """A hash of each binary start's pattern, or 0 if it is surely plain; and if any is not."""
    n = len(kin)
    weights = jnp.asarray(np.random.default_rng(0).uniform(1, 2, (4, n, 1)))

    def shifted(rows: Array, shift: Array) -> Array:
        return lax.dynamic_slice_in_dim(jnp.concatenate([rows, rows]), shift, n)

    def repeats(minor: Array, may_tie: Callable[[Array], Any]) -> Array:
        """For each locus, a weighted count of the others that have its frequency."""

        def compare(shift: Array, found: Array) -> Array:
            equal = (minor == shifted(minor, shift)) & may_tie(shift)
            return jnp.where(equal, found + weights[1, shift][None], found)

        return lax.fori_loop(1, n // 2 + 1, compare, (minor == 0.5) * 1.0, unroll=n <= 16)

    def hashed(first: Array) -> Array:
        p = lax.dynamic_slice_in_dim(points, first, width).T
        absent = ((p == 0) & ~is_tiny(p, 1e-300)) | (p == 1)
        fixed = column_sums(absent * weights[0])

        def akin(shift: Array) -> Array:
            return ~absent & ((kin == shifted(kin, shift))[:, None] | (fixed > 0)[None])

        tied = column_sums(repeats(jnp.minimum(p, 1 - p), akin) * weights[2])
        special = ((tied > 0) | (faces & (fixed > 0))) & (first + jnp.arange(width) < count)
        return jnp.where(special, tied + fixed + column_sums((p > 0.5) * weights[3]), 0)

    def pattern(first: Array) -> Array:
        p = lax.dynamic_slice_in_dim(points, first, width)
        minor = jnp.minimum(p, 1 - p).T
        suspect = column_sums(repeats(minor, lambda _: True) + (minor == 0)).max() > 0
        return lax.cond(suspect, hashed, lambda _: jnp.zeros(width), first)

    patterns = _by_blocks(pattern, count, width, len(points))
    return patterns, patterns.max() > 0


@compiled
def _subspaces(
    model: Wright, points: Array, rows: Rows, pattern: Array | None, width: int, faces: bool
) -> tuple[Array, tuple[Array, Array], tuple[Array, Array]]:
    """Each start's leaders, and the plain and the special starts, as masks with their counts."""
    real = rows.order < rows.count
    pattern = jnp.where(real, rows.order + 1, 0) if pattern is None else pattern
    begins_run = (pattern > 0) & ((pattern != jnp.roll(pattern, 1)) | (rows.order == 0))
    run = jnp.cumsum(begins_run, dtype=jnp.int32) - 1
    heads = (
        jnp.zeros_like(run).at[jnp.where(begins_run, run, len(run))].set(rows.order, mode="drop")
    )

    def study(first: Array) -> tuple[Array, Array]:
        block = take(points, lax.dynamic_slice_in_dim(heads, first, width))
        leader = model.init_lanes(Scaled.of(to_lanes(block, model.form.alleles))).leader
        special = ties.follows(leader) | (faces & (leader == ties.ABSENT))
        return jnp.moveaxis(leader, -1, 0), column_sums(sum(special * 1.0)) > 0

    by_run = _by_blocks(study, run[-1] + 1, width, len(points))
    leader, special = (take(x, run.clip(min=0)) for x in by_run)
    special &= pattern > 0
    total = special.sum(dtype=jnp.int32)
    return leader, (real & ~special, rows.count - total), (special, total)


def _by_blocks(function: Callable[[Array], Any], count: Array, width: int, capacity: int) -> Any:
    """Stack what `function` gives for the blocks that hold `count` rows, from each one's first."""
    traced = jax.jit(function)

    def fill(number: Array, results: Any) -> Any:
        return jax.tree.map(
            lambda whole, part: lax.dynamic_update_slice_in_dim(whole, part, number * width, 0),
            results,
            traced(number * width),
        )

    shapes = traced.eval_shape(count)
    empty = jax.tree.map(lambda x: jnp.zeros((capacity, *x.shape[1:]), x.dtype), shapes)
    return lax.fori_loop(jnp.int32(0), -(-count // width), fill, empty)
