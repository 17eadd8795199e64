"""OneMax on `n` loci that share one frequency, with the mutation of equation 7.

The forms for selection by rank take the count of ones as normal, and so are approximate.
"""

import math

from ..landscapes.checks import Numbers

_BINARY_TOURNAMENT = 1 / math.sqrt(math.pi)


def rank_gain(p: Numbers, n: Numbers, intensity: Numbers = _BINARY_TOURNAMENT) -> Numbers:
    """Equation 6: the rise of `p` in a generation of tournament or truncation selection."""
    return intensity * (p * (1 - p) / n) ** 0.5


def proportionate_attractor(rate: Numbers, n: Numbers) -> Numbers:
    """Equation 8: the frequency at which proportionate selection and mutation balance.

    >>> round(proportionate_attractor(1 / 20, 20), 4)
    0.6667
    """
    return 1 - rate / (2 * rate + 1 / n)


def optimum_chance(rate: Numbers, n: Numbers) -> Numbers:
    """The probability of drawing the optimum at `proportionate_attractor`."""
    return proportionate_attractor(rate, n) ** n


def optimum_chance_limit(k: Numbers = 1.0, power: float = 2) -> Numbers:
    """The Lemma: the limit of `optimum_chance` for large `n`, at the rate `k / n**power`.

    >>> optimum_chance_limit(power=1), round(optimum_chance_limit(power=2), 4)
    (0.0, 0.3679)
    """
    return (0.0 if power < 2 else math.exp(-1) if power == 2 else 1.0) ** k


def rank_attractor(rate: Numbers, n: Numbers, intensity: Numbers = _BINARY_TOURNAMENT) -> Numbers:
    """The frequency at which `rank_gain` and mutation balance.

    >>> round(rank_attractor(1 / 64, 64), 5)
    0.95713
    """
    return 0.5 + intensity / (2 * (intensity**2 + 4 * rate**2 * n) ** 0.5)


def rank_optimum_chance_limit(k: Numbers, intensity: Numbers = _BINARY_TOURNAMENT) -> Numbers:
    """Equation 9: the limit of `rank_attractor ** n` for large `n`, at the rate `k / n`."""
    return math.e ** -((k / intensity) ** 2)
