"""A sum of small binary tables, arranged so that a CPU fuses its gathers.

Autodiff turns a gather into a scatter, which is several times as slow. Here each locus gathers
its own slope from its neighbours instead.
"""

import functools
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .checks import Numbers
from .clauses import Clauses
from .form import Form, Marginals
from .gathered import Gathered, expected
from .lanes import ByAllele, column_sums, take
from .terms import Stack, stacks_of

_MOST_ENTRIES, _MOST_PADDING = 128, 6
"""Every locus has room for the busiest one's tables: so many entries, or times the mean."""


class Piles(NamedTuple):
    """Terms of one size, dealt into piles. The first axis is the turn, and the last the pile."""

    loci: Numbers
    tables: Numbers

    @classmethod
    def of(cls, terms: Stack, pile: np.ndarray, count: int) -> Piles:
        order = np.argsort(pile, kind="stable")[: (pile < count).sum()]
        turn = np.arange(len(order)) - np.searchsorted(pile[order], pile[order])

        def dealt(values: np.ndarray) -> np.ndarray:
            piles = np.zeros((turn.max(initial=-1) + 1, *values.shape[1:], count), values.dtype)
            piles[turn, ..., pile[order]] = values[order]
            return piles

        return cls(dealt(terms[0].clip(max=count - 1)), dealt(terms[1]))


class ByLocus(Form):
    """`form`, with a pile of its terms for each locus, and a pile of that locus's slopes."""

    form: Form
    offset: Numbers
    terms: tuple[Piles, ...]
    slopes: tuple[Piles, ...]

    @classmethod
    def of(cls, form: Form) -> Form:
        """`form` itself, unless it is made of small terms that are spread evenly over its loci."""
        if not isinstance(form, Clauses | Gathered) or not (stacks := stacks_of(form)):
            return form
        n, sizes = form.n_loci, np.array([tables[0].size // 2 for _, tables in stacks])
        uses = np.array([np.bincount(scopes.ravel(), minlength=n)[:n] for scopes, _ in stacks])
        if not 0 < sizes @ uses.max(1) <= min(_MOST_ENTRIES, _MOST_PADDING * sizes @ uses.mean(1)):
            return form
        terms = tuple(Piles.of(stack, np.arange(len(stack[0])) % n, n) for stack in stacks)
        slopes = tuple(Piles.of(_derivatives(*stack), stack[0].T.ravel(), n) for stack in stacks)
        offset = form.offset if isinstance(form, Clauses) else np.zeros(())
        return cls(form, offset, terms, slopes).like(form)

    @property
    def n_loci(self) -> int:
        return self.form.n_loci

    @property
    def lane_size(self) -> int:
        return self.form.lane_size

    def lane_mean(self, freq: ByAllele) -> Array:
        return self.offset + column_sums(_totals(self.terms, freq[1]))

    def marginals(self, freq: ByAllele) -> Marginals:
        p = lax.optimization_barrier(freq[1])
        mean, slope = self.lane_mean((1 - p, p)), _totals(self.slopes, p)
        effects = jnp.zeros_like(slope), slope
        return Marginals(mean, effects, mean[None] - p * slope, self.form.noise(mean, effects))


def _derivatives(scopes: np.ndarray, tables: np.ndarray) -> Stack:
    """Of every term in its first locus, then of every term in its second, and so on."""
    places = range(scopes.shape[1])
    return (
        np.concatenate([np.delete(scopes, i, 1) for i in places]),
        np.concatenate([np.diff(tables, axis=1 + i).squeeze(1 + i) for i in places]),
    )


def _totals(stacks: tuple[Piles, ...], p: Array) -> Array:
    """The expected sum of each pile."""
    means = (
        expected(tables[..., None], [[take(p, locus)] for locus in loci])
        for piles in stacks
        for loci, tables in zip(*piles, strict=True)
    )
    return lax.optimization_barrier(functools.reduce(jnp.add, means, jnp.zeros_like(p)))
