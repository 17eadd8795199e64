"""Binary landscapes in which loci act alone or in pairs."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .base import Landscape, rounding
from .checks import InputError, Numbers, as_count, as_numbers
from .form import Form, Marginals
from .lanes import ByAllele, column_sums, matmul
from .packed import weighted_sums

_BAND = 64


class Additive(Form):
    """`f(x) = offset + linear @ x`.

    >>> float(Additive([1.0, 2.0], offset=4.0)([0, 1]))
    6.0
    """

    linear: Numbers
    offset: Numbers

    def __init__(self, linear: Any, offset: Any = 0.0) -> None:
        self.linear = as_numbers(linear, "linear", ndim=1)
        self.offset = as_numbers(offset, "offset", ndim=0)
        as_count(len(self.linear), "The length of linear")

    @property
    def n_loci(self) -> int:
        return self.linear.shape[-1]

    def lane_mean(self, freq: ByAllele) -> Array:
        return self.offset + column_sums(self.linear[:, None] * freq[1])

    def packed_scores(self, words: Array) -> Array:
        return self.offset + weighted_sums(self.linear, words)

    def noise(self, mean: Array, effects: ByAllele) -> Array:
        return rounding(mean.dtype) * abs(self.linear)[:, None]

    def couplings(self) -> np.ndarray:
        return np.zeros((self.n_loci, self.n_loci))

    def lower_bound(self) -> float:
        return float(self.offset + np.minimum(self.linear, 0).sum())


class Pairwise(Landscape):
    """`f(x) = offset + linear @ x + x @ pairs @ x`, for any square matrix `pairs`.

    A diagonal entry acts as a linear one, since `x * x = x`.

    >>> float(Pairwise([1, 1], [[0, 4], [0, 0]]).mean_fitness([0.5, 0.5]))
    2.0
    """

    linear: Numbers
    pairs: Numbers
    offset: Numbers

    def __init__(self, linear: Any, pairs: Any, offset: Any = 0.0) -> None:
        self.linear = as_numbers(linear, "linear", ndim=1)
        self.pairs = as_numbers(pairs, "pairs", ndim=2)
        self.offset = as_numbers(offset, "offset", ndim=0)
        n = as_count(len(self.linear), "The length of linear")
        if self.pairs.shape != (n, n):
            raise InputError(
                f"pairs has shape {self.pairs.shape}, but linear has {n} loci: "
                f"pass a matrix of shape {(n, n)}."
            )

    @property
    def n_loci(self) -> int:
        return self.linear.shape[-1]

    def __call__(self, x: Any) -> Array:
        return self.prepared()(x)

    def prepared(self) -> Quadratic:
        return Quadratic.of(self.linear, self.pairs, self.offset)

    def scorer(self) -> Quadratic:
        return self.prepared()

    def lower_bound(self) -> float:
        return self.prepared().lower_bound()


class Quadratic(Form):
    """`offset + linear @ x + x @ coupling @ x / 2`, with a symmetric matrix of zero diagonal."""

    linear: Numbers
    coupling: Numbers
    offset: Numbers
    term_size: Numbers
    """For each locus, the summed size of the terms that it is in."""

    @classmethod
    def of(cls, linear: Numbers, pairs: Numbers, offset: Numbers) -> Quadratic:
        linear = linear + pairs.diagonal()
        coupling = (pairs + pairs.T) * ~np.eye(len(linear), dtype=bool)
        return cls(linear, coupling, offset, abs(linear) + abs(coupling).sum(1))

    @property
    def n_loci(self) -> int:
        return self.linear.shape[-1]

    def lane_mean(self, freq: ByAllele) -> Array:
        return self.marginals(freq).mean

    def marginals(self, freq: ByAllele) -> Marginals:
        # By symmetry W and its slope share one matrix product, where autodiff would take two.
        p, linear = freq[1], self.linear[:, None]
        field = matmul(self.coupling, p)
        mean = self.offset + column_sums(p * (linear + field / 2))
        slope = linear + field
        effects = jnp.zeros_like(slope), slope
        noise = rounding(p.dtype) * self.term_size[:, None]
        return Marginals(mean, effects, mean[None] - p * slope, noise)

    def scores(self, genomes: Array) -> Array:
        # Bands of rows leave out the lower triangle, which repeats the upper one.
        x, n = genomes.astype(jnp.result_type(self.linear)), self.n_loci
        size = max(_BAND, -(-n // 4))
        total = self.offset
        for first in range(0, n, size):
            band, beyond = slice(first, first + size), slice(first + size, n)
            field = self.linear[band, None] + matmul(self.coupling[band, band], x[band]) / 2
            if first + size < n:
                field += matmul(self.coupling[band, beyond], x[beyond])
            total += column_sums(x[band] * field)
        return total

    def couplings(self) -> np.ndarray:
        return np.abs(self.coupling)

    def lower_bound(self) -> float:
        linear, coupling = np.asarray(self.linear), np.asarray(self.coupling)
        centre = self.offset + linear.sum() / 2 + coupling.sum() / 8
        fields = linear / 2 + coupling.sum(1) / 4
        by_spins = centre - abs(fields).sum() - abs(coupling).sum() / 8
        by_bits = self.offset + linear.clip(max=0).sum() + coupling.clip(max=0).sum() / 2
        return float(max(by_spins, by_bits))
