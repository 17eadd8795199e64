"""A finished basin map."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from ..landscapes.checks import InputError
from ..models.base import Model
from .attractors import Attractors
from .grid import Grid
from .ranking import Label
from .starts import Starts

if TYPE_CHECKING:
    import xarray
    from matplotlib.figure import Figure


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

    def plot(self, **options: Any) -> "Figure":
        """The basins of a grid of one or two axes, and otherwise their shares."""
        from ..plots import plot_basins

        return plot_basins(self, **options)

    def to_xarray(self) -> "xarray.Dataset":
        """The labels and steps, with a grid's coordinates, and the table of attractors."""
        import xarray

        if self.labels is None:
            raise InputError("This map holds only shares: make it without shares_only=True.")
        dims = [f"start_{axis}" for axis in range(self.labels.ndim)]
        coords = {}
        if isinstance(self.starts, Grid):
            frame = self.starts.frame(self.model.landscape.alleles)
            dims = [f"u{axis}" for axis in range(len(dims))]
            if frame.axes:
                dims = ["_".join(f"p{locus}" for locus in loci) for loci in frame.axes]
            coords = {name: frame.centres(axis) for axis, name in enumerate(dims)}
        found = self.attractors
        codes = {label.name.lower(): int(label) for label in Label}
        variables: dict[str, Any] = {
            "labels": (dims, self.labels, codes),
            "steps": (dims, self.steps),
            "point": (("attractor", "locus", "allele")[: found.point.ndim], found.point),
        }
        for name in ("genotype", "kind", "fitness", "period", "count", "fraction"):
            variables[name] = "attractor", getattr(found, name)
        if found.interval is not None:
            variables["interval"] = ("attractor", "bound"), found.interval
        coords["attractor"] = np.arange(len(found))
        return xarray.Dataset(variables, coords, {"device": self.device})
