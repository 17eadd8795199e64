"""Time `load` on files of about a million rows or terms, beside pandas on the same bytes.

python -m experiments.benchmarks.reading [--seed 0] [case ...]
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import jax_umda as ju

from .timing import begin, timed

LOCI, TERMS, VARIABLES = 20, 10**6, 10**5


def genotypes(rng, joint=""):
    header = joint.join(f"g{i}" for i in range(LOCI)) if joint else "genotype"
    values = enumerate(rng.random(2**LOCI).tolist())
    return [f"{header},fitness", *(f"{joint.join(f'{i:0{LOCI}b}')},{x}" for i, x in values)]


def graph(rng):
    edges = rng.integers(1, VARIABLES, (TERMS, 2)).tolist()
    return [f"{VARIABLES} {TERMS}", *(f"{i} {j} 1" for i, j in edges)]


def clauses(rng):
    literals = rng.integers(1, VARIABLES, (TERMS, 3)) * rng.choice([-1, 1], (TERMS, 3))
    return [f"p cnf {VARIABLES} {TERMS}", *(f"{a} {b} {c} 0" for a, b, c in literals.tolist())]


CASES = {
    "genotypes": (genotypes, "csv"),
    "genes": (lambda rng: genotypes(rng, ","), "csv"),
    "graph": (graph, "maxcut"),
    "clauses": (clauses, "cnf"),
}


def row(name, seed, path):
    lines, format = CASES[name]
    path.write_text("\n".join(lines(np.random.default_rng(seed))))
    ours, _ = timed(lambda: ju.load(path, format), 2)
    peer, _ = timed(lambda: pd.read_csv(path, sep="," if format == "csv" else " ", skiprows=1), 2)
    return f"| {name} | {path.stat().st_size / 1e6:.0f} MB | {ours:.1f} s | {peer:.1f} s |"


def main():
    names, seed = begin(__doc__, CASES, "File | Size | load | pandas, unchecked")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            print(row(name, seed, Path(folder, name)), flush=True)


if __name__ == "__main__":
    main()
