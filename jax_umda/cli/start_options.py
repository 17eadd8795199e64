"""The options that choose the starts of a basin map."""

import dataclasses
from typing import Annotated

import jax_umda as ju

from .parsing import at_most_one, blame, loci, numbers, one_or_many, option

_PANEL = "Starts"
_CELLS, _FINITE_CELLS = 256, 32
"""The cells along an axis. A sample has as many points as a square of them."""


@dataclasses.dataclass
class StartOptions:
    axis: Annotated[
        list[str] | None,
        option("A grid axis: a locus, or tied loci such as 1,2. Repeat it.", _PANEL, "LOCI"),
    ] = None
    at: Annotated[
        list[str] | None, option("Hold loci at a frequency. Repeat it.", _PANEL, "LOCI=P")
    ] = None
    base: Annotated[
        float | None, option("The frequency of all other loci; 0.5 if not given.", _PANEL, "P")
    ] = None
    size: Annotated[
        str | None,
        option(
            f"The cells along an axis, or along each; {_CELLS} if not given, or {_FINITE_CELLS} "
            "with --population. Without --axis, every locus that is not held is an axis.",
            _PANEL,
            "CELLS",
        ),
    ] = None
    window: Annotated[
        list[str] | None, option("Zoom in: once, or for each axis.", _PANEL, "LOW:HIGH")
    ] = None
    samples: Annotated[
        int | None,
        option(
            "Sobol points in the whole cube, which is sampled if there is no grid.", _PANEL, "COUNT"
        ),
    ] = None
    seed: Annotated[int, option("The seed of all that is random.", _PANEL, "SEED")] = 0

    def build(self, model: ju.Model) -> ju.Grid | ju.Sobol:
        cells = _FINITE_CELLS if isinstance(model, ju.FiniteModel) else _CELLS
        of_grid = {name: getattr(self, name) for name in ("axis", "at", "base", "size", "window")}
        for name, value in of_grid.items():
            at_most_one(samples=self.samples, **{name: value})
        if any(value is not None for value in of_grid.values()):
            return self._grid(model.landscape, cells)
        count = cells**2 if self.samples is None else self.samples
        with blame("--samples", f"{count} --seed {self.seed}"):
            return ju.Sobol(count, self.seed)

    def _grid(self, land: ju.Landscape, cells: int) -> ju.Grid:
        used: list[int] = []

        def claim(text: str) -> tuple[int, ...]:
            used.extend(claimed := loci(text, land))
            if len(set(used)) < len(used):
                raise ju.InputError("a locus is named twice: give each to one --axis or --at.")
            return claimed

        with blame("--base", self.base):
            base = [_frequency(0.5 if self.base is None else self.base)] * land.n_loci
        for text in self.at or ():
            with blame("--at", text):
                names, _, value = text.rpartition("=")
                if not names or len(values := numbers(value)) != 1:
                    raise ju.InputError("write loci and one frequency, as in 2=0.3.")
                for locus in claim(names):
                    base[locus] = _frequency(values[0])
        axes = []
        for text in self.axis or ():
            with blame("--axis", text):
                axes.append(claim(text))
        axes = axes or [(locus,) for locus in range(land.n_loci) if locus not in used]
        if not axes:
            raise ju.InputError("--at holds every locus: leave one or more free.")
        with blame("--window", " --window ".join(self.window or ())):
            window = [numbers(text, ":") for text in self.window or ["0:1"]]
            ju.Grid(axes, 1, base, window=window).shape(land.alleles)
        with blame("--size", self.size or cells):
            grid = ju.Grid(axes, one_or_many(self.size or str(cells)), base, window=window)
            grid.shape(land.alleles)
        return grid


def _frequency(value: float) -> float:
    if not 0 <= value <= 1:
        raise ju.InputError(f"{value:g} is no frequency: use a number from 0 to 1.")
    return value
