"""Corners of the cube, packed into whole numbers."""

from typing import NamedTuple

import numpy as np
from jax import Array

from ..landscapes.lanes import Alleles, column_sums

_WORD_BITS = 31
_DIRECT_BITS = 16


class CornerCode(NamedTuple):
    """A genotype as words of 31 bits. A short one is a single small number, used as an index."""

    n_loci: int
    bits: int
    """The bits of one locus."""

    @classmethod
    def of(cls, alleles: Alleles) -> CornerCode:
        return cls(len(alleles), (max(alleles) - 1).bit_length())

    @property
    def direct_codes(self) -> int:
        """How many codes there are if they are short enough to index a table, and otherwise 0."""
        total = self.n_loci * self.bits
        return 2**total if total <= _DIRECT_BITS else 0

    @property
    def extra_words(self) -> int:
        return 0 if self.direct_codes else -(-self.n_loci // self._loci_a_word)

    @property
    def _loci_a_word(self) -> int:
        return _WORD_BITS // self.bits

    @property
    def _shifts(self) -> np.ndarray:
        return (np.arange(self.n_loci, dtype=np.int32) % self._loci_a_word * self.bits)[:, None]

    def pack(self, genomes: Array) -> list[Array]:
        """The words of `genomes`, given as `(n, lanes)` floats. A NaN spoils its word."""
        shifted, size = genomes * 2.0**self._shifts, self._loci_a_word
        return [column_sums(shifted[i : i + size]) for i in range(0, self.n_loci, size)]

    def unpack(self, words: np.ndarray) -> np.ndarray:
        """The genomes of `words`, which have shape `(words, lanes)`."""
        by_locus = words[np.arange(self.n_loci) // self._loci_a_word]
        return (by_locus >> self._shifts & (2**self.bits - 1)).astype(np.int16)
