"""The paper's closed forms. They take numbers or arrays, and work under `jit` and `grad`."""

from .onemax import (
    optimum_chance,
    optimum_chance_limit,
    proportionate_attractor,
    rank_attractor,
    rank_gain,
    rank_optimum_chance_limit,
)
from .priors import Thumb, bayes_estimate, intensity, prior_of_rate, rate_of_prior, rule_of_thumb

__all__ = [
    "Thumb",
    "bayes_estimate",
    "intensity",
    "optimum_chance",
    "optimum_chance_limit",
    "prior_of_rate",
    "proportionate_attractor",
    "rank_attractor",
    "rank_gain",
    "rank_optimum_chance_limit",
    "rate_of_prior",
    "rule_of_thumb",
]
