"""The paper on EBT, and its link to the other."""

import jax
import numpy as np
from matplotlib.ticker import MaxNLocator

import jax_umda as ju

from .claims import Claim, panels

LAND = ju.Table([[1, 2], [3, 10]])
NEAL = np.array([-1.48, -1.40, -1.16, -1.08, -1.02, 0.14, 0.51, 0.53, 0.78])


def _last_draws(model, chains, warmup, **options):
    return ju.sample(model, jax.random.key(0), draws=1, chains=chains, warmup=warmup, **options)


def stationary_law(study):
    """EBT's stationary law, on f = (1, 2, 3, 10)."""
    model, chains = ju.EBT(LAND, 3), study.size(2**21, 2**14)
    law, genomes = ju.theory.stationary_law(model).ravel(), _last_draws(model, chains, 300).genomes
    seen = np.bincount(genomes.reshape(chains, -1) @ 2 ** np.arange(6)[::-1], minlength=64) / chains
    figure, ax = panels(1, 1, 4.8, 4.5)
    ax.loglog([law.min(), 1], [law.min(), 1], color="0.6", lw=1)
    ax.loglog(law, seen, "o", alpha=0.6)
    ax.set(
        xlabel="Theorem 1", ylabel=f"share of {chains:,} chains", title="Every population of three"
    )
    study.save(figure, "ebt-law")
    yield Claim("Total variation between the draws and Theorem 1", 0, abs(seen - law).sum() / 2)
    moves = [
        ju.theory.exact_chain(ju.EBT(LAND, 1, rule=x)).transition[0, 3]
        for x in ("metropolis", None)
    ]
    yield Claim("One member: the chance of 00 to 11", f"Metropolis's, {moves[0]:g}", moves[1])


def wright_fisher(study):
    """Wright-Fisher's mean log fitness, less EBT's."""

    def both(land, size, urn):
        models = (kind(land, size, breeder=urn) for kind in (ju.WrightFisher, ju.EBT))
        return [ju.theory.exact_chain(model).mean_log_fitness for model in models]

    sizes = range(1, study.size(6, 3))
    means = np.array([both(LAND, size, ju.Urn()) for size in sizes])
    figure, ax = panels(1, 1, 5.5, 3.8)
    ax.plot(sizes, means, "o-", label=["Wright-Fisher", "EBT"])
    ax.set(xlabel="members", ylabel="stationary mean log fitness")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    study.save(figure, "wright-fisher")
    for size, (first, second) in zip(sizes, means, strict=True):
        yield Claim(f"f = (1, 2, 3, 10), N = {size}", "below 0", first - second)
    first, second = both(ju.Table([[300, 1], [1, 500]]), 1, ju.Urn([[0.001, 0.003], [0.001, 0.01]]))
    yield Claim("f = (300, 1, 1, 500), N = 1, rare mutation", "below 0", first - second)


def neals_clusters(study):
    """Neal's nine points."""
    likelihood = ju.MemberFitness(lambda mean, y: -0.5 * ((y - mean) / 0.1) ** 2, NEAL)
    model = ju.EBT(likelihood, len(NEAL), breeder=ju.DirichletProcess(jax.random.normal))
    drawn = _last_draws(model, study.size(2**15, 2**8), study.size(20_000, 5000))
    figure, (counts, means) = panels(1, 2, 10, 3.8)
    counts.bar(range(1, 10), np.bincount(drawn.clusters[:, 0], minlength=10)[1:] / drawn.chains)
    counts.set(xlabel="clusters", ylabel="posterior probability", xticks=range(1, 10))
    means.violinplot(drawn.genomes[:, 0], showextrema=False)
    means.plot(range(1, 10), NEAL, "k.", label="the point")
    means.set(xlabel="point", ylabel="its cluster's mean", xticks=range(1, 10))
    means.legend(frameon=False)
    study.save(figure, "clusters")
    yield Claim("The mean number of clusters, which is exactly 4.4715", None, drawn.clusters.mean())


def link_between_the_papers(study):
    """EBT's mean predictive on Wright's function with r = N / 50, beside equation 11."""
    land, near_best = ju.landscapes.wright(), [0.9, 0.9, 0.1, 0.1]
    for size in study.size((100, 1000), (100,)):
        model = ju.EBT(land, size, breeder=ju.Urn(size / 50))
        start = model.genomes(model.init(near_best))
        drawn = _last_draws(
            model, study.size(2048, 128), 60 * size, start=start, summaries_only=True
        )
        yield Claim(f"N = {size:,}", None, drawn.predictive.reshape(-1, 2, 2).mean((0, 2)))
    limit = ju.simulate(
        ju.Wright(land, mutation=ju.BayesPrior(20, 1000)), near_best, 500, every=500
    )
    yield Claim("Equation 11", (0.932256, 0.091466), limit.p[-1, ::2])
