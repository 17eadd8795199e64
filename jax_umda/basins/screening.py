"""Finding the starts of a tile that lie in an invariant subspace."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.lanes import column_sums, to_lanes
from ..landscapes.scaled import Scaled
from ..models import ties
from ..models.plan import BasinPlan
from ..models.wright import Wright
from .record import compiled
from .sizes import Sizes


def screen(
    plan: BasinPlan, points: Array, count: int, sizes: Sizes
) -> tuple[Array | None, np.ndarray | None]:
    """The leaders of a tile's starts, and which starts need theirs; or None twice if none does."""
    # A corner's proof allows for absent alleles by itself. A region has to be told of them.
    options = np.array(count), sizes.width(plan.model.form), not plan.proves_corners
    if points.ndim == 2 and not _may_be_tied(points, *options):
        return None, None
    leader, special = _subspaces(plan.model, points, *options)
    tied = np.asarray(special)[:count]
    return (leader, tied) if tied.any() else (None, None)


@compiled
def row_numbers_and_zeros(capacity: int) -> tuple[Array, Array]:
    return jnp.arange(capacity, dtype=jnp.int32), jnp.zeros(capacity, jnp.int32)


@compiled
def _may_be_tied(points: Array, count: Array, width: int, faces: bool) -> Array:
    """Whether any binary start repeats a frequency or, if `faces` matter, lies on one."""

    def repeats(block: Array) -> Array:
        minor = jnp.minimum(block, 1 - block).T
        twice, n = jnp.concatenate([minor, minor]), len(minor)

        def compare(shift: Array, found: Array) -> Array:
            shifted = lax.dynamic_slice_in_dim(twice, shift, n)
            return jnp.where((minor == shifted) & (minor > 0), 1.0, found)

        alone = jnp.where((minor == 0.5) | (faces & (minor == 0)), 1.0, 0.0)
        return column_sums(lax.fori_loop(1, n // 2 + 1, compare, alone, unroll=n <= 16))

    def add(number: Array, found: Array) -> Array:
        real = number * width + jnp.arange(width) < count
        return found + real * repeats(lax.dynamic_slice_in_dim(points, number * width, width))

    return lax.fori_loop(0, -(-count // width), add, jnp.zeros(width)).any()


@compiled
def _subspaces(
    model: Wright, points: Array, count: Array, width: int, faces: bool
) -> tuple[Array, Array]:
    """Each start's leaders, and whether it has a tie or, if `faces` matter, lies on one."""

    def study(block: Array) -> tuple[Array, Array]:
        leader = model.init_lanes(Scaled.of(to_lanes(block, model.form.alleles))).leader
        special = ties.follows(leader) | (faces & (leader == ties.ABSENT))
        return jnp.moveaxis(leader, -1, 0), column_sums(sum(special * 1.0)) > 0

    return _by_blocks(study, points, count, width)


def _by_blocks(function: Callable[[Array], Any], points: Array, count: Array, width: int) -> Any:
    """Apply `function` to the blocks of rows that hold the first `count`."""

    def fill(number: Array, results: Any) -> Any:
        block = function(lax.dynamic_slice_in_dim(points, number * width, width))
        return jax.tree.map(
            lambda all_, new: lax.dynamic_update_slice_in_dim(all_, new, number * width, 0),
            results,
            block,
        )

    shapes = eqx.filter_eval_shape(function, points[:width])
    empty = jax.tree.map(lambda x: jnp.zeros((len(points), *x.shape[1:]), x.dtype), shapes)
    return lax.fori_loop(0, -(-count // width), fill, empty)
