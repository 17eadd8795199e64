"""Host-level questions about a landscape: its table, its peaks, and whether it is negative."""

import weakref
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .base import FEW_GENOTYPES, LISTABLE, Form, Landscape, require_maximised, rounding
from .boltzmann import Boltzmann
from .checks import InputError, is_traced
from .incomplete import Incomplete
from .lanes import existing, one_hot
from .pairwise import Pairwise
from .table import Table

_SEARCHES = 32
_SEARCH_MOVES = 128

_passed: weakref.WeakValueDictionary[int, Landscape] = weakref.WeakValueDictionary()
"""Landscapes found not to be negative. A sweep makes a thousand models of one."""
_values = eqx.filter_jit(lambda land: land.values())


def tabulated(land: Landscape) -> np.ndarray:
    """The fitness of every genotype, in float64."""
    if isinstance(land, Table | Incomplete):
        return np.asarray(land.table)
    if isinstance(land, Pairwise) and land.n_genotypes <= LISTABLE:
        return _pairwise_table(*jax.device_get((land.offset, land.linear, land.pairs)))
    with jax.core.eval_context(), jax.enable_x64(True):
        return np.asarray(_values(land))


def _pairwise_table(offset: np.ndarray, linear: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """A locus at a time, which needs no compilation. `fields` has what each later one would add."""
    pairs = pairs.astype(float)
    values, fields = np.full(1, offset, float), (linear + pairs.diagonal())[:, None]
    for i in reversed(range(len(linear))):
        values = np.concatenate([values, values + fields[i]])
        fields = np.hstack([fields[:i], fields[:i] + (pairs[i, :i] + pairs[:i, i])[:, None]])
    return values.reshape((2,) * len(linear))


def peaks(land: Landscape) -> np.ndarray:
    """The genotypes that are better than all their measured neighbours, best first."""
    values = merits(land)
    is_peak = np.ones(values.shape, bool)
    for axis, k in enumerate(values.shape):
        rival = np.flip(values, axis) if k == 2 else np.sort(values, axis).take([-2], axis)
        is_peak &= values > rival + _noise(land, values)
    return np.argwhere(is_peak)[np.argsort(-values[is_peak], kind="stable")]


def fittest(land: Landscape) -> np.ndarray:
    """The genotypes of the best fitness."""
    values = merits(land)
    return np.argwhere(
        values >= values.max() - rounding(np.float64) * abs(values.max()) - _noise(land, values)
    )


def merits(land: Landscape) -> np.ndarray:
    """A table in which better is higher, which does not overflow. A missing genotype has -inf."""
    values = (
        land.beta * tabulated(land.landscape) if isinstance(land, Boltzmann) else tabulated(land)
    )
    return np.where(np.isnan(values), -np.inf, -values if land.about.minimize else values)


def _noise(land: Landscape, values: np.ndarray) -> float:
    """The difference that rounding can make between sums that are equal."""
    inner = land.landscape if isinstance(land, Boltzmann) else land
    if isinstance(inner, Table | Incomplete) or not np.any(values % 1):
        return 0.0
    return rounding(np.float64) * abs(values).max()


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
