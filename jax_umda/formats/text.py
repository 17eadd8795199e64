"""The words of a benchmark file, each of which knows its line."""

import contextlib
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..landscapes.checks import InputError

MAX_LOCI, MAX_TERMS = 10**6, 10**7
_SPACE = ord(" ")
_SPACES = bytes(_SPACE if code < 128 and chr(code).isspace() else code for code in range(256))


class Lines(NamedTuple):
    """The lines of a text that have words and are no comments."""

    data: np.ndarray
    """The text's bytes, with spaces in place of its comments, tabs and line ends."""
    begins: np.ndarray
    ends: np.ndarray
    word_counts: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of(cls, text: str, comment_marks: str) -> Lines:
        text = text if text.isascii() else re.sub(r"[^\S\n]", " ", text)
        raw = bytearray(f" {text}\n".encode())
        data = np.frombuffer(raw.translate(_SPACES), np.uint8)
        is_end = np.frombuffer(raw, np.uint8) == ord("\n")
        marks = np.flatnonzero((data[:-1] == _SPACE) & (data[1:] != _SPACE) | is_end[1:]) + 1
        breaks = np.flatnonzero(is_end[marks])  # The other marks begin words.
        kept = np.flatnonzero(counts := np.diff(breaks, prepend=-1) - 1)
        begins, ends = marks[(breaks - counts)[kept]], marks[breaks]
        comment = np.isin(data[begins], list(comment_marks.encode()))
        for begin, end in zip(begins[comment], ends[kept[comment]], strict=True):
            data[begin:end] = _SPACE
        if comment.all():
            raise InputError("it is empty, or holds only comments.")
        kept = kept[~comment]
        return cls(data, begins[~comment], ends[kept], counts[kept], kept + 1)

    @property
    def size(self) -> int:
        return len(self.numbers)

    def text(self, row: int) -> str:
        return self.data[self.begins[row] : self.ends[row]].tobytes().decode().rstrip()

    def part(self, first: int, stop: int | None = None) -> Lines:
        return Lines(self.data, *(by_line[first:stop] for by_line in self[1:]))

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"line {self.numbers[row]}, {quoted(self.text(row))}: {cause}.")

    def require(self, holds: np.ndarray, cause: str, rows: np.ndarray | None = None) -> None:
        """Refuse the first line that fails. If `holds` is not by line, `rows` has each one's."""
        if not holds.all():
            first = int(np.argmin(holds))
            raise self.fault(first if rows is None else int(rows[first]), cause)

    def counts(self, words: Sequence[str], limits: Sequence[int], usage: str) -> list[int]:
        """The whole numbers of a header, which is the first line."""
        if len(words) != len(limits) or not all(x.isascii() and x.isdigit() for x in words):
            raise self.fault(0, f"the header should be `{usage}`")
        for word, limit in zip(words, limits, strict=True):
            if len(word) > 20 or int(word) > limit:
                raise self.fault(0, f"it promises {word}, and the limit is {limit:,}")
        return list(map(int, words))

    def require_count(self, promised: int, body: Lines, starts: Any, what: str) -> None:
        """Compare a header's count with the rows of `body` on which those items start."""
        if len(starts) > promised:
            cause = f"line {self.numbers[0]} promises only {promised:,} {what}"
            raise body.fault(int(starts[promised]), cause)
        if len(starts) < promised:
            last = (body if body.size else self).numbers[-1]
            raise InputError(
                f"it ends at line {last} after {len(starts):,} of the {promised:,} {what} that "
                f"line {self.numbers[0]} promises: it is cut off."
            )

    def values(self) -> tuple[np.ndarray, np.ndarray]:
        """Every word as a number, and the row that it is on."""
        rows = np.repeat(np.arange(self.size), self.word_counts)
        if not self.size:
            return np.zeros(0), rows
        text = self.data[self.begins[0] : self.ends[-1]].tobytes().decode()
        with contextlib.suppress(ValueError):  # Whole numbers are read several times as fast.
            return np.loadtxt([text], np.int64, comments=None, ndmin=1).astype(float), rows
        values = floats(words := text.split())
        if not (finite := np.isfinite(values)).all():
            self.require(finite, f"{quoted(words[finite.argmin()])} is no finite number", rows)
        return values, rows


def floats(words: Sequence[str]) -> np.ndarray:
    """Each word as a number, or NaN."""
    try:
        if "_" not in "".join(words):  # Python would read 1_0 as 10.
            return np.array(words, float)
    except ValueError:
        pass
    return np.array([np.nan if "_" in word else _float(word) for word in words])


def _float(word: str) -> float:
    try:
        return float(unicodedata.normalize("NFKC", word).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def printable(text: str) -> str:
    """A name from a file, on one line and without what a terminal would obey."""
    return " ".join("".join(x if x.isprintable() else " " for x in text).split())
