"""The search for a negative fitness, which proportionate selection and breeding cannot use."""

import weakref
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .base import FEW_GENOTYPES, Landscape, require_maximised, rounding
from .checks import InputError, is_traced
from .form import Form
from .lanes import existing, one_hot
from .survey import tabulated
from .table import Table

_SEARCHES = 32
_SEARCH_MOVES = 128
_passed: weakref.WeakValueDictionary[int, Landscape] = weakref.WeakValueDictionary()
"""Landscapes found not to be negative. A sweep makes a thousand models of one."""


def surely_not_negative(land: Landscape) -> bool:
    """Whether `negative_genotype` cannot miss one."""
    return land.n_genotypes <= FEW_GENOTYPES or land.lower_bound() >= 0


def negative_genotype(land: Landscape) -> tuple[np.ndarray, float] | None:
    """A genotype of negative fitness and that fitness, if listing or a bounded search finds one."""
    if land.lower_bound() >= 0 or not land.has_mean:
        return None
    is_table = isinstance(land, Table)
    if is_table or land.n_genotypes <= FEW_GENOTYPES:
        values = tabulated(land)
        genome = np.array(np.unravel_index(values.argmin(), values.shape))
    else:
        starts = np.random.default_rng(0).integers(land.alleles, size=(_SEARCHES, land.n_loci))
        starts[:2] = [[0], [1]]
        with jax.core.eval_context(), jax.enable_x64(True):
            genomes, values = jax.device_get(_descend(land.prepared(), starts.T))
        genome = genomes[:, values.argmin()]
    noise = 0 if is_table else rounding(np.float64) * abs(values).max()
    return (genome, float(values.min())) if values.min() < -noise else None


def require_not_negative(landscape: Landscape, user: str = "proportionate selection") -> None:
    require_maximised(landscape, user)
    if id(landscape) in _passed or is_traced(landscape):
        return
    if found := negative_genotype(landscape):
        raise InputError(
            f"Genotype {landscape.about.genotypes(found[0])} has the negative fitness "
            f"{found[1]:.6g}, which {user} cannot use: add a constant to every fitness, or wrap "
            "the landscape in Boltzmann. For a file, give a transform: exp, exp2, exp10, shift:C "
            "or boltzmann:BETA."
        )
    _passed[id(landscape)] = landscape


@eqx.filter_jit
def _descend(form: Form, genomes: Any) -> tuple[Array, Array]:
    """Lower each genome's fitness, by moving its steepest loci, and fewer of them each time."""
    k, n = max(form.alleles), form.n_loci

    def move(number: Array, genomes: Array) -> Array:
        freq = one_hot(genomes, k).astype(float)
        effects = jnp.stack(form.marginals(freq).effects)
        options = jnp.where(existing(form.alleles)[..., None], effects, jnp.inf)
        drop = (effects * freq).sum(0) - options.min(0)
        luck = jax.random.uniform(jax.random.key(number), drop.shape)
        chosen = (drop == drop.max(0, keepdims=True)) | (luck < 0.5 * n ** (-number / 64))
        return jnp.where(chosen & (drop > 0), options.argmin(0), genomes)

    genomes = lax.fori_loop(0, _SEARCH_MOVES, move, genomes)
    return genomes, form.lane_mean(one_hot(genomes, k).astype(float))
