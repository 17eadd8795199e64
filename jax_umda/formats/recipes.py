"""Landscapes, models and starts as plain data: the name of a constructor, and its arguments.

Stored files hold these names, so a change to one needs a new format version.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from ..basins.grid import Grid
from ..basins.sobol import Sobol
from ..basins.starts import Points
from ..landscapes.about import About
from ..landscapes.base import LISTABLE, MAX_GENOTYPES, Landscape
from ..landscapes.black_box import BlackBox
from ..landscapes.boltzmann import Boltzmann
from ..landscapes.checks import InputError
from ..landscapes.clauses import Clauses
from ..landscapes.counting import LeadingOnes, OnesCount
from ..landscapes.factors import Factors
from ..landscapes.incomplete import Incomplete
from ..landscapes.pairwise import Additive, Pairwise
from ..landscapes.survey import tabulated
from ..landscapes.table import Table
from ..models.genotypes import GenotypeDynamics
from ..models.mutation import AdditiveMutation, BayesPrior, Margins, Mutation
from ..models.selection import Proportionate, Tournament, Truncation
from ..models.wright import Wright

_PROBES = 16


class _Kind(NamedTuple):
    arguments: Callable[[Any], dict[str, Any]]
    build: Callable[..., Any]


def _fields(*names: str) -> Callable[[Any], dict[str, Any]]:
    return lambda value: {name: getattr(value, name) for name in names}


def _by_fields(build: type, *names: str) -> tuple[type, _Kind]:
    return build, _Kind(_fields(*names), build)


def _factors_arguments(land: Factors) -> dict[str, Any]:
    scopes = [scope.array() for scope in land.scopes]
    return {"n": land.n_loci, "scopes": scopes, "tables": land.tables}


def _grid(axes: Any, size: Any, base: Any, window: Any, directions: Any) -> Grid:
    if directions is None:
        return Grid(axes, size, base, window=window)
    return Grid.affine(base, directions, size, window=window)


_KINDS: dict[type, _Kind] = dict(
    [
        _by_fields(Additive, "linear", "offset"),
        _by_fields(Pairwise, "linear", "pairs", "offset"),
        _by_fields(OnesCount, "by_count"),
        _by_fields(LeadingOnes, "n_loci"),
        _by_fields(Clauses, "n_loci", "rows", "weights", "offset"),
        _by_fields(Incomplete, "table"),
        _by_fields(Boltzmann, "landscape", "beta"),
        (Table, _Kind(lambda land: {"values": tabulated(land)}, Table)),
        (Factors, _Kind(_factors_arguments, Factors.stacked)),
        (BlackBox, _Kind(lambda land: {"loci": land.alleles}, lambda loci, **_: BlackBox(loci))),
        _by_fields(Proportionate, "selected"),
        _by_fields(Tournament, "size", "selected"),
        _by_fields(Truncation, "fraction"),
        _by_fields(Mutation, "rate", "back"),
        _by_fields(BayesPrior, "r", "size"),
        _by_fields(AdditiveMutation, "rate"),
        _by_fields(Margins, "bound"),
        _by_fields(Wright, "landscape", "selection", "mutation"),
        _by_fields(GenotypeDynamics, "landscape", "outcrossing", "mutation"),
        (Grid, _Kind(_fields("axes", "size", "base", "window", "directions"), _grid)),
        _by_fields(Sobol, "count", "seed"),
        (Points, _Kind(lambda starts: {"points": starts.array}, lambda points: Points(points))),
    ]
)
_BUILDERS = {kind.__name__: entry.build for kind, entry in _KINDS.items()}


def recipe_of(value: Any) -> Any:
    """Nested dicts, lists and arrays, from which `built` makes `value` again."""
    if type(value) in _KINDS:
        arguments = _KINDS[type(value)].arguments(value)
        if getattr(value, "about", About()) != About():
            arguments["about"] = value.about
        return {"type": type(value).__name__} | {k: recipe_of(x) for k, x in arguments.items()}
    if isinstance(value, About):
        return {"type": "About"} | vars(value)
    if isinstance(value, Landscape):
        return _recipe_of_code(value)
    if isinstance(value, list | tuple):
        return [recipe_of(item) for item in value]
    if isinstance(value, np.ndarray | np.generic | jax.Array):
        return np.asarray(value) if np.ndim(value) else value.item()
    if isinstance(value, int | float | str | None):
        return value
    raise InputError(f"A {type(value).__name__} cannot be stored: use one of jax-umda's own kinds.")


def built(recipe: Any) -> Any:
    if isinstance(recipe, list):
        return [built(item) for item in recipe]
    if not isinstance(recipe, dict):
        return recipe
    arguments = {name: built(value) for name, value in recipe.items()}
    if (kind := arguments.pop("type")) == "About":
        return {name: _tuples(value) for name, value in arguments.items()}
    about = arguments.pop("about", None)
    value = _BUILDERS[kind](**arguments)
    return value.described(**about) if about else value


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _recipe_of_code(land: Landscape) -> dict[str, Any]:
    """Code is not stored. A user's landscape becomes a table or, if too large, a fingerprint."""
    if land.n_genotypes <= (LISTABLE if land.has_mean else MAX_GENOTYPES):
        return recipe_of(Table(tabulated(land)).like(land))
    with jax.enable_x64(True):
        means = jax.jit(jax.vmap(lambda p: land.mean_fitness(p)))(Sobol(_PROBES).points(land))
    fingerprint = {"name": type(land).__name__, "means": [f"{x:.9g}" for x in means.tolist()]}
    return recipe_of(BlackBox(land.alleles)) | fingerprint
