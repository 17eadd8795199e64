"""A pairwise landscape as a table for each pair of a genome's bytes: 6 look-ups for 32 loci."""

import itertools
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...landscapes.boltzmann import Boltzmann
from ...landscapes.lanes import take
from ...landscapes.pairwise import Pairwise

_LOCI = range(9, 65)
"""Fewer are scored as fast by arithmetic, and the tables of more would not stay in a cache."""


class Lookup(eqx.Module):
    tables: tuple[Array, ...]
    pairs: tuple[tuple[int, int], ...] = eqx.field(static=True)

    @classmethod
    def of(cls, land: Any) -> Lookup | None:
        """The tables that add up to `land.scores`, if it has such."""
        scale, land = (land.beta, land.landscape) if isinstance(land, Boltzmann) else (1, land)
        if not isinstance(land, Pairwise) or land.n_loci not in _LOCI:
            return None
        form, padding = land.prepared(), -land.n_loci % 8
        linear = np.pad(form.linear, (0, padding)).reshape(-1, 8)
        coupling = np.pad(form.coupling, (0, padding)).reshape(len(linear), 8, -1, 8)
        bits = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(float)
        pairs = tuple(itertools.combinations(range(len(linear)), 2))
        tables = [bits @ coupling[a, :, b] @ bits.T for a, b in pairs]
        alone = [
            (bits * (row + bits @ coupling[a, :, a] / 2)).sum(1) for a, row in enumerate(linear)
        ]
        tables[0] += form.offset + alone[0][:, None]
        for table, own in zip(tables, alone[1:], strict=False):  # The first pairs are (0, b).
            table += own
        return cls(tuple(jnp.asarray(scale * table.ravel()) for table in tables), pairs)

    def scores(self, words: Array) -> Any:
        """For genomes in words of 16 loci."""
        parts = [word.astype(np.int32) >> shift & 255 for word in words for shift in (0, 8)]
        places = (parts[a] << 8 | parts[b] for a, b in self.pairs)
        return sum(map(take, self.tables, places, strict=True))
