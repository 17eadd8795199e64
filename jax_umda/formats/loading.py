"""`load` and `save`: landscapes in files."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..landscapes.base import Landscape
from ..landscapes.checks import InputError
from ..landscapes.transforms import transformed
from . import dimacs, quadratic
from .archive import pack, unpack
from .files import reading, replacing, require_size, require_version
from .recipes import built, recipe_of

MAX_BYTES = 2**29
FORMAT, FORMAT_VERSION = "jax-umda landscape", 1

_BENCHMARKS = {
    "maxcut": quadratic.read_maxcut,
    "orlib": quadratic.read_orlib,
    "biqmac": quadratic.read_biqmac,
    "qubo": quadratic.read_qubo,
    "cnf": dimacs.read_cnf,
    "wcnf": dimacs.read_wcnf,
}
FORMATS = "csv", "tsv", "xlsx", "gpmap", "dimod", *_BENCHMARKS, "npz"

_TABLE_OPTIONS = "genotype", "genes", "fitness", "where"
_OPTIONS = {
    "csv": _TABLE_OPTIONS,
    "tsv": _TABLE_OPTIONS,
    "xlsx": (*_TABLE_OPTIONS, "sheet"),
    "orlib": ("instance",),
}


def load(
    path: Any,
    format: str | None = None,
    transform: str | None = None,
    *,
    minimize: bool | None = None,
    missing: str | None = None,
    instance: int | None = None,
    genotype: str | None = None,
    genes: Sequence[str] | None = None,
    fitness: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    sheet: str | None = None,
) -> Landscape:
    """The landscape in a file, or of a model of dimod, in its own units. `.about` describes it.

    `minimize` overrides the format's own sense. `transform` and `missing` are as in `transformed`.
    `instance` counts from 1. The rest choose a table's columns, its rows and its sheet.
    """
    options = {
        "instance": instance,
        "genotype": genotype,
        "genes": [genes] if isinstance(genes, str) else genes,
        "fitness": [fitness] if isinstance(fitness, str) else fitness,
        "where": where,
        "sheet": sheet,
    }
    given = {name: value for name, value in options.items() if value is not None}
    is_file = isinstance(path, str | os.PathLike)
    with reading(path if is_file else type(path).__name__):
        if is_file:
            land = _read(Path(path).expanduser(), format, given, missing is not None)
        elif hasattr(path, "to_serializable"):
            land = quadratic.read_dimod(path.to_serializable())
        else:
            raise InputError("it is neither a path nor a binary quadratic model of dimod.")
        land = land if minimize is None else land.described(minimize=bool(minimize))
        return transformed(land, transform, missing)


def save(land: Landscape, path: str | os.PathLike) -> None:
    """Write a landscape and its `about` as an `.npz` file, which `load` reads back unchanged."""
    if not isinstance(land, Landscape):
        raise InputError(f"A {type(land).__name__} is no landscape: call save(land, path).")
    recipe = recipe_of(land)
    if "BlackBox" in (recipe["type"], recipe.get("landscape", {}).get("type")):
        raise InputError("This landscape is code, and too large to be saved as a table.")
    with replacing(path) as draft:
        draft.write_bytes(
            pack({"format": FORMAT, "format_version": FORMAT_VERSION, "landscape": recipe})
        )


def _read(path: Path, format: str | None, options: dict[str, Any], gaps_allowed: bool) -> Landscape:
    if format is not None and (format := format.lower()) not in FORMATS:
        raise InputError(f"the format {format!r} is unknown: choose from {', '.join(FORMATS)}.")
    require_size(path, MAX_BYTES)
    format = format or _format_of(path)
    for name in options.keys() - _OPTIONS.get(format, ()):
        raise InputError(f"the format {format} has no {name} to choose: leave --{name} out.")
    if format in _BENCHMARKS:  # Only comments can hold more than ASCII.
        return _BENCHMARKS[format](path.read_text("utf-8-sig", "replace"), **options)  # type: ignore[operator]
    if format == "npz":
        saved = unpack(path.read_bytes())
        require_version(path, saved, FORMAT, FORMAT_VERSION)
        return built(saved["landscape"])

    from . import sheets, tables  # They load pandas, which is slow.

    name, layout = options.pop("sheet", None), tables.Layout(**options, gaps_allowed=gaps_allowed)
    if format == "xlsx":
        return tables.read_table(sheets.read_workbook(path, name, layout.is_fitness), layout)
    text = path.read_text("utf-8-sig")
    if format in ("csv", "tsv"):
        return tables.read_table(sheets.read_csv(text, layout.is_fitness), layout)
    record = _json_object(text)
    is_dimod = format == "dimod" or (format == "json" and "linear_biases" in record)
    return quadratic.read_dimod(record) if is_dimod else tables.read_gpmap(record, layout)


def _format_of(path: Path) -> str:
    """By a binary file's ending, by a header, or by any other ending, in that order."""
    ending = path.suffix.lower()[1:]
    if ending in ("xlsx", "xlsm", "xls", "ods", "npz"):
        return "npz" if ending == "npz" else "xlsx"
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(2**16)
    if header := re.search(r"^[ \t]*p[ \t]+(cnf|wcnf|qubo)\s", head, re.MULTILINE | re.IGNORECASE):
        return header[1].lower()
    if ending in (*FORMATS, "json") or head.lstrip().startswith("{"):
        return ending if ending in FORMATS else "json"
    if re.match(r"(\s*[#%c].*\n)*+\s*\d+([ \t]+\d+)?\s*\n\s*\d+[ \t]+\d", head):
        raise InputError(
            "files of its shape differ in meaning: give --format as maxcut (a graph), "
            "biqmac (to be minimised) or orlib (instances to be maximised)."
        )
    return "csv"


def _json_object(text: str) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {error.lineno} is not JSON, or it is cut off: {error.msg}."
        ) from None
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict):
        raise InputError("it holds no JSON object of gpmap or dimod.")
    return record
