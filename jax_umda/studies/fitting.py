"""`fit`: a landscape from allele counts over time."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from ..landscapes.checks import (
    InputError,
    as_array,
    as_count,
    as_numbers,
    require,
    require_concrete,
)
from ..landscapes.pairwise import Additive, Pairwise
from ..models.mutation import Mutation
from ..theory.intervals import Z95
from .forecast import Series, landscape_of
from .scoring import Equations, Estimate, solve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_COEFFICIENTS = 600
MAX_SPAN = 10**6
MAX_SLOPES = 2**27


@dataclasses.dataclass(frozen=True, eq=False)
class Fit:
    """The outcome of `fit`. A coefficient that the data cannot identify is NaN."""

    names: list[str]
    """Each coefficient's locus, or pair of loci as `a:b`."""
    coefficients: np.ndarray
    standard_errors: np.ndarray
    """Infinite for what is not identified, and NaN if the fit has not converged."""
    converged: bool
    unidentified: list[str]
    dispersion: float
    """The variance of the residuals. Far above 1, the standard errors are too small."""
    landscape: Additive | Pairwise = dataclasses.field(repr=False)
    """It has f(0...0) = 1. Of unidentified coefficients, it holds one choice that fits."""
    covariance: np.ndarray = dataclasses.field(repr=False)
    generations: np.ndarray = dataclasses.field(repr=False)
    observed: np.ndarray = dataclasses.field(repr=False)
    predicted: np.ndarray = dataclasses.field(repr=False)
    """Frequencies by replicate, time and locus. With drift, each is from the earlier counts."""

    @property
    def interval(self) -> np.ndarray:
        """Each coefficient's 95% interval."""
        return self.coefficients[:, None] + Z95 * self.standard_errors[:, None] * [-1, 1]

    @property
    def starts(self) -> np.ndarray:
        """Each replicate's frequencies at the first time."""
        return self.predicted[:, 0]

    def plot(self) -> "Figure":
        """The observed and fitted frequencies, beside the coefficients."""
        from ..plots import plot_fit

        return plot_fit(self)


def fit(
    generations: Any,
    counts: Any,
    depths: Any,
    *,
    order: int = 1,
    population: float | None = None,
    mutation: Any = 0.0,
    loci: Sequence[str] | None = None,
    max_iterations: int = 200,
) -> Fit:
    """Fit additive, and with `order=2` pairwise, coefficients under proportionate selection.

    `counts[replicate, time, locus]` of `depths` reads show allele 1. NaN, or depth 0, is a gap.
    With `population`, each generation also drifts by a binomial draw of that size.

    >>> found = fit([0, 1, 2], [[[1000], [1500], [2000]]], 3000)
    >>> found.coefficients.round(3).tolist(), found.converged
    ([1.0], True)
    """
    require_concrete((generations, counts, depths, population, mutation), "fit")
    times, counts, depths = _checked(generations, counts, depths)
    n = counts.shape[-1]
    names = _names(loci, n, as_count(order, "order", most=2))
    if counts.size * (len(names) + n) > MAX_SLOPES:
        raise InputError(f"{counts.size:,} counts are too many for {len(names)} coefficients.")
    rates = Mutation(mutation)
    mutates = rates.affine((2,) * n).arises[1, :, 0]
    ones, reads = counts.sum(1), depths.sum(1)
    alone = (reads > 0) & ((ones == 0) | (ones == reads)) & ~mutates
    series = Series(
        gaps=np.diff(times),
        observed=counts / np.where(depths > 0, depths, 1),
        depths=depths,
        fixed=np.where(alone, ones > 0, np.nan),
        drift=_drift(population),
        mutation=rates,
    )
    first = (depths > 0).argmax(1)[:, None]
    hits, tries = (np.take_along_axis(x, first, 1)[:, 0] for x in (counts, depths))
    iterations = as_count(max_iterations, "max_iterations")
    with jax.enable_x64(True):
        guess = Estimate.at(
            series, np.zeros(len(names)), np.log((hits + 0.5) / (tries - hits + 0.5))
        )
        estimate, converged = solve(series, guess, iterations)
    equations = Equations(estimate)
    covariance, identified = equations.covariance()
    covariance[~(identified & identified[:, None] & converged)] = np.nan
    informative = ((depths > 0) & ~alone[:, None]).sum()
    spare = informative - ((reads > 0) & ~alone).sum() - equations.known.sum()
    return Fit(
        names=names,
        coefficients=np.where(identified, estimate.coefficients, np.nan),
        standard_errors=np.where(identified, np.sqrt(covariance.diagonal()), np.inf),
        converged=converged,
        unidentified=list(itertools.compress(names, ~identified)),
        dispersion=float((equations.residuals**2).sum() / spare) if spare > 0 else np.nan,
        landscape=landscape_of(estimate.coefficients, n),
        covariance=covariance,
        generations=times,
        observed=np.where(depths > 0, series.observed, np.nan),
        predicted=estimate.forecast.freq[..., 1, :],
    )


def _checked(generations: Any, counts: Any, depths: Any) -> tuple[np.ndarray, ...]:
    """The times in order, and the counts and depths, which in a gap are 0."""
    times = as_numbers(generations, "generations", ndim=1)
    counts, depths = _with_gaps(counts, "counts"), _with_gaps(depths, "depths")
    if counts.ndim not in (2, 3) or counts.shape[-2] != len(times) or not counts.size:
        raise InputError(
            f"counts has shape {counts.shape}: give counts[replicate, time, locus], with a time "
            f"for each of the {len(times)} generations."
        )
    try:
        depths = np.broadcast_to(depths, counts.shape)
    except ValueError:
        raise InputError(
            f"depths has shape {depths.shape}: match counts, {counts.shape}."
        ) from None
    require(times % 1 == 0, times, "generations", "use whole generations")
    require(~(depths < 0) & ~np.isinf(depths), depths, "depths", "use a number of reads")
    require(~(counts < 0) & ~np.isinf(counts), counts, "counts", "use a number of reads")
    require(~(counts > depths), counts, "counts", "a count cannot be above its depth")
    require(~(counts % 1 > 0), counts, "counts", "give whole numbers of reads, not frequencies")
    as_count(np.ptp(times).item(), "The span of the generations", least=0, most=MAX_SPAN)
    gap, order = np.isnan(counts + depths), np.argsort(times, kind="stable")
    if (gap | (depths == 0)).all():
        raise InputError("Every count is missing: give some with a depth above 0.")
    shape = (-1, *counts.shape[-2:])
    counts, depths = (np.where(gap, 0, x).reshape(shape)[:, order] for x in (counts, depths))
    return times[order].astype(np.int64), counts, depths


def _with_gaps(values: Any, name: str) -> np.ndarray:
    return np.where(np.ma.getmask(values), np.nan, as_array(values, name))


def _names(loci: Sequence[str] | None, n: int, order: int) -> list[str]:
    names = [str(name) for name in (range(n) if loci is None else loci)]
    if len(names) != n:
        raise InputError(f"loci has {len(names)} names: give one for each of the {n} loci.")
    count = n + (order - 1) * n * (n - 1) // 2
    as_count(count, "The number of coefficients", most=MAX_COEFFICIENTS)
    return names + [f"{a}:{b}" for a, b in itertools.combinations(names, 2) if order == 2]


def _drift(population: float | None) -> np.ndarray | None:
    if population is None:
        return None
    size = as_numbers(population, "population", ndim=0)
    require(size >= 2, size, "population", "use 2 or more")
    return np.array(1 / size)
