"""Mutation rules. Each is an affine map of the frequencies after selection, or a floor on them."""

import abc
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..landscapes.checks import (
    InputError,
    Numbers,
    as_numbers,
    is_traced,
    nan_unless,
    require,
    require_fractions,
)
from ..landscapes.lanes import Alleles, ByAllele, existing


class Affine(eqx.Module):
    """`keep * selected + gain - drag * before`, with coefficients of shape `(k, n, 1)`."""

    keep: Numbers
    gain: Numbers
    drag: Numbers | None = None
    floor: Numbers | None = None
    """The least frequency of each allele, which `bounded` enforces."""

    @property
    def arises(self) -> Numbers:
        """Which alleles come back once they are lost."""
        return self.gain != 0 if self.floor is None else (self.gain != 0) | (self.floor > 0)

    def bounded(self, freq: ByAllele) -> ByAllele:
        """Raise alleles to their floor. The others pay in proportion to their excess."""
        if self.floor is None:
            return freq
        excess = [jnp.maximum(p - floor, 0) for p, floor in zip(freq, self.floor, strict=True)]
        total = sum(excess)
        scale = (1 - self.floor.sum(0)) / jnp.where(total > 0, total, 1)
        parts = zip(freq, self.floor, excess, strict=True)
        return jnp.stack([jnp.where(floor == 0, p, floor + x * scale) for p, floor, x in parts])

    def __call__(self, selected: Array, before: Array, one: Array | float = 1.0) -> Array:
        """The mutated frequencies. `one` is a frequency of 1 in the units of the other two."""
        mutated = self.keep * selected + self.gain * one
        return mutated if self.drag is None else mutated - self.drag * before

    def of(self, allele: int) -> Affine:
        """The same map for one allele's frequencies, of shape `(n, lanes)`."""
        return jax.tree.map(lambda x: x[allele % len(x)], self)


class MutationRule(eqx.Module):
    @abc.abstractmethod
    def affine(self, alleles: Alleles) -> Affine: ...

    def counting(self, individuals: Numbers) -> MutationRule:
        """This rule, in a finite population whose frequencies come from so many individuals."""
        return self


class Mutation(MutationRule):
    """Mutation after selection: `p' = s (1 - back) + (1 - s) rate`.

    Each rate is a number, or one for each locus. Without `back`, an allele changes with
    probability `rate`, to any other alike. With it, loci must be binary, and `rate` is from 0 to 1.
    """

    rate: Numbers
    back: Numbers | None

    def __init__(self, rate: Any, back: Any = None) -> None:
        self.rate = _as_rates(rate, "mutation")
        self.back = None if back is None else _as_rates(back, "back")

    def affine(self, alleles: Alleles) -> Affine:
        rate = _by_locus(self.rate, alleles, "mutation")
        if self.back is None:
            gain, k = rate / (_counts(alleles) - 1), _counts(alleles)
            return Affine(1 - k * gain, gain * _existing(alleles))
        if max(alleles) > 2:
            raise InputError("Forward and back rates need binary loci: use one symmetric rate.")
        back, is_one = _by_locus(self.back, alleles, "back"), np.arange(2.0)[:, None, None]
        return Affine(1 - (rate + back), rate * is_one + back * (1 - is_one))


class BayesPrior(MutationRule):
    """Equation 11: `p' = (s + gamma) / (1 + k gamma)`, with `gamma = r / size` and `k` alleles.

    `size` is the number of individuals counted. A finite population knows it; tell an infinite one.
    """

    r: Numbers
    size: Numbers | None

    def __init__(self, r: Any, size: Any = None) -> None:
        self.r = as_numbers(r, "r")
        self.size = None if size is None else as_numbers(size, "size", ndim=0)
        if not is_traced(self.r):
            require(self.r >= 0, self.r, "r", "use a prior weight of 0 or more")
        if self.size is not None and not is_traced(self.size):
            require(self.size > 0, self.size, "size", "use a positive number of individuals")

    def counting(self, individuals: Numbers) -> BayesPrior:
        return BayesPrior(self.r, individuals) if self.size is None else self

    def affine(self, alleles: Alleles) -> Affine:
        if self.size is None:
            raise InputError(
                "An infinite population has no size to weigh the prior against: "
                "give one, as in BayesPrior(20, 1000)."
            )
        gamma = _by_locus(self.r, alleles, "r", np.inf) / nan_unless(self.size > 0, self.size)
        keep = 1 / (1 + _counts(alleles) * gamma)
        return Affine(keep, gamma * keep * _existing(alleles))


class AdditiveMutation(MutationRule):
    """Equation 7, as printed: `p' = s + rate (1 - 2 p)`.

    It can leave [0, 1], and above a rate of one half it can cycle.
    """

    rate: Numbers

    def __init__(self, rate: Any) -> None:
        self.rate = _as_rates(rate, "rate")

    def affine(self, alleles: Alleles) -> Affine:
        gain = _by_locus(self.rate, alleles, "rate") / (_counts(alleles) - 1)
        return Affine(np.ones(gain.shape), gain * _existing(alleles), gain * _counts(alleles))


class Margins(MutationRule):
    """No frequency may fall below `bound`: by default `1 / n` for `n` binary loci, at most 1/4.

    With `k` alleles the default is `1 / ((k - 1) n)`, at most `1 / (2 k)`.
    """

    bound: Numbers | None

    def __init__(self, bound: Any = None) -> None:
        self.bound = None if bound is None else _as_rates(bound, "bound")

    def affine(self, alleles: Alleles) -> Affine:
        k = _counts(alleles)
        if self.bound is None:
            bound = 1 / np.maximum((k - 1) * len(alleles), 2 * k)
        else:
            bound = _by_locus(self.bound, alleles, "bound")
        if not is_traced(bound) and np.any(bound * k > 1):
            raise InputError(
                f"bound is {bound.max():g}, which leaves no room for {k.max():.0f} alleles: "
                f"use at most {1 / k.max():.4g}."
            )
        floor = nan_unless(bound * k <= 1, bound) * _existing(alleles)
        return Affine(np.ones(k.shape), np.zeros(floor.shape), floor=floor)


def as_rule(mutation: Any) -> MutationRule:
    return mutation if isinstance(mutation, MutationRule) else Mutation(mutation)


def _as_rates(value: Any, name: str) -> Numbers:
    rates = as_numbers(value, name)
    require_fractions(rates, name, "rates")
    return rates


def _by_locus(rates: Numbers, alleles: Alleles, name: str, most: float = 1) -> Numbers:
    if np.shape(rates) not in ((), (len(alleles),)):
        raise InputError(
            f"{name} has shape {np.shape(rates)}: give one number, or one for each of the "
            f"{len(alleles)} loci."
        )
    rates = nan_unless((rates >= 0) & (rates <= most), rates)
    return rates.reshape(1, -1, 1) * np.ones((1, len(alleles), 1))


def _counts(alleles: Alleles) -> np.ndarray:
    return np.array(alleles, float)[None, :, None]


def _existing(alleles: Alleles) -> np.ndarray:
    return existing(alleles)[..., None].astype(float)
