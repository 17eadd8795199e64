"""Turning what users pass into checked numbers."""

import operator
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

# Concrete numbers are held as NumPy float64, and traced ones as they come.
type Numbers = Any


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


class ConvergenceError(ArithmeticError):
    """A limit or a derivative that could not be established. The message says why."""


def is_traced(tree: Any) -> bool:
    """Whether any leaf is a tracer, whose value cannot be checked."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def require_concrete(tree: Any, caller: str) -> None:
    if is_traced(tree):
        raise InputError(f"{caller} cannot be traced: call it outside jit, vmap and grad.")


def as_array(value: Any, name: str) -> Numbers:
    """`value` as a float array, without copying one that is already in float64."""
    if isinstance(value, jax.core.Tracer | list | tuple) and is_traced(value):
        return jnp.asarray(value) * 1.0
    try:
        return np.asarray(value).astype(np.float64, casting="same_kind", copy=False)
    except TypeError, ValueError:
        raise InputError(f"{name} must be real numbers, in rows of equal length.") from None


def as_numbers(value: Any, name: str, *, ndim: int | None = None) -> Numbers:
    """A private, finite copy of `value`, fit to be a leaf of a landscape or a model."""
    array = as_array(value, name)
    if ndim is not None and array.ndim != ndim:
        wanted = ("one number", "a vector", "a matrix")[ndim]
        raise InputError(f"{name} has shape {array.shape}: pass {wanted}.")
    if is_traced(array):
        return array
    require(np.isfinite(array), array, name, "use finite numbers")
    array = array.copy()
    array.flags.writeable = False
    return array


def as_count(value: Any, name: str, *, least: int = 1, most: int | None = None) -> int:
    """`value` as a whole number within its limits."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    try:
        count = operator.index(value)
    except TypeError:
        raise InputError(f"{name} is {value!r}: use a fixed whole number {span}.") from None
    if count < least or (most is not None and count > most):
        raise InputError(f"{name} is {count}: use a whole number {span}.")
    return count


def require(holds: Numbers, array: Numbers, name: str, remedy: str) -> None:
    """Refuse `array`, naming its first entry for which `holds` is false."""
    if not np.all(holds):
        index = np.unravel_index(np.argmin(holds), np.shape(holds))
        place = f"[{', '.join(map(str, index))}]" if index else ""
        raise InputError(f"{name}{place} is {array[index]}: {remedy}.")


def require_loci(loci: Sequence[Any], n: int, name: str) -> None:
    if len(set(loci)) < len(loci) or not all(locus in range(n) for locus in loci):
        raise InputError(
            f"{name} {tuple(loci)} has an unknown or repeated locus: "
            f"name each once, counting from 0 to {n - 1}."
        )


def nan_unless(holds: Numbers, value: Numbers) -> Numbers:
    """A traced number cannot be refused, so outside its range it is NaN, and so are its results."""
    return value * jnp.where(holds, 1, np.nan) if isinstance(value, jax.Array) else value


def require_fractions(array: Numbers, name: str, what: str = "frequencies") -> None:
    """Refuse concrete numbers that are NaN or outside [0, 1]."""
    # Read as whole numbers, all of those lie above 1.0, so one pass finds them.
    if not is_traced(array) and array.view(np.uint64).max(initial=0) > np.array(1.0).view(
        np.uint64
    ):
        require((array >= 0) & (array <= 1), array, name, f"use {what} from 0 to 1")
