"""On a GPU: check every model against the CPU, and time it beside its peers, in ten minutes.

python -m experiments.benchmarks.gpu [--seed 0] [case ...]

Without a GPU it rehearses on the CPU, at a small size and without the CUDA kernel.
"""

import functools
import os
import time

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # CuPy needs memory too.

import jax
import numpy as np

import jax_umda as ju

from . import peers
from .cases import CASES
from .timing import begin, timed

CHECKED = 2**11
SECONDS_A_CASE, SECONDS_IN_ALL = 1.0, 540
DEVICE, CPU = jax.devices()[0], jax.devices("cpu")[0]
ON_GPU = DEVICE.platform == "gpu"


def rate(work, count):
    """Items a second, at the first size from `count` up that takes long enough to time."""
    while True:
        work(count)
        seconds, done = timed(functools.partial(work, count), 1)
        if seconds > SECONDS_A_CASE:
            return done / seconds
        count *= 16 if seconds < SECONDS_A_CASE / 3 else 3


def differs_from_cpu(outcomes):
    with jax.default_device(CPU):
        on_cpu = outcomes()
    return 1 - np.isclose(outcomes(), on_cpu, equal_nan=True).all(1).mean()


def peer_rates(land, seed):
    """Starts a second of a CUDA kernel and of a plain `vmap`, with the starts on the device."""
    starts = np.random.default_rng(seed).random(
        (2 ** (27 if ON_GPU else 16) // land.n_loci, land.n_loci)
    )
    plain = peers.plain_vmap(land)
    with jax.enable_x64(True):
        few = jax.device_put(starts[: 2**20])
        plain_rate = len(few) / timed(lambda: plain(few).block_until_ready())[0]
    if not ON_GPU:
        return None, plain_rate
    from .gpu_peers import near_corner_kernel

    return len(starts) / timed(near_corner_kernel(land, starts))[0], plain_rate


def map_row(model, seed):
    def limits():
        basins = ju.basin_map(model, ju.Sobol(CHECKED, seed))
        return np.where((basins.labels < 0)[:, None], -1, basins.attractors.point[basins.labels])

    def work(count):
        return ju.basin_map(model, ju.Sobol(count, seed), shares_only=True).count

    plain = isinstance(model.selection, ju.Proportionate) and not model.mutation.rate
    others = (
        peer_rates(model.landscape, seed)
        if plain and isinstance(model.landscape, ju.Pairwise)
        else (None, None)
    )
    return "starts", rate(work, 8 * CHECKED), *others, differs_from_cpu(limits)


def finite_row(model, seed):
    def work(runs):
        return ju.optimize(model, jax.random.key(seed), runs=runs, max_generations=50)

    speed = rate(lambda runs: work(runs).generations.sum(), 64)
    return "generations", speed, None, None, differs_from_cpu(lambda: work(64).best)


def breeding_row(model, seed):
    def work(chains):
        return ju.sample(model, jax.random.key(seed), draws=1, chains=chains, warmup=199)

    speed = rate(lambda chains: 200 * work(chains).chains, 1024)
    return "steps", speed, None, None, differs_from_cpu(lambda: work(64).genomes.reshape(64, -1))


def of_case(name):
    return lambda seed: map_row(CASES[name](seed).model, seed)


WRIGHT, ONEMAX = ju.landscapes.wright(), ju.landscapes.onemax(200)
ROWS = {
    **{name: of_case(name) for name in ("wright", "wright-mutation", "hopfield-16", "hopfield-64")},
    "umda": functools.partial(finite_row, ju.UMDA(ONEMAX, 200)),
    "ebt": functools.partial(breeding_row, ju.EBT(ju.landscapes.spin_glass(32), 16)),
    "wright-fisher": functools.partial(breeding_row, ju.WrightFisher(WRIGHT, 8)),
    "pbil": functools.partial(finite_row, ju.PBIL(ONEMAX, 200)),
    "compact-ga": functools.partial(finite_row, ju.CompactGA(ONEMAX, 50)),
    "fda": functools.partial(finite_row, ju.FDA(ju.landscapes.traps(30), 200)),
    "tournament": functools.partial(map_row, ju.Wright(WRIGHT, selection=ju.Tournament())),
    "truncation": functools.partial(map_row, ju.Wright(WRIGHT, selection=ju.Truncation())),
    **{name: of_case(name) for name in ("table-5", "nk-32")},
}


def main():
    print(DEVICE.device_kind)
    begun, columns = (
        time.monotonic(),
        "Case | Unit | A second | CUDA kernel | Plain vmap | Differs from CPU",
    )
    names, seed = begin(__doc__, ROWS, columns)
    for name in names:
        if time.monotonic() - begun > SECONDS_IN_ALL:
            print(f"| {name} | not reached in time |")
            continue
        with jax.default_device(DEVICE):
            unit, *rates, differs = ROWS[name](seed)
        figures = " | ".join("" if x is None else f"{x:.3g}" for x in rates)
        print(f"| {name} | {unit} | {figures} | {differs:.2%} |", flush=True)


if __name__ == "__main__":
    main()
