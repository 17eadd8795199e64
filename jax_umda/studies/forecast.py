"""What a landscape predicts for one replicate's counts, each from those before it.

Without drift that is the orbit of Wright's equation. With it, an extended Kalman filter moves the
orbit toward each observation, and widens the next prediction by the drift since.
"""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.lanes import matmul
from ..landscapes.pairwise import Additive, Pairwise
from ..models.wright import Wright

_EDGE = 1e-12


class Series(NamedTuple):
    """Observations, by replicate, time and locus. A gap has depth 0."""

    gaps: Any
    """The generations from each time to the next."""
    observed: Any
    depths: Any
    fixed: Any
    """By replicate and locus: 0 or 1 if only that allele was ever seen, and otherwise NaN."""
    drift: Any
    """One over the population, or None."""
    mutation: Any


class Forecast(NamedTuple):
    freq: Any
    """Of both alleles, so that a rare one keeps its precision."""
    errors: Any
    """Observed less predicted, which is 0 in a gap."""
    whitening: Any
    """For each time, the matrix that makes those errors independent, with variance 1."""
    slopes: Any = None
    """The derivatives of the errors in the coefficients, and then in the replicate's start."""


def landscape_of(coefficients: Any, n: int) -> Additive | Pairwise:
    """The linear terms come first, and then the pairs, row by row."""
    if len(coefficients) == n:
        return Additive(coefficients, 1.0)
    places = np.zeros((n, n), int)
    places[np.triu_indices(n, 1)] = np.arange(n, len(coefficients))
    return Pairwise(coefficients[:n], coefficients[places] * (places > 0), 1.0)


@eqx.filter_jit
def forecast(series: Series, coefficients: Any, log_odds: Any) -> Forecast:
    def replicate(given: tuple[Array, Array, Array, Array]) -> Forecast:
        start, observed, depths, fixed = given
        own = series._replace(observed=observed, depths=depths, fixed=fixed)

        def errors(unknowns: Array) -> tuple[Array, Forecast]:
            found = Forecast(*_filtered(own, *jnp.split(unknowns, [len(coefficients)])))
            return found.errors, found

        slopes, found = jax.jacfwd(errors, has_aux=True)(jnp.concatenate([coefficients, start]))
        return found._replace(slopes=slopes)

    return lax.map(replicate, (log_odds, series.observed, series.depths, series.fixed))


def _filtered(series: Series, coefficients: Array, log_odds: Array) -> tuple[Array, Array, Array]:
    n = len(log_odds)
    model = Wright(landscape_of(coefficients, n), mutation=series.mutation).prepared(np.float64)
    sides = np.array([[-1.0], [1.0]])

    def generation(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        freq, spread = state
        if series.drift is None:
            return model.next_point(freq), spread
        held, now = jax.tree.map(lax.stop_gradient, (model, freq))
        after = held.next_point(now)
        jacobian = jax.jacfwd(lambda move: held.next_point(now + sides * move[None])[1])(
            jnp.zeros(n)
        )
        spread = matmul(matmul(jacobian, spread), jacobian.T)
        return model.next_point(freq), spread + jnp.diag(after.prod(0) * series.drift)

    def observe(state: tuple[Array, Array], given: tuple[Array, Array, Array]) -> tuple[Any, Any]:
        gap, observed, depth = given
        freq, spread = lax.fori_loop(0, gap, generation, state)
        seen = depth > 0
        error = jnp.where(observed > 0.5, freq[0] - (1 - observed), observed - freq[1]) * seen
        mixing = lax.stop_gradient(freq.prod(0))
        noise = (jnp.maximum(mixing - spread.diagonal(), mixing / 4) + _EDGE) / jnp.maximum(
            depth, 1
        )
        if series.drift is None:
            return (freq, spread), (freq, error, jnp.diag(noise**-0.5))
        shared = spread * seen[None]
        root = jnp.linalg.cholesky(shared * seen[:, None] + jnp.diag(noise))
        whitening = jax.scipy.linalg.solve_triangular(root, jnp.eye(n), lower=True)
        gain = matmul(shared, whitening.T)
        move = matmul(gain, matmul(whitening, error)).clip(-0.999 * freq[1], 0.999 * freq[0])
        state = freq + sides * move[None], spread - matmul(gain, gain.T)
        return state, (freq, error, whitening)

    known = jnp.stack([1 - series.fixed, series.fixed])
    start = jnp.where(jnp.isnan(known), jax.nn.sigmoid(sides * log_odds[None]), known)
    given = jnp.append(0, series.gaps), series.observed, series.depths
    return lax.scan(observe, (start, jnp.zeros((n, n))), given)[1]
