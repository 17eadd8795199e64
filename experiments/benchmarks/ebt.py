"""Time `sample` beside a Numba loop, on one core.

python -m experiments.benchmarks.ebt [--seed 0] [case ...]
"""

import jax
import numba
import numpy as np

import jax_umda as ju

from .peers import pairwise_data
from .timing import begin, pinned, timed

R = 0.5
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


@numba.njit(fastmath=True)
def pairwise_fitness(offset, linear, coupling, x):
    total = offset
    for i in range(len(x)):
        field = 0.0
        for j in range(len(x)):
            field += coupling[i, j] * x[j]
        total += x[i] * (linear[i] + 0.5 * field)
    return total


@numba.njit(fastmath=True)
def scalar_loop(rng, offset, linear, coupling, size, chains, steps):
    """Algorithm 1, with running counts and each member's 1 / f kept."""
    n = len(linear)
    means, child, odds = np.zeros(chains), np.zeros(n), np.zeros(size)
    for chain in range(chains):
        members = (rng.random((size, n)) < 0.5) * 1.0
        counts = members.sum(0)
        for slot in range(size):
            odds[slot] = 1 / pairwise_fitness(offset, linear, coupling, members[slot])
        for _ in range(steps):
            for i in range(n):
                child[i] = rng.random() * (size + 2 * R) < counts[i] + R
            own = 1 / pairwise_fitness(offset, linear, coupling, child)
            mark = rng.random() * (odds.sum() + own)
            for slot in range(size):
                mark -= odds[slot]
                if mark < 0:
                    for i in range(n):
                        counts[i] += child[i] - members[slot, i]
                        members[slot, i] = child[i]
                    odds[slot] = own
                    break
        means[chain] = -np.log(odds).mean()
    return means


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
    seconds, means = timed(
        lambda: scalar_loop(np.random.default_rng(seed), *data, size, chains, steps), 4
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
