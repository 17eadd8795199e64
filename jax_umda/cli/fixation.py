"""What the `basins` command does for a finite population."""

from typing import Any

import jax_umda as ju

from .model_options import described
from .output import (
    OutputOptions,
    commonest,
    counted,
    plain,
    print_json,
    print_table,
    progress_bar,
    rows_of,
)
from .parsing import blame, random_key

REPLICATES = 32

_FIELDS = "genotype", "fitness", "is_peak", "fraction", "fraction_interval"


def report_fixation(
    model: ju.FiniteModel,
    starts: Any,
    seed: int,
    replicates: int | None,
    max_steps: int | None,
    output: OutputOptions,
) -> None:
    key, replicates = random_key(seed), REPLICATES if replicates is None else replicates
    budget: Any = {} if max_steps is None else {"max_generations": max_steps}
    with (
        blame("--population", f"{model.population} --replicates {replicates}"),
        progress_bar("runs") as progress,
    ):
        fixed = ju.fixation_map(
            model, starts, key, replicates=replicates, progress=progress, **budget
        )
    if output.as_json:
        totals = {name: getattr(fixed, name) for name in ("replicates", "unfinished", "device")}
        odds = {"probability": plain(fixed.probability)} if isinstance(starts, ju.Grid) else {}
        print_json({"genotypes": rows_of(fixed, _FIELDS), **totals, **odds})
    else:
        _print_summary(fixed)
    output.save(fixed.plot)


def _print_summary(fixed: ju.FixationMap) -> None:
    shown, total = commonest(fixed.fraction), len(fixed.genomes)
    print(described(fixed.model))
    runs = counted(fixed.labels.size, "run")
    print(f"{counted(total, 'genotype')} fixed in {runs}, on {fixed.device}\n")
    rows = [
        (name, "yes" if peak else "no", f"{fitness:.6g}", f"{share:.4%}", f"{a:.2%} to {b:.2%}")
        for name, fitness, peak, share, (a, b) in zip(
            *(getattr(fixed, field)[shown] for field in _FIELDS), strict=True
        )
    ]
    headers = "genotype", "peak", "fitness", "share", "95% interval"
    print_table(headers, rows, headers[2:])
    if total > len(shown):
        print(f"\nThese are the {len(shown)} commonest; --json lists all.")
    if fixed.unfinished:
        print(f"\nUnfinished: {fixed.unfinished:,}. These runs had not fixed; see --max-steps.")
