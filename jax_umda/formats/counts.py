"""Allele counts over time, from a tidy table."""

import os
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..landscapes.checks import InputError
from .columns import Column, Sheet
from .files import reading, require_size
from .genotypes import row_numbers
from .sheets import read_csv
from .text import quoted

MAX_BYTES = 2**26
MAX_CELLS = 2**24
_SPELLINGS = {
    "replicate": ("replicate", "rep", "replicates"),
    "generation": ("generation", "gen", "time", "generations"),
    "locus": ("locus", "site", "snp", "loci"),
    "count": ("count", "counts"),
    "depth": ("depth", "coverage", "depths"),
}
_ROLES = {word: role for role, words in _SPELLINGS.items() for word in words}
_GROUPED = re.compile(r"[-\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")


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
    with reading(path):
        require_size(file := Path(path).expanduser(), MAX_BYTES)
        text = unicodedata.normalize("NFC", file.read_text("utf-8-sig"))
        sheet = read_csv(
            text,
            is_wanted=lambda name: _role(name) == "count",
            example=",".join(_SPELLINGS),
            is_needed=lambda name: _role(name) is not None,
        )
        return _counts_of(sheet)


def _role(name: str) -> str | None:
    """A name with a unit, such as `count (%)`, means something else."""
    return _ROLES.get(name.strip("# \t\xa0").lower())


def _counts_of(sheet: Sheet) -> Counts:
    replicate, *columns = (_column(sheet, name) for name in _SPELLINGS)
    generation, locus, count, depth = columns
    times, counts, depths = (_whole(sheet, column) for column in (generation, count, depth))
    for column in (replicate, locus):
        sheet.refuse(column.equals(""), column, "fill it in on every row")
    sheet.refuse(np.isnan(times), generation, "fill it in on every row")
    for column, values in ((count, counts), (depth, depths)):
        sheet.refuse(values < 0, column, "it cannot be negative")
    sheet.refuse(counts > depths, count, "it cannot be above its depth")
    _refuse_respellings(sheet, locus, [replicate, generation])
    _refuse_respellings(sheet, replicate, [locus, generation])

    generations, time = np.unique(times.astype(np.int64), return_inverse=True)
    shape = len(replicate.texts), len(generations), len(locus.texts)
    if np.prod(shape) > MAX_CELLS:
        raise InputError(f"its replicates, generations and loci, {shape}, are too many.")
    places = np.ravel_multi_index((replicate.codes, time, locus.codes), shape)
    cause = "an earlier row has it in the same replicate and generation"
    sheet.refuse(pd.Index(places).duplicated(), locus, cause)
    tables = np.full((2, *shape), np.nan)
    tables.reshape(2, -1)[:, places] = counts, depths
    return Counts(generations, tables[0], tables[1], locus.texts, replicate.texts)


def _column(sheet: Sheet, name: str) -> Column:
    found = [column for column in sheet.columns if _role(column.name) == name]
    if len(found) > 1:
        raise InputError(f"two columns give the {name}: rename or remove one.")
    if not found and name != "replicate":
        raise InputError(f"no column is called {name}: name generation, locus, count and depth.")
    return found[0]._replace(name=name) if found else Column.of(name, ["1"] * len(sheet.rows))


def _whole(sheet: Sheet, column: Column) -> np.ndarray:
    grouped = column.where(lambda text: _GROUPED.fullmatch(unicodedata.normalize("NFKC", text)))
    sheet.refuse(grouped, column, "write it without a thousands separator or decimals")
    values = sheet.numbers(column)
    sheet.refuse((values % 1 > 0) | (abs(values) >= 2**53), column, "write a whole number")
    return values


def _refuse_respellings(sheet: Sheet, column: Column, sample: list[Column]) -> None:
    """Names such as `gyrA` and `GYRA.` are different things only if one sample has both."""
    bare = column.changed(
        lambda x: re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", x).casefold())
    )
    distinct = bare.codes[pd.Index(row_numbers([bare, *sample])).duplicated()]
    first = column.codes[np.unique(bare.codes, return_index=True)[1]][bare.codes]
    doubtful = (column.codes != first) & ~np.isin(bare.codes, distinct)
    earlier = quoted(column.texts[first[doubtful.argmax()]])
    sheet.refuse(doubtful, column, f"an earlier line spells it {earlier}")
