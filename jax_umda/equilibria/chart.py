"""Coordinates on a subspace of frequencies, and the model's map and Jacobian in them."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import numpy as np
from jax import Array, lax

from ..landscapes.lanes import in_blocks
from ..landscapes.scaled import Scaled
from ..models.ties import ABSENT
from ..models.wright import Wright

_BLOCK_SIZE = 2**13


class Chart(NamedTuple):
    """`freq = origin + y @ basis`. `y` holds the rarer alleles, so that they stay precise."""

    origin: np.ndarray
    basis: np.ndarray
    entries: np.ndarray
    """The flat index in `freq` of each coordinate."""

    @classmethod
    def near(cls, freq: np.ndarray, leader: np.ndarray) -> Chart:
        """The chart of the subspace that `leader` describes, around the `(k, n)` point `freq`."""
        present = leader != ABSENT
        commonest = np.lexsort((leader, -np.where(present, freq, -1)), axis=0)[:1]
        major = leader == np.take_along_axis(leader, commonest, 0)
        origin = major / major.sum(0)
        entries = np.unique(leader[present & ~major])
        members = leader == entries[:, None, None]
        return cls(origin, members - origin * members.sum(1, keepdims=True), entries)

    def coordinates(self, freq: np.ndarray) -> np.ndarray:
        return freq.reshape(*freq.shape[:-2], self.origin.size)[..., self.entries]

    def freq(self, y: np.ndarray) -> np.ndarray:
        return self.origin + np.tensordot(y, self.basis, 1)

    def linearise(self, model: Wright, y: np.ndarray, period: int) -> tuple[np.ndarray, np.ndarray]:
        """The image after `period` steps of each row of `y`, and the Jacobian there."""
        count, size = y.shape
        if not size:
            return y, np.zeros((count, 0, 0))
        points, tangents = self.freq(y).repeat(size, 0), np.tile(self.basis, (count, 1, 1))
        image, change = map(self.coordinates, push(model, points, tangents, period))
        return image[::size], change.reshape(count, size, size).swapaxes(1, 2)


def untied(present: np.ndarray) -> np.ndarray:
    """The leaders of the subspace in which the `present` alleles all move freely."""
    return np.where(present, np.arange(present.size).reshape(present.shape), ABSENT)


def push(
    model: Wright, points: np.ndarray, tangents: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """A stack of `(k, n)` points, and a tangent at each, after some steps."""
    width = int(np.clip(_BLOCK_SIZE // points[0].size, 4, 128))
    lanes = np.moveaxis(points, 0, -1), np.moveaxis(tangents, 0, -1)
    image, change = in_blocks(lambda *x: _push(model, np.array(steps), *x), width, *lanes)
    return np.moveaxis(image, -1, 0), np.moveaxis(change, -1, 0)


@eqx.filter_jit
def _push(model: Wright, steps: Any, freq: Array, tangent: Array) -> tuple[Array, Array]:
    def orbit(freq: Array) -> Array:
        return lax.fori_loop(0, steps, lambda _, x: model.next_freq(Scaled.of(x)).value(), freq)

    return jax.jvp(orbit, (freq,), (tangent,))
