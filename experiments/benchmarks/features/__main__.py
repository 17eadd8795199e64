"""Time every feature, cold and warm, beside the program that a user would write instead.

python -m experiments.benchmarks.features [--seed 0] [feature ...]
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ..timing import begin
from .catalogue import FEATURES

COLUMNS = "Feature | Size | Warm | Plain | Ratio | Cold | Plain | Command | Cold | MB"


def in_new_process(folder, *arguments):
    """The time at which it began, and what it printed. Its compilation cache is in `folder`."""
    env = os.environ | {"XDG_CACHE_HOME": str(folder), "PYTHONPATH": str(Path.cwd())}
    began, line = time.time(), [sys.executable, "-m", *arguments]
    return began, subprocess.check_output(line, cwd=folder, env=env)


def time_function(folder, module, name, size):
    """The seconds from the start of Python to a first result, those of a later call, and MB."""
    began, printed = in_new_process(folder, f"{__package__}.child", module, name, str(size))
    first, warm, megabytes = json.loads(printed)
    return first - began, warm, megabytes


def time_command(folder, line):
    began, _ = in_new_process(folder, "jax_umda", *line.split())
    return time.time() - began


def rounded(number):
    return f"{float(f'{number:.2g}'):,g}"


def row(name, size, seed, folder):
    feature = FEATURES[name]
    arrays = feature.make(np.random.default_rng(seed), size, folder)
    (folder / "plain.pickle").write_bytes(pickle.dumps(arrays))
    cold, warm, megabytes = time_function(folder, "ours", name, size)
    plain_cold, plain, _ = time_function(folder, f"in_{feature.plain.lower()}", name, size)
    figures = [*map(rounded, (1e3 * warm, 1e3 * plain, plain / warm, cold, plain_cold)), "", ""]
    for turn in (1, 2) if feature.command else ():
        figures[-turn] = rounded(time_command(folder, feature.command.format(size=size, turn=turn)))
    heading = f"{name}: {feature.unit}; {feature.plain}" if size == feature.sizes[0] else ""
    return [heading, f"{size:,}", *figures, f"{megabytes:,.0f}"]


def main():
    names, seed = begin(__doc__, FEATURES, COLUMNS)
    for name in names:
        for size in FEATURES[name].sizes:
            with tempfile.TemporaryDirectory() as folder:
                print(f"| {' | '.join(row(name, size, seed, Path(folder)))} |", flush=True)


if __name__ == "__main__":
    main()
