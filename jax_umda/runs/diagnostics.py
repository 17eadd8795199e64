"""Whether chains have mixed, judged by ArviZ on arrays of shape `(chain, draw, ...)`."""

import numpy as np

FEWEST_DRAWS = 8
AGREEMENT = 1.05
"""The R-hat above which chains are said to disagree."""

_SUSPECTS, _NUMBERS = 2, 2**14


def rhat(values: np.ndarray) -> np.ndarray:
    """The rank-normalised split R-hat. It is NaN for a constant, or with too few draws."""
    if len(values) == 1:  # ArviZ needs two chains, so one is compared with itself.
        values = values[0, : values.shape[1] // 2 * 2].reshape(2, -1, *values.shape[2:])
    return _judged("rhat", values)


def effective_size(values: np.ndarray, stuck: bool) -> np.ndarray:
    """The bulk effective sample size. Where a chain never moves, each is worth at most one draw."""
    size, still = _judged("ess", values), is_constant(values).all(0)
    return np.where(stuck | still, np.fmin(size, len(values)), size)[()]


def is_constant(values: np.ndarray) -> np.ndarray:
    return values.min(1) == values.max(1)


def quick_rhat(values: np.ndarray) -> float:
    """The worst R-hat among the few entries whose chains differ most, on evenly spaced draws."""
    stride = max(1, min(len(values) * values.shape[1] // _NUMBERS, values.shape[1] // 32))
    values = values[: _NUMBERS // 4, ::stride]
    values = values.reshape(*values.shape[:2], -1)
    halves = np.concatenate(np.split(values[:, : values.shape[1] // 2 * 2], 2, 1))
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = np.nan_to_num(halves.mean(1).var(0) / halves.var((0, 1)))
    return float(np.nan_to_num(rhat(values[..., np.argsort(-spread)[:_SUSPECTS]]), nan=1).max())


def _judged(method: str, values: np.ndarray) -> np.ndarray:
    if values.shape[1] < FEWEST_DRAWS // 2:
        return np.full(values.shape[2:], np.nan)[()]
    from arviz_stats.base import array_stats  # Slow to import.

    finite = np.nan_to_num(values.astype(float), neginf=-1e300)  # A lethal member's log is -inf.
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(getattr(array_stats, method)(finite, chain_axis=0, draw_axis=1))[()]
