"""Confidence intervals."""

import statistics

import numpy as np

Z95 = statistics.NormalDist().inv_cdf(0.975)


def wilson(share: np.ndarray, draws: int) -> np.ndarray:
    """Wilson's 95% interval for a share of independent draws, with its bounds on a last axis."""
    slack = Z95**2 / draws
    half = np.sqrt(slack * share * (1 - share) + slack**2 / 4)
    low, high = ((share + slack / 2 + sign * half) / (1 + slack) for sign in (-1, 1))
    return np.stack([low.clip(0, share), high.clip(share, 1)], -1)
