"""The `simulate` command."""

from typing import Annotated

import jax_umda as ju

from .landscape_options import LandscapeOptions
from .model_options import ModelOptions, described
from .mutation_options import MutationOptions
from .output import OutputOptions, plain, point_text, print_json, print_table, progress_bar
from .parsing import blame, option, point, random_key

_ROWS_SHOWN = 11


def simulate(
    landscape_options: LandscapeOptions,
    model_options: ModelOptions,
    mutation_options: MutationOptions,
    output: OutputOptions,
    start: Annotated[
        list[str] | None,
        option(
            "One frequency for all loci, or one for each; 0.5 if not given. Repeat it.", "Run", "P"
        ),
    ] = None,
    steps: Annotated[int, option("The generations to take.", "Run", "COUNT")] = 100,
    every: Annotated[int, option("Record only each so many generations.", "Run", "COUNT")] = 1,
    seed: Annotated[int, option("The seed of a finite population.", "Run", "SEED")] = 0,
) -> None:
    """Follow the frequencies from one or more starts."""
    import jax

    land = landscape_options.build()
    model, key = model_options.build(land, mutation_options), random_key(seed)
    points = [point(text, land) for text in start or ["0.5"]]
    with blame("--steps", f"{steps} --every {every}"), progress_bar("generations") as progress:
        p0 = points[0] if len(points) == 1 else points
        run = ju.simulate(model, p0, steps, key=key, every=every, progress=progress)
    device, run = next(iter(run.p.devices())).device_kind, jax.device_get(run)
    if output.as_json:
        records = {name: plain(getattr(run, name)) for name in ("generations", "p", "mean_fitness")}
        print_json(records | {"device": device})
    else:
        print(f"{described(model)}, on {device}\n")
        _print_summary(run, len(points))
    output.save(run.plot)


def _print_summary(run: ju.Run, count: int) -> None:
    import numpy as np

    times = run.mean_fitness.shape[-1]
    p = np.reshape(run.p, (count, times, *run.p.shape[run.mean_fitness.ndim :]))
    fitness, generations = (
        np.reshape(x, (count, times)) for x in (run.mean_fitness, run.generations)
    )
    shown = np.unique(np.linspace(0, times - 1, _ROWS_SHOWN).round().astype(int))
    heading = " ".join(run.about.names[:8]) or "p"
    for number in range(count):
        if count > 1:
            print("\n" * (number > 0) + f"Start {number + 1}\n")
        rows = [
            (f"{generations[number, t]:,}", f"{fitness[number, t]:.6g}", point_text(p[number, t]))
            for t in shown
            if not np.isnan(p[number, t]).any()
        ]
        print_table(("generation", "mean fitness", heading), rows, ("generation", "mean fitness"))
        if len(rows) < len(shown):
            print("\nThe orbit is invalid from there: W is 0, or a marginal fitness is negative.")
