"""The `basins` command."""

from typing import Annotated, Any

import jax_umda as ju

from .fixation import REPLICATES, report_fixation
from .landscape_options import LandscapeOptions
from .model_options import ModelOptions
from .mutation_options import MutationOptions
from .output import (
    OutputOptions,
    commonest,
    counted,
    point_text,
    print_json,
    print_table,
    progress_bar,
    rows_of,
)
from .parsing import at_most_one, blame, option
from .start_options import StartOptions

_FIELDS = ("point", "genotype", "kind", "fitness", "eigenvalues", "period", "count", "fraction")


def basins(
    landscape_options: LandscapeOptions,
    start_options: StartOptions,
    model_options: ModelOptions,
    mutation_options: MutationOptions,
    output: OutputOptions,
    shade: Annotated[
        bool,
        option("In the figure, darken the starts that take longer.", "Output", None, "--shade"),
    ] = False,
    flow: Annotated[
        bool, option("In the figure, add mean fitness and the flow.", "Output", None, "--flow")
    ] = False,
    max_steps: Annotated[
        int | None, option("Leave a start unfinished after this many.", "Starts", "COUNT")
    ] = None,
    replicates: Annotated[
        int | None,
        option(
            f"A finite population's runs from each; {REPLICATES} if not given.", "Starts", "COUNT"
        ),
    ] = None,
) -> None:
    """Find the attractors, and which starts lead to each. With --population, the odds of fixing."""
    land = landscape_options.build()
    model = model_options.build(land, mutation_options, default_mutation=0.0)
    starts = start_options.build(model)
    if max_steps is not None:
        with blame("--max-steps", max_steps):
            max_steps = ju.basins.as_max_steps(max_steps)
    if isinstance(model, ju.FiniteModel):
        at_most_one(population=model.population, shade=shade or None, flow=flow or None)
        report_fixation(model, starts, start_options.seed, replicates, max_steps, output)
        return
    if replicates is not None:
        raise ju.InputError("--replicates needs a finite population: give --population.")
    axes = len(starts.shape(land.alleles)) if isinstance(starts, ju.Grid) else 0
    pictured = output.plot is not None and axes in (1, 2)
    if (shade and not pictured) or (flow and not (pictured and axes == 2)):
        raise ju.InputError("--shade and --flow change a picture: give --plot and two of --axis.")
    with progress_bar("starts") as progress:
        found = ju.basin_map(
            model, starts, max_steps=max_steps, shares_only=not pictured, progress=progress
        )
    if output.as_json:
        print_json(_record(found))
    else:
        _print_summary(found)
    output.save(lambda: found.plot(shade=shade, flow=flow))


def _record(found: "ju.BasinMap") -> dict[str, Any]:
    totals = {name: getattr(found, name) for name in ("count", "unfinished", "invalid", "device")}
    return {"attractors": rows_of(found.attractors, (*_FIELDS, "interval")), **totals}


def _print_summary(found: "ju.BasinMap") -> None:
    every = found.attractors
    shown = every[commonest(every.count)]
    columns = {
        "genotype": shown.genotype.tolist(),
        "kind": shown.kind.tolist(),
        "fitness": [f"{fitness:.6g}" for fitness in shown.fitness],
        "share": [f"{share:.4%}" for share in shown.fraction],
    }
    if shown.interval is not None:
        columns["95% interval"] = [f"{low:.2%} to {high:.2%}" for low, high in shown.interval]
    columns["top |eigenvalue|"] = [f"{abs(values[-1]):.4f}" for values in shown.eigenvalues]
    if ((shown.point > 0) & (shown.point < 1)).any():
        columns["point"] = [point_text(point) for point in shown.point]

    starts = counted(found.count, "start")
    print(f"{counted(len(every), 'attractor')} from {starts}, on {found.device}\n")
    numeric = "fitness", "share", "95% interval", "top |eigenvalue|"
    print_table(list(columns), zip(*columns.values(), strict=True), numeric)
    if len(every) > len(shown):
        print(f"\nThese are the {len(shown)} commonest; --json lists all.")
    if found.unfinished:
        print(f"\nUnfinished: {found.unfinished:,}. No limit was established; see --max-steps.")
    if found.invalid:
        print(f"\nInvalid: {found.invalid:,}. W was 0, a fitness negative, or p left the cube.")
