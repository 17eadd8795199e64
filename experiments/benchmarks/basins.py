"""Time `basin_map` beside its peers, in float64, on one core and on two.

python -m experiments.benchmarks.basins [--seed 0] [case ...]
"""

import jax
import numpy as np

import jax_umda as ju

from . import peers
from .cases import CASES, near_corner_loop
from .timing import begin, pinned, timed

PEER_SECONDS = 1.0


def time_ours(name, seed):
    case = CASES[name](seed)
    starts = np.random.default_rng(seed).random((case.starts, case.model.landscape.n_loci))
    jax.clear_caches()
    first, _ = timed(lambda: ju.basin_map(case.model, starts), 1)
    seconds, basins = timed(lambda: ju.basin_map(case.model, starts))
    return case, starts, basins, len(starts) / seconds, first - seconds


def disagreement(basins, ends):
    """The share of the peer's corners that contradict a label."""
    labels = basins.labels[: len(ends)]
    genomes = basins.attractors.genome[labels]
    return np.mean(((genomes != ends) & (genomes >= 0)).any(1) & (labels >= 0))


def on_one_core(name, seed):
    case, starts, basins, rate, compiling = time_ours(name, seed)
    case.peer(starts[:1])
    trial, _ = timed(lambda: case.peer(starts[:64]), 1)
    sample = starts[: max(1000, int(64 * PEER_SECONDS / trial))]
    seconds, (ends, _) = timed(lambda: case.peer(sample), 3 if trial < 0.1 else 1)
    peer_rate, notes = len(sample) / seconds, []
    if name == "wright":
        with jax.enable_x64(True):
            plain, few = peers.plain_vmap(case.model.landscape), starts[: 2**14]
            seconds, _ = timed(lambda: plain(few).block_until_ready())
        notes.append(f"{rate * seconds / len(few):.0f}x a plain vmap of scan")
    if name.startswith("spin-glass"):
        data = peers.pairwise_data(case.model.landscape)
        hasty, _ = near_corner_loop(peers.pairwise_slope)(data, sample, np.zeros((2, 1)))
        notes.append(f"stopping near a corner is wrong for {disagreement(basins, hasty):.1%}")
    if basins.unfinished:
        notes.append(f"{basins.unfinished} unfinished")
    return case.target, rate, peer_rate, compiling, disagreement(basins, ends), "; ".join(notes)


def on_two_cores(name, seed):
    return time_ours(name, seed)[3]


def main():
    columns = "Case | Starts/s | Numba | Ratio | Target | 2 cores | Compile | Numba differs |"
    names, seed = begin(__doc__, CASES, columns)
    for name in names:
        target, rate, peer, compiling, differs, notes = pinned(1, on_one_core, name, seed)
        scaling = pinned(2, on_two_cores, name, seed) / rate
        print(
            f"| {name} | {rate:.3g} | {peer:.3g} | {rate / peer:.1f}x | {target}x | {scaling:.2f}x "
            f"| {compiling:.1f} s | {differs:.2%} | {notes} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
