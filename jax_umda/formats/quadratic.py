"""Graphs and quadratic forms: Gset, OR-Library, Biq Mac, qbsolv and dimod. They stay sparse."""

from typing import Any

import numpy as np

from ..landscapes.base import Landscape
from ..landscapes.checks import InputError, as_numbers
from ..landscapes.factors import Factors
from .text import MAX_LOCI, MAX_TERMS, Lines, printable

_BOTH, _APART, _SPINS = np.array([[[0.0, 0], [0, 1]], [[0, 1], [1, 0]], [[1, -1], [-1, 1]]])
_COMMENTS = "#%cC"


def read_maxcut(text: str) -> Landscape:
    return _of_terms(*_one_instance(Lines.of(text, _COMMENTS)), _APART)


def read_biqmac(text: str) -> Landscape:
    return _symmetric(*_one_instance(Lines.of(text, _COMMENTS))).described(minimize=True)


def read_orlib(text: str, instance: int | None = None) -> Landscape:
    lines = Lines.of(text, _COMMENTS)
    (count,) = lines.counts(lines.text(0).split(), [MAX_TERMS], "the number of instances")
    instances, first = [], 1
    while first < lines.size:
        header = lines.part(first, first + 1)
        terms = header.counts(header.text(0).split(), [MAX_LOCI, MAX_TERMS], "n terms")[1]
        instances.append((first, _one_instance(lines.part(first, first + 1 + terms))))
        first += 1 + terms
    lines.require_count(count, lines, [first for first, _ in instances], "instances")
    if (instance is None and count != 1) or instance not in (None, *range(1, count + 1)):
        raise InputError(f"it has {count} instances: choose one from 1 on, with --instance.")
    return _symmetric(*instances[int(instance or 1) - 1][1])


def read_qubo(text: str) -> Landscape:
    lines = Lines.of(text.replace("==>", "#"), "cC#")  # That is how `head` names a file.
    words, usage = lines.text(0).lower().split(), "p qubo 0 n diagonal_terms other_terms"
    words = words[3:] if words[:2] == ["p", "qubo"] else []
    n, diagonal, others = lines.counts(words, [MAX_LOCI, MAX_TERMS, MAX_TERMS], usage)
    pairs, weights = _terms(lines, n, diagonal + others, base=0)
    if (found := int((pairs[:, 0] == pairs[:, 1]).sum())) != diagonal:
        raise lines.fault(0, f"it promises {diagonal:,} diagonal terms, and there are {found:,}")
    return _of_terms(n, pairs, weights, _BOTH).described(minimize=True)


def read_dimod(model: dict[str, Any]) -> Landscape:
    """From what a binary quadratic model's `to_serializable` gives."""
    fields = "linear_biases", "quadratic_biases", "quadratic_head", "quadratic_tail"
    for name in (*fields, "variable_labels"):
        if not isinstance(model.get(name), list):
            raise InputError(f"it has no list '{name}': save it by to_serializable().")
    linear, biases, head, tail = (as_numbers(model[name], name, ndim=1) for name in fields)
    n, kind = len(linear), model.get("variable_type")
    if kind not in ("SPIN", "BINARY"):
        raise InputError(f"its variable_type is {kind!r}: only SPIN and BINARY can be read.")
    stated = model.get("num_variables", n), model.get("num_interactions", len(biases))
    if (len(model["variable_labels"]), len(head), len(tail), *stated) != (
        n,
        len(biases),
        len(biases),
        n,
        len(biases),
    ):
        raise InputError("the lengths of its lists do not match each other, or their counts.")
    pairs = np.column_stack([head, tail])
    if (
        not 0 < n <= MAX_LOCI
        or (pairs % 1).any()
        or (pairs < 0).any()
        or (pairs >= n).any()
        or (head == tail).any()
    ):
        raise InputError(
            f"it needs 1 to {MAX_LOCI:,} variables, and two of them in each interaction."
        )
    singles = linear[:, None] * ([-1.0, 1] if kind == "SPIN" else [0.0, 1])
    singles[0] += as_numbers(model.get("offset", 0), "offset", ndim=0)
    tables = biases[:, None, None] * (_SPINS if kind == "SPIN" else _BOTH)
    land = Factors.stacked(n, [np.arange(n)[:, None], pairs.astype(int)], [singles, tables])
    numbered = model["variable_labels"] == list(range(n))
    names = () if numbered else tuple(printable(str(x)) for x in model["variable_labels"])
    symbols = (("-", "+"),) * n if kind == "SPIN" else ()
    return land.described(minimize=True, names=names, symbols=symbols)


def _one_instance(lines: Lines) -> tuple[int, np.ndarray, np.ndarray]:
    n, count = lines.counts(lines.text(0).split(), [MAX_LOCI, MAX_TERMS], "n terms")
    return n, *_terms(lines, n, count, base=1)


def _terms(lines: Lines, n: int, count: int, base: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of loci and the weights of the lines `i j weight` below a header."""
    if not n:
        raise lines.fault(0, "there must be at least one variable")
    body = lines.part(1)
    values, _ = body.values()
    body.require(body.word_counts == 3, "write `i j weight`")
    lines.require_count(count, body, range(body.size), "terms")
    pairs, weights = values.reshape(-1, 3)[:, :2] - base, values[2::3]
    loci = pairs.clip(0, n - 1).astype(np.int32)
    body.require(
        np.logical_and(*(loci == pairs).T), f"variables are numbered from {base} to {n - 1 + base}"
    )
    return loci, weights


def _symmetric(n: int, pairs: np.ndarray, weights: np.ndarray) -> Landscape:
    """An entry off the diagonal stands for its mirror image too."""
    return _of_terms(n, pairs, weights * (1 + (pairs[:, 0] != pairs[:, 1])), _BOTH)


def _of_terms(n: int, pairs: np.ndarray, weights: np.ndarray, table: np.ndarray) -> Landscape:
    loop = pairs[:, 0] == pairs[:, 1]
    singles = weights[loop, None] * table.diagonal()
    doubles = (weights[~loop, None] @ table.reshape(1, 4)).reshape(-1, 2, 2)
    return Factors.stacked(n, [pairs[loop, :1], pairs.compress(~loop, 0)], [singles, doubles])
