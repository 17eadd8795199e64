"""A landscape's size, range, peaks, accessible paths and epistasis."""

import dataclasses
import math
from typing import Any

import numpy as np

from ..landscapes.about import About
from ..landscapes.base import LISTABLE, Landscape, as_genomes
from ..landscapes.boltzmann import Boltzmann
from ..landscapes.checks import InputError
from ..landscapes.incomplete import Incomplete
from ..landscapes.survey import fittest, merits, peaks, tabulated
from ..landscapes.table import Table
from .epistasis import variance_by_order

_FEW = 8


@dataclasses.dataclass(frozen=True, eq=False)
class Overview:
    """What is None would need too long a list of genotypes, or ones that are missing."""

    n_loci: int
    alleles: tuple[int, ...] = dataclasses.field(repr=False)
    about: About = dataclasses.field(repr=False)
    variance_by_order: np.ndarray | None
    """The share of the variance among genotypes that is due to single loci, pairs, and so on."""
    missing: int = 0
    least: float | None = None
    most: float | None = None
    peaks: np.ndarray | None = None
    """The genotypes that are better than all their measured neighbours, best first."""
    peak_fitness: np.ndarray | None = None
    optima: np.ndarray | None = None
    """The best genotypes. Those with an equal neighbour are no peaks."""
    path_ends: tuple[str, str] | None = None
    accessible_paths: int | None = None
    """The shortest paths between those ends on which every step is better."""
    paths: int | None = None

    def facts(self) -> list[tuple[str, str]]:
        """All but the list of peaks, as names and short texts."""
        about, listed = self.about, self.peaks is not None and self.optima is not None
        facts = {"loci": f"{self.n_loci:,}{_first_few(about.names, ': ')}"}
        digits = np.log10(self.alleles).sum()
        facts["genotypes"] = (
            f"{math.prod(self.alleles):,}" if digits < 15 else f"about 10^{digits:.0f}"
        )
        if self.missing:
            facts["missing"] = f"{self.missing:,}; peaks and paths are among the measured"
        facts["better is"] = "lower" if about.minimize else "higher"
        if about.transform:
            facts["transform"] = about.transform
        facts["range"] = (
            f"{self.least:.6g} to {self.most:.6g}" if listed else "too many genotypes to list"
        )
        if self.peaks is not None and self.optima is not None and self.path_ends:
            best = about.genotypes(self.optima[: _FEW + 1]).tolist()
            facts["best genotypes"] = f"{len(self.optima):,}{_first_few(best, ': ')}"
            facts["peaks"] = f"{len(self.peaks):,}"
            ends = " to ".join(self.path_ends)
            facts["accessible paths"] = f"{self.accessible_paths:,} of {self.paths:,} from {ends}"
        if self.variance_by_order is not None:
            shares = [f"{order}: {x:.1%}" for order, x in enumerate(self.variance_by_order, 1)]
            facts["variance by order"] = _first_few(shares, "")
        return [*facts.items(), *(("note", note) for note in about.notes)]

    def peak_rows(self, most: int) -> list[tuple[str, str]]:
        """The best few peaks and their fitnesses, as text."""
        if self.peaks is None or self.peak_fitness is None:
            return []
        names = self.about.genotypes(self.peaks[:most]).tolist()
        return list(zip(names, (f"{x:.6g}" for x in self.peak_fitness), strict=False))


def _first_few(texts: Any, lead: str) -> str:
    return lead * bool(texts) + ", ".join(texts[:_FEW]) + ", …" * (len(texts) > _FEW)


def describe(land: Landscape, start: Any = None, end: Any = None) -> Overview:
    """Survey a landscape. Paths lead from the wild type, or all zeros, to the opposite genotype.

    >>> found = describe(Table([[1, 2], [0, 3]]))
    >>> found.peaks.tolist(), found.accessible_paths, found.paths
    ([[1, 1]], 1, 2)
    """
    if not isinstance(land, Landscape):
        raise InputError(f"A {type(land).__name__} is no landscape: pass what load returns.")
    if not isinstance(land, Table | Incomplete) and land.n_genotypes > LISTABLE:
        return Overview(land.n_loci, land.alleles, land.about, variance_by_order(land))
    values, tops = tabulated(land), peaks(land)
    start = (land.about.wildtype or [0] * land.n_loci) if start is None else start
    start = np.asarray(as_genomes(start, land.alleles))
    end = (start == 0) * 1 if end is None else np.asarray(as_genomes(end, land.alleles))
    missing = int(np.isnan(values).sum())
    scaled = values
    if isinstance(land, Boltzmann):
        logs = land.beta * tabulated(land.landscape)
        scaled = np.exp(logs - logs.max())
    return Overview(
        land.n_loci,
        land.alleles,
        land.about,
        None if missing else variance_by_order(Table(scaled)),
        missing,
        float(np.nanmin(values)),
        float(np.nanmax(values)),
        tops,
        values[tuple(tops.T)],
        fittest(land),
        (land.about.genotypes(start), land.about.genotypes(end)),
        _accessible_paths(merits(land), start, end),
        math.factorial(int((start != end).sum())),
    )


def _accessible_paths(values: np.ndarray, start: np.ndarray, end: np.ndarray) -> int:
    """Counted a layer at a time, among the genotypes that a path has reached."""
    sides = (slice(a, None, b - a) if a != b else a for a, b in zip(start, end, strict=True))
    cube = np.asarray(values[tuple(sides)])
    cube = cube[(slice(2),) * cube.ndim].ravel()
    steps = len(cube).bit_length() - 1
    counts = np.zeros(len(cube), np.int64 if steps <= 20 else object)  # 21! passes int64.
    counts[0], layer = int(np.isfinite(cube[0])), np.zeros(1, int)
    for _ in range(steps):
        reached, height, ways = np.zeros(len(cube), bool), cube[layer], counts[layer]
        for bit in 1 << np.arange(steps):
            rising = np.flatnonzero(cube[after := layer | bit] > height)
            np.add.at(counts, after := after[rising], ways[rising])
            reached[after] = True
        layer = np.flatnonzero(reached)
    return int(counts[-1])
