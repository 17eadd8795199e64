"""A landscape as the hot loops see it: W and the marginal fitnesses of many lanes at once."""

import abc
import functools
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from .base import Landscape, as_genomes, rounding
from .lanes import ByAllele, batch_shape, cast, float_dtype, to_lanes
from .scaled import Scaled

_CANCELLATION = 1e-7
"""A marginal fitness below this share of the terms that it is made from has lost its digits."""


class Marginals(NamedTuple):
    """Each allele's marginal fitness, the mean fitness of its carriers: `shared + effects`.

    The two parts are kept apart so that a small effect is not lost beside a large mean.
    """

    mean: Array
    """W, of shape `(lanes,)`."""
    effects: tuple[Array, ...]
    """dW/d`freq`, as `(n, lanes)` for each allele. Only differences within a locus have meaning."""
    shared: Array | None
    """What a locus's alleles have in common; None if the effects are the whole of it."""
    noise: Array
    """For each locus, the difference between effects that rounding could explain."""

    def fitness(self) -> list[Array]:
        return [effect if self.shared is None else self.shared + effect for effect in self.effects]


class Form(Landscape):
    """A landscape that computes W for many lanes at once. Its derivatives come from autodiff."""

    @abc.abstractmethod
    def lane_mean(self, freq: ByAllele) -> Array:
        """W for each lane of `freq`."""

    @property
    def homogeneous(self) -> bool:
        """Whether every term of `lane_mean` holds one frequency of every locus.

        Its derivatives are then the marginal fitnesses themselves, free of cancellation.
        """
        return False

    @property
    def lane_size(self) -> int:
        """About how many numbers one lane keeps in memory while W is computed."""
        return self.n_loci * max(self.alleles) // 2

    def prepared(self) -> Form:
        return self

    def __call__(self, x: Any) -> Array:
        genomes = as_genomes(x, self.alleles)
        k = max(self.alleles)
        return self.mean_fitness(genomes * 1.0 if k == 2 else jax.nn.one_hot(genomes, k))

    def mean_fitness(self, p: Any) -> Array:
        freq, batch = self.lanes_of(p)
        return cast(self, freq.dtype).lane_mean(freq).reshape(batch)

    def scores(self, genomes: Array) -> Array:
        leaves = filter(eqx.is_inexact_array, jax.tree.leaves(self))
        dtype = jnp.result_type(float, *leaves)
        return self.lane_mean([(genomes == a).astype(dtype) for a in range(max(self.alleles))])

    def lanes_of(self, p: Any) -> tuple[Array, tuple[int, ...]]:
        points = jnp.asarray(p, float_dtype(p))
        batch = batch_shape(points, self.alleles)
        return to_lanes(points, self.alleles), batch

    def marginals(self, freq: ByAllele) -> Marginals:
        mean, pull_back = jax.vjp(self.lane_mean, tuple(freq))
        (effects,) = pull_back(jnp.ones_like(mean))
        average = sum(p * effect for p, effect in zip(freq, effects, strict=True))
        shared = None if self.homogeneous else mean[None] - average
        return Marginals(mean, effects, shared, self.noise(mean, effects))

    def selected(self, freq: ByAllele) -> tuple[ByAllele, Array]:
        """Equation 1 in plain floats, and the loci at which those hold enough of its digits."""
        marginals = self.marginals(freq)
        mean, fitness = jnp.atleast_2d(marginals.mean), marginals.fitness()
        least = (
            0
            if marginals.shared is None
            else _CANCELLATION * mean + marginals.noise / _CANCELLATION
        )
        sound = functools.reduce(jnp.logical_and, (marginal > least for marginal in fitness))
        return [p * marginal * (1 / mean) for p, marginal in zip(freq, fitness, strict=True)], sound

    def tie_marginals(self, freq: Array) -> Marginals:
        """Marginals that agree at a generic point only where selection treats alleles alike."""
        return self.marginals(freq)

    def marginals_at(self, freq: Scaled) -> Marginals:
        return self.marginals([allele.value() for allele in freq.alleles()])

    def noise(self, mean: Array, effects: ByAllele) -> Array:
        largest = functools.reduce(jnp.maximum, map(abs, effects))
        return rounding(mean.dtype) * (largest if self.homogeneous else largest + abs(mean)[None])

    def lane_fitness(self, freq: Array) -> tuple[Array, Array]:
        """W for each lane, and a number that orders lanes in the same way without overflow."""
        mean = self.lane_mean(freq)
        return mean, mean
