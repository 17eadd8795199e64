"""Newton's method for fixed points and cycles, on stacks of `(k, n)` points."""

from typing import NamedTuple

import numpy as np

from ..landscapes.lanes import existing
from ..models.wright import Wright
from .chart import push

_ITERATIONS = 48
_CUTS = 8
"""A search that has aimed outside the cube so often is given up."""
_RESIDUAL = 1e-13
_KEPT_BITS = 20
_NUMBERS_AT_ONCE = 2**22


class Linear(NamedTuple):
    """The map near each point. Its coordinates are all but the commonest allele of each locus."""

    entries: np.ndarray
    """The flat index in a point of each coordinate."""
    basis: np.ndarray
    """The change of the point along each coordinate: none, for an allele that does not exist."""
    residual: np.ndarray
    jacobian: np.ndarray

    @classmethod
    def at(cls, model: Wright, freq: np.ndarray, period: int = 1) -> Linear:
        count, k, n = freq.shape
        major = freq.argmax(1)[:, None]
        entries = ((major + np.arange(1, k)[:, None]) % k * n + np.arange(n)).reshape(count, -1)
        own = (entries[..., None] == np.arange(k * n)).reshape(count, -1, k, n)
        own &= existing(model.landscape.alleles)
        basis = own - own.sum(2, keepdims=True) * (major == np.arange(k)[:, None])[:, None] * 1.0
        size = entries.shape[1]
        image, change = push(model, freq.repeat(size, 0), basis.reshape(-1, k, n), period)
        columns = np.take_along_axis(change.reshape(count, size, -1), entries[:, None], 2)
        residual = np.take_along_axis((image[::size] - freq).reshape(count, -1), entries, 1)
        return cls(entries, basis, residual, columns.swapaxes(1, 2))

    def coordinates(self, freq: np.ndarray) -> np.ndarray:
        flat = freq.reshape(-1, freq.shape[-2] * freq.shape[-1])
        return np.take_along_axis(flat, self.entries, 1)

    def change(self, y: np.ndarray) -> np.ndarray:
        return np.einsum("cy,cykn->ckn", y, self.basis)

    def restoring(self, free: np.ndarray) -> np.ndarray:
        """`I - J` among the `free` coordinates, and `I` among the others."""
        both = free[:, None] & free[..., None]
        return np.eye(free.shape[1]) - np.where(both, self.jacobian, 0)

    def eigenvalues(self) -> np.ndarray:
        """A row for each point, by rising modulus."""
        real = abs(self.basis).max((2, 3)) > 0
        size = real[0].sum()
        values = np.linalg.eigvals(
            self.jacobian[real[:, None] & real[..., None]].reshape(-1, size, size)
        )
        return np.take_along_axis(values, np.argsort(abs(values)), 1)


def in_stacks(freq: np.ndarray) -> list[np.ndarray]:
    """Points in stacks that are small enough to linearise at once."""
    size = max(1, _NUMBERS_AT_ONCE // freq[0].size ** 2)
    return [freq[first : first + size] for first in range(0, len(freq), size)]


def shortest_solution(matrices: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Least squares for each of a stack, by way of the slow SVD only where a matrix is singular."""
    inverses, regular = np.full(matrices.shape, np.inf), np.linalg.slogdet(matrices)[0] != 0
    inverses[regular] = np.linalg.inv(matrices[regular])
    if (singular := abs(inverses).max((1, 2)) > 1e10).any():
        inverses[singular] = np.linalg.pinv(matrices[singular], 1e-13)
    return (inverses @ right[..., None])[..., 0]


def newton(model: Wright, freq: np.ndarray, period: int = 1, vanishing: float = 0.0) -> np.ndarray:
    """The point of that period which each point leads to on its own face, or NaN.

    An allele that cannot arise by mutation is set to zero once it falls below `vanishing`.
    """
    can_vanish = ~np.asarray(model.mutation.arises)[..., 0]
    roots, rows = np.full(freq.shape, np.nan), np.arange(len(freq))
    cuts = np.zeros(len(freq), int)
    for _ in range(_ITERATIONS):
        freq = np.where(can_vanish & (freq < vanishing), 0, freq)
        freq = freq / freq.sum(1, keepdims=True)
        linear = Linear.at(model, freq, period)
        sound = np.isfinite(linear.residual).all(1) & np.isfinite(linear.jacobian).all((1, 2))
        y, free = linear.coordinates(freq), linear.coordinates(~can_vanish | (freq > 0))
        free &= sound[:, None]
        residual = np.where(free, linear.residual, 0)
        step = shortest_solution(linear.restoring(free), residual) * free
        done = sound & ((abs(residual) <= _RESIDUAL * y) & (abs(step) <= 1e-7 * y)).all(1)
        moved = freq + linear.change(step)
        cuts += ((moved < -freq) & ~can_vanish).any((1, 2))
        freq, going = np.maximum(moved, freq / 1024), sound & ~done & (cuts < _CUTS)
        roots[rows[done]] = freq[done]
        freq, rows, cuts = freq[going], rows[going], cuts[going]
        if not len(rows):
            break
    return roots


def first_digits(values: np.ndarray) -> np.ndarray:
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.round(mantissa * 2**_KEPT_BITS), exponent - _KEPT_BITS)


def find_root(model: Wright, freq: np.ndarray, period: int, vanishing: float) -> np.ndarray | None:
    """One result of `newton`, polished from its own first digits so that `freq` leaves no trace."""
    rough = newton(model, freq[None], period, vanishing)
    if np.isnan(rough).any():
        return None
    root = newton(model, first_digits(rough), period)
    return root[0] if np.allclose(root, rough, rtol=1e-6, atol=0) else None
