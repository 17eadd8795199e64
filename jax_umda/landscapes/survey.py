"""Host-level questions about a landscape: its table, its peaks and its best genotypes."""

import equinox as eqx
import jax
import numpy as np

from .base import LISTABLE, Landscape, rounding
from .boltzmann import Boltzmann, exponent_of
from .incomplete import Incomplete
from .pairwise import Pairwise
from .table import Table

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
    raised, is_peak = values + _noise(land, values), np.ones(values.shape, bool)
    for axis, k in enumerate(values.shape):
        rival = np.flip(raised, axis) if k == 2 else np.sort(raised, axis).take([-2], axis)
        is_peak &= values > rival
    places = np.flatnonzero(is_peak)
    return _genotypes(places[np.argsort(-values.take(places), kind="stable")], land)


def fittest(land: Landscape) -> np.ndarray:
    """The genotypes of the best fitness."""
    values = merits(land)
    least = values.max() - rounding(np.float64) * abs(values.max()) - _noise(land, values)
    return _genotypes(np.flatnonzero(values >= least), land)


def _genotypes(places: np.ndarray, land: Landscape) -> np.ndarray:
    return np.column_stack(np.unravel_index(places, land.alleles))


def merits(land: Landscape) -> np.ndarray:
    """A table in which better is higher, which does not overflow. A missing genotype has -inf."""
    values = (
        land.beta * tabulated(land.landscape) if isinstance(land, Boltzmann) else tabulated(land)
    )
    return np.where(np.isnan(values), -np.inf, -values if land.about.minimize else values)


def _noise(land: Landscape, values: np.ndarray) -> float:
    """The difference that rounding can make between sums that are equal."""
    if isinstance(exponent_of(land), Table | Incomplete) or not np.any(values % 1):
        return 0.0
    return rounding(np.float64) * abs(values).max()
