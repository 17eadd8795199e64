"""Inputs that both sides make for themselves, once."""

import functools

import numpy as np


@functools.cache
def random_starts(count, n):
    return np.random.default_rng(0).random((count, n))


@functools.cache
def patchwork(side):
    """Labels in wavy bands."""
    x, y = np.ix_(*[np.linspace(0, 1, side)] * 2)
    return (7 * x + np.sin(9 * y) + 1).astype(np.int32) % 5


def grid_starts(side, n):
    """The first two loci on a grid, and the others at 0.4."""
    starts = np.full((side * side, n), 0.4)
    starts[:, :2] = (np.indices((side, side)).reshape(2, -1).T + 0.5) / side
    return starts


def genotypes(n):
    return np.indices((2,) * n).reshape(n, -1).T
