"""A table in which some genotypes were not measured, and the ways to fill it."""

import itertools
from typing import Any, NoReturn

import jax.numpy as jnp
import numpy as np
from jax import Array

from .base import Landscape, as_genomes, genotype_at
from .checks import InputError, is_traced
from .lanes import Alleles

FILLS = "lethal", "additive", "pairwise"

_LISTED, _MOST_COEFFICIENTS, _ROWS_AT_ONCE = 5, 4096, 2**13


class Incomplete(Landscape):
    """Its `table` has NaN where a genotype is missing. Whatever would need one is refused."""

    table: np.ndarray

    @property
    def n_loci(self) -> int:
        return self.table.ndim

    @property
    def alleles(self) -> Alleles:
        return self.table.shape

    def __call__(self, x: Any) -> Array:
        if is_traced((x, self)):
            self.require_complete()
        values = self.table[tuple(np.moveaxis(np.asarray(as_genomes(x, self.alleles)), -1, 0))]
        if np.isnan(values).any():
            self.require_complete()
        return jnp.asarray(values)

    def values(self) -> NoReturn:
        self.require_complete()

    def missing(self, most: int) -> list[str]:
        """The first few of the genotypes that were not measured."""
        places = np.flatnonzero(np.isnan(self.table))[:most]
        return self.about.genotypes(genotype_at(places, self.alleles)).tolist()

    def require_complete(self) -> NoReturn:
        count = int(np.isnan(self.table).sum())
        raise InputError(
            f"{count:,} of the {self.table.size:,} genotypes are missing, such as "
            f"{', '.join(self.missing(_LISTED))}: choose what they are, with --missing (in Python, "
            f"missing=) as one of {', '.join(FILLS)}."
        )


def fitted(table: np.ndarray, order: int) -> np.ndarray:
    """`table`, with each NaN taken from a least-squares model of terms in up to `order` loci."""
    n, alleles = table.ndim, table.shape
    terms = [
        (loci, values)
        for size in range(order + 1)
        for loci in itertools.combinations(range(n), size)
        for values in itertools.islice(
            itertools.product(*(range(1, alleles[locus]) for locus in loci)), _MOST_COEFFICIENTS + 1
        )
    ]
    if len(terms) > _MOST_COEFFICIENTS:
        raise InputError(f"that model has more than {_MOST_COEFFICIENTS:,} coefficients.")
    measured = np.flatnonzero(~np.isnan(table))
    gram, moments = np.zeros((len(terms),) * 2), np.zeros(len(terms))
    for places in np.array_split(measured, -(-len(measured) // _ROWS_AT_ONCE)):
        genomes = genotype_at(places, alleles)
        design = np.array([(genomes[:, loci] == values).all(1) for loci, values in terms], float)
        gram += design @ design.T
        moments += design @ table.flat[places]
    coefficients, _, rank, _ = np.linalg.lstsq(gram, moments)
    if rank < len(terms):
        raise InputError(
            f"the {len(measured):,} measured genotypes do not determine that model's "
            f"{len(terms):,} coefficients: fill the missing ones in a simpler way."
        )
    model = np.zeros(alleles)
    for (loci, values), coefficient in zip(terms, coefficients, strict=True):
        fixed = dict(zip(loci, values, strict=True))
        model[tuple(fixed.get(locus, slice(None)) for locus in range(n))] += coefficient
    return np.where(np.isnan(table), model, table)
