"""The branches and bifurcations of a family of models."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..equilibria.bifurcations import TURN, Event, event_between
from ..equilibria.curves import UPRIGHT, Family, Node
from ..equilibria.fixed import roots_of

_SEARCHED_AT = (0.5137, 0.0113, 0.9871, 0.2419, 0.7561, 0.1103, 0.3779, 0.6337, 0.8783, 0.0011)
_BESIDE = 2e-3
_SAME_EVENT = 1e-3
_SIDE_KINDS = TURN, "fold"


class Piece(NamedTuple):
    """A stretch of one stability, along which the parameter only rises."""

    places: np.ndarray
    eigenvalues: np.ndarray
    """Those of a node in its middle."""


@dataclasses.dataclass
class Diagram:
    """Curves are traced from searches at several values, and from where other curves cross them."""

    family: Family
    curves: list[list[Node]] = dataclasses.field(default_factory=list)
    pieces: list[Piece] = dataclasses.field(default_factory=list)
    events: list[Event] = dataclasses.field(default_factory=list)
    stalls: list[np.ndarray] = dataclasses.field(default_factory=list)

    def explore(self, searches: int, report: Callable[[int, int], None]) -> None:
        for done, value in enumerate(_SEARCHED_AT):
            roots, _ = roots_of(self.family.model_at(value), searches, done)
            for root in roots:
                if self._is_new(place := np.append(root, value)):
                    self._add(self.family.upward(place))
            report(done + 1, len(_SEARCHED_AT))
        for event in self.events:  # The list grows as curves are added.
            for direction in (*event.directions, *-event.directions):
                guess = event.place + _BESIDE * direction
                node = self.family.node(guess, direction) if guess.min() >= 0 else None
                if node is not None and self._is_new(node.place):
                    self._add(node)

    def bifurcations(self) -> list[Event]:
        """The events, of which those that several curves pass through count once."""
        kept: list[Event] = []
        for event in sorted(self.events, key=lambda event: event.kind in _SIDE_KINDS):
            if not any(_coincide(event, other) for other in kept):
                kept.append(event._replace(kind="pitchfork") if event.kind == TURN else event)
        return kept

    def _is_new(self, place: np.ndarray) -> bool:
        return not any(self.family.holds(curve, place) for curve in self.curves)

    def _add(self, seed: Node | None) -> None:
        if (
            seed is None
            or abs(seed.tangent[-1]) < UPRIGHT
            or abs(seed.eigenvalues - 1).min() < 1e-12
        ):
            return
        curve = self._follow(seed)
        if len(curve) == 1 or curve[-1] is not seed:
            curve = [*map(_reversed, self._follow(_reversed(seed))[:0:-1]), *curve]
        self.curves.append(curve)
        places, nodes = [curve[0].place], [curve[0]]
        for before, after in itertools.pairwise(curve):
            for last, first in self.family.changes(before, after):
                self.events.append(event := event_between(self.family, last, first))
                self._add_piece([*places, event.place], nodes)
                places, nodes = [event.place], [first]
            places.append(after.place)
            nodes.append(after)
        self._add_piece(places, nodes)

    def _follow(self, first: Node) -> list[Node]:
        nodes, ended = self.family.follow(first)
        if not ended:
            self.stalls.append(nodes[-1].place)
        return nodes

    def _add_piece(self, places: list[np.ndarray], nodes: list[Node]) -> None:
        if np.ptp(places, axis=0).max() > 1e-4:
            order = 1 if places[0][-1] < places[-1][-1] else -1
            self.pieces.append(Piece(np.array(places[::order]), nodes[len(nodes) // 2].eigenvalues))


def _reversed(node: Node) -> Node:
    return node._replace(tangent=-node.tangent)


def _coincide(event: Event, other: Event) -> bool:
    gap = abs(event.place - other.place)
    return bool(gap.max() < _SAME_EVENT and gap[-1] < _SAME_EVENT / 100)
