"""Explicit changes to a landscape's values, which its `about` records."""

import math
from typing import Any

import equinox as eqx
import numpy as np

from .base import Landscape
from .boltzmann import Boltzmann
from .checks import InputError
from .counting import OnesCount
from .factors import Factors
from .incomplete import FILLS, Incomplete, fitted
from .table import Table

TRANSFORMS = "exp", "exp2", "exp10", "shift:C", "boltzmann:BETA"

_BASES = {"exp": math.e, "exp2": 2.0, "exp10": 10.0}
_PLAIN_LOGS = 300


def transformed(land: Landscape, transform: str | None, missing: str | None = None) -> Landscape:
    """`land` under one of `TRANSFORMS`, with any missing genotypes as one of `FILLS`.

    A model is fitted before the transform, and a lethal genotype has fitness 0 after it.
    `boltzmann` makes the best genotypes the fittest, also of a landscape that is minimised.
    """
    if missing not in (None, *FILLS):
        raise InputError(f"missing is {missing!r}: choose from {', '.join(FILLS)}.")
    if isinstance(land, Incomplete) and missing in FILLS[1:]:
        land = _filled(
            land, fitted(land.table, FILLS.index(missing)), f"from a fitted {missing} model"
        )
    if transform is not None:
        land = _applied(land, *_parsed(transform))
    if isinstance(land, Incomplete) and missing:
        if land.about.minimize or np.nanmin(land.table) < 0:
            raise InputError(
                "a lethal genotype has fitness 0, which is not the worst of these values: first "
                "turn them into fitnesses, by a transform such as exp."
            )
        land = _filled(land, np.nan_to_num(land.table), "as lethal")
    return land


def _filled(land: Incomplete, values: np.ndarray, how: str) -> Landscape:
    note = f"Missing genotypes, filled {how}: {np.isnan(land.table).sum():,}."
    return Table(values).like(land, notes=(*land.about.notes, note))


def _parsed(transform: str) -> tuple[str, float]:
    name, _, text = str(transform).strip().lower().partition(":")
    try:
        number = math.log(_BASES[name]) if name in _BASES and not text else float(text)
    except ValueError:
        number = math.nan
    if (
        not math.isfinite(number)
        or (name in _BASES) == bool(text)
        or name not in (*_BASES, "shift", "boltzmann")
    ):
        raise InputError(f"transform is {transform!r}: choose from {', '.join(TRANSFORMS)}.")
    return name, number


def _applied(land: Landscape, name: str, number: float) -> Landscape:
    about, step = land.about, name if name in _BASES else f"{name}:{number:.12g}"
    minimize = about.minimize and name != "boltzmann"
    scale = -number if about.minimize and name == "boltzmann" else number
    changed: Landscape
    if name == "shift":
        changed = _shifted(land, number)
    elif isinstance(land, Table | Incomplete) and np.nanmax(abs(scale * land.table)) < _PLAIN_LOGS:
        changed = type(land)(
            _BASES[name] ** land.table if name in _BASES else np.exp(scale * land.table)
        )
    else:
        changed = Boltzmann(land, scale)
    steps = " then ".join(filter(None, [about.transform, step]))
    return changed.like(land, minimize=minimize, transform=steps)


def _shifted(land: Any, by: float) -> Landscape:
    if isinstance(land, Table | Incomplete):
        return type(land)(land.table + by)
    if isinstance(land, OnesCount):
        return OnesCount(land.by_count + by)
    if isinstance(land, Factors):
        first = land.tables[0].copy()
        first[0] += by
        return eqx.tree_at(lambda x: x.tables[0], land, first)
    if not hasattr(land, "offset"):
        raise InputError(f"A {type(land).__name__} cannot be shifted.")
    return eqx.tree_at(lambda x: x.offset, land, np.asarray(land.offset + by))
