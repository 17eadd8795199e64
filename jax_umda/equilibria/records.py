"""Tables of points, such as attractors and fixed points."""

import dataclasses
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..landscapes.about import About
from ..landscapes.lanes import Alleles, point_shape, to_lanes

if TYPE_CHECKING:
    import pandas


@dataclasses.dataclass(frozen=True, eq=False)
class Records:
    """A record of arrays, with a row for each point. Index or iterate it for single ones."""

    point: np.ndarray
    """The frequencies, with NaN at the loci that are free in a continuum."""
    kind: Any
    """"stable", "saddle", "source", "neutral" (a continuum) or "cycle"."""
    fitness: Any
    anchor: np.ndarray = dataclasses.field(repr=False)
    """`point`, with a definite frequency at each free locus."""
    alleles: Alleles = dataclasses.field(repr=False)
    about: About = dataclasses.field(repr=False)

    def __len__(self) -> int:
        return len(self.fitness)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Self:
        arrays = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        rows = {name: x[index] for name, x in arrays.items() if isinstance(x, np.ndarray)}
        plain = {name: x.item() for name, x in rows.items() if isinstance(x, np.generic)}
        return dataclasses.replace(self, **rows | plain)

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each point, with its genotype, each of its single numbers, and the point."""
        import pandas

        shown = ["genotype", *(field.name for field in dataclasses.fields(self) if field.repr)]
        columns = {name: np.asarray(getattr(self, name)) for name in shown}
        table = {
            name: np.ravel(x) for name, x in columns.items() if x.shape == np.shape(self.fitness)
        }
        point = self.point.reshape(np.size(self.fitness), *point_shape(self.alleles))
        return pandas.DataFrame(table | {"point": list(point)})

    @property
    def genome(self) -> np.ndarray:
        """The commonest allele at each locus: -1 where the locus is free, -2 where two draw."""
        genomes = leading_alleles(to_lanes(self.point, self.alleles))
        return genomes.T.reshape(*np.shape(self.fitness), len(genomes))

    @property
    def genotype(self) -> Any:
        """`genome` as text, with `*` for a free locus and `?` for a draw."""
        return self.about.genotypes(self.genome)


def leading_alleles(freq: np.ndarray, draw: float = 1e-9) -> np.ndarray:
    leading = (freq > freq.max(0) - draw).sum(0)
    return np.where(leading == 1, freq.argmax(0), np.where(leading, -2, -1))


def real_if_close(values: np.ndarray) -> np.ndarray:
    return values.real if np.all(abs(values.imag) < 1e-7) else values


def fittest_first(anchors: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The order of points by `rank`, highest first, and then by their frequencies."""
    order = np.argsort(-rank)
    levels = np.zeros(len(rank), int)
    levels[order[1:]] = np.cumsum(-np.diff(rank[order]) > 1e-13 * abs(rank[order[1:]]))
    places = anchors.reshape(len(anchors), math.prod(anchors.shape[1:]))
    inexact = places[:, (places % 1 > 0).any(0)]
    return np.lexsort((*inexact.T, *places.round(9).T[::-1], levels))
