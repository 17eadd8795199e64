"""Proportionate selection in an infinite population, without underflow."""

import jax.numpy as jnp
from jax import lax

from ..landscapes.base import rounding
from ..landscapes.checks import Numbers
from ..landscapes.form import Form
from ..landscapes.scaled import Scaled
from ..landscapes.wide import Wide


def weighted(form: Form, freq: Scaled) -> Scaled:
    """Frequencies times marginal fitnesses: NaN if W is zero or one of those is negative."""
    if isinstance(form, Wide):
        return freq.times(form.scaled_marginals(freq))
    marginals = form.marginals_at(freq)
    fitness, present = jnp.stack(marginals.fitness()), freq.mantissa > 0
    error = marginals.noise + rounding(fitness.dtype) * abs(marginals.mean[None])
    invalid = (present & (fitness < -error[None])) | (marginals.mean <= 0)[None, None]
    product = Scaled(freq.mantissa * fitness + jnp.where(invalid, jnp.nan, 0), freq.exponent)
    return with_traces(product, present & (fitness <= 0), marginals.mean[None, None])


def with_traces(product: Scaled, vanished: Numbers, mean: Numbers) -> Scaled:
    """A marginal fitness of zero may be a small one lost to rounding, so a trace is kept."""
    trace = jnp.minimum(product.exponent, jnp.finfo(product.mantissa.dtype).minexp // 2)
    exponent = jnp.where(vanished, trace, product.exponent)
    mantissa = product.mantissa_at(exponent)
    remnant = mean + (mantissa - lax.stop_gradient(mantissa))
    return Scaled(jnp.where(vanished, remnant, mantissa), exponent)
