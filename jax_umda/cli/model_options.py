"""The options that choose a model."""

import dataclasses
from typing import Annotated, Any

import jax_umda as ju

from .mutation_options import MutationOptions
from .parsing import at_most_one, blame, choice, option

_PANEL = "Model"
_SELECTIONS = "proportionate", "tournament:SIZE", "truncation:FRACTION"
_ALGORITHMS = "umda", "pbil:RATE", "cga:SIZE", "fda"


@dataclasses.dataclass
class ModelOptions:
    selection: Annotated[
        str | None,
        option(
            f"One of {', '.join(_SELECTIONS)}. If not given, an infinite population has "
            "proportionate selection, and a finite one truncation:0.5.",
            _PANEL,
            "SCHEME",
        ),
    ] = None
    population: Annotated[
        int | None, option("The size of a finite population.", _PANEL, "COUNT")
    ] = None
    selected: Annotated[
        int | None, option("How many of --population are selected.", _PANEL, "COUNT")
    ] = None
    algorithm: Annotated[
        str | None, option(f"The finite model: {', '.join(_ALGORITHMS)}.", _PANEL, "NAME")
    ] = None
    outcrossing: Annotated[
        float | None,
        option(
            "Follow every genotype, with this share of children from two parents.", _PANEL, "RATE"
        ),
    ] = None

    @property
    def is_finite(self) -> bool:
        return (self.population, self.selected, self.algorithm) != (None, None, None)

    def build(
        self, land: ju.Landscape, mutation: MutationOptions, default_mutation: Any = None
    ) -> ju.Model:
        """Wright's equation, unless an option speaks of a finite population or of linkage."""
        if self.outcrossing is not None:
            for name in ("selection", "population", "selected", "algorithm"):
                at_most_one(outcrossing=self.outcrossing, **{name: getattr(self, name)})
            rule = mutation.build(land, finite=False) or 0.0
            with blame("--outcrossing", self.outcrossing):
                return ju.GenotypeDynamics(land, self.outcrossing, mutation=rule)
        if self.is_finite:
            return self.finite(land, mutation, default_mutation)
        return self.infinite(land, mutation)

    def infinite(self, land: ju.Landscape, mutation: MutationOptions) -> ju.Wright:
        self._refuse_outcrossing()
        for name in ("population", "selected", "algorithm"):
            if getattr(self, name) is not None:
                raise ju.InputError(f"--{name} is for finite populations: leave it out here.")
        rule = mutation.build(land, finite=False)
        return ju.Wright(land, selection=self._selection("proportionate"), mutation=rule or 0.0)

    def finite(
        self, land: ju.Landscape, mutation: MutationOptions, default_mutation: Any = None
    ) -> ju.FiniteModel:
        self._refuse_outcrossing()
        rule = mutation.build(land, finite=True) or default_mutation
        selection = self._selection("truncation")
        given = [f"--{name} {x}" for name, x in vars(self).items() if x is not None]
        with blame(*" ".join(given or ["The model"]).split(" ", 1)):
            name, values = choice(self.algorithm or "umda", _ALGORITHMS)
            if name != "cga":
                kind = getattr(ju, name.upper())
                rate = {"rate": values[0]} if values else {}
                return kind(land, self.population, selection=selection, mutation=rule, **rate)
            if len(given) > 1 or not values:
                raise ju.InputError("it always compares two genomes: give only cga:SIZE.")
            return ju.CompactGA(land, values[0], mutation=rule)

    def _refuse_outcrossing(self) -> None:
        if self.outcrossing is not None:
            raise ju.InputError("--outcrossing is for basins and simulate: leave it out here.")

    def _selection(self, default: str) -> Any:
        with blame("--selection", self.selection):
            name, values = choice(self.selection or default, _SELECTIONS)
            kind = getattr(ju, name.title())
            selection = kind(*values)
        if self.selected is None:
            return selection
        with blame("--selected", self.selected):
            if name != "truncation":
                return kind(*values, selected=self.selected)
            if values or not self.population:
                raise ju.InputError("give it with --population, and without a fraction.")
            return kind(self.selected / self.population)


def described(model: Any) -> str:
    """A line that says what was run, since much of it may be a default."""
    if isinstance(model, ju.GenotypeDynamics):
        return f"All genotypes, outcrossing {model.outcrossing:g}"
    selection, rule = model.selection, model.mutation
    scheme = type(selection).__name__.lower()
    if isinstance(selection, ju.Proportionate):
        scheme += " selection"
    if isinstance(selection, ju.Tournament):
        scheme += f"s of {selection.size}"
    if isinstance(model, ju.FiniteModel):
        what = f"{type(model).__name__}, {model.selected:,} of {model.population:,} by {scheme}"
    else:
        share = f" at {selection.fraction:g}" if isinstance(selection, ju.Truncation) else ""
        what = f"An infinite population, {scheme}{share}"
    if isinstance(rule, ju.BayesPrior):
        return f"{what}, prior r = {rule.r:.4g}"
    if isinstance(rule, ju.Margins):
        return f"{what}, margins"
    mutates = rule.affine(model.landscape.alleles).arises.any()
    return f"{what}, {'with' if mutates else 'no'} mutation"
