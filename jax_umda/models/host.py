"""A model's numbers in NumPy's float64, for the drivers that work on the host."""

import equinox as eqx
import jax
import numpy as np
from jax import Array

from ..landscapes.form import Form, Marginals
from ..landscapes.lanes import in_blocks
from .wright import Wright

SURVEY_WIDTH = 64


def on_host(model: Wright) -> Wright:
    """The prepared model, in NumPy's float64."""
    return jax.device_get(_prepare(model))


def survey_of(form: Form, freq: np.ndarray) -> tuple[np.ndarray, np.ndarray, Marginals]:
    return in_blocks(lambda block: _survey(form, block), SURVEY_WIDTH, freq)


@eqx.filter_jit
def _survey(form: Form, freq: Array) -> tuple[Array, Array, Marginals]:
    marginals = form.marginals(freq)
    noise = jax.numpy.broadcast_to(marginals.noise, freq.shape[1:])
    return *form.lane_fitness(freq), marginals._replace(noise=noise)


@eqx.filter_jit
def _prepare(model: Wright) -> Wright:
    return model.prepared(np.float64)
