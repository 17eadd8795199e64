"""Allele counts over time, from a tidy table."""

import csv
import io
import os
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..landscapes.checks import InputError

MAX_BYTES = 2**26
MAX_CELLS = 2**24

_SPELLINGS = {
    "replicate": ("replicate", "rep", "replicates"),
    "generation": ("generation", "gen", "time", "generations"),
    "locus": ("locus", "site", "snp", "loci"),
    "count": ("count", "counts"),
    "depth": ("depth", "coverage", "depths"),
}
_COLUMN_OF = {word: column for column, words in _SPELLINGS.items() for word in words}
_NEEDED = {"generation", "locus", "count", "depth"}
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".")
_HEADER_WITHIN = 50


class Counts(NamedTuple):
    """The arguments of `fit`, and the names of their axes, in order of first appearance."""

    generations: np.ndarray
    counts: np.ndarray
    depths: np.ndarray
    loci: list[str]
    replicates: list[str]


def load_counts(path: str | os.PathLike[str]) -> Counts:
    """Read a CSV file with the columns generation, locus, count and depth, and maybe replicate.

    A row that is left out, or whose count or depth is empty, is a gap.
    """
    try:
        return _counts_of(_table(Path(path)))
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text: save it as CSV UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _table(path: Path) -> pd.DataFrame:
    """The known columns as text, indexed by line."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it has more than the {MAX_BYTES:,} bytes that counts may have.")
    lines = list(io.StringIO(unicodedata.normalize("NFC", path.read_text("utf-8-sig"))))
    first, delimiter, header = _header(lines)
    reader = csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = {}
    for row in reader:
        line, cells = first + 1 + reader.line_num, [cell.strip() for cell in row]
        if not any(cells) or (cells[0].startswith("#") and not any(cells[2:])):
            continue
        if any(cells[len(header) :]) or any(header[len(cells) :]):
            raise InputError(f"line {line} has {len(cells)} cells, and the header {len(header)}.")
        if [_column(cell) for cell in cells[: len(header)]] != header:
            rows[line] = {name: cell for name, cell in zip(header, cells, strict=False) if name}
    if not rows:
        raise InputError("it has no rows below its header.")
    return pd.DataFrame.from_dict(rows, orient="index")


def _header(lines: list[str]) -> tuple[int, str, list[str | None]]:
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [_column(cell) for cell in cells]
            if set(header) >= _NEEDED:
                for name in filter(None, header):
                    if header.count(name) > 1:
                        raise InputError(f"two columns give the {name}: rename or remove one.")
                return number, delimiter, header
    raise InputError("no line names the columns generation, locus, count and depth: add a header.")


def _column(cell: str) -> str | None:
    return _COLUMN_OF.get(cell.strip("# \t\xa0").lower())


def _counts_of(table: pd.DataFrame) -> Counts:
    table = table.assign(replicate=table.get("replicate", "1"))
    for name in ("replicate", "locus"):
        _refuse(table, table[name] == "", name, "fill it in on every row")
    time, count, depth = (_whole(table, name) for name in ("generation", "count", "depth"))
    _refuse(table, time.isna(), "generation", "fill it in on every row")
    _refuse(table, count < 0, "count", "it cannot be negative")
    _refuse(table, depth < 0, "depth", "it cannot be negative")
    _refuse(table, count > depth, "count", "it cannot be above its depth")
    _refuse_respellings(table, "locus", "replicate")
    _refuse_respellings(table, "replicate", "locus")
    (r, replicates), (i, loci) = pd.factorize(table["replicate"]), pd.factorize(table["locus"])
    t, generations = pd.factorize(time, sort=True)
    repeats = pd.DataFrame({"r": r, "t": t, "i": i}, table.index).duplicated()
    _refuse(table, repeats, "locus", "an earlier row has it in the same replicate and generation")
    shape = len(replicates), len(generations), len(loci)
    if np.prod(shape) > MAX_CELLS:
        raise InputError(f"its replicates, generations and loci, {shape}, are too many.")
    counts, depths = np.full((2, *shape), np.nan)
    counts[r, t, i], depths[r, t, i] = count, depth
    return Counts(generations.to_numpy(np.int64), counts, depths, list(loci), list(replicates))


def _whole(table: pd.DataFrame, name: str) -> pd.Series:
    text = table[name].str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-")
    grouped = text.str.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}")
    _refuse(table, grouped, name, "write it without a thousands separator or decimals")
    values = pd.to_numeric(text.str.replace(r",0+$", "", regex=True), errors="coerce").astype(float)
    whole = (values.round() == values) & (values.abs() < 2**53)
    _refuse(table, ~whole & ~text.str.lower().isin(_MISSING), name, "write a whole number")
    return values


def _refuse_respellings(table: pd.DataFrame, name: str, beside: str) -> None:
    """Names such as `gyrA` and `GYRA.` are different things only if one sample has both."""
    bare = table[name].str.normalize("NFKC").str.casefold().str.replace(r"[\W_]", "", regex=True)
    distinct = table.assign(bare=bare).duplicated(["bare", beside, "generation"]).groupby(bare)
    first = table[name].groupby(bare).transform("first")
    doubtful = (table[name] != first) & ~distinct.transform("any")
    _refuse(table, doubtful, name, f"an earlier line spells it '{first[doubtful.idxmax()]}'")


def _refuse(table: pd.DataFrame, faulty: pd.Series, name: str, remedy: str) -> None:
    if faulty.any():
        line = faulty.idxmax()
        raise InputError(f"line {line} has the {name} '{table[name][line]}': {remedy}.")
