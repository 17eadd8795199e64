"""Time a map into a store, beside the same slice in memory, each in a process of its own.

python -m experiments.benchmarks.store [--seed 0] [case ...]
"""

import os
import resource
import tempfile
from pathlib import Path

import jax_umda as ju

from .timing import begin, pinned, timed

IN_MEMORY = 2**28
"""The most starts whose labels the comparison keeps."""

CASES = {
    "tied": (2**32, lambda count, seed: ju.Grid([(0, 1), (2, 3)], round(count**0.5))),
    "sobol": (2**28, ju.Sobol),
}


def measure(name, count, seed, folder):
    """Starts a second after a first small map, and the process's peak memory in bytes."""
    model, starts = ju.Wright(ju.landscapes.wright()), CASES[name][1]
    ju.basin_map(model, starts(2**20, seed))
    if folder:
        seconds, _ = timed(lambda: ju.cluster.run(model, starts(count, seed), folder), 1)
    else:
        seconds, _ = timed(lambda: ju.basin_map(model, starts(count, seed)), 1)
    return count / seconds, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main():
    columns = "Starts | Count | Starts/s | In memory | Ratio | Peak memory | On disk"
    names, seed = begin(__doc__, CASES, columns)
    for name in names:
        count, cores = CASES[name][0], os.cpu_count()
        plain, _ = pinned(cores, measure, name, min(count, IN_MEMORY), seed, None)
        with tempfile.TemporaryDirectory() as folder:
            rate, peak = pinned(cores, measure, name, count, seed, folder)
            size = sum(file.stat().st_size for file in Path(folder).rglob("*"))
        print(
            f"| {name} | {count:,} | {rate:.3g} | {plain:.3g} | {rate / plain:.0%} "
            f"| {peak / 1e6:,.0f} MB | {size / 1e6:,.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
