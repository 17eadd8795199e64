"""The limits found so far, under provisional numbers that every tile shares."""

import threading
from collections.abc import Sequence

import numpy as np

from ..equilibria.regions import Region, regions_near
from ..models.plan import BasinPlan
from .corners import CornerCode
from .engine import Traps
from .record import FIRST_LIMIT

TRAPS_AT_ONCE = 32

_CELLS = 256
"""Resting orbits that agree to one part in this many are searched from only once."""
_MISSES, _LAST_MISSES = 4, 256
_NEAREST_CHUNK = 2**22
_BESIDE, _YOUNG = 1e-3, 2**12
"""An orbit that rests this near a corner, before this generation, is taken to be passing it."""


class Catalogue:
    """Numbers corners and interior attractors. Short corner codes are their own numbers."""

    def __init__(self, plan: BasinPlan) -> None:
        self.plan = plan
        self.code = CornerCode.of(plan.model.form.alleles)
        self.size = FIRST_LIMIT + self.code.direct_codes
        self.corners: dict[bytes, int] = {}
        self.orbits: dict[int, np.ndarray] = {}
        self.exits: dict[int, np.ndarray] = {}
        """For each gate, the point through which its orbits leave."""
        self.beyond: dict[int, int] = {}
        """For each gate that has been followed, the verdict on that point."""
        self.regions: list[tuple[Region, int]] = []
        self._words: dict[int, bytes] = {}
        self._searched: set[float] = set()
        self.lock = threading.RLock()

    def number_corners(self, words: np.ndarray) -> np.ndarray:
        """The number of each corner, given as a row of words."""
        keys = np.ascontiguousarray(words).view(f"V{words.itemsize * words.shape[1]}").ravel()
        distinct, inverse = np.unique(keys, return_inverse=True)
        with self.lock:
            numbers = [self.corners.get(key) or self._new_corner(key) for key in distinct.tolist()]
        return np.array(numbers, np.int32)[inverse]

    def corner_genomes(self, numbers: np.ndarray) -> np.ndarray:
        """The genomes, as `(n, lanes)`, of the corners with these numbers."""
        if self.code.direct_codes:
            return self.code.unpack(numbers[None] - FIRST_LIMIT)
        words = np.frombuffer(b"".join(map(self._words.__getitem__, numbers.tolist())), np.int32)
        return self.code.unpack(words.reshape(-1, self.code.extra_words).T)

    def traps(self, chosen: Sequence[int], group: int) -> Traps:
        """Some of the regions, in groups. The arrays have one size, and NaN pads them."""
        alleles = self.plan.model.form.alleles
        centre, weight = np.full((2, TRAPS_AT_ONCE, max(alleles), len(alleles)), np.nan)
        subspace, verdict = np.zeros((2, TRAPS_AT_ONCE), np.int32)
        for slot, number in enumerate(chosen):
            region, verdict[slot] = self.regions[number]
            centre[slot], weight[slot], subspace[slot] = (
                region.centre,
                region.weight,
                region.signature,
            )
        fields = (x.reshape(-1, group, *x.shape[1:]) for x in (centre, weight, subspace, verdict))
        return Traps(np.int32(-(-len(chosen) // group)), *fields)

    def nearest(self, freq: np.ndarray, subspace: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each `(k, n)` point, the closest region that applies (or -1), and if it is inside."""
        regions = [region for region, _ in self.regions]
        if not regions:
            return np.full(len(freq), -1), np.zeros(len(freq), bool)
        centre = np.array([region.centre.ravel() for region in regions])
        weight = np.array([region.weight.ravel() for region in regions])
        needed = np.array([region.signature for region in regions])
        points = (freq * ~self.plan.idle).reshape(len(freq), -1)
        closest, size = np.empty(len(freq), int), max(1, _NEAREST_CHUNK // len(regions))
        for lanes in (slice(first, first + size) for first in range(0, len(freq), size)):
            distance = (centre**2).sum(1) - 2 * points[lanes] @ centre.T
            applies = (needed == 0) | (needed == subspace[lanes, None])
            best = np.where(applies, distance, np.inf).argmin(1)
            closest[lanes] = np.where(applies.any(1), best, -1)
        with np.errstate(over="ignore"):
            inside = (((points - centre[closest]) * weight[closest]) ** 2).sum(1) <= 1
        return closest, inside & (closest >= 0)

    def search(
        self,
        freq: np.ndarray,
        leader: np.ndarray,
        subspace: np.ndarray,
        age: np.ndarray,
        last: bool,
    ) -> None:
        """Look for new attractors from resting orbits, until a few searches have found none.

        A place is not searched twice at about the same `age`, unless this is its `last` chance.
        """
        with self.lock:
            passing = (freq.max(1) > 1 - _BESIDE).all(1) & (age < _YOUNG) & (not last)
            passing &= self.plan.proves_corners  # A corner needs no region, so Newton has no use.
            outside = np.flatnonzero(~self.nearest(freq, subspace)[1] & ~passing)
            cells = np.round(freq[outside] * ~self.plan.idle * _CELLS).reshape(-1, freq[0].size)
            cells = np.column_stack([cells, np.log2(age[outside]) // 2, subspace[outside] % 2**16])
            keys = cells @ np.random.default_rng(0).random(cells.shape[1])
            _, firsts, crowds = np.unique(keys, return_index=True, return_counts=True)
            misses = _LAST_MISSES if last else _MISSES
            for first in firsts[np.argsort(-crowds, kind="stable")]:
                if misses and (last or keys[first] not in self._searched):
                    self._searched.add(keys[first])
                    if self.nearest(freq[outside[[first]]], subspace[outside[[first]]])[1][0]:
                        continue
                    found = regions_near(self.plan, freq[outside[first]], leader[outside[first]])
                    misses -= not sum(self._add(region) for region in found)

    def _add(self, region: Region) -> bool:
        """File a region under its attractor's number, unless it is there already."""
        number = None
        for known, its_number in self.regions:
            same_point = np.isclose(known.orbit, region.centre, rtol=1e-6, atol=0).all((1, 2))
            if same_point[0] and known.signature == region.signature:
                return False
            if same_point.any() and known.exit is None and region.exit is None:
                number = its_number
        number = number or self._new_number()
        if region.exit is not None:
            self.exits[number] = region.exit
        elif number not in self.orbits or region.centre.tolist() < self.orbits[number][0].tolist():
            self.orbits[number] = region.orbit
        self.regions.append((region, number))
        return True

    def _new_corner(self, key: bytes) -> int:
        number = self.corners[key] = self._new_number()
        self._words[number] = key
        return number

    def _new_number(self) -> int:
        self.size += 1
        return self.size - 1
