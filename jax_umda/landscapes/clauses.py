"""Weighted clauses of any length, as in MAX-SAT."""

import functools
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from .base import rounding
from .checks import Numbers, as_count, as_numbers
from .form import Form
from .lanes import ByAllele, column_sums, take
from .packed import weighted_sums


class Clauses(Form):
    """`offset` plus the weight of every clause that is false. `of` makes one from a flat list.

    Clauses of about one length are stacked in rows. The entry `a * n + i` stands for a literal
    that is false if locus `i` has allele `a`, and `2 * n` pads a row.
    """

    n_loci: int = eqx.field(static=True)
    rows: tuple[Numbers, ...]
    weights: tuple[Numbers, ...]
    offset: Numbers

    def __init__(self, n_loci: int, rows: Any, weights: Any, offset: Any = 0.0) -> None:
        self.n_loci = as_count(n_loci, "n")
        self.rows = tuple(np.asarray(stack, np.int32) for stack in rows)
        self.weights = tuple(as_numbers(stack, "weights", ndim=1) for stack in weights)
        self.offset = as_numbers(offset, "offset", ndim=0)

    @classmethod
    def of(
        cls, n: int, clause: np.ndarray, literal: np.ndarray, weights: np.ndarray, offset: float
    ) -> Clauses:
        """From each literal, signed and counting from 1 as in DIMACS, and its clause's number."""
        codes = np.sort((clause * n + abs(literal) - 1) * 2 + (literal < 0))
        codes = codes[np.diff(codes, prepend=-1) > 0]
        (clause, locus), negated = np.divmod(codes // 2, n), codes % 2
        always_true = np.isin(np.arange(len(weights)), clause[1:][np.diff(codes // 2) == 0])
        lengths = np.bincount(clause, minlength=len(weights))
        widths = np.where(lengths <= 4, lengths.clip(min=1), 2 ** np.frexp(lengths - 1)[1])
        entries, firsts = np.append(negated * n + locus, 2 * n), np.cumsum(lengths) - lengths
        rows, kept = [], []
        for width in np.unique(widths[~always_true]):
            chosen, place = (widths == width) & ~always_true, np.arange(width)
            first, length = firsts[chosen, None], lengths[chosen, None]
            padded = np.where(place < length, first + place, -1)
            rows.append(entries[padded])
            kept.append(weights[chosen])
        return cls(n, rows or [np.full((1, 1), 2 * n)], kept or [np.zeros(1)], offset)

    @property
    def lane_size(self) -> int:
        return super().lane_size + sum(stack.size for stack in self.rows)

    def lane_mean(self, freq: ByAllele) -> Array:
        chances = jnp.concatenate([freq[0], freq[1], jnp.ones_like(freq[0][:1])])
        total = self.offset
        for stack, weights in zip(self.rows, self.weights, strict=True):
            if stack.shape[1] > 8:
                false = take(chances, stack).prod(1)
            else:  # A few factors fuse into one pass.
                literals = jnp.split(take(chances, stack.T.ravel()), stack.shape[1])
                false = functools.reduce(jnp.multiply, literals)
            total = total + column_sums(weights[:, None] * false)
        return total

    def packed_scores(self, words: Array) -> Array:
        literals = jnp.concatenate([~words, words, ~jnp.zeros_like(words[:1])])
        false = (jnp.bitwise_and.reduce(take(literals, stack.T)) for stack in self.rows)
        return sum(map(weighted_sums, self.weights, false, strict=True), self.offset)

    def noise(self, mean: Array, effects: ByAllele) -> Array:
        sizes = jnp.zeros(2 * self.n_loci + 1, mean.dtype)
        for stack, weights in zip(self.rows, self.weights, strict=True):
            sizes = sizes.at[stack].add(jnp.broadcast_to(abs(weights)[:, None], stack.shape))
        return rounding(mean.dtype) * sizes[:-1].reshape(2, -1, 1).sum(0)

    def couplings(self) -> np.ndarray:
        n = self.n_loci
        total = np.zeros((n + 1, n + 1))
        for stack, weights in zip(self.rows, self.weights, strict=True):
            loci = np.where(np.asarray(stack) < 2 * n, np.asarray(stack) % n, n)
            np.add.at(total, (loci[:, :, None], loci[:, None]), np.abs(weights)[:, None, None])
        return total[:n, :n] * (1 - np.eye(n))

    def lower_bound(self) -> float:
        return float(self.offset + sum(np.minimum(stack, 0).sum() for stack in self.weights))
