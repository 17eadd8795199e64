"""The `optimize` command."""

import csv
import dataclasses
import functools
from pathlib import Path
from typing import Annotated, Any

import jax_umda as ju

from .landscape_options import LandscapeOptions
from .model_options import ModelOptions, described
from .mutation_options import MutationOptions
from .output import (
    OutputOptions,
    counted,
    print_json,
    print_table,
    progress_bar,
    require_writable,
    rows_of,
    writing,
)
from .parsing import blame, option, point, random_key

_PANEL = "Runs"
_TRACED_RUNS, _TRACED_TIMES, _TRACED_NUMBERS = 20, 500, 2**23


def optimize(
    landscape_options: LandscapeOptions,
    model_options: ModelOptions,
    mutation_options: MutationOptions,
    output: OutputOptions,
    runs: Annotated[int, option("The independent runs.", _PANEL, "COUNT")] = 1,
    target: Annotated[
        float | None, option("Stop a run once it has drawn this fitness.", _PANEL, "FITNESS")
    ] = None,
    max_generations: Annotated[int, option("The budget of a run.", _PANEL, "COUNT")] = 1000,
    start: Annotated[
        str | None, option("One frequency for all loci, or one for each.", _PANEL, "P")
    ] = None,
    seed: Annotated[int, option("The seed of all that is random.", _PANEL, "SEED")] = 0,
    table: Annotated[
        Path | None, option("Save a row for each run.", "Output", "FILE", "--csv")
    ] = None,
) -> None:
    """Search for the best genome with UMDA or a relative. The population is 3 n if not given."""
    if table is not None:
        require_writable("--csv", table)
    land = landscape_options.build()
    model = model_options.finite(land, mutation_options)
    search = functools.partial(
        ju.optimize,
        model,
        random_key(seed),
        target=target,
        max_generations=max_generations,
        start=None if start is None else point(start, land),
    )
    settings = f"{runs} --max-generations {max_generations}"
    settings += "" if target is None else f" --target {target:g}"
    with blame("--runs", settings), progress_bar("runs") as progress:
        found = search(runs=runs, progress=progress)
    if table is not None:
        with writing("--csv", table):
            job = {"landscape": landscape_options.landscape, "n_loci": land.n_loci, "seed": seed}
            sizes = {"population": model.population, "selected": int(model.selected)}
            _write_rows(table, [row | job | sizes for row in _runs(found)])
    if output.as_json:
        print_json(_record(found))
    else:
        print(f"{described(model)}\n{counted(runs, 'run')}, on {found.device}\n")
        _print_summary(found)
    output.save(lambda: _with_traces(found, search).plot())


def _runs(found: ju.Found) -> list[dict[str, Any]]:
    rows = enumerate(rows_of(found, found.COLUMNS), 1)
    return [{"run": run, "best": row.pop("genotype"), **row} for run, row in rows]


def _write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows(
            row | {name: _as_text(row[name]) for name in ("best", "landscape")} for row in rows
        )


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a file's symbols for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _record(found: ju.Found) -> dict[str, Any]:
    runs = _runs(found)
    best = {name: runs[found.best_run][name] for name in ("best", "best_fitness")}
    totals = {name: getattr(found, name) for name in ("target", "unfinished", "device")}
    return {**best, **totals, "runs": runs}


def _print_summary(found: ju.Found) -> None:
    import numpy as np

    best = found.best_run
    print(f"Best fitness {found.best_fitness[best]:.12g}, at {found.genotype[best]}\n")
    series = {"best fitness": found.best_fitness}
    if found.target is None:
        series["generation of the best"] = found.best_generation
    elif found.success.any():
        series["generations to the target"] = found.generations[found.success]
        series["evaluations to the target"] = found.evaluations[found.success]
    rows = [
        (name, *(f"{of(values):,.7g}" for of in (np.min, np.median, np.mean, np.max)))
        for name, values in series.items()
    ]
    headers = "", "least", "median", "mean", "most"
    print_table(headers, rows, headers[1:])
    if found.unfinished:
        print(f"\nUnfinished: {found.unfinished:,}. They missed the target; see --max-generations.")
    if found.nan_count.any():
        print(f"\n{counted(found.nan_count.sum(), 'evaluation')} gave NaN.")


def _with_traces(found: ju.Found, search: Any) -> ju.Found:
    """Trace the first few runs. They are the same runs in any batch."""
    n = found.best.shape[1]
    times = min(_TRACED_TIMES, _TRACED_NUMBERS // n)
    runs = max(1, min(len(found.best), _TRACED_RUNS, _TRACED_NUMBERS // (n * times)))
    every = -(-int(found.generations[:runs].max()) // times)
    return dataclasses.replace(found, trace=search(runs=runs, trace=every).trace)
