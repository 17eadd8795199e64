"""Fisher scoring, with each replicate's start eliminated from the equations."""

from typing import NamedTuple

import jax
import numpy as np

from .forecast import Forecast, Series, forecast

_SETTLED = 1e-8
"""A step this small, in squared standard errors, ends the search."""
_NEAR = 25
_NO_INFORMATION = 1e-11
_FARTHEST, _LARGEST_COEFFICIENT = 25.0, 1e4


class Estimate(NamedTuple):
    coefficients: np.ndarray
    log_odds: np.ndarray
    forecast: Forecast

    @classmethod
    def at(cls, series: Series, coefficients: np.ndarray, log_odds: np.ndarray) -> Estimate:
        return cls(coefficients, log_odds, jax.device_get(forecast(series, coefficients, log_odds)))

    def residuals(self, weights: Estimate | None = None) -> np.ndarray:
        whitening = (weights or self).forecast.whitening
        return (whitening @ self.forecast.errors[..., None]).reshape(len(whitening), -1)


class Equations:
    """The linear least squares problem around an estimate."""

    def __init__(self, estimate: Estimate) -> None:
        count, found = len(estimate.coefficients), estimate.forecast
        self.residuals = estimate.residuals()[..., None]
        slopes = (found.whitening @ found.slopes).reshape(*self.residuals.shape[:2], -1)
        self.shared, self.own = slopes[..., :count], slopes[..., count:]
        self.undo = np.linalg.pinv(self.own, 1e-9)
        self.scale = np.sqrt((self.shared**2).sum((0, 1)))
        self.scale[self.scale <= 1e-12 * self.scale.max()] = np.inf
        self.design = self._beyond_starts(self.shared).reshape(-1, count) / self.scale
        self.information, self.axes = np.linalg.eigh(self.design.T @ self.design)
        self.known = self.information > _NO_INFORMATION

    def step(self, damping: float) -> tuple[np.ndarray, np.ndarray, float]:
        """The changes of the coefficients and the starts, and the squared length of both."""
        score = self.axes.T @ (self.design.T @ self._beyond_starts(self.residuals).ravel())
        along = score * self.known / (self.information.clip(min=_NO_INFORMATION) + damping)
        change = -(self.axes @ along) / self.scale
        moved = self.shared @ change[:, None]
        starts = -self.undo @ (self.residuals + moved) / (1 + damping)
        return change, starts[..., 0], float(((moved + self.own @ starts) ** 2).sum())

    def covariance(self) -> tuple[np.ndarray, np.ndarray]:
        """That of the coefficients, and which of them the data identify."""
        spread = self.axes[:, self.known] / np.sqrt(self.information[self.known])
        spread /= self.scale[:, None]
        return spread @ spread.T, (self.axes[:, ~self.known] ** 2).sum(1) < 1e-8

    def _beyond_starts(self, columns: np.ndarray) -> np.ndarray:
        return columns - self.own @ (self.undo @ columns)


def solve(series: Series, estimate: Estimate, iterations: int) -> tuple[Estimate, bool]:
    """Damped steps toward a root of the scores, and whether one was reached."""
    damping = 1e-3
    for _ in range(iterations):
        equations = Equations(estimate)
        change, starts, length = equations.step(0)
        if length < _SETTLED and _holds_still(estimate.forecast, change, starts):
            return estimate, True
        while damping < 1e12 and abs(estimate.coefficients).max() < _LARGEST_COEFFICIENT:
            change, starts, _ = equations.step(damping)
            log_odds = (estimate.log_odds + starts.clip(-2, 2)).clip(-_FARTHEST, _FARTHEST)
            trial = Estimate.at(series, estimate.coefficients + change, log_odds)
            if _improves(trial, estimate, length):
                estimate, damping = trial, damping / 8
                break
            damping = max(8 * damping, 1e-3)
        else:
            break
    return estimate, False


def _holds_still(found: Forecast, change: np.ndarray, starts: np.ndarray) -> bool:
    """Where the best fit lies at an edge, steps gain ever less, yet still move the log-odds."""
    shared, own = np.split(found.slopes, [len(change)], -1)
    moved = shared @ change + np.einsum("rtij,rj->rti", own, starts)
    return bool(np.all(abs(moved) <= 0.01 * found.freq.prod(-2)))


def _improves(trial: Estimate, estimate: Estimate, length: float) -> bool:
    """Far from the root the residuals must fall, under the old weights. Near it, the scores may."""
    if not all(np.isfinite(part).all() for part in trial.forecast):
        return False
    fits_better = (trial.residuals(estimate) ** 2).sum() < (estimate.residuals() ** 2).sum()
    return fits_better or (length < _NEAR and Equations(trial).step(0)[2] < length)
