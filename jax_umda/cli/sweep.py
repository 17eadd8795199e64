"""The `sweep` command."""

import dataclasses
from collections.abc import Callable
from typing import Annotated, Any

import jax_umda as ju

from .landscape_options import LandscapeOptions
from .model_options import ModelOptions
from .mutation_options import MutationOptions
from .output import OutputOptions, counted, point_text, print_json, print_table, progress_bar
from .parsing import at_most_one, blame, loci, option

_PANEL = "Sweep"
_RATES = "mutation", "back", "additive-mutation", "margins"
_NUMBERS = *_RATES, "prior", "beta", "truncation", "linear:LOCI", "pair:LOCUS,LOCUS"
_ROWS_SHOWN = 40


def sweep(
    landscape_options: LandscapeOptions,
    model_options: ModelOptions,
    mutation_options: MutationOptions,
    output: OutputOptions,
    stop: Annotated[float, option("The last value.", _PANEL, "VALUE", "--to")],
    start: Annotated[float, option("The first value.", _PANEL, "VALUE", "--from")] = 0.0,
    vary: Annotated[str, option(f"One of {', '.join(_NUMBERS)}.", _PANEL, "NAME")] = "mutation",
    samples: Annotated[
        int, option("The Sobol points for basin shares, or 0 for no shares.", _PANEL, "COUNT")
    ] = 4096,
    values: Annotated[
        int, option("The values at which shares are measured.", _PANEL, "COUNT")
    ] = 21,
) -> None:
    """Follow the fixed points, their bifurcations and their basins as one number changes."""
    with blame("--samples", samples):
        starts = ju.Sobol(samples) if samples else None
    with (
        blame("--vary", f"{vary} --from {start:g} --to {stop:g}"),
        progress_bar("values") as progress,
    ):
        make_model = _family(vary, landscape_options, model_options, mutation_options)
        found = ju.continuation(
            make_model, start, stop, starts=starts, values=values, progress=progress
        )
    if output.as_json:
        lists = {
            name: [vars(x) for x in getattr(found, name)] for name in ("branches", "bifurcations")
        }
        print_json(lists | {name: getattr(found, name) for name in ("stalls", "values", "shares")})
    else:
        _print_summary(found, vary)
    output.save(lambda: found.plot(vary))


def _family(
    vary: str, landscape: LandscapeOptions, model: ModelOptions, mutation: MutationOptions
) -> Callable[[float], "ju.Wright"]:
    name, _, where = vary.lower().partition(":")
    field = name.replace("-", "_")
    plain = dataclasses.replace(landscape, beta=None).build()
    if name in ("linear", "pair"):
        changed = _with_coefficient(plain, name, loci(where, plain))
        return lambda x: model.infinite(landscape.transformed(changed(x)), mutation)
    if vary.lower() not in _NUMBERS:
        raise ju.InputError(f"it is unknown: choose from {', '.join(_NUMBERS)}.")
    given = vars(mutation) | vars(landscape) | {"truncation": model.selection}
    at_most_one(vary=vary, **{"selection" if name == "truncation" else field: given[field]})
    if name == "beta" and landscape.missing == "lethal":
        raise ju.InputError("a power of e would revive lethal genotypes.")
    land = landscape.transformed(plain)

    def make_model(value: float) -> ju.Wright:
        if name == "beta":
            return model.infinite(
                ju.Boltzmann(plain, -value if plain.about.minimize else value), mutation
            )
        if name == "truncation":
            return dataclasses.replace(model, selection=f"truncation:{value}").infinite(
                land, mutation
            )
        setting: Any = {field: str(value) if name in _RATES else value}
        return model.infinite(land, dataclasses.replace(mutation, **setting))

    return make_model


def _with_coefficient(land: Any, name: str, where: tuple[int, ...]) -> Callable[[float], Any]:
    import numpy as np

    if not isinstance(land, ju.Additive | ju.Pairwise):
        raise ju.InputError("only an additive or pairwise landscape has such coefficients.")
    if name == "pair" and (len(where) != 2 or where[0] == where[1]):
        raise ju.InputError("name two different loci, as in pair:1,2.")

    def changed(value: float) -> ju.Pairwise:
        linear = land.linear.copy()
        pairs = land.pairs.copy() if isinstance(land, ju.Pairwise) else np.zeros((len(linear),) * 2)
        if name == "linear":
            linear[list(where)], pairs[where, where] = value, 0
        else:
            pairs[where], pairs[where[::-1]] = value, 0
        return ju.Pairwise(linear, pairs, land.offset).like(land)

    return changed


def _print_summary(found: ju.Sweep, name: str) -> None:
    events, stable = found.bifurcations, [x for x in found.branches if x.kind == "stable"]
    print(f"{counted(len(stable), 'attractor')} and {counted(len(events), 'bifurcation')}")
    if events:
        rows = [(f"{x.value:.7g}", x.kind, f"{x.fitness:.6g}", point_text(x.point)) for x in events]
        print()
        print_table(
            (name, "bifurcation", "fitness", "point"), rows[:_ROWS_SHOWN], (name, "fitness")
        )
    if stable:
        spans = [
            (x.name, f"{x.values[0]:.7g}", f"{x.values[-1]:.7g}", _most(found, x)) for x in stable
        ]
        headers = "attractor", "from", "to", "largest share"
        print()
        print_table(headers, spans[:_ROWS_SHOWN], headers[1:])
    if max(len(events), len(stable)) > _ROWS_SHOWN:
        print(f"\nTables show their first {_ROWS_SHOWN} rows; --json lists all.")
    if found.stalls:
        places = ", ".join(dict.fromkeys(f"{value:.4g}" for value in found.stalls))
        print(f"\nSome branches could not be followed past {places}.")


def _most(found: ju.Sweep, branch: Any) -> str:
    return f"{found.shares[branch.name].max():.1%}" if branch.name in found.shares else ""
