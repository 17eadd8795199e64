"""The selection schemes."""

import abc
import math
import statistics
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np

from ..landscapes.base import rounding
from ..landscapes.checks import (
    InputError,
    Numbers,
    as_count,
    as_numbers,
    is_traced,
    nan_unless,
    require,
)
from ..landscapes.scaled import Scaled

_LARGEST_TOURNAMENT = 2**16


class Selection(eqx.Module):
    @abc.abstractmethod
    def count(self, population: int) -> Numbers:
        """How many individuals are selected from a finite population."""


class _Drawn(Selection):
    """A scheme that draws with replacement: `selected` times, or once for each individual."""

    selected: int | None = eqx.field(static=True)

    def count(self, population: int) -> int:
        return self.selected or population


class RankSelection(Selection):
    """A scheme that sees only the order of fitnesses. Equally fit genomes fare alike."""

    @abc.abstractmethod
    def weight(self, worse: Any, no_better: Any) -> Any:
        """A genome's relative odds, given the shares that are less fit, and that are no fitter.

        The shares are plain arrays or `Scaled`, and so is the result.
        """

    @property
    @abc.abstractmethod
    def intensity(self) -> float:
        """The gain in mean of a normal trait, in standard deviations."""

    @property
    @abc.abstractmethod
    def growth(self) -> Numbers:
        """The largest factor by which selection can raise a frequency."""

    @property
    @abc.abstractmethod
    def radius(self) -> Numbers:
        """At a peak, other alleles die out once their frequencies sum to less than this."""


class Proportionate(_Drawn):
    """Each genome is drawn in proportion to its fitness, `selected` times in a finite population.

    Equation 1 in its form for any number of alleles: `s(a) = p(a) m(a) / W`, where the marginal
    fitness `m(a)` is dW/dp(a) with every frequency free.
    """

    def __init__(self, selected: int | None = None) -> None:
        self.selected = None if selected is None else as_count(selected, "selected")


class Tournament(_Drawn, RankSelection):
    """The fittest of `size` genomes, drawn with replacement, wins. `selected` such are held."""

    size: int = eqx.field(static=True)

    def __init__(self, size: int = 2, selected: int | None = None) -> None:
        self.size = as_count(size, "size", most=_LARGEST_TOURNAMENT)
        self.selected = None if selected is None else as_count(selected, "selected")

    def weight(self, worse: Any, no_better: Any) -> Any:
        # (a**k - b**k) / (a - b), as a sum that cannot cancel, built up by the digits of k.
        if self.size == 1:
            return _like(worse, jnp.ones_like(_plain(worse)))
        total, upper, lower = None, no_better, worse
        for digit in f"{self.size:b}"[1:]:
            total = upper + lower if total is None else total * (upper + lower)
            upper, lower = upper * upper, lower * lower
            if digit == "1":
                total, upper, lower = total * no_better + lower, upper * no_better, lower * worse
        return total

    @property
    def intensity(self) -> float:
        z = np.linspace(0, 12, 241)
        below = np.array([statistics.NormalDist().cdf(x) for x in z])
        return float(np.trapezoid(1 - below**self.size - (1 - below) ** self.size, z))

    @property
    def growth(self) -> int:
        return self.size

    @property
    def radius(self) -> float:
        return 1 / (2 * self.size)


class Truncation(RankSelection):
    """The fittest `fraction` is selected. Of a finite population, that is rounded down."""

    fraction: Numbers

    def __init__(self, fraction: Any = 0.5) -> None:
        self.fraction = as_numbers(fraction, "fraction", ndim=0)
        if not is_traced(self.fraction):
            holds = (self.fraction > 0) & (self.fraction <= 1)
            require(holds, self.fraction, "fraction", "use a share above 0, and at most 1")

    def count(self, population: int) -> Numbers:
        almost_whole = self.fraction * (population * (1 + rounding(self.fraction.dtype) / 8))
        return almost_whole.clip(max=population).astype(np.int32)

    def weight(self, worse: Any, no_better: Any) -> Any:
        low, high = _plain(worse), _plain(no_better)
        cut = nan_unless(self.fraction <= 1, 1 - self.fraction)
        straddles = (low < cut) & (high > cut)
        share = (high - cut) / jnp.where(straddles, high - low, 1)
        return _like(worse, jnp.where(straddles, share, low >= cut))

    @property
    def intensity(self) -> float:
        normal, fraction = statistics.NormalDist(), float(self.fraction)
        return normal.pdf(normal.inv_cdf(fraction) if fraction < 1 else math.inf) / fraction

    @property
    def growth(self) -> Numbers:
        return 1 / self.fraction

    @property
    def radius(self) -> Numbers:
        return jnp.minimum(self.fraction, 1 - self.fraction)


def require_selection(selection: Any) -> Selection:
    if not isinstance(selection, Selection):
        raise InputError(
            f"selection is {selection!r}: pass Proportionate(), Tournament() or Truncation()."
        )
    return selection


def _plain(share: Any) -> Numbers:
    return share.value() if isinstance(share, Scaled) else share


def _like(share: Any, value: Numbers) -> Any:
    return Scaled.of(value) if isinstance(share, Scaled) else value
