"""Fitness in logs, for genomes of any kind."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...landscapes.checks import InputError, as_count, is_traced
from ...landscapes.lanes import take


class LogFitness(eqx.Module):
    """`exp(function(genome))`, for genomes that are arrays of `shape` and `dtype`."""

    function: Callable[..., Any]
    shape: tuple[int, ...] = eqx.field(static=True)
    real: bool = eqx.field(static=True)

    def __init__(self, function: Callable[..., Any], shape: Any = (), dtype: Any = float) -> None:
        if not callable(function):
            raise InputError("function is no function: pass one from a genome to its log fitness.")
        self.function, self.real = function, bool(jnp.issubdtype(dtype, jnp.floating))
        self.shape = tuple(as_count(size, "shape") for size in np.ravel(shape).tolist())

    def logs(self, genomes: Array, slots: Array) -> Array:
        return jax.vmap(self.function, -1)(genomes)


class MemberFitness(LogFitness):
    """A fitness for each member: that in slot `i` has `exp(function(genome, data[i]))`."""

    data: Any

    def __init__(
        self, function: Callable[..., Any], data: Any, shape: Any = (), dtype: Any = float
    ) -> None:
        super().__init__(function, shape, dtype)
        self.data = data if is_traced(data) else np.array(data)
        if not self.data.ndim or self.data.dtype.kind not in "biuf":
            raise InputError("data must be numbers, with a row for each member.")

    def logs(self, genomes: Array, slots: Array) -> Array:
        return jax.vmap(self.function, (-1, 0))(genomes, take(self.data, slots))
