"""The table of a basin map's attractors."""

import dataclasses
import functools
from typing import Any

import jax
import numpy as np

from ..equilibria.linked import leading_eigenvalues
from ..equilibria.plateaus import corner_eigenvalues
from ..equilibria.records import Records, real_if_close
from ..equilibria.regions import eigenvalues
from ..landscapes.lanes import to_lanes
from ..models.genotypes import GenotypeDynamics
from ..models.plan import BasinPlan


@dataclasses.dataclass(frozen=True, eq=False)
class Attractors(Records):
    """The limits of a map's starts. A "saddle" attracts only within a subspace."""

    period: Any
    count: Any
    """The number of starts that lead here."""
    fraction: Any
    """Their share of all starts."""
    interval: np.ndarray | None
    """A 95% interval for the share of the whole cube, if the starts were a sample of it."""
    plan: BasinPlan | GenotypeDynamics | None = dataclasses.field(repr=False)
    """None for a stored map whose landscape was code. Its eigenvalues are NaN."""

    @functools.cached_property
    def eigenvalues(self) -> np.ndarray:
        """Those of the untied map over one period, by rising modulus. Computed when first read."""
        alleles = self.alleles
        freq, periods = to_lanes(self.anchor, alleles), np.ravel(self.period)
        values = np.zeros((len(periods), sum(alleles) - len(alleles)), complex)
        shape = *np.shape(self.fitness), values.shape[1]
        if self.plan is None:
            return np.full(shape, np.nan)
        if isinstance(self.plan, GenotypeDynamics):
            with jax.enable_x64(True):
                for point, own in zip(np.moveaxis(freq, -1, 0), values, strict=True):
                    own[:] = leading_eigenvalues(self.plan, point, len(own))
            return real_if_close(values).reshape(shape)
        by_neighbours = np.isin(freq, (0, 1)).all((0, 1)) & self.plan.only_corners
        with jax.enable_x64(True):
            if by_neighbours.any():
                values[by_neighbours] = corner_eigenvalues(
                    self.plan, freq[..., by_neighbours].argmax(0)
                )
            for row in np.flatnonzero(~by_neighbours):
                values[row] = eigenvalues(self.plan, freq[..., row], int(periods[row]))
        values = np.take_along_axis(values, np.argsort(abs(values)), 1)
        return real_if_close(values).reshape(shape)
