"""`continuation`: fixed points, bifurcations and basin shares along one number of a model."""

import collections
import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from ..basins import Attractors, basin_map
from ..equilibria.curves import Family
from ..equilibria.fixed import MAX_SEARCHES, kinds_of, unstable_count
from ..equilibria.records import leading_alleles
from ..landscapes.checks import InputError, as_count, as_numbers, require_concrete
from ..landscapes.lanes import from_lanes
from ..models.host import on_host, survey_of
from ..models.wright import Wright, require_wright
from .diagram import Diagram, Piece

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LOCI = 64

_MOST_VALUES = 10_000


@dataclasses.dataclass(frozen=True, eq=False)
class Branch:
    """Fixed points of one stability between two bifurcations, in the order of the sweep."""

    name: str
    """The genotype at its middle, with a number if another branch has the same."""
    kind: str
    unstable: int
    values: np.ndarray = dataclasses.field(repr=False)
    points: np.ndarray = dataclasses.field(repr=False)
    fitness: np.ndarray = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True, eq=False)
class Bifurcation:
    value: float
    kind: str
    point: np.ndarray
    fitness: float


@dataclasses.dataclass(frozen=True, eq=False)
class Sweep:
    """The outcome of `continuation`."""

    model: Wright = dataclasses.field(repr=False)
    """The model at the middle of the sweep."""
    branches: list[Branch]
    bifurcations: list[Bifurcation]
    """In the order of the sweep. By symmetry, several can have one value."""
    stalls: list[float]
    """The values at which a branch could not be followed further."""
    values: np.ndarray
    shares: dict[str, np.ndarray]
    """For each attractor, by its branch's name, its share at each of `values`."""

    def plot(self, label: str = "parameter") -> "Figure":
        """The bifurcation diagram, above the basin shares if there are any."""
        from ..plots import plot_sweep

        return plot_sweep(self, label)


def continuation(
    make_model: Callable[[float], Wright],
    start: float,
    stop: float,
    *,
    starts: Any = None,
    values: int = 21,
    searches: int = 256,
    max_steps: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Sweep:
    """Follow the fixed points of `make_model(value)` from `start` to `stop`, in float64.

    Branches are found by `searches` runs of Newton's method at each of ten values. With `starts`
    and `max_steps`, as for `basin_map`, shares are also measured at `values` evenly spaced values.

    >>> import jax_umda as ju
    >>> land = ju.Table([[2, 1], [1, 2]])
    >>> sweep = continuation(lambda rate: ju.Wright(land, mutation=rate), 0, 0.5)
    >>> [(event.kind, round(event.value, 6)) for event in sweep.bifurcations]
    [('pitchfork', 0.125)]
    """
    start, stop = (float(as_numbers(x, "start and stop", ndim=0)) for x in (start, stop))
    if start == stop:
        raise InputError(f"start and stop are both {start:g}: give a range.")
    searches = as_count(searches, "searches", most=MAX_SEARCHES)
    count = 0 if starts is None else as_count(values, "values", least=2, most=_MOST_VALUES)
    report = progress or (lambda done, total: None)
    with jax.enable_x64(True):
        for end in (start, stop):
            model = require_wright(make_model(end), "continuation")
            require_concrete(model, "continuation")
            as_count(model.landscape.n_loci, "The number of loci of a sweep", most=MAX_LOCI)
        axis = _Axis(make_model, start, stop)
        diagram = Diagram(axis.family)
        diagram.explore(searches, lambda done, total: report(done, total + count))
        branches = axis.branches(diagram.pieces)
        events = [axis.bifurcation(event.kind, event.place) for event in diagram.bifurcations()]
        events.sort(key=lambda event: (round(abs(event.value - start), 9), -event.fitness))

        grid = np.linspace(start, stop, count)
        shares: dict[str, np.ndarray] = collections.defaultdict(lambda: np.zeros(count))
        for column, value in enumerate(grid):
            basins = basin_map(make_model(value), starts, max_steps=max_steps, shares_only=True)
            for found in basins.attractors:
                shares[_name_of(found, value, branches)][column] += found.fraction
            for code in ("unfinished", "invalid"):
                if getattr(basins, code):
                    shares[code][column] = getattr(basins, code) / basins.count
            report(column + 1, count)
        stalls = sorted(float(axis.value(place[-1])) for place in diagram.stalls)
        return Sweep(make_model((start + stop) / 2), branches, events, stalls, grid, dict(shares))


class _Axis:
    """The swept number. Curves are traced from its low end, so both directions give one diagram."""

    def __init__(self, make_model: Callable[[float], Wright], start: float, stop: float) -> None:
        self.low, self.high = sorted((start, stop))
        self.order = 1 if start < stop else -1
        self.family = Family(lambda share: on_host(make_model(float(self.value(share)))))

    def value(self, share: Any) -> Any:
        return np.clip((1 - share) * self.low + share * self.high, self.low, self.high)

    def points(self, places: np.ndarray) -> np.ndarray:
        return from_lanes(np.moveaxis(self.family.freq(places), 0, -1))

    def fitness(self, place: np.ndarray) -> float:
        form = self.family.model_at(float(place[-1])).form
        return float(survey_of(form, self.family.freq(place)[..., None])[0][0])

    def bifurcation(self, kind: str, place: np.ndarray) -> Bifurcation:
        point = self.points(place[None])[0]
        return Bifurcation(float(self.value(place[-1])), kind, point, self.fitness(place))

    def branches(self, pieces: list[Piece]) -> list[Branch]:
        """The branches, the most stable and then the fittest first."""
        unnamed, about = [], self.family.model_at(0.0).landscape.about
        for places, eigenvalues in pieces:
            middle = self.family.freq(places[len(places) // 2])
            name = about.genotypes(leading_alleles(middle[..., None], 1e-6)[:, 0])
            kind, unstable = str(kinds_of(eigenvalues)), int(unstable_count(eigenvalues))
            places = places[:: self.order]
            fitness = np.array([self.fitness(place) for place in places])
            shares = places[:, -1]  # A branch stops a hair short of an end where it meets a face.
            values = self.value(np.where(abs(shares - 0.5) > 0.5 - 1e-7, shares.round(), shares))
            points = self.points(places)
            unnamed.append(Branch(name, kind, unstable, values, points, fitness))
        unnamed.sort(key=lambda x: (x.unstable, -round(x.fitness.max(), 5), x.name))
        seen: collections.Counter[str] = collections.Counter()
        branches = []
        for branch in unnamed:
            seen[branch.name] += 1
            number = f" ({seen[branch.name]})" if seen[branch.name] > 1 else ""
            branches.append(dataclasses.replace(branch, name=branch.name + number))
        return branches


def _name_of(found: Attractors, value: float, branches: list[Branch]) -> str:
    """The name of the branch that holds an attractor. Cycles and continua have none."""
    gaps = {}
    for branch in branches:
        order = np.argsort(branch.values)
        values, slack = branch.values[order], 1e-5 * np.ptp(branch.values)
        if branch.kind == found.kind and values[0] - slack <= value <= values[-1] + slack:
            columns = branch.points[order].reshape(len(order), -1).T
            point = np.array([np.interp(value, values, column) for column in columns])
            gaps[branch.name] = abs(point - found.point.ravel()).max()
    if gaps and min(gaps.values()) < 0.03:
        return min(gaps, key=gaps.__getitem__)
    return f"{found.genotype} {found.kind}"
