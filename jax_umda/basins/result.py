"""A finished basin map."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..landscapes.checks import InputError
from ..landscapes.lanes import Alleles
from ..models.base import Model
from .attractors import Attractors
from .grid import Grid
from .ranking import Census, Label
from .sobol import Sobol
from .starts import Starts

if TYPE_CHECKING:
    import xarray
    from matplotlib.figure import Figure

LABEL_CODES = {label.name.lower(): int(label) for label in Label}

_LONGEST_COORDINATE = 2**24


@dataclasses.dataclass(frozen=True, eq=False)
class BasinMap:
    """Where each start leads. All arrays are NumPy's."""

    attractors: Attractors
    """Ordered by fitness, highest first, and then by point."""
    labels: Any = dataclasses.field(repr=False)
    """For each start, an index into `attractors` or a negative `Label`. None for shares alone."""
    steps: Any = dataclasses.field(repr=False)
    """For each start, the generation of the first checkpoint at which its label was established."""
    count: int
    unfinished: int
    invalid: int
    device: str
    model: Model = dataclasses.field(repr=False)
    starts: Starts = dataclasses.field(repr=False)

    @classmethod
    def of(
        cls,
        census: Census,
        model: Model,
        starts: Starts,
        plan: Any,
        device: str,
        labels: Any,
        steps: Any,
        **more: Any,
    ) -> Self:
        total = math.prod(starts.shape(model.landscape.alleles))
        attractors = census.attractors(total, isinstance(starts, Sobol), model.landscape, plan)
        counts = total, census.unfinished, census.invalid
        return cls(attractors, labels, steps, *counts, device, model, starts, **more)

    @property
    def not_computed(self) -> int:
        """The starts that a store still lacks."""
        return self.count - int(self.attractors.count.sum()) - self.unfinished - self.invalid

    def plot(self, **options: Any) -> "Figure":
        """The basins of a grid of one or two axes, and otherwise their shares."""
        from ..plots import plot_basins

        return plot_basins(self, **options)

    def to_xarray(self) -> "xarray.Dataset":
        """The labels and steps, with a grid's coordinates, and the table of attractors."""
        import xarray

        if self.labels is None:
            raise InputError("This map holds only shares: make it without shares_only=True.")
        dims, coords = axes_of(self.starts, self.model.landscape.alleles)
        cells = {"labels": (dims, self.labels, LABEL_CODES), "steps": (dims, self.steps)}
        variables: Any = cells | attractor_variables(self.attractors)
        return xarray.Dataset(variables, coords, {"device": self.device})


def axes_of(starts: Starts, alleles: Alleles) -> tuple[list[str], dict[str, np.ndarray]]:
    """The names of the labels' axes, and a grid's coordinates along them."""
    shape = starts.shape(alleles)
    if not isinstance(starts, Grid):
        return [f"start_{axis}" for axis in range(len(shape))], {}
    frame, dims = starts.frame(alleles), [f"u{axis}" for axis in range(len(shape))]
    if frame.axes:
        dims = ["_".join(f"p{locus}" for locus in loci) for loci in frame.axes]
    short = [axis for axis, cells in enumerate(shape) if cells <= _LONGEST_COORDINATE]
    return dims, {dims[axis]: frame.centres(axis) for axis in short}


def attractor_variables(found: Attractors) -> dict[str, Any]:
    """The table of attractors, as the variables of a dataset."""
    variables: dict[str, Any] = {
        "attractor": ("attractor", np.arange(len(found))),
        "point": (("attractor", "locus", "allele")[: found.point.ndim], found.point),
    }
    for name in ("genotype", "kind", "fitness", "period", "count", "fraction"):
        column = getattr(found, name)
        variables[name] = "attractor", column.astype(object) if column.dtype.kind == "U" else column
    if found.about.names:
        variables["locus"] = "locus", np.array(found.about.names, object)
    if found.interval is not None:
        variables["interval"] = ("attractor", "bound"), found.interval
    return variables
