"""The options that choose a landscape."""

import dataclasses
import os
from typing import Annotated, Any

import typer

import jax_umda as ju

from .parsing import at_most_one, blame, choice, option

BUILT_IN = (
    *("wright", "onemax:N", "leading-ones:N", "binval:N", "jump:N,K", "traps:N,K", "nk:N,K,SEED"),
    *("ising:ROWS,COLUMNS", "lattice-glass:ROWS,COLUMNS,SEED", "spin-glass:N,SEED"),
    "hopfield:N,PATTERNS,SEED",
)

_PANEL, _FILE = "Landscape", "Reading a file"
_OF_FILES = "format", "missing", "instance", "genotype", "genes", "fitness", "where", "sheet"


@dataclasses.dataclass
class LandscapeOptions:
    landscape: Annotated[
        str,
        typer.Argument(
            help=f"A file, or one of {', '.join(BUILT_IN)}. Only the first number is needed."
        ),
    ]
    transform: Annotated[
        str | None, option("One of exp, exp2, exp10, shift:C, boltzmann:BETA.", _PANEL, "NAME")
    ] = None
    beta: Annotated[
        float | None,
        option(
            "Use exp(BETA * f) as the fitness, or exp(-BETA * f) if f is minimised.", _PANEL, "BETA"
        ),
    ] = None
    maximize: Annotated[bool, option("Higher is better.", _PANEL, None, "--maximize")] = False
    minimize: Annotated[bool, option("Lower is better.", _PANEL, None, "--minimize")] = False
    format: Annotated[
        str | None,
        option(
            "csv, tsv, xlsx, gpmap, dimod, maxcut, orlib, biqmac, qubo, cnf, wcnf or npz.",
            _FILE,
            "NAME",
        ),
    ] = None
    missing: Annotated[
        str | None, option("Missing genotypes are lethal, additive or pairwise.", _FILE, "CHOICE")
    ] = None
    instance: Annotated[int | None, option("Of an orlib file, from 1.", _FILE, "NUMBER")] = None
    genotype: Annotated[str | None, option("The column of genotypes.", _FILE, "COLUMN")] = None
    genes: Annotated[str | None, option("A column for each gene.", _FILE, "COLUMNS")] = None
    fitness: Annotated[
        list[str] | None,
        option("The column of fitness. Repeat it for replicates.", _FILE, "COLUMN"),
    ] = None
    where: Annotated[
        list[str] | None, option("Use only these rows. Repeat it.", _FILE, "COLUMN=VALUE")
    ] = None
    sheet: Annotated[str | None, option("Of a workbook.", _FILE, "NAME")] = None

    @property
    def is_built_in(self) -> bool:
        name = self.landscape.lower().replace("_", "-").partition(":")[0]
        return name in {usage.partition(":")[0] for usage in BUILT_IN}

    def build(self, with_notes: bool = True) -> ju.Landscape:
        at_most_one(maximize=self.maximize or None, minimize=self.minimize or None)
        minimize = self.minimize if self.minimize or self.maximize else None
        given: dict[str, Any] = {
            name: x for name in _OF_FILES if (x := getattr(self, name)) is not None
        }
        looks_like_file = os.path.exists(self.landscape) or any(x in self.landscape for x in "./\\")
        if not self.is_built_in and (given or looks_like_file):
            if self.genes is not None:
                given["genes"] = self.genes.split(",")
            if self.where:
                given["where"] = dict(text.partition("=")[::2] for text in self.where)
            land = ju.load(self.landscape, transform=self.transform, minimize=minimize, **given)
            for note in land.about.notes * with_notes:
                typer.echo(f"Note: {note}", err=True)
            return self.transformed(land)
        for name in given:
            raise ju.InputError(f"--{name} is for files, and {self.landscape} is built in.")
        with blame("The landscape", self.landscape):
            land = _built_in(self.landscape).described(minimize=self.minimize)
        with blame("--transform", self.transform):
            land = ju.landscapes.transformed(land, self.transform)
        return self.transformed(land)

    def transformed(self, land: ju.Landscape) -> ju.Landscape:
        if self.beta is None:
            return land
        with blame("--beta", self.beta):
            if self.missing == "lethal":
                raise ju.InputError(
                    "it would revive lethal genotypes: use --transform boltzmann:BETA."
                )
            return ju.landscapes.transformed(land, f"boltzmann:{self.beta!r}")


def _built_in(text: str) -> ju.Landscape:
    name, values = choice(text, BUILT_IN)
    if not values and name not in BUILT_IN:
        raise ju.InputError(f"it needs a size: write {name}:N.")
    return getattr(ju.landscapes, name.replace("-", "_"))(*values)
