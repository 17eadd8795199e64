"""What a landscape is."""

import abc
import collections
import copy
import dataclasses
import math
from typing import TYPE_CHECKING, Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .about import About
from .checks import InputError, Numbers, is_traced, require
from .lanes import Alleles
from .packed import unpacked

if TYPE_CHECKING:
    from .form import Form

MAX_GENOTYPES = 2**24
"""The most entries that a table of fitnesses may have."""

FEW_GENOTYPES = 2**16
"""Up to this many genotypes, a question about a landscape is settled by listing them all."""

LISTABLE = 2**20
"""Up to this many genotypes may be listed in every generation."""

_UNPACKED_AT_ONCE = 2**13


def rounding(dtype: Any) -> float:
    """A generous bound on the relative rounding error of a sum."""
    return 16 * float(jnp.finfo(dtype).eps)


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

    def like(self, other: Landscape, **changes: Any) -> Self:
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

    def scorer(self) -> Landscape:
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
        scores = jax.lax.map(lambda part: self.scores(unpacked(part)), parts)
        return scores.ravel()[: 32 * words.shape[1]]

    def couplings(self) -> np.ndarray | None:
        """An `(n, n)` bound on how much one locus can change another's effects, if one is known.

        Entry `(i, j)` bounds every second difference of fitness in loci i and j.
        """
        return None

    def lower_bound(self) -> float:
        """A fitness that no genotype falls below."""
        return -math.inf


class Counted(Landscape):
    """A landscape that keeps each locus's number of alleles in a field, `allele_counts`."""

    allele_counts: eqx.AbstractVar[Alleles]

    @property
    def n_loci(self) -> int:
        return len(self.allele_counts)

    @property
    def alleles(self) -> Alleles:
        return self.allele_counts


def genotype_at(index: Numbers, alleles: Alleles) -> Numbers:
    """The genotype at a place in the table, whose first locus changes slowest."""
    strides = np.cumprod((1, *alleles[:0:-1]))[::-1].astype(np.int32)
    shape = (1,) * np.ndim(index) + (-1,)
    return index[..., None] // strides.reshape(shape) % np.array(alleles, np.int32).reshape(shape)


def all_genotypes(alleles: Alleles) -> np.ndarray:
    """A row for each, in the order of a table."""
    return genotype_at(np.arange(math.prod(alleles), dtype=np.int32), alleles)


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
