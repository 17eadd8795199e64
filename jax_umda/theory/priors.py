"""The Bayes prior, and how strong to make it. `size` is the number of individuals counted."""

from typing import NamedTuple

from ..landscapes.checks import InputError, Numbers, as_count
from ..models.finite.base import THUMB_POPULATION, thumb_prior
from ..models.selection import RankSelection, Selection, Truncation, require_selection


class Thumb(NamedTuple):
    population: int
    selected: int
    r: float
    rate: float


def bayes_estimate(count: Numbers, size: Numbers, r: Numbers, alleles: int = 2) -> Numbers:
    """Equation 10: the frequency of an allele that `count` individuals carry."""
    return (count + r) / (size + alleles * r)


def rate_of_prior(r: Numbers, size: Numbers, alleles: int = 2) -> Numbers:
    """The rate of mutation after selection that is the same map as `BayesPrior(r, size)`."""
    return (alleles - 1) * bayes_estimate(0, size, r, alleles)


def prior_of_rate(rate: Numbers, size: Numbers, alleles: int = 2) -> Numbers:
    """The inverse of `rate_of_prior`."""
    return rate * size / (alleles - 1 - alleles * rate)


def intensity(selection: Selection) -> float:
    """What selection adds to the mean of a normal trait, in standard deviations.

    >>> round(intensity(Truncation(0.5)), 4)
    0.7979
    """
    if not isinstance(require_selection(selection), RankSelection):
        raise InputError(
            "Proportionate selection has no fixed intensity: pass Tournament() or Truncation()."
        )
    return selection.intensity  # type: ignore[attr-defined]


def rule_of_thumb(n: int, selection: Selection | None = None) -> Thumb:
    """The defaults of `UMDA`: a population of `3 n`, and `r = intensity * selected / n`.

    The paper prints `r = 1 / n`, which is far below the rates that it derives.
    """
    n = as_count(n, "n")
    selection = require_selection(Truncation() if selection is None else selection)
    population = THUMB_POPULATION * n
    selected, r = int(selection.count(population)), thumb_prior(n, selection, population)
    return Thumb(population, selected, r, rate_of_prior(r, selected))
