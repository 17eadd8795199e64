"""The `basins` command."""

from typing import Annotated

import typer

import jax_umda as ju

from .basin_report import report, report_store
from .fixation import REPLICATES, report_fixation
from .landscape_options import LandscapeOptions
from .model_options import ModelOptions
from .mutation_options import MutationOptions
from .output import OutputOptions, progress_bar
from .parsing import at_most_one, blame, option
from .picture_options import PictureOptions, pictured_axes
from .start_options import StartOptions
from .store_options import StoreOptions


def basins(
    landscape_options: LandscapeOptions,
    start_options: StartOptions,
    model_options: ModelOptions,
    mutation_options: MutationOptions,
    store: StoreOptions,
    output: OutputOptions,
    picture: PictureOptions,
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
    rank = ju.cluster.rank()
    pooled = rank.parts > 1 and store.out is None and not model_options.is_finite
    if pooled:
        ju.cluster.connect()
    land = landscape_options.build()
    model = model_options.build(land, mutation_options, default_mutation=0.0)
    starts = start_options.build(model)
    if max_steps is not None:
        with blame("--max-steps", max_steps):
            max_steps = ju.basins.as_max_steps(max_steps)
    if isinstance(model, ju.FiniteModel):
        for name, value in (vars(picture) | vars(store)).items():
            at_most_one(population=model.population, **{name: value or None})
        report_fixation(model, starts, start_options.seed, replicates, max_steps, output)
        return
    if replicates is not None:
        raise ju.InputError("--replicates needs a finite population: give --population.")
    picture.require_possible(model, starts, output)
    pictured = pictured_axes(model, starts, output) > 0
    if pooled and pictured:
        raise ju.InputError("Under srun, the labels that --plot draws need a store: give --out.")

    with progress_bar("starts") as progress:
        if store.out is not None:
            found: ju.BasinMap = store.run(model, starts, max_steps=max_steps, progress=progress)
        elif pooled:
            found = ju.cluster.shares(model, starts, max_steps=max_steps, progress=progress)
        else:
            found = ju.basin_map(
                model, starts, max_steps=max_steps, shares_only=not pictured, progress=progress
            )
    if store.out is not None:
        report_store(found, output.as_json)  # type: ignore[arg-type]
    elif not pooled or rank.number == 1:
        report(found, output.as_json)
    else:
        return
    if not found.not_computed:
        output.save(lambda: picture.draw(found))
    elif output.plot is not None:
        typer.echo(f"The part that ends last will draw {output.plot}.", err=True)
