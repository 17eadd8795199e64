"""On a GPU: check `basin_map` against the CPU, and time it beside its peers.

python -m experiments.benchmarks.gpu [--seed 0] [case ...]
"""

import jax
import numpy as np

import jax_umda as ju

from . import peers
from .cases import CASES
from .gpu_peers import near_corner_kernel
from .timing import begin, timed

SCALE, CHECKED = 16, 2**13
"""How many times the CPU benchmark's starts are timed, and how many are compared with the CPU."""


def limits(model, starts):
    basins = ju.basin_map(model, starts)
    return np.where((basins.labels < 0)[:, None], -1, basins.attractors.point[basins.labels])


def share_that_differs_from_cpu(model, starts):
    with jax.default_device(jax.devices("cpu")[0]):
        on_cpu = limits(model, starts)
    return 1 - np.isclose(limits(model, starts), on_cpu, equal_nan=True).all(1).mean()


def peer_rates(land, starts):
    """Starts a second of a CUDA kernel and of a plain `vmap`, with the starts on the device."""
    kernel, plain = near_corner_kernel(land, starts), peers.plain_vmap(land)
    with jax.enable_x64(True):
        few = jax.device_put(starts[: 2**20])
        plain_seconds, _ = timed(lambda: plain(few).block_until_ready())
    return len(starts) / timed(kernel)[0], len(few) / plain_seconds


def row(name, seed):
    case = CASES[name](seed)
    model, land, count = case.model, case.model.landscape, SCALE * case.starts
    starts = np.random.default_rng(seed).random((min(count, 2**26 // land.n_loci), land.n_loci))
    first, _ = timed(lambda: ju.basin_map(model, ju.Sobol(count), shares_only=True), 1)
    seconds, _ = timed(lambda: ju.basin_map(model, ju.Sobol(count), shares_only=True), 2)
    has_peers = isinstance(land, ju.Pairwise) and "mutation" not in name and "glass" not in name
    others = [f"{rate:.3g}" for rate in peer_rates(land, starts)] if has_peers else ["", ""]
    differs = share_that_differs_from_cpu(model, starts[:CHECKED])
    return name, f"{count / seconds:.3g}", *others, f"{first - seconds:.1f} s", f"{differs:.2%}"


def main():
    print(jax.devices("gpu")[0].device_kind)
    columns = "Case | Starts/s | CUDA kernel | Plain vmap | Compile | Differs from CPU"
    names, seed = begin(__doc__, CASES, columns)
    for name in names:
        print("| " + " | ".join(row(name, seed)) + " |", flush=True)


if __name__ == "__main__":
    main()
