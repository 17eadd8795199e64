"""Locating and naming the changes along a curve of fixed points."""

from typing import NamedTuple

import numpy as np

from .curves import Family, Node

_PROBE = 1e-4
_LEVEL = 1e-4

TURN = "turn"
"""A side branch of a pitchfork turns there, with no change of stability."""


class Event(NamedTuple):
    kind: str
    place: np.ndarray
    directions: np.ndarray
    """Rows shaped like `place`, along which other curves may leave."""


def event_between(family: Family, before: Node, after: Node) -> Event:
    """What happens between two close nodes."""
    none = np.zeros((0, len(before.place)))
    is_kinked = before.tangent @ after.tangent < 0.9
    if before.unstable == after.unstable or is_kinked:
        return Event(
            "border collision" if is_kinked else TURN, (before.place + after.place) / 2, none
        )
    critical = -max(before.unstable, after.unstable)
    first, second = (node.eigenvalues[critical] for node in (before, after))
    share = (1 - abs(first)) / (abs(second) - abs(first))
    place = before.place + np.clip(share, 0, 1) * (after.place - before.place)
    if abs(first - second) > 0.05:
        return Event("border collision", place, none)
    if abs(first.imag) > _LEVEL:
        return Event("Neimark-Sacker", place, none)
    if first.real < 0:
        return Event("period doubling", place, none)
    if before.rising != after.rising:
        return Event("fold", place, none)
    return _crossing(family, place, abs(before.unstable - after.unstable))


def _crossing(family: Family, place: np.ndarray, count: int) -> Event:
    """Another curve crosses here. It is a pitchfork if the square term along it vanishes."""
    linear, freq = family.linear(place), family.freq(place)
    left, _, right = np.linalg.svd(np.eye(len(linear.jacobian[0])) - linear.jacobian[0])
    along = right[-count:] @ linear.basis[0].reshape(len(right), -1)
    along[abs(along) < _LEVEL**2] = 0
    if count > 1:
        along = np.vstack([along, along.sum(0), along[0] - along[1]])
    directions = np.pad(along / np.linalg.norm(along, axis=1, keepdims=True), ((0, 0), (0, 1)))
    moves = along.any(0)
    if (freq.ravel()[moves] == 0).any():
        return Event("transcritical", place, directions)
    if count > 1:
        return Event("branch point", place, directions)
    length = _PROBE * min(1, (freq.ravel()[moves] / abs(directions[0, :-1][moves])).min())
    ahead, behind = (family.linear(place + s * length * directions[0]).jacobian[0] for s in (1, -1))
    bend = (ahead - behind) @ right[-1]
    symmetric = abs(left[:, -1] @ bend) <= 1e-3 * abs(ahead - behind).max() + 1e-13
    return Event("pitchfork" if symmetric else "transcritical", place, directions)
