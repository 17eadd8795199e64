"""The layout that all hot code works in.

Users hold frequencies as `(..., n)`, or `(..., n, k)` with several alleles. Inside, `freq` has
shape `(k, n, lanes)`: every allele is explicit, so a rare one keeps its precision, and the batch
comes last, where it vectorises. A locus with fewer than `k` alleles is padded with zeros.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .checks import InputError, Numbers, as_array, is_traced, nan_unless, require, require_fractions

type Alleles = tuple[int, ...]
type ByAllele = Any
"""An `(n, lanes)` array for each allele: stacked, or as a tuple, whose parts XLA fuses better."""

_SUM_TOLERANCE = 1e-6
_SHORT_SUM, _VECTOR = 24, 16


def point_shape(alleles: Alleles) -> tuple[int, ...]:
    """The shape of one point `p`."""
    return (len(alleles),) if max(alleles) == 2 else (len(alleles), max(alleles))


def existing(alleles: Alleles) -> np.ndarray:
    """Which entries of a `(k, n)` array are alleles rather than padding."""
    return np.arange(max(alleles))[:, None] < np.array(alleles)[None, :]


def batch_shape(p: Numbers, alleles: Alleles, name: str = "p") -> tuple[int, ...]:
    """The leading axes of `p`, whose last axes must be a point's."""
    shape = point_shape(alleles)
    if p.shape[-len(shape) :] != shape:
        rows = "a frequency" if len(shape) == 1 else f"a row of {shape[1]} allele frequencies"
        raise InputError(
            f"{name} has shape {p.shape}, but the landscape has {shape[0]} loci: give {rows} "
            f"for each, in shape (..., {', '.join(map(str, shape))})."
        )
    return p.shape[: -len(shape)]


def as_points(p: Any, alleles: Alleles, name: str) -> Numbers:
    """`p` as frequencies, checked wherever its values are known."""
    points = as_array(p, name)
    batch_shape(points, alleles, name)
    require_fractions(points, name)
    if is_traced(points):
        return nan_unless(abs(points - 0.5) < 0.5 + _SUM_TOLERANCE, points)
    if max(alleles) > 2:
        require(
            existing(alleles).T | (points == 0), points, name, "that allele does not exist, use 0"
        )
        sums = points.sum(-1)
        holds = abs(sums - 1) < _SUM_TOLERANCE
        require(holds, sums, f"The sum of {name}", "make each locus's frequencies add up to 1")
    return points


def float_dtype(p: Any) -> np.dtype:
    """The dtype in which a pure function of `p` works."""
    dtype = getattr(p, "dtype", np.dtype(float))
    dtype = dtype if jnp.issubdtype(dtype, jnp.floating) else float
    return jnp.promote_types(jnp.float32, jax.dtypes.canonicalize_dtype(dtype))


def cast[Tree](tree: Tree, dtype: Any) -> Tree:
    """`tree` with its float arrays in `dtype`."""
    return jax.tree.map(lambda x: jnp.asarray(x, dtype) if eqx.is_inexact_array(x) else x, tree)


def to_lanes(p: Numbers, alleles: Alleles) -> Numbers:
    """`p` as `freq`, in NumPy or JAX as it came."""
    flat = p.reshape(-1, *point_shape(alleles)).T
    return flat if flat.ndim == 3 else flat.__array_namespace__().stack([1 - flat, flat])


def from_lanes(freq: Numbers) -> Numbers:
    """`freq` as one point for each lane."""
    return (freq[1] if len(freq) == 2 else freq).T


def one_hot(genomes: Numbers, k: int) -> Numbers:
    """The `freq` of populations fixed for `genomes`, which have shape `(n, lanes)`."""
    return genomes[None] == np.arange(k, dtype=genomes.dtype)[:, None, None]


def floor_power(value: float) -> int:
    """The largest power of two that is at most `value`, or 1."""
    return 1 << max(1, int(value)).bit_length() - 1


def ceil_power(value: float) -> int:
    return 1 << (math.ceil(value) - 1).bit_length()


def in_blocks(function: Callable[..., Any], width: int, *arrays: np.ndarray) -> Any:
    """Apply a compiled function of lanes to host arrays, always `width` lanes at a time.

    One width means one compilation, and rounding that does not depend on the batch.
    """
    count = arrays[0].shape[-1]

    def block(array: np.ndarray, first: int) -> np.ndarray:
        if first + width <= count:
            return array[..., first : first + width]
        return array[..., np.minimum(np.arange(first, first + width), count - 1)]

    blocks = [function(*(block(x, first) for x in arrays)) for first in range(0, count, width)]
    return jax.tree.map(lambda *parts: np.concatenate(parts, -1)[..., :count], *blocks)


def choose_lanes[Tree](chosen: Array, new: Tree, old: Tree) -> Tree:
    """`new` in the lanes that are chosen, and `old` in the others."""
    return jax.tree.map(lambda x, y: jnp.where(jnp.broadcast_to(chosen, y.shape), x, y), new, old)


def take(array: Array, index: Any) -> Array:
    """Index without the checks that would slow a loop."""
    return jnp.asarray(array).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def matmul(a: Numbers, b: Numbers) -> Array:
    """A matrix product that a GPU may not round to fewer bits."""
    return jnp.matmul(a, b, precision="highest")


def weighted_rows(weights: Array, rows: Array) -> Array:
    """`weights @ rows`. XLA vectorises a long sum down columns only as a product of matrices."""
    return matmul(jnp.broadcast_to(weights, (2, len(rows))), rows)[0]


@jax.custom_jvp
def column_sums(rows: Array) -> Array:
    """`rows.sum(0)`, vectorised."""
    if len(rows) > _SHORT_SUM:
        return weighted_rows(jnp.ones(len(rows), rows.dtype), rows)
    if len(rows) < rows.size < _VECTOR * len(rows):
        # In part of a vector, XLA adds in an order that depends on the surrounding program.
        return functools.reduce(jnp.add, rows)
    return rows.sum(0)


column_sums.defjvps(lambda tangent, _sums, _rows: tangent.sum(0))
