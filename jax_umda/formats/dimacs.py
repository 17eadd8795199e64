"""SAT and weighted MAX-SAT in DIMACS form."""

import re

import numpy as np

from ..landscapes.base import Landscape
from ..landscapes.checks import InputError
from ..landscapes.clauses import Clauses
from .text import MAX_LOCI, MAX_TERMS, Lines

_COMMENTS = "cC#"
_SATLIB_END = re.compile(r"^[ \t]*%\s*0?\s*\Z", re.MULTILINE)


def read_cnf(text: str) -> Landscape:
    """The number of clauses that are true."""
    lines, words = _lines_and_header(text)
    words = words[2:] if words[:2] == ["p", "cnf"] else []
    n, count = lines.counts(words, [MAX_LOCI, MAX_TERMS], "p cnf variables clauses")
    body = lines.part(1)
    values, rows = body.values()
    clause, firsts = _clauses(body, values == 0)
    lines.require_count(count, body, rows[firsts], "clauses")
    return _landscape(body, n, values, rows, clause, -np.ones(count), count)


def read_wcnf(text: str) -> Landscape:
    """The weight of the clauses that are false. A hard one outweighs all the soft ones together."""
    lines, words = _lines_and_header(text)
    n, count, top, body = 0, 0, np.inf, lines
    if has_header := words[0] == "p":
        usage, limits = "p wcnf variables clauses [top]", [MAX_LOCI, MAX_TERMS, 2**64]
        words = words[2:] if words[1:2] == ["wcnf"] else []
        n, count, top, *_ = *lines.counts(words, limits[: max(2, len(words))], usage), np.inf
        body = lines.part(1)
    marked = np.isin(body.data[body.begins], list(b"hH")) & (body.data[body.begins + 1] == ord(" "))
    data = body.data.copy()
    data[body.begins[marked]] = ord("1")
    values, rows = body._replace(data=data).values()
    clause, firsts = _clauses(body, _weighted_ends(values))
    if has_header:
        lines.require_count(count, body, rows[firsts], "clauses")
    weights, values[firsts] = values[firsts], 0
    body.require(weights >= 0, "a weight cannot be negative", rows[firsts])
    hard = marked[rows[firsts]] | (weights >= top)
    penalty = weights[~hard].sum() + 1
    weights[hard] = penalty = top if penalty <= top < np.inf else penalty
    n = n if has_header else int(abs(values).max().clip(max=MAX_LOCI))
    notes = (f"A hard clause that is false costs {penalty:.15g}.",) * bool(hard.any())
    return _landscape(body, n, values, rows, clause, weights, 0).described(
        minimize=True, notes=notes
    )


def _lines_and_header(text: str) -> tuple[Lines, list[str]]:
    lines = Lines.of(_SATLIB_END.sub("", text) if "%" in text else text, _COMMENTS)
    return lines, lines.text(0).lower().split()


def _weighted_ends(values: np.ndarray) -> np.ndarray:
    """The zeros that end a clause. One that follows an end, or begins the file, is a weight."""
    places = np.arange(len(values))
    last_other = np.maximum.accumulate(np.where(values != 0, places, -2))
    return (values == 0) & ((places - last_other) % 2 == 1)


def _clauses(body: Lines, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's clause, and each clause's first word."""
    if len(ends) and not ends[-1]:
        raise body.fault(-1, "the last clause does not end with 0, so the file is cut off")
    return np.cumsum(ends) - ends, np.flatnonzero(np.roll(ends, 1))


def _landscape(
    body: Lines,
    n: int,
    literals: np.ndarray,
    rows: np.ndarray,
    clause: np.ndarray,
    weights: np.ndarray,
    offset: float,
) -> Landscape:
    if not n:
        raise InputError("it has no variables.")
    known = (abs(literals) <= n) & (literals % 1 == 0)
    body.require(known, f"variables are numbered from 1 to {n:,}", rows)
    used = literals != 0
    return Clauses.of(n, clause[used], literals[used].astype(int), weights, offset)
