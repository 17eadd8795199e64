"""Time the gradient of `simulate` in every coefficient, beside finite differences.

python -m experiments.benchmarks.gradients [--seed 0] [case ...]
"""

import equinox as eqx
import jax
import numpy as np

import jax_umda as ju

from .timing import begin, pinned, timed

SIZES = (4, 1, 200), (4, 1024, 200), (4, 1, 10**5), (64, 1, 200), (64, 256, 200), (64, 1, 10**5)
"""Loci, starts and steps."""
CASES = {"x".join(map(str, size)): size for size in SIZES}


def row(n, starts, steps, seed):
    jax.config.update("jax_enable_x64", True)
    land = ju.landscapes.wright() if n == 4 else ju.landscapes.hopfield(n, seed=seed)
    p0 = np.random.default_rng(seed).random((starts, n))

    def fitness(land, p0):
        run = ju.simulate(ju.Wright(land, mutation=0.001), p0, steps, every=steps)
        return run.mean_fitness[:, -1].mean()

    forward, gradient = (jax.jit(f).lower(land, p0).compile() for f in (fitness, jax.grad(fitness)))
    once, both = (
        timed(lambda f=f: jax.block_until_ready(f(land, p0)), 5)[0] for f in (forward, gradient)
    )
    nudged = [eqx.tree_at(lambda x: x.linear, land, land.linear + 1e-6 * e) for e in np.eye(n)[:4]]
    each = timed(lambda: [float(forward(x, p0)) for x in nudged])[0] / len(nudged)
    differences = each * (n * (n + 1) // 2 + 1)
    memory = gradient.memory_analysis().temp_size_in_bytes / 2**20
    return (
        f"| {n} | {starts:,} | {steps:,} | {1e3 * once:.3g} ms | {both / once:.1f} "
        f"| {differences / once:,.0f} | {memory:.2f} MiB |"
    )


def main():
    columns = "Loci | Starts | Steps | Forward | Gradient | Differences | Gradient's memory"
    names, seed = begin(__doc__, CASES, columns)
    for name in names:
        print(pinned(1, row, *CASES[name], seed), flush=True)


if __name__ == "__main__":
    main()
