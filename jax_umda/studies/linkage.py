"""Whether Wright's equation, which takes loci to be independent, finds the right peak."""

import dataclasses
from typing import Any

import numpy as np

from ..basins.mapping import basin_map
from ..basins.result import BasinMap
from ..basins.sobol import Sobol
from ..landscapes.base import Landscape
from ..landscapes.checks import as_numbers
from ..landscapes.lanes import floor_power
from ..models.genotypes import GenotypeDynamics, pairs_of
from ..models.wright import Wright
from ..theory.intervals import wilson


@dataclasses.dataclass(frozen=True, eq=False)
class Linkage:
    """Each array has an entry for each rate of outcrossing."""

    outcrossing: np.ndarray
    agreement: np.ndarray
    """Of the starts that both models label, the share that they lead to the same genotype."""
    interval: np.ndarray
    """Its 95% interval."""
    compared: np.ndarray
    count: int
    """All the starts."""


def linkage_check(
    land: Landscape,
    starts: Any = None,
    *,
    outcrossing: Any = (1, 0.5, 0.1, 0),
    mutation: Any = 0.0,
    max_steps: int | None = None,
) -> Linkage:
    """Compare the basins of `Wright` with those of `GenotypeDynamics`, start by start.

    By default the starts are 1,024 Sobol points, or fewer beyond 6 loci. Attractors are compared
    by their commonest alleles, at the loci that are free in neither.

    >>> import jax_umda as ju
    >>> linkage_check(ju.landscapes.onemax(2), ju.Sobol(16)).agreement.tolist()
    [1.0, 1.0, 1.0, 1.0]
    """
    rates = np.ravel(as_numbers(outcrossing, "outcrossing"))
    models = [GenotypeDynamics(land, rate, mutation=mutation) for rate in rates]
    if starts is None:
        starts = Sobol(floor_power(np.clip(2**22 / pairs_of(land.alleles), 16, 1024)))
    unlinked = basin_map(Wright(land, mutation=mutation), starts, max_steps=max_steps)
    counts = np.array(
        [_compare(unlinked, basin_map(x, starts, max_steps=max_steps)) for x in models]
    )
    same, compared = counts.reshape(-1, 2).T
    with np.errstate(invalid="ignore", divide="ignore"):
        agreement = same / compared
        return Linkage(rates, agreement, wilson(agreement, compared), compared, unlinked.count)


def _compare(first: BasinMap, second: BasinMap) -> tuple[int, int]:
    both = (first.labels >= 0) & (second.labels >= 0)
    one, other = (x.attractors.genome[x.labels[both]] for x in (first, second))
    return int(((one == other) | (one == -1) | (other == -1)).all(-1).sum()), int(both.sum())
