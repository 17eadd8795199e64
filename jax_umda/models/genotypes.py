"""The exact dynamics of all genotype frequencies, in which loci may be linked."""

import functools
import math
import operator
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.base import Landscape, all_genotypes, require_landscape, rounding
from ..landscapes.boltzmann import Boltzmann
from ..landscapes.checks import InputError, Numbers, as_numbers, nan_unless, require_fractions
from ..landscapes.lanes import Alleles, cast, existing, matmul, one_hot
from ..landscapes.negative import require_not_negative
from ..landscapes.scaled import Scaled
from . import ties
from .base import Model, State, unbatch
from .mutation import BayesPrior, Mutation, as_rule

MAX_PAIRS = 4**12
"""The most pairs of a genotype and a way to inherit it: that is 12 binary loci."""


class Lanes(NamedTuple):
    freq: Scaled
    """Of each genotype, in the shape `(genotypes, 1, lanes)`, like one locus with many alleles."""
    leader: Array


class GenotypeDynamics(Model):
    """An infinite haploid population: proportionate selection, then mating, then mutation.

    A share `outcrossing` of the children have two random parents, and take each locus from either
    with equal chance. The rest are clones. A start `p` has independent loci.

    >>> import jax_umda as ju
    >>> land = ju.Table([[3, 1], [1, 4]])
    >>> ends = [ju.simulate(GenotypeDynamics(land, r), [0.2, 0.2], 200).p[-1] for r in (0, 1)]
    >>> np.round(ends).tolist()
    [[1.0, 1.0], [0.0, 0.0]]
    """

    landscape: Landscape
    outcrossing: Numbers
    mutation: Any
    fitness: Scaled | None = eqx.field(repr=False)
    """In a prepared model, that of each genotype."""

    def __init__(
        self, landscape: Landscape, outcrossing: Any = 1.0, *, mutation: Any = 0.0
    ) -> None:
        self.landscape, self.mutation = require_landscape(landscape), as_rule(mutation)
        self.outcrossing, self.fitness = as_numbers(outcrossing, "outcrossing", ndim=0), None
        require_fractions(self.outcrossing, "outcrossing", "a share")
        if landscape.n_loci > 12 or pairs_of(landscape.alleles) > MAX_PAIRS:
            raise InputError(
                f"This landscape has {landscape.n_loci} loci, too many to follow every genotype: "
                "the limit is 12 binary loci, or fewer with more alleles."
            )
        if not isinstance(self.mutation, Mutation | BayesPrior):
            raise InputError(
                "Genotypes mutate one by one: give a rate, a Mutation or a BayesPrior."
            )
        self.mutation.affine(landscape.alleles)
        require_not_negative(landscape)

    def prepared(self, dtype: Any) -> Self:
        land = self.landscape
        if isinstance(land, Boltzmann):
            fitness = Scaled.from_log(land.beta * land.landscape.values())
        else:
            fitness = Scaled.of(jnp.maximum(land.values(), 0))
        parts = fitness.reshape(-1, 1, 1), self.mutation.affine(land.alleles)
        model = eqx.tree_at(
            lambda m: (m.fitness, m.mutation), self, parts, is_leaf=lambda x: x is None
        )
        return cast(model, dtype)

    def init_lanes(self, freq: Scaled, runs: Array | None = None) -> Lanes:
        own = freq.part((self.genotypes.T, np.arange(self.landscape.n_loci)[:, None]))
        # Factors are sorted, so that genotypes which a symmetry swaps round alike.
        order = jnp.argsort(lax.stop_gradient(own.mantissa), 0)
        factors = jnp.take_along_axis(own.mantissa, order, 0)
        start = Scaled(functools.reduce(operator.mul, factors), own.exponent.sum(0))
        start = start.normalised().part((slice(None), None))

        def response(probe: Array) -> ties.Key:
            after = self._born(self._selected(Scaled.of(probe)).value(), jnp.asarray).reshape(
                probe.shape
            )
            return after, rounding(after.dtype) * self.landscape.n_loci * after

        absent = (start.mantissa == 0) & ~jnp.any(self.mutation.arises)
        return Lanes(start, ties.find_leaders(start, absent, [], response))

    def step_lanes(self, lanes: Lanes, key: Array | None = None) -> Lanes:
        return Lanes(*ties.kept(self.next_freq(lanes.freq), lanes.leader))

    def next_freq(self, freq: Scaled) -> Scaled:
        """One generation, with no regard to ties."""
        selected = self._selected(freq)

        def in_floats(x: Scaled) -> Scaled:
            return Scaled.of(self._born(x.value(), jnp.asarray))

        # Plain floats will do unless the product of two frequencies could underflow.
        least = jnp.where(selected.mantissa == 0, 0, selected.exponent).min()
        roomy = least > jnp.finfo(least.dtype).minexp // 3
        born = lax.cond(roomy, in_floats, lambda x: self._born(x, Scaled.of).normalised(), selected)
        return born.reshape(*freq.mantissa.shape)

    def _selected(self, freq: Scaled) -> Scaled:
        assert self.fitness is not None
        return freq.times(self.fitness).shares().normalised().reshape(*self.landscape.alleles, -1)

    def _born(self, parents: Any, number: Any) -> Any:
        """For arrays or `Scaled` alike. Nothing is subtracted, so rare genotypes stay exact."""
        alleles = self.landscape.alleles
        rate = nan_unless(abs(self.outcrossing - 0.5) <= 0.5, self.outcrossing)

        def times(factor: Array, x: Any) -> Any:
            shape = jax.tree.leaves(x)[0].shape
            return number(jnp.broadcast_to(factor, shape)) * x

        crossed = times(rate * 0.5 ** (len(alleles) - 1), _crossed(parents, alleles))
        children = times(1 - rate, parents) + crossed
        for locus, k in enumerate(alleles):
            others = jax.tree.map(lambda x, i=locus: jnp.moveaxis(x, i, 0)[None], children)
            chances = self.mutation.gain[:k, locus] + self.mutation.keep[0, locus, 0] * np.eye(
                k, dtype=bool
            )
            mutated = _total(number(chances.reshape(k, k, *(1,) * len(alleles))) * others, 1)
            children = jax.tree.map(lambda x, i=locus: jnp.moveaxis(x[:, 0], 0, i), mutated)
        return children

    def freq_lanes(self, lanes: Lanes) -> Scaled:
        freq = lanes.freq.value()[:, 0]
        return Scaled.of(matmul(self.carriers.astype(freq.dtype), freq[None]))

    def means(self, dtype: Any) -> Any:
        fitness = self.prepared(dtype).fitness
        return lambda lanes, key: lanes.freq.times(fitness).total(0).value()[0, 0]

    def genotype_frequencies(self, state: State) -> Array:
        """After the batch's axes, an axis for each locus, as in a `Table`."""
        freq = state.lanes().freq.value().reshape(*self.landscape.alleles, -1)
        return unbatch(freq, state.generation.shape)

    def basin_plan(self, on_gpu: bool = False) -> Any:
        """Its limits need no plan, only the prepared model."""
        arises = self.mutation.affine(self.landscape.alleles).arises[..., 0]
        if arises.any() and not arises[existing(self.landscape.alleles)].all():
            raise InputError(
                "To map genotype dynamics, let every allele arise by mutation, or none."
            )
        return jax.device_get(eqx.filter_jit(GenotypeDynamics.prepared)(self, np.float64))

    @property
    def carriers(self) -> np.ndarray:
        """Which genotypes have each allele, in the shape `(k, n, genotypes)`."""
        return one_hot(self.genotypes.T, max(self.landscape.alleles))

    @property
    def genotypes(self) -> np.ndarray:
        return all_genotypes(self.landscape.alleles)


def pairs_of(alleles: Alleles) -> int:
    """The terms in one generation of mating."""
    return math.prod(2 * k for k in alleles)


def _crossed(parents: Any, alleles: Alleles) -> Any:
    """The sum, over the ways to divide the loci, of the product of the two parents' marginals."""
    marginals = jax.tree.map(lambda x: x[None], parents)
    for axis in range(1, len(alleles) + 1):  # The first axis counts the sets of loci summed out.
        marginals = jax.tree.map(
            lambda whole, total: jnp.concatenate([whole, jnp.broadcast_to(total, whole.shape)]),
            marginals,
            _total(marginals, axis),
        )
    # Reversed, each set is its complement. One half of the sum mirrors the other.
    half = 2 ** (len(alleles) - 1)
    first = jax.tree.map(lambda x: x[:half], marginals)
    second = jax.tree.map(lambda x: x[: half - 1 : -1], marginals)
    return jax.tree.map(lambda x: x[0], _total(first * second, 0))


def _total(x: Any, axis: int) -> Any:
    return x.total(axis) if isinstance(x, Scaled) else x.sum(axis, keepdims=True)
