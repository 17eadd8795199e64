"""Selection in an infinite population."""

import equinox as eqx
import jax.numpy as jnp
from jax import lax

from ..landscapes.base import Form, rounding
from ..landscapes.boltzmann import Wide
from ..landscapes.scaled import Scaled


class Proportionate(eqx.Module):
    """Each genome is selected in proportion to its fitness.

    Equation 1 in its form for any number of alleles: `s(a) = p(a) m(a) / W`, where the marginal
    fitness `m(a)` is dW/dp(a) with every frequency free.
    """

    def select(self, form: Form, freq: Scaled) -> Scaled:
        """The frequencies after selection: NaN if W is zero or a marginal fitness is negative."""
        if isinstance(form, Wide):
            weighted = freq.times(form.scaled_marginals(freq))
        else:
            weighted = _weighted(form, freq)
        return weighted.over(weighted.total(0))


def _weighted(form: Form, freq: Scaled) -> Scaled:
    marginals = form.marginals_at(freq)
    fitness, present = jnp.stack(marginals.fitness()), freq.mantissa > 0
    error = marginals.noise + rounding(fitness.dtype) * abs(marginals.mean[None])
    invalid = (present & (fitness < -error[None])) | (marginals.mean <= 0)[None, None]
    weighted = Scaled(freq.mantissa * fitness + jnp.where(invalid, jnp.nan, 0), freq.exponent)

    # A marginal fitness of zero may be a small one lost to rounding, so a trace is kept.
    vanished = present & (fitness <= 0)
    trace = jnp.minimum(freq.exponent, jnp.finfo(fitness.dtype).minexp // 2)
    exponent = jnp.where(vanished, trace, freq.exponent)
    mantissa = weighted.mantissa_at(exponent)
    remnant = marginals.mean[None, None] + (mantissa - lax.stop_gradient(mantissa))
    return Scaled(jnp.where(vanished, remnant, mantissa), exponent)
