"""Time `sample` beside a Numba loop, on one core.

python -m experiments.benchmarks.ebt [--seed 0] [case ...]
"""

import jax
import numpy as np

import jax_umda as ju

from .peers import ebt_loop, pairwise_data
from .timing import begin, pinned, timed

CASES = {
    "1024-chains": (32, 16, 1024, 10_000),
    "4-chains": (32, 16, 4, 200_000),
    "1-chain": (32, 16, 1, 500_000),
    "40-loci": (40, 12, 1024, 10_000),
    "4-loci": (4, 4, 1024, 20_000),
    "200-members": (32, 200, 256, 20_000),
    "128-loci": (128, 16, 256, 2_000),
}
"""The loci, members, chains and steps."""


def ours(name, seed):
    n, size, chains, steps = CASES[name]
    model, key = ju.EBT(ju.landscapes.spin_glass(n, seed), size), jax.random.key(seed)
    seconds, drawn = timed(
        lambda: ju.sample(model, key, draws=1, chains=chains, warmup=steps - 1), 4
    )
    return 1e9 * seconds / (chains * steps), drawn.mean_log_fitness.mean()


def both(name, seed):
    n, size, chains, steps = CASES[name]
    data = pairwise_data(ju.landscapes.spin_glass(n, seed))
    seconds, (means, _) = timed(
        lambda: ebt_loop(np.random.default_rng(seed), *data, size, chains, steps - 1, 1, 1), 4
    )
    return *ours(name, seed), 1e9 * seconds / (chains * steps), means.mean()


def main():
    columns = "Loci | Members | Chains | ns a step | Numba | Ratio | Two cores | Mean log f, both"
    names, seed = begin(__doc__, CASES, columns)
    for name in names:
        one, our_mean, peer, peer_mean = pinned(1, both, name, seed)
        two, _ = pinned(2, ours, name, seed)
        sizes = " | ".join(f"{x:,}" for x in CASES[name][:3])
        print(
            f"| {sizes} | {one:,.0f} | {peer:,.0f} | {peer / one:.2f}x | {one / two:.2f}x "
            f"| {our_mean:.3f}, {peer_mean:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
