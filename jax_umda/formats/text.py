"""The words of a benchmark file, each of which knows its line."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..landscapes.checks import InputError

MAX_LOCI, MAX_TERMS = 10**6, 10**7


class Lines(NamedTuple):
    """Lines of words, without the empty ones and the comments."""

    texts: list[str]
    numbers: list[int]

    @classmethod
    def of(cls, text: str, comment: str | tuple[str, ...]) -> "Lines":
        lines = list(map(str.strip, text.split("\n")))
        kept = [i for i, line in enumerate(lines, 1) if line and not line.startswith(comment)]
        if not kept:
            raise InputError("it is empty, or holds only comments.")
        return cls([lines[i - 1] for i in kept], kept)

    def part(self, first: int, stop: int | None = None) -> "Lines":
        return Lines(self.texts[first:stop], self.numbers[first:stop])

    def fault(self, row: int, cause: str) -> InputError:
        return InputError(f"line {self.numbers[row]}, {quoted(self.texts[row])}: {cause}.")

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

    def require_count(self, promised: int, body: "Lines", starts: Sequence[int], what: str) -> None:
        """Compare a header's count with the rows of `body` on which those items start."""
        if len(starts) > promised:
            cause = f"line {self.numbers[0]} promises only {promised:,} {what}"
            raise body.fault(int(starts[promised]), cause)
        if len(starts) < promised:
            last = (body if body.numbers else self).numbers[-1]
            raise InputError(
                f"it ends at line {last} after {len(starts):,} of the {promised:,} {what} that "
                f"line {self.numbers[0]} promises: it is cut off."
            )

    def values(self) -> tuple[np.ndarray, np.ndarray]:
        """Every word as a number, and the row that it is on."""
        lengths = [len(text.split()) for text in self.texts]
        rows, words = np.repeat(np.arange(len(lengths)), lengths), " ".join(self.texts).split()
        values = floats(words)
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
