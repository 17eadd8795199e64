"""Fitness that is the exponential of another landscape."""

import dataclasses
from typing import Any

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from .base import LISTABLE, Landscape, require_landscape, require_tabulable
from .checks import Numbers, as_numbers
from .lanes import Alleles, cast
from .pairwise import Additive
from .scaled import Scaled
from .wide import Multiplicative, Wide, WideTable


class Boltzmann(Landscape):
    """`exp(beta * landscape(x))`, held in logs.

    W is exact over an `Additive` landscape of any size, and over any that can be tabulated.

    >>> land = Boltzmann(Additive([1.0] * 2000), beta=0.693147)
    >>> round(float(land.log_mean_fitness([0.5] * 2000)))
    811
    """

    landscape: Landscape
    beta: Numbers

    def __init__(self, landscape: Landscape, beta: Any) -> None:
        self.landscape = require_landscape(landscape)
        self.beta = as_numbers(beta, "beta", ndim=0)
        self.about = dataclasses.replace(landscape.about, minimize=False)

    @property
    def n_loci(self) -> int:
        return self.landscape.n_loci

    @property
    def alleles(self) -> Alleles:
        return self.landscape.alleles

    def __call__(self, x: Any) -> Array:
        return jnp.exp(self.log_fitness(x))

    def log_fitness(self, x: Any) -> Array:
        return self.beta * self.landscape(x)

    def log_mean_fitness(self, p: Any) -> Array:
        form = self.prepared()
        freq, batch = form.lanes_of(p)
        return cast(form, freq.dtype).lane_log_mean(freq).reshape(batch)

    def prepared(self) -> Wide:
        inner = self.landscape
        if isinstance(inner, Additive):
            return Multiplicative(self.beta * inner.linear, self.beta * inner.offset)
        require_tabulable(self.alleles, "The landscape inside Boltzmann is not Additive, and it")
        logs = self.beta * inner.values()
        return WideTable(Scaled.from_log(logs), abs(logs).max())

    @property
    def has_mean(self) -> bool:
        return isinstance(self.landscape, Additive) or self.n_genotypes <= LISTABLE

    def scorer(self) -> Boltzmann:
        return eqx.tree_at(lambda land: land.landscape, self, self.landscape.scorer())

    def scores(self, genomes: Array) -> Array:
        """The logarithms of fitness."""
        return self.beta * self.landscape.scores(genomes)

    def lower_bound(self) -> float:
        return 0.0


def exponent_of(land: Landscape) -> Landscape:
    """The landscape inside a `Boltzmann`, or any other itself."""
    return land.landscape if isinstance(land, Boltzmann) else land
