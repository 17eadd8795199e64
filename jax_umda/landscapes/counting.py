"""Landscapes that count ones, whose W is exact at any size."""

from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .base import as_genomes, rounding
from .checks import Numbers, as_count, as_numbers
from .form import Form
from .lanes import ByAllele
from .packed import count_bits


class OnesCount(Form):
    """`f(x) = by_count[sum(x)]`: fitness depends only on the number of ones.

    >>> float(OnesCount([4, 0, 8]).mean_fitness([0.5, 0.5]))
    3.0
    """

    by_count: Numbers

    def __init__(self, by_count: Any) -> None:
        self.by_count = as_numbers(by_count, "by_count", ndim=1)
        as_count(len(self.by_count), "The length of by_count", least=2)

    @property
    def n_loci(self) -> int:
        return self.by_count.shape[-1] - 1

    @property
    def homogeneous(self) -> bool:
        return True

    @property
    def lane_size(self) -> int:
        return self.n_loci**2

    def __call__(self, x: Any) -> Array:
        return jnp.asarray(self.by_count)[as_genomes(x, self.alleles).sum(-1)]

    def scores(self, genomes: Array) -> Array:
        return jnp.asarray(self.by_count)[genomes.sum(0)]

    def packed_scores(self, words: Array) -> Array:
        return jnp.asarray(self.by_count)[count_bits(words)]

    def lane_mean(self, freq: ByAllele) -> Array:
        def average_out(expected: Array, locus: Array) -> tuple[Array, None]:
            return locus[:1] * expected + locus[1:] * jnp.roll(expected, -1, 0), None

        expected = self.by_count[:, None] + jnp.zeros_like(freq[0][:1])
        return lax.scan(average_out, expected, jnp.stack(tuple(freq), 1))[0][0]

    def couplings(self) -> np.ndarray:
        return np.abs(np.diff(self.by_count, 2)).max(initial=0) * (1 - np.eye(self.n_loci))

    def lower_bound(self) -> float:
        return float(np.min(self.by_count))


class LeadingOnes(Form):
    """The number of ones before the first zero."""

    n_loci: int = eqx.field(static=True)

    def scores(self, genomes: Array) -> Array:
        loci = lax.broadcasted_iota(jnp.int32, genomes.shape, 0)
        return jnp.where(genomes == 0, loci, self.n_loci).min(0)

    def lane_mean(self, freq: ByAllele) -> Array:
        return jnp.cumprod(freq[1], axis=0).sum(0)

    def noise(self, mean: Array, effects: ByAllele) -> Array:
        return rounding(mean.dtype) * effects[1]

    def couplings(self) -> np.ndarray:
        loci = np.arange(self.n_loci)
        return (self.n_loci - np.maximum.outer(loci, loci)) * (1 - np.eye(self.n_loci))

    def lower_bound(self) -> float:
        return 0.0
