"""Numbers that sum up a basin map. Each takes a `BasinMap`, or an array of labels."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..basins import BasinMap, Grid, Label
from ..basins.starts import Points
from ..landscapes.checks import ConvergenceError, InputError, as_count

_MOST_PAIRS = 2**26
_LEAST_CELLS = 32


class Entropy(NamedTuple):
    basin: float
    boundary: float


def basin_entropy(basins: Any, box: int = 5) -> Entropy:
    """The mean entropy of the labels in boxes of `box` cells a side: of all, and of the mixed ones.

    Cells beyond the last whole box are left out. With no mixed box, both entropies are 0.

    >>> basin_entropy(np.array([0, 0, 0, 1]), box=2).boundary == math.log(2)
    True
    """
    labels = _grid_labels(basins)
    box = as_count(box, "box", least=2, most=max(2, min(labels.shape)))
    counts = [size // box for size in labels.shape]
    if not all(counts):
        raise InputError(f"The labels have shape {labels.shape}, which holds no box of {box}.")
    whole = labels[tuple(slice(count * box) for count in counts)]
    split = whole.reshape([size for count in counts for size in (count, box)])
    boxes = np.moveaxis(split, range(0, split.ndim, 2), range(labels.ndim))
    boxes = boxes.reshape(math.prod(counts), -1)
    mixed = np.sort(boxes[(boxes != boxes[:, :1]).any(1)])
    begins = np.diff(mixed, prepend=-1) != 0
    shares = np.diff(np.flatnonzero(begins), append=mixed.size) / boxes.shape[1]
    total = float((shares * -np.log(shares)).sum())
    return Entropy(total / len(boxes), total / max(len(mixed), 1))


def uncertainty_exponent(basins: Any) -> float:
    """The power of `d` with which the share of cells grows whose label differs `d` cells away.

    It is 1 for smooth boundaries, and less for fractal ones. `d` doubles from 1 to 1/16 of a side.
    """
    labels = _grid_labels(basins)
    if min(labels.shape) < _LEAST_CELLS:
        raise InputError(
            f"The labels have shape {labels.shape}: use {_LEAST_CELLS} a side or more."
        )
    distances = 2 ** np.arange((min(labels.shape) // 16).bit_length())
    views = [np.moveaxis(labels, axis, 0) for axis in range(labels.ndim)]
    uncertain = [sum((x[d:] != x[:-d]).mean() for x in views) for d in distances]
    if not all(uncertain):
        raise InputError("The map has no boundary, and so no uncertainty exponent.")
    return float(np.polyfit(np.log(distances), np.log(uncertain), 1)[0])


def tipping_probabilities(before: Any, after: Any) -> np.ndarray:
    """Entry `(i, j)` is the share of basin `i` of one map that lies in basin `j` of the other.

    >>> tipping_probabilities([0, 0, 1, 1], [0, 1, 1, 1]).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    first, second = labels_of(before), labels_of(after)
    maps = isinstance(before, BasinMap) and isinstance(after, BasinMap)
    if first.shape != second.shape or (maps and not _same_starts(before, after)):
        raise InputError("The two maps have different starts: make both from the same ones.")
    rows, columns = int(first.max()) + 1, int(second.max()) + 1
    as_count(rows * columns, "The number of pairs of attractors", most=_MOST_PAIRS)
    pairs = first.ravel().astype(np.int64) * columns + second.ravel()
    counts = np.bincount(pairs, minlength=rows * columns).reshape(rows, columns)
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(1, keepdims=True)


def labels_of(basins: Any) -> np.ndarray:
    """The labels, if every start has an attractor."""
    labels = np.asarray(basins.labels if isinstance(basins, BasinMap) else basins)
    if labels.dtype.kind not in "iu" or not labels.ndim or not labels.size:
        raise InputError("There are no labels: pass a map made without shares_only, or integers.")
    if labels.min() < 0:
        code = Label(max(labels.min(), min(Label))).name.lower()
        raise ConvergenceError(
            f"{(labels < 0).sum():,} starts have no attractor, some being {code}: "
            "allow more steps, or leave invalid starts out."
        )
    return labels.astype(np.int64) if labels.dtype.kind == "u" else labels


def _grid_labels(basins: Any) -> np.ndarray:
    if isinstance(basins, BasinMap) and not isinstance(basins.starts, Grid | Points):
        raise InputError("A sample has no neighbouring cells: make the map from a Grid.")
    return labels_of(basins)


def _same_starts(first: BasinMap, second: BasinMap) -> bool:
    ours, theirs = (x.starts.points(x.model.landscape) for x in (first, second))
    return np.array_equal(ours, theirs)
