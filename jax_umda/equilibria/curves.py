"""Following a curve of fixed points through a family of models, by pseudo-arclength."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..models.wright import Wright
from .fixed import unstable_count
from .roots import Linear

_LONGEST, _SHORTEST, _LOCATED = 0.05, 1e-8, 1e-5
_KINKED = 1e-5
"""A step this short may turn by any angle, since truncation and margins put kinks in curves."""
_STRAIGHT = 0.99
_CORRECTIONS, _ACCURACY = 8, 1e-7
_DIFFERENCE = 1e-7
_MOST_NODES = 2000
UPRIGHT = 1e-9
"""A tangent whose parameter changes by less than this belongs to a continuum."""


class Node(NamedTuple):
    """A fixed point. `place` holds its flattened `(k, n)` frequencies, and last the parameter."""

    place: np.ndarray
    tangent: np.ndarray
    eigenvalues: np.ndarray

    @property
    def unstable(self) -> int:
        return int(unstable_count(self.eigenvalues))

    @property
    def rising(self) -> bool:
        return bool(self.tangent[-1] > 0)

    def is_like(self, other: Node) -> bool:
        return (self.unstable, self.rising) == (other.unstable, other.rising)


class Family:
    """Prepared models along a parameter that runs from 0 to 1."""

    def __init__(self, model_at: Callable[[float], Wright]) -> None:
        self.model_at = functools.lru_cache(8)(model_at)
        self.shape = self.model_at(0.5).mutation.gain.shape[:2]

    def freq(self, place: np.ndarray) -> np.ndarray:
        return place[..., :-1].reshape(*place.shape[:-1], *self.shape)

    def linear(self, place: np.ndarray) -> Linear:
        return Linear.at(self.model_at(float(place[-1])), self.freq(place)[None])

    def node(self, guess: np.ndarray, normal: np.ndarray) -> Node | None:
        """The fixed point on the guess's face, in the plane through it that has this normal."""
        place, linear = guess, self.linear(guess)
        nudge = _DIFFERENCE if guess[-1] < 0.5 else -_DIFFERENCE
        later = self.linear(np.append(guess[:-1], guess[-1] + nudge))
        slope = linear.change((later.residual - linear.residual) / nudge)
        for _ in range(_CORRECTIONS):
            free = linear.coordinates(self.freq(place)) > 0
            size = free.shape[1]
            basis = np.pad((linear.basis[0] * free[0, :, None, None]).reshape(size, -1), (0, 1))
            basis[-1, -1] = 1
            rows = np.column_stack(
                [linear.restoring(free)[0], -(linear.coordinates(slope) * free)[0]]
            )
            system = np.vstack([rows, basis @ normal])
            if not np.isfinite(system).all() or not np.linalg.slogdet(system)[0]:
                return None
            right = np.column_stack([np.append(linear.residual * free, 0), np.eye(size + 1)[-1]])
            step, tangent = np.linalg.solve(system, right).T @ basis
            place = np.append(
                np.maximum(place + step, place / 16)[:-1], (place + step)[-1].clip(0, 1)
            )
            if np.all(abs(step) <= _ACCURACY * np.append(place[:-1], 1)):
                exact = self.linear(place) if abs(step).max() > 1e-12 else linear
                return Node(place, tangent / np.linalg.norm(tangent), exact.eigenvalues()[0])
            if not abs(step).max() < _LONGEST:
                return None
            linear = self.linear(place)
        return None

    def upward(self, place: np.ndarray) -> Node | None:
        """The fixed point near `place`, at the same value of the parameter."""
        return self.node(place, np.eye(len(place))[-1])

    def follow(self, first: Node) -> tuple[list[Node], bool]:
        """The nodes along the tangent, and whether they end at a face, a bound or `first`."""
        nodes, length = [first], _LONGEST / 4
        while len(nodes) < _MOST_NODES and length > _SHORTEST:
            here = nodes[-1]
            to_face, to_bound = _room(here)
            if min(to_face, to_bound) <= _SHORTEST:
                return nodes, True
            length = min(length, 0.99 * to_face, to_bound)
            guess = here.place + length * here.tangent
            guess[-1] = guess[-1].round(14).clip(0, 1)
            at_bound = np.eye(len(guess))[-1] * np.sign(here.tangent[-1])
            there = self.node(guess, at_bound if length == to_bound else here.tangent)
            if there is None or not _continues(here, there, length):
                length /= 3
                continue
            if len(nodes) > 2 and _passes(here, there, first):
                return [*nodes, first], True
            nodes.append(there)
            length = min(_LONGEST, length * (2 if here.tangent @ there.tangent > 0.998 else 1.1))
        return nodes, min(_room(nodes[-1])) < _LOCATED

    def changes(self, before: Node, after: Node) -> Iterator[tuple[Node, Node]]:
        """Close pairs of nodes between these two, across which stability or direction changes."""
        if before.is_like(after):
            return
        chord = after.place - before.place
        middle = None
        if np.linalg.norm(chord) > _LOCATED:
            # Off centre, so that a round value of the parameter is not hit exactly.
            middle = self.node(before.place + 0.4871 * chord, chord)
        if middle is None:
            yield before, after
        else:
            yield from self.changes(before, middle)
            yield from self.changes(middle, after)

    def holds(self, curve: list[Node], place: np.ndarray) -> bool:
        """Whether a fixed point lies on a curve."""
        places = np.array([node.place for node in curve])
        if len(curve) < 2 or np.any((places[0] > 0)[:-1] != (place > 0)[:-1]):
            return False
        chords = np.diff(places, axis=0)
        lengths = np.linalg.norm(chords, axis=1).clip(min=1e-300)
        along = (((place - places[:-1]) * chords).sum(1) / lengths / lengths).clip(0, 1)
        feet = places[:-1] + along[:, None] * chords
        gaps = np.linalg.norm(feet - place, axis=1)
        if (gap := gaps[nearest := gaps.argmin()]) > lengths[nearest] / 16 or gap < _LOCATED / 10:
            return bool(gap < _LOCATED / 10)
        found = self.node(feet[nearest], chords[nearest])
        return found is not None and math.dist(found.place, place) < max(gap / 4, _LOCATED)


def _room(node: Node) -> tuple[float, float]:
    """The distances along the tangent to a face of the cube, and to a bound of the parameter."""
    freq, change = node.place[:-1], node.tangent[:-1]
    falling = (change < 0) & (freq > 0)
    to_face = (freq[falling] / -change[falling]).min(initial=np.inf)
    return to_face, abs(node.rising - node.place[-1]) / max(abs(node.tangent[-1]), UPRIGHT)


def _continues(here: Node, there: Node, length: float) -> bool:
    """Whether a step has stayed on its curve."""
    miss = np.linalg.norm(there.place - here.place - length * here.tangent)
    return bool(
        length < _KINKED or (here.tangent @ there.tangent > _STRAIGHT and miss < length / 8)
    )


def _passes(here: Node, there: Node, first: Node) -> bool:
    direct = np.linalg.norm(there.place - here.place)
    detour = sum(np.linalg.norm(node.place - first.place) for node in (here, there))
    return bool(detour < 1.005 * direct and here.tangent @ first.tangent > _STRAIGHT)
