"""Host-level questions about a landscape: its table, its peaks, and whether it is negative."""

import string
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .base import FEW_GENOTYPES, Form, Landscape, rounding
from .boltzmann import Boltzmann
from .checks import InputError, is_traced
from .lanes import existing, one_hot
from .table import Table

_SYMBOLS = np.array(list(string.digits + string.ascii_letters + "#?*"))
_SEARCHES = 32
_SEARCH_MOVES = 128

_values = eqx.filter_jit(lambda land: land.values())


def tabulated(land: Landscape) -> np.ndarray:
    """The fitness of every genotype, in float64."""
    if isinstance(land, Table):
        return np.asarray(land.table)
    with jax.core.eval_context(), jax.enable_x64(True):
        return np.asarray(_values(land))


def genotype_names(genomes: np.ndarray) -> Any:
    """Genomes as text, a symbol for each locus. The alleles -1 and -2 are written `*` and `?`."""
    symbols = _SYMBOLS[np.minimum(genomes, len(_SYMBOLS) - 3)]
    names = np.ascontiguousarray(symbols).view(f"U{genomes.shape[-1]}")[..., 0]
    return names if names.ndim else str(names)


def peaks(land: Landscape) -> np.ndarray:
    """The genotypes that are fitter than all their neighbours, fittest first."""
    values = _ranks(land)
    is_peak = np.ones(values.shape, bool)
    for axis in range(values.ndim):
        is_peak &= values > np.sort(values, axis).take([-2], axis)
    return np.argwhere(is_peak)[np.argsort(-values[is_peak], kind="stable")]


def fittest(land: Landscape) -> np.ndarray:
    """The genotypes of the highest fitness."""
    values = _ranks(land)
    return np.argwhere(values >= values.max() - rounding(np.float64) * abs(values).max())


def _ranks(land: Landscape) -> np.ndarray:
    """A table in the order of fitness, which does not overflow."""
    return land.beta * tabulated(land.landscape) if isinstance(land, Boltzmann) else tabulated(land)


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
    found = None if is_traced(landscape) else negative_genotype(landscape)
    if found:
        raise InputError(
            f"Genotype {genotype_names(found[0])} has the negative fitness {found[1]:.6g}, which "
            f"{user} cannot use: add a constant to every fitness, or wrap the landscape in "
            "Boltzmann."
        )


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
