"""A table's cells as text, by column, each of which knows its line."""

import dataclasses
import itertools
import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..landscapes.checks import InputError
from .text import floats, quoted

_GAPS = "", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "nd", "n.d.", "n/d", "-", "."


class Column(NamedTuple):
    """Each row's cell is `texts[codes[row]]`, so that cleaning costs little for each row."""

    name: str
    codes: np.ndarray
    texts: list[str]

    @classmethod
    def of(cls, name: str, cells: Any) -> Column:
        codes, texts = pd.factorize(np.asarray(cells, object))
        return cls(name, codes, texts.tolist())

    def changed(self, change: Callable[[str], str]) -> Column:
        """With each text changed, and without the texts that no row has."""
        used = np.bincount(self.codes, minlength=len(self.texts)) > 0
        texts = list(map(change, itertools.compress(self.texts, used.tolist())))
        if texts == self.texts:
            return self
        new, places = Column.of(self.name, texts), np.zeros(len(self.texts), int)
        places[used] = new.codes
        return new._replace(codes=places[self.codes])

    def equals(self, text: str) -> np.ndarray:
        return self.codes == (self.texts.index(text) if text in self.texts else -1)

    def may_hold(self, characters: str) -> bool:
        """A quick way to rule out a slow test of each text."""
        return any(map("".join(self.texts).__contains__, characters))

    def where(self, test: Callable[[str], Any]) -> np.ndarray:
        return np.fromiter(map(bool, map(test, self.texts)), bool, len(self.texts))[self.codes]


@dataclasses.dataclass(frozen=True)
class Sheet:
    columns: list[Column]
    rows: np.ndarray
    place: Callable[[int], str]
    """From an entry of `rows` to where it is, such as "line 7"."""
    decimal_comma: bool = False
    """Whether the delimiter makes it likely."""

    def kept(self, mask: np.ndarray) -> Sheet:
        if mask.all():
            return self
        columns = [x._replace(codes=x.codes[mask]).changed(str) for x in self.columns]
        return dataclasses.replace(self, columns=columns, rows=self.rows[mask])

    def refuse(self, faulty: np.ndarray, column: Column, cause: str) -> None:
        if faulty.any():
            row = faulty.argmax()
            cell = quoted(column.texts[column.codes[row]])
            raise InputError(f"{self.place(self.rows[row])} has the {column.name} {cell}: {cause}.")

    def numbers(self, column: Column) -> np.ndarray:
        """A column's numbers, with NaN for its gaps."""
        texts = column.texts
        if column.may_hold(","):
            commas = column.where(lambda text: "," in text)
            if column.may_hold("."):
                self.refuse(
                    commas, column, "write all numbers with a decimal point, or all with a comma"
                )
            grouped = column.where(re.compile(r"[-+]?[1-9]\d{0,2},\d{3}").fullmatch)
            if not self.decimal_comma and (grouped == commas).all():
                self.refuse(
                    grouped, column, "the comma may mark thousands, so write it with a point"
                )
            texts = [text.replace(",", ".") for text in texts]
        values = floats(texts)[column.codes]
        if (faulty := ~np.isfinite(values)).any():
            gaps = column.where(lambda text: text.lower() in _GAPS)
            self.refuse(faulty & ~gaps, column, "write a finite number")
        return values


def key(name: str) -> str:
    """A column's name, without its case, its punctuation or a unit in brackets."""
    return re.sub(r"[(\[].*|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def listed(names: Any) -> str:
    return ", ".join(map(quoted, itertools.islice(names, 12)))
