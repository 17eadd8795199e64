"""Exchangeable laws of genomes, from which children are drawn given their parents."""

import abc
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...landscapes.checks import InputError, Numbers, as_numbers, is_traced, nan_unless, require
from ...landscapes.lanes import Alleles, existing


class Breeder(eqx.Module):
    """The base of your own breeder. EBT's law holds only if the breeder is exchangeable."""

    @abc.abstractmethod
    def breed(self, key: Array, genomes: Array, present: Array) -> Array:
        """One child, given those rows of `genomes` that are `present`. There may be none."""

    def log_predictive(self, child: Array, genomes: Array, present: Array) -> Array:
        """The log density with which `breed` draws `child`. Only exact results need it."""
        raise InputError(f"{type(self).__name__} has no log_predictive method: write one.")


class DirichletProcess(Breeder):
    """Copy a member, or with weight `concentration` draw a new genome from `base(key)`.

    `log_base(genome)` is the base's log density. A base of whole numbers may repeat itself.
    """

    base: Callable[[Array], Array]
    concentration: Numbers
    log_base: Callable[[Array], Array] | None

    def __init__(self, base: Any, concentration: Any = 1.0, log_base: Any = None) -> None:
        if not callable(base):
            raise InputError("base is no function: pass one from a key to a genome.")
        self.base, self.log_base = base, log_base
        self.concentration = _as_weights(
            as_numbers(concentration, "concentration", ndim=0), "concentration"
        )

    def breed(self, key: Array, genomes: Array, present: Array) -> Array:
        choice, draw = jax.random.split(key)
        ranks = jnp.cumsum(present, dtype=np.int32)
        dtype = self.concentration.dtype
        mark = jax.random.uniform(choice, dtype=dtype) * (ranks[-1] + self.concentration)
        parent = genomes[(ranks <= mark).sum().clip(max=len(genomes) - 1)]
        return jnp.where(mark < ranks[-1], parent, jnp.asarray(self.base(draw), genomes.dtype))

    def log_predictive(self, child: Array, genomes: Array, present: Array) -> Array:
        if self.log_base is None:
            raise InputError("The DirichletProcess has no density: give it log_base.")
        copies = ((genomes == child[None]).reshape(len(genomes), -1).all(1) & present).sum()
        new = jnp.log(self.concentration) + jnp.sum(self.log_base(child))
        if jnp.issubdtype(child.dtype, jnp.floating):
            new = jnp.where(copies > 0, -jnp.inf, new)
        return jnp.logaddexp(jnp.log(copies), new) - jnp.log(present.sum() + self.concentration)


class Urn(eqx.Module):
    """A Polya urn at each locus: an allele is drawn in proportion to its count plus its weight.

    `weights` is one number, one for each locus, or an `(n, k)` array with one for each allele.
    `Urn(r)` on binary loci is Beta(r, r), and its predictive is the first paper's equation 10.
    """

    weights: Numbers

    def __init__(self, weights: Any = 0.5) -> None:
        self.weights = as_numbers(weights, "weights")
        if self.weights.ndim < 2:
            _as_weights(self.weights, "weights")

    def prior(self, alleles: Alleles) -> Numbers:
        """The `(k, n)` weights, with zero for alleles that do not exist."""
        n, k, weights = len(alleles), max(alleles), self.weights
        if weights.shape not in ((), (n,), (n, k), (1, k)):
            raise InputError(
                f"weights has shape {weights.shape}: give one number, one for each of the {n} "
                f"loci, or an array of shape {(n, k)} or {(1, k)}."
            )
        table = weights if weights.ndim == 2 else weights.reshape(-1, 1)
        if not is_traced(table):
            _as_weights(np.where(existing(alleles).T, table, 1), "weights")
        return nan_unless(table >= 0, table).T * existing(alleles)


def _as_weights(weights: Numbers, name: str) -> Numbers:
    if not is_traced(weights):
        require(weights > 0, weights, name, "use a prior weight above 0")
    return weights
