"""The options that choose a landscape."""

import dataclasses
from typing import Annotated

import typer

import jax_umda as ju

from .parsing import blame, choice, option

BUILT_IN = (
    *("wright", "onemax:N", "leading-ones:N", "binval:N", "jump:N,K", "traps:N,K", "nk:N,K,SEED"),
    *("ising:ROWS,COLUMNS", "lattice-glass:ROWS,COLUMNS,SEED", "spin-glass:N,SEED"),
    "hopfield:N,PATTERNS,SEED",
)


@dataclasses.dataclass
class LandscapeOptions:
    landscape: Annotated[
        str, typer.Argument(help=f"One of {', '.join(BUILT_IN)}. Only the first number is needed.")
    ]
    beta: Annotated[
        float | None, option("Use exp(BETA * f) as the fitness.", "Landscape", "BETA")
    ] = None

    def build(self) -> "ju.Landscape":
        with blame("The landscape", self.landscape):
            land = _built_in(self.landscape)
        return self.transformed(land)

    def transformed(self, land: "ju.Landscape") -> "ju.Landscape":
        if self.beta is None:
            return land
        with blame("--beta", self.beta):
            return ju.Boltzmann(land, self.beta)


def _built_in(text: str) -> "ju.Landscape":
    name, values = choice(text, BUILT_IN)
    if not values and name not in BUILT_IN:
        raise ju.InputError(f"it needs a size: write {name}:N.")
    return getattr(ju.landscapes, name.replace("-", "_"))(*values)
