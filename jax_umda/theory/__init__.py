"""Closed forms, which work under `jit` and `grad`, and the exact chains of small populations."""

from .chains import ExactChain, exact_chain, stationary_law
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
    "ExactChain",
    "Thumb",
    "bayes_estimate",
    "exact_chain",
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
    "stationary_law",
]
