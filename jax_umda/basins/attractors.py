"""The table of a basin map's attractors."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from ..equilibria.plateaus import corner_eigenvalues
from ..equilibria.regions import eigenvalues
from ..landscapes.lanes import to_lanes
from ..landscapes.survey import genotype_names
from ..models.plan import BasinPlan


@dataclasses.dataclass(frozen=True, eq=False)
class Attractors:
    """A record of arrays, with a row for each attractor. Index or iterate it for single ones."""

    point: np.ndarray
    """The frequencies, with NaN at the loci that are free in a continuum."""
    kind: Any
    """"stable", "saddle" (it attracts only in a subspace), "neutral" (a continuum) or "cycle"."""
    fitness: Any
    period: Any
    count: Any
    """The number of starts that lead here."""
    fraction: Any
    """Their share of all starts."""
    interval: np.ndarray | None
    """A 95% interval for the share of the whole cube, if the starts were a sample of it."""
    anchor: np.ndarray = dataclasses.field(repr=False)
    """`point`, with a definite frequency at each free locus."""
    plan: BasinPlan = dataclasses.field(repr=False)

    def __len__(self) -> int:
        return len(self.fitness)

    def __iter__(self) -> Iterator["Attractors"]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> "Attractors":
        arrays = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        rows = {name: x[index] for name, x in arrays.items() if isinstance(x, np.ndarray)}
        plain = {name: x.item() for name, x in rows.items() if isinstance(x, np.generic)}
        return dataclasses.replace(self, **rows | plain)

    @property
    def genome(self) -> np.ndarray:
        """The commonest allele at each locus: -1 where the locus is free, -2 where two draw."""
        freq = to_lanes(self.point, self.plan.model.form.alleles)
        leading = (freq > freq.max(0) - 1e-9).sum(0)
        genomes = np.where(leading == 1, freq.argmax(0), np.where(leading, -2, -1))
        return genomes.T.reshape(*np.shape(self.fitness), len(genomes))

    @property
    def genotype(self) -> Any:
        """`genome` as text, with `*` for a free locus and `?` for a draw."""
        return genotype_names(self.genome)

    @functools.cached_property
    def eigenvalues(self) -> np.ndarray:
        """Those of the untied map over one period, by rising modulus. Computed when first read."""
        alleles = self.plan.model.form.alleles
        freq, periods = to_lanes(self.anchor, alleles), np.ravel(self.period)
        values = np.zeros((len(periods), sum(alleles) - len(alleles)), complex)
        by_neighbours = np.isin(freq, (0, 1)).all((0, 1)) & self.plan.only_corners
        with jax.enable_x64(True):
            if by_neighbours.any():
                values[by_neighbours] = corner_eigenvalues(
                    self.plan, freq[..., by_neighbours].argmax(0)
                )
            for row in np.flatnonzero(~by_neighbours):
                values[row] = eigenvalues(self.plan, freq[..., row], int(periods[row]))
        values = np.take_along_axis(values, np.argsort(abs(values)), 1)
        values = values.real if np.all(abs(values.imag) < 1e-7) else values
        return values.reshape(*np.shape(self.fitness), values.shape[1])
