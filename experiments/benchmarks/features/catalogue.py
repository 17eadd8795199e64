"""The features: their sizes, their random inputs, and their commands.

An input is left in a folder, as `land.npz` or `input.*`. The plain program gets it as arrays.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import jax_umda as ju

from ..peers import pairwise_data


class Feature(NamedTuple):
    make: Callable
    sizes: tuple[int, int, int]
    unit: str
    plain: str
    command: str = ""


def saved(landscape, arrays):
    def make(rng, size, folder):
        ju.save(land := landscape(rng, size), folder / "land.npz")
        return arrays(land)

    return make


def pairwise(n):
    """One plus the squares of three random traits of the spins `2 x - 1`."""

    def landscape(rng, _):
        traits = rng.normal(size=(3, n))
        weights = traits.T @ traits / n
        return ju.Pairwise(-4 * weights.sum(0), 4 * weights, 1 + weights.sum())

    return saved(landscape, pairwise_data)


def table(n=None):
    def landscape(rng, size):
        return ju.Table(rng.lognormal(0, 0.4, (2,) * (n or size.bit_length() - 1)))

    return saved(landscape, lambda land: land.table)


def additive(n):
    return saved(lambda rng, _: ju.Additive(rng.uniform(0.5, 1, n)), lambda land: land.linear)


def blocks(rng, size, folder):
    """Twelve factors of four loci each, which share none."""
    tables = rng.random((12, 2, 2, 2, 2))
    ju.save(ju.Factors(48, np.arange(48).reshape(12, 4), tables), folder / "land.npz")
    return tables.reshape(12, 16)


def graph(rng, n, edges, folder):
    ends = np.sort(rng.integers(n, size=(edges, 2)))
    lines = (f"{i + 1} {j + 1} 1" for i, j in ends.tolist())
    (folder / "input.txt").write_text("\n".join([f"{n} {edges}", *lines]))
    return n, ends


def formula(rng, n, clauses, folder):
    loci = (
        rng.integers(n, size=(clauses, 1)) + rng.integers(1, n // 2, (clauses, 3)).cumsum(1)
    ) % n
    literals = (loci + 1) * rng.choice([-1, 1], loci.shape)
    lines = (f"{a} {b} {c} 0" for a, b, c in literals.tolist())
    (folder / "input.cnf").write_text("\n".join([f"p cnf {n} {clauses}", *lines]))
    return n, literals


def sheet(rng, size, folder):
    n = size.bit_length() - 1
    rows = (f"{g:0{n}b},{x:.6f}" for g, x in enumerate(rng.random(size).tolist()))
    (folder / "input.csv").write_text("\n".join(["genotype,fitness", *rows]))


def counts(rng, size, folder):
    """Reads of 6 loci at 11 times, in each of `size` replicates."""
    model = ju.Wright(ju.Additive(rng.normal(0, 0.05, 6), 1.0))
    run = ju.simulate(model, rng.uniform(0.2, 0.8, (size, 6)), 50, every=5)
    reads = rng.binomial(500, run.p)
    rows = (f"{r},{5 * t},{i},{x},500" for (r, t, i), x in np.ndenumerate(reads))
    (folder / "input.csv").write_text("\n".join(["replicate,generation,locus,count,depth", *rows]))


_STARTS, _FEWER = (1000, 10**5, 10**6), (1000, 10**4, 10**5)
_BASINS = "basins land.npz --samples {size}"
_OPTIMIZE = "optimize land.npz --runs {size} --max-generations"
_SAMPLE = "sample land.npz --population 12"

FEATURES = {
    "orbit": Feature(
        pairwise(12),
        (100, 10**4, 10**5),
        "steps",
        "NumPy",
        "simulate land.npz --mutation 0.001 --steps {size}",
    ),
    "orbits": Feature(pairwise(12), (100, 10**4, 10**5), "starts", "NumPy"),
    "finite-orbit": Feature(
        additive(60),
        (100, 10**3, 10**4),
        "steps",
        "NumPy",
        "simulate land.npz --population 100 --margins 1/n --steps {size}",
    ),
    "basins": Feature(pairwise(8), _STARTS, "starts", "Numba", _BASINS),
    "basins-rugged": Feature(pairwise(12), (100, 1000, 10**4), "starts", "Numba", _BASINS),
    "basins-grid": Feature(
        table(6),
        (32, 256, 810),
        "cells a side",
        "Numba",
        "basins land.npz --axis 1 --axis 2 --base 0.4 --size {size}",
    ),
    "basins-mutation": Feature(
        pairwise(12), _STARTS, "starts", "Numba", _BASINS + " --mutation 0.002"
    ),
    "basins-tournament": Feature(
        table(6), _STARTS, "starts", "Numba", _BASINS + " --selection tournament"
    ),
    "basins-truncation": Feature(
        table(6), _STARTS, "starts", "Numba", _BASINS + " --selection truncation"
    ),
    "basins-linked": Feature(table(4), _FEWER, "starts", "NumPy", _BASINS + " --outcrossing 0.5"),
    "basins-sat": Feature(
        lambda rng, _, folder: formula(rng, 16, 70, folder),
        (10, 100, 1000),
        "starts",
        "Numba",
        "basins input.cnf --samples {size}",
    ),
    "store": Feature(
        pairwise(8), (1000, 10**6, 10**7), "starts", "Numba", _BASINS + " --out {turn}.zarr"
    ),
    "fixation": Feature(table(5), (10, 300, 3000), "starts", "NumPy", _BASINS + " --population 40"),
    "umda": Feature(
        additive(150),
        (1, 30, 300),
        "runs",
        "NumPy",
        _OPTIMIZE + " 100 --population 100 --margins 1/n",
    ),
    "pbil": Feature(
        additive(150),
        (1, 30, 300),
        "runs",
        "NumPy",
        _OPTIMIZE + " 100 --population 100 --algorithm pbil",
    ),
    "cga": Feature(
        additive(150), (1, 30, 300), "runs", "NumPy", _OPTIMIZE + " 2000 --algorithm cga:100"
    ),
    "fda": Feature(
        blocks,
        (1, 30, 300),
        "runs",
        "NumPy",
        _OPTIMIZE + " 50 --population 200 --algorithm fda --mutation 0",
    ),
    "max-cut": Feature(
        lambda rng, _, folder: graph(rng, 500, 8000, folder),
        (10, 100, 1000),
        "steps",
        "NumPy",
        "optimize input.txt --format maxcut --population 500 --margins 1/n "
        "--max-generations {size}",
    ),
    "ask-tell": Feature(additive(60), (10, 300, 3000), "steps", "NumPy"),
    "sample": Feature(
        pairwise(20), (100, 10**4, 10**5), "draws", "Numba", _SAMPLE + " --draws {size}"
    ),
    "sample-chains": Feature(
        pairwise(20),
        (16, 256, 2560),
        "chains",
        "Numba",
        _SAMPLE + " --draws 100 --thin 50 --chains {size}",
    ),
    "wright-fisher": Feature(
        pairwise(20),
        (100, 10**4, 10**5),
        "draws",
        "NumPy",
        _SAMPLE + " --wright-fisher --thin 1 --draws {size}",
    ),
    "fixed-points": Feature(
        pairwise(5),
        (100, 3000, 30000),
        "searches",
        "NumPy",
        "fixed-points land.npz --mutation 0.01 --searches {size}",
    ),
    "sweep": Feature(
        pairwise(4),
        (100, 4000, 40000),
        "starts",
        "NumPy",
        "sweep land.npz --from 0.001 --to 0.1 --samples {size}",
    ),
    "equilibrium": Feature(pairwise(8), (1, 300, 3000), "starts", "NumPy"),
    "gradient": Feature(pairwise(8), (1, 300, 3000), "starts", "NumPy"),
    "share-gradient": Feature(pairwise(4), (16, 64, 202), "cells a side", "Numba"),
    "best-rate": Feature(pairwise(6), (10, 100, 1000), "steps", "NumPy"),
    "fit": Feature(counts, (1, 6, 60), "replicates", "NumPy", "fit input.csv"),
    "read-table": Feature(sheet, (2**6, 2**17, 2**20), "rows", "NumPy", "info input.csv"),
    "read-graph": Feature(
        lambda rng, size, folder: graph(rng, size // 10, size, folder),
        _STARTS,
        "edges",
        "NumPy",
        "info input.txt --format maxcut",
    ),
    "read-formula": Feature(
        lambda rng, size, folder: formula(rng, size // 4, size, folder),
        _STARTS,
        "clauses",
        "NumPy",
        "info input.cnf",
    ),
    "describe": Feature(table(), (2**6, 2**17, 2**20), "genotypes", "NumPy", "info land.npz"),
    "entropy": Feature(lambda *_: None, (64, 1024, 3240), "cells a side", "NumPy"),
}
