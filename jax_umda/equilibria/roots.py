"""Newton's method for fixed points and cycles."""

import numpy as np

from ..models.wright import Wright
from .chart import Chart, untied

_ITERATIONS = 48
_RESIDUAL = 1e-13
_KEPT_BITS = 20


def find_root(
    model: Wright, freq: np.ndarray, leader: np.ndarray, period: int, vanishing: float
) -> np.ndarray | None:
    """A point of that period near `freq`, in the subspace of `leader`, if one is found.

    An allele that cannot arise by mutation is set to zero once it falls below `vanishing`.
    The result is polished from its own first digits, so it does not depend on `freq`.
    """
    rough = _newton(model, freq, leader, period, vanishing)
    if rough is None:
        return None
    mantissa, exponent = np.frexp(rough)
    rounded = np.ldexp(np.round(mantissa * 2**_KEPT_BITS), exponent - _KEPT_BITS)
    root = _newton(model, rounded, untied(rough > 0), period, 0.0)
    return root if root is not None and np.allclose(root, rough, rtol=1e-6, atol=0) else None


def _newton(
    model: Wright, freq: np.ndarray, leader: np.ndarray, period: int, vanishing: float
) -> np.ndarray | None:
    chart = Chart.near(freq, leader)
    can_vanish = chart.coordinates(~np.asarray(model.mutation.arises)[..., 0])
    y = chart.coordinates(freq)
    for _ in range(_ITERATIONS):
        y = np.where(can_vanish & (y < vanishing), 0, y)
        (image,), (jacobian,) = chart.linearise(model, y[None], period)
        if not (np.isfinite(image).all() and np.isfinite(jacobian).all()):
            return None
        free = ~can_vanish | (y > 0)
        step = np.zeros_like(y)
        system = (np.eye(len(y)) - jacobian)[np.ix_(free, free)]
        step[free] = np.linalg.lstsq(system, (image - y)[free], rcond=1e-13)[0]
        if np.all(abs(image - y) <= _RESIDUAL * y) and np.all(abs(step) <= 1e-7 * y):
            return chart.freq(y + step)
        y = np.maximum(y + step, y / 1024)
        if chart.freq(y).min() < -0.5:
            return None
    return None
