"""The `simulate` command."""

from typing import Annotated, Any

import jax_umda as ju

from .landscape_options import LandscapeOptions
from .model_options import ModelOptions
from .output import OutputOptions, plain, point_text, print_json, print_table, progress_bar
from .parsing import blame, one_or_many, option

_ROWS_SHOWN = 11


def simulate(
    landscape_options: LandscapeOptions,
    model_options: ModelOptions,
    output: OutputOptions,
    start: Annotated[
        list[str] | None,
        option(
            "One frequency for all loci, or one for each; 0.5 if not given. Repeat it.", "Run", "P"
        ),
    ] = None,
    steps: Annotated[int, option("The generations to take.", "Run", "COUNT")] = 100,
    every: Annotated[int, option("Record only each so many generations.", "Run", "COUNT")] = 1,
) -> None:
    """Follow the frequencies from one or more starts."""
    import jax

    land = landscape_options.build()
    model = model_options.build(land)
    points = [_point(text, land) for text in start or ["0.5"]]
    with blame("--steps", f"{steps} --every {every}"), progress_bar("generations") as progress:
        p0 = points[0] if len(points) == 1 else points
        run = jax.device_get(ju.simulate(model, p0, steps, every=every, progress=progress))
    if output.as_json:
        print_json(
            {name: plain(getattr(run, name)) for name in ("generations", "p", "mean_fitness")}
        )
    else:
        _print_summary(run, len(points))
    output.save(run.plot)


def _point(text: str, land: "ju.Landscape") -> Any:
    with blame("--start", text):
        return ju.basins.point_at(one_or_many(text), land.alleles, "p")


def _print_summary(run: "ju.Run", count: int) -> None:
    import numpy as np

    times = run.mean_fitness.shape[-1]
    p = np.reshape(run.p, (count, times, *run.p.shape[run.mean_fitness.ndim :]))
    fitness, generations = (
        np.reshape(x, (count, times)) for x in (run.mean_fitness, run.generations)
    )
    shown = np.unique(np.linspace(0, times - 1, _ROWS_SHOWN).round().astype(int))
    for number in range(count):
        if count > 1:
            print("\n" * (number > 0) + f"Start {number + 1}\n")
        rows = [
            (f"{generations[number, t]:,}", f"{fitness[number, t]:.6g}", point_text(p[number, t]))
            for t in shown
            if not np.isnan(p[number, t]).any()
        ]
        print_table(("generation", "mean fitness", "p"), rows, ("generation", "mean fitness"))
        if len(rows) < len(shown):
            print("\nThe orbit is invalid from there: W is 0, or a marginal fitness is negative.")
