"""A factorisation with the running intersection property, as one conditional for each locus."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...landscapes.checks import InputError, require_loci
from ...landscapes.lanes import Alleles

MAX_FACTOR = 2**12
_MAX_ENTRIES = 2**24


class Network(NamedTuple):
    """Each array but `order` has a row for each locus. A context is a genotype of its parents."""

    order: Any
    """The loci, with parents first."""
    parents: Any
    strides: Any
    """What a parent's allele adds to the number of the context; 0 for padding."""
    spread: Any
    """One over the number of contexts, at each that exists."""
    source: Any
    """The last parent, whose own parents include all the others."""
    inherited: Any
    """For each allele and context of the source, the context that it makes."""

    @classmethod
    def of(cls, scopes: Any, alleles: Alleles) -> Network:
        parents: dict[int, list[int]] = {}
        for scope in _running_order(_checked(scopes, alleles)):
            known = [locus for locus in scope if locus in parents]
            for locus in scope:
                if locus not in parents:
                    parents[locus] = known.copy()
                    known.append(locus)
        parents |= {locus: [] for locus in range(len(alleles)) if locus not in parents}
        return cls._of_parents(parents, alleles)

    @classmethod
    def _of_parents(cls, parents: dict[int, list[int]], alleles: Alleles) -> Network:
        n, k, rank = len(alleles), max(alleles), {locus: i for i, locus in enumerate(parents)}
        sizes = np.array([math.prod(alleles[j] for j in parents[i]) for i in range(n)])
        if n * k * sizes.max() > _MAX_ENTRIES:
            raise InputError(f"The factors need over {_MAX_ENTRIES:,} entries: use smaller ones.")
        contexts = np.arange(sizes.max())
        padded, strides = np.zeros((2, n, max(1, *map(len, parents.values()))), np.int32)
        source, inherited = np.zeros(n, np.int32), np.zeros((n, k, len(contexts)), np.int32)
        for locus, its in parents.items():
            if not its:
                continue
            padded[locus, : len(its)] = its
            strides[locus, : len(its)] = np.cumprod([1, *(alleles[j] for j in its[:-1])])
            source[locus] = last = max(its, key=rank.__getitem__)
            allele_of = {last: np.arange(k)[:, None] % alleles[last]}
            for j, stride in zip(parents[last], strides[last], strict=False):
                allele_of[j] = contexts // stride % alleles[j]
            for j, stride in zip(its, strides[locus], strict=False):
                inherited[locus] += stride * allele_of[j]
        spread = (contexts < sizes[:, None]) / sizes[:, None]
        return cls(np.array(list(parents), np.int32), padded, strides, spread, source, inherited)


def _checked(scopes: Any, alleles: Alleles) -> list[tuple[int, ...]]:
    listed = [tuple(np.ravel(scope).tolist()) for scope in scopes]
    for scope in listed:
        require_loci(scope, len(alleles), "The factor")
        if math.prod(alleles[int(locus)] for locus in scope) > MAX_FACTOR:
            raise InputError(f"The factor {scope} has over {MAX_FACTOR:,} genotypes: split it.")
    return [tuple(map(int, scope)) for scope in listed]


def _running_order(scopes: Sequence[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
    """Always take the scope with most loci already seen. If any order will do, that one does."""
    holders = defaultdict(list)
    for number, scope in enumerate(scopes):
        for locus in scope:
            holders[locus].append(number)
    waiting, overlap = [(0, number) for number in range(len(scopes))], [0] * len(scopes)
    taken: dict[int, int] = {}
    brought_by: dict[int, int] = {}
    while waiting:
        _, number = heapq.heappop(waiting)
        if number in taken:
            continue
        seen = {locus for locus in scopes[number] if locus in brought_by}
        latest = max((brought_by[locus] for locus in seen), key=taken.__getitem__, default=number)
        if not seen <= set(scopes[latest]):
            raise InputError(
                f"The factor {scopes[number]} closes a loop, so the factors lack the running "
                "intersection property: pass factors that form a chain or a tree."
            )
        taken[number] = len(taken)
        for locus in set(scopes[number]) - seen:
            brought_by[locus] = number
            for other in holders[locus]:
                overlap[other] += 1
                heapq.heappush(waiting, (-overlap[other], other))
        yield scopes[number]
