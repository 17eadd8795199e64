"""Finding the table in a CSV file or a workbook."""

import collections
import contextlib
import csv
import dataclasses
import io
import itertools
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..landscapes.checks import InputError
from .columns import Column, Sheet, listed
from .text import floats, printable, quoted

_HEADER = "genotype,fitness"
_DELIMITERS = ",;\t| "
_HEADER_WITHIN, _MOST_COLUMNS = 100, 1000
_END = "\0"
"""A last row of our own, which an open quote would swallow."""


def read_csv(
    text: str,
    is_wanted: Callable[[str], bool],
    example: str = _HEADER,
    is_needed: Callable[[str], bool] = lambda _: False,
) -> Sheet:
    """`is_wanted` knows the name of a column of numbers, by which the header is found.

    `is_needed` knows the names of the columns that no row may stop short of.
    """
    text = text.replace(_END, "\N{REPLACEMENT CHARACTER}")
    top = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    candidates = [
        (score, -first, width * (delimiter != " "), -_DELIMITERS.index(delimiter), delimiter)
        for delimiter in _DELIMITERS
        for score, first, width in _headers([_cells(x, delimiter) for x in top], is_wanted)
    ]
    if not candidates:
        raise _no_header(example)
    _, first, _, _, delimiter = max(candidates)
    body = text.split("\n", -first)[-1]

    def rows() -> Any:
        lines = io.StringIO(f"{body}\n{_END}")
        trimmed = (f"{line.strip()}\n" for line in lines) if delimiter == " " else lines
        return csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True)

    def place(row: int) -> str:
        reader = rows()  # A quoted cell may span lines.
        collections.deque(itertools.islice(reader, row), 0)
        return f"line {reader.line_num + 1 - first}"

    columns, lengths = _by_column(rows(), place)
    sheet = _below_header(columns, place)
    needed = [1 + i for i, cells in enumerate(columns) if is_needed(cells[0])]
    if len(short := sheet.rows[lengths[sheet.rows] < max(needed, default=0)]):
        raise InputError(
            f"{place(short[0])} has {lengths[short[0]]} cells, and the header {lengths[0]}."
        )
    return dataclasses.replace(sheet, decimal_comma=delimiter == ";")


def read_workbook(path: Path, name: str | None, is_wanted: Callable[[str], bool]) -> Sheet:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        if name not in (None, *book.sheet_names):
            raise InputError(
                f"it has no sheet {quoted(str(name))}: choose from {listed(book.sheet_names)}."
            )
        pages = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for title in ([name] if name else book.sheet_names)
        }
    except python_calamine.CalamineError:
        raise InputError("it is damaged, or is no workbook.") from None
    found = {}
    for title, page in pages.items():
        top = [list(map(_cell_text, row)) for row in page[:_HEADER_WITHIN]]
        if headers := [(score, -first) for score, first, _ in _headers(top, is_wanted)]:
            found[title] = max(headers)
    best = [title for title in found if found[title][0] == max(found.values())[0]]
    if not best:
        raise _no_header(_HEADER)
    if len(best) > 1:
        raise InputError(f"the sheets {listed(best)} each hold a table: choose by --sheet.")
    first = -found[best[0]][1]
    columns = [list(map(_cell_text, cells)) for cells in zip(*pages[best[0]][first:], strict=True)]
    return _below_header(columns, lambda row: f"row {first + row + 1}")


def _by_column(rows: Iterator[list[str]], place: Callable[[int], str]) -> tuple[list, np.ndarray]:
    """The cells before `_END`, with empty ones where a row stops short; and each row's length."""
    cells: list[str] = []
    ends = [0]
    with contextlib.suppress(csv.Error):  # A cell has grown too long.
        for row in rows:
            cells += row
            ends.append(len(cells))
    if cells[-1:] != [_END]:
        swallowed = bool(cells) and _END in cells[-1]
        raise InputError(
            f"{place(len(ends) - 1 - swallowed)} opens a quote that never closes, or has a cell of "
            f"more than {csv.field_size_limit():,} characters."
        )
    cells[-1] = ""
    flat, firsts, lengths = np.array(cells, object), np.array(ends[:-2]), np.diff(ends[:-1])
    if lengths.max() > _MOST_COLUMNS:
        raise InputError(f"it has more than {_MOST_COLUMNS:,} columns.")
    return [flat[np.where(i < lengths, firsts + i, -1)] for i in range(lengths.max())], lengths


def _no_header(example: str) -> InputError:
    return InputError(f"no line names its columns: add a header, such as `{example}`.")


def _cell_text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(
        csv.reader([line.strip(" ")[: 10**5]], delimiter=delimiter, skipinitialspace=True), []
    )


def _headers(
    rows: list[list[str]], is_wanted: Callable[[str], bool]
) -> Iterator[tuple[int, int, int]]:
    """Each row that may be the header: how likely it is, its number, and its width.

    A header has names above numbers, and one of the names is best a wanted one.
    """
    filled = [(number, row) for number, row in enumerate(rows) if sum(map(bool, row)) > 1]
    for (number, row), (_, below) in zip(filled, [*filled[1:], (0, [])], strict=False):
        named = [bool(cell.strip()) and not _is_number(cell) for cell in row]
        over_number = [x and _is_number(cell) for x, cell in zip(named, below, strict=False)]
        wanted = [is_wanted(cell) for cell in row]
        sure = any(x and y for x, y in zip(wanted, over_number, strict=False))
        if score := 4 * sure + 2 * any(wanted) + any(over_number):
            yield score, number, len(row)


def _is_number(cell: str) -> bool:
    return bool(np.isfinite(floats([cell.replace(",", ".")]))[0])


def _below_header(cells: list[Any], place: Callable[[int], str]) -> Sheet:
    """Without empty rows, comments, and repeats of the header."""
    columns = [
        Column.of(printable(unicodedata.normalize("NFC", x[0])).lstrip("# "), x[1:]).changed(
            str.strip
        )
        for x in cells
    ]
    columns = [column for column in columns if column.name or any(column.texts)]
    filled = [~column.equals("") for column in columns]
    comment = ~filled[-1]
    if comment.any():
        comment &= columns[0].where(lambda text: text.startswith(("#", "```")))
    for row in np.flatnonzero(comment):  # A row of data may begin with a name such as #1.
        comment[row] = not any(_is_number(x.texts[x.codes[row]]) for x in columns[2:])
    repeated = np.all([x.equals(x.name) for x in columns], 0)
    sheet = Sheet(columns, 1 + np.arange(len(comment)), place)
    sheet = sheet.kept(np.any(filled, 0) & ~comment & ~repeated)
    if not len(sheet.rows):
        raise InputError("it has no rows below its header.")
    for column in itertools.takewhile(lambda column: not column.name, reversed(sheet.columns)):
        cause = (
            "the header has no column for it, and a comma cannot both separate and mark decimals"
        )
        sheet.refuse(~column.equals(""), column._replace(name="extra cell"), cause)
    return dataclasses.replace(sheet, columns=[x for x in sheet.columns if x.name])
