"""What a landscape is."""

import abc
import collections
import copy
import dataclasses
import functools
import math
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .about import About
from .checks import InputError, Numbers, is_traced, require
from .lanes import Alleles, ByAllele, batch_shape, cast, float_dtype, to_lanes
from .packed import unpacked
from .scaled import Scaled

MAX_GENOTYPES = 2**24
"""The most entries that a table of fitnesses may have."""

FEW_GENOTYPES = 2**16
"""Up to this many genotypes, a question about a landscape is settled by listing them all."""

LISTABLE = 2**20
"""Up to this many genotypes may be listed in every generation."""

_UNPACKED_AT_ONCE = 2**13
_CANCELLATION = 1e-7
"""A marginal fitness below this share of the terms that it is made from has lost its digits."""


def rounding(dtype: Any) -> float:
    """A generous bound on the relative rounding error of a sum."""
    return 16 * float(jnp.finfo(dtype).eps)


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


class Landscape(eqx.Module):
    """A fitness for every genome, and its mean W(p) when loci are independent.

    A subclass gives `n_loci` and `__call__` for one genome, and `alleles` if loci are not
    binary. It is then tabulated; with a `mean_fitness` of its own it may have any size.

    >>> class Parity(Landscape):
    ...     n_loci = 3
    ...     def __call__(self, x):
    ...         return 1.0 + x.sum() % 2
    >>> float(Parity().mean_fitness([0.5, 0.5, 0.5]))
    1.5
    """

    about: About = eqx.field(static=True, default=About(), kw_only=True, repr=False)
    """Its sense, its transform, and the names that its file gave."""

    if TYPE_CHECKING:

        @property
        def n_loci(self) -> int: ...

    else:  # A field, a class attribute or a property will do.
        n_loci: eqx.AbstractVar[int]

    @abc.abstractmethod
    def __call__(self, x: Any) -> Array:
        """The fitness of genome `x`, a vector of allele numbers."""

    @property
    def alleles(self) -> Alleles:
        """The number of alleles at each locus."""
        return (2,) * self.n_loci

    @property
    def n_genotypes(self) -> int:
        return math.prod(k**loci for k, loci in collections.Counter(self.alleles).items())

    @property
    def has_mean(self) -> bool:
        """Whether W(p) can be had exactly, at a fair cost."""
        kind = type(self)
        own = kind.mean_fitness is not Landscape.mean_fitness
        return own or kind.prepared is not Landscape.prepared or self.n_genotypes <= LISTABLE

    def described(self, **changes: Any) -> Self:
        """The same landscape, with some fields of `about` changed, as in `minimize=True`."""
        return self.like(self, **changes)

    def like(self, other: "Landscape", **changes: Any) -> Self:
        """The same landscape, with the `about` of another."""
        twin = copy.copy(self)
        object.__setattr__(twin, "about", dataclasses.replace(other.about, **changes))
        return twin

    def require_complete(self) -> None:
        """Refuse if some genotype has no fitness."""

    def mean_fitness(self, p: Any) -> Array:
        """W(p): the expectation of fitness, with each locus drawn from its frequencies."""
        return self.prepared().mean_fitness(p)

    def log_mean_fitness(self, p: Any) -> Array:
        return jnp.log(self.mean_fitness(p))

    def values(self) -> Array:
        """The fitness of every genotype, with one axis for each locus."""
        require_tabulable(self.alleles, "This landscape has no exact mean fitness W(p), and it")
        index = jnp.arange(self.n_genotypes)
        fitness = jax.lax.map(lambda i: self(genotype_at(i, self.alleles)), index, batch_size=4096)
        return fitness.astype(float).reshape(self.alleles)

    def prepared(self) -> "Form":
        """The same landscape in the form that is fastest to step. Call it outside time loops."""
        from .custom import form_of  # It builds on the classes of this module.

        return form_of(self)

    def scorer(self) -> "Landscape":
        """The same landscape in the form that is fastest to score. Call it outside time loops."""
        return self

    def scores(self, genomes: Array) -> Array:
        """The fitness of each column of `genomes`."""
        return jax.vmap(self, 1)(genomes)

    def packed_scores(self, words: Array) -> Array:
        """The same, for binary genomes that are packed in words."""
        if words.size <= _UNPACKED_AT_ONCE:
            return self.scores(unpacked(words))
        columns = max(1, _UNPACKED_AT_ONCE // len(words))
        padded = jnp.pad(words, ((0, 0), (0, -words.shape[1] % columns)))
        parts = padded.reshape(len(words), -1, columns).swapaxes(0, 1)
        return jax.lax.map(lambda part: self.scores(unpacked(part)), parts).ravel()

    def couplings(self) -> np.ndarray | None:
        """An `(n, n)` bound on how much one locus can change another's effects, if one is known.

        Entry `(i, j)` bounds every second difference of fitness in loci i and j.
        """
        return None

    def lower_bound(self) -> float:
        """A fitness that no genotype falls below."""
        return -math.inf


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

    def prepared(self) -> "Form":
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


def genotype_at(index: Numbers, alleles: Alleles) -> Numbers:
    """The genotype at a place in the table, whose first locus changes slowest."""
    strides = np.cumprod((1, *alleles[:0:-1]))[::-1].astype(np.int32)
    shape = (1,) * np.ndim(index) + (-1,)
    return index[..., None] // strides.reshape(shape) % np.array(alleles, np.int32).reshape(shape)


def require_landscape(landscape: Any) -> Landscape:
    if not isinstance(landscape, Landscape):
        raise InputError(
            f"A {type(landscape).__name__} is no landscape: wrap it in Table or from_function."
        )
    landscape.require_complete()
    return landscape


def require_maximised(landscape: Landscape, user: str) -> None:
    if landscape.about.minimize:
        raise InputError(
            f"This landscape is to be minimised, which {user} cannot do: transform it by "
            "boltzmann:BETA, select by tournament or truncation, or say to maximize it."
        )


def require_tabulable(alleles: Alleles, subject: str) -> None:
    if math.prod(alleles) > MAX_GENOTYPES:
        raise InputError(
            f"{subject} has {len(alleles)} loci and more than the {MAX_GENOTYPES:,} genotypes "
            "that a table may hold: use fewer loci, or write it as Additive, Pairwise, Factors "
            "or a subclass with its own mean_fitness."
        )


def as_genomes(x: Any, alleles: Alleles) -> Array:
    return jnp.asarray(checked_genomes(x, alleles)).astype(jnp.int32)


def checked_genomes(x: Any, alleles: Alleles) -> Numbers:
    """`x` as allele numbers, checked wherever its values are known."""
    genomes = jnp.asarray(x) if is_traced(x) else np.asarray(x)
    if genomes.shape[-1:] != (len(alleles),):
        raise InputError(
            f"x has shape {genomes.shape}: give an allele for each of the {len(alleles)} loci."
        )
    if isinstance(genomes, np.ndarray):
        holds = (genomes >= 0) & (genomes < np.array(alleles))
        holds &= genomes.dtype.kind in "biu" or genomes % 1 == 0
        require(holds, genomes, "x", "use an allele's number, or mean_fitness for frequencies")
    return genomes
