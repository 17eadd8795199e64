"""Mutation and the Bayes prior."""

import jax
import numpy as np

import jax_umda as ju

from .claims import Claim, panels


def _onemax_attractor(n, rate, selection):
    """Under equation 7, by the exact map."""
    model = ju.Wright(
        ju.landscapes.onemax(n), selection=selection, mutation=ju.AdditiveMutation(rate)
    )
    return float(ju.simulate(model, np.full(n, 0.9), 1000, every=1000).p[-1, 0])


def onemax_attractors(study):
    """The attractors of OneMax."""
    p = _onemax_attractor(20, 1 / 20, ju.Proportionate())
    yield Claim("Proportionate, n = 20, rate 1/n", 2 / 3, p)
    yield Claim("The chance of the optimum there", 0.0032, p**20)
    for k, printed in ((1, 0.959), (0.5, 0.988)):
        both = ju.theory.rank_attractor(k / 64, 64), _onemax_attractor(64, k / 64, ju.Tournament())
        yield Claim(f"Tournament, n = 64, rate {k}/n: by the formula, and exactly", printed, both)


def limits_of_many_loci(study):
    """The Lemma and Theorem 1: the chance of the optimum with many loci."""
    figure, (lemma, theorem) = panels(1, 2, 10, 3.8)
    sizes = np.geomspace(4, 10**6, 60)
    for power, printed in ((1, 0), (2, 1 / np.e)):
        chances = ju.theory.optimum_chance(sizes**-power, sizes)
        lemma.semilogx(sizes, chances, label=f"rate $1/n^{power}$")
        yield Claim(f"Proportionate, rate 1/n^{power}, n = 10^6", printed, chances[-1])
    ks, n = np.linspace(0.125, 1.25, 10), study.size(256, 64)
    exact = np.array([_onemax_attractor(n, k / n, ju.Tournament()) ** n for k in ks])
    theorem.plot(ks, ju.theory.rank_optimum_chance_limit(ks), label="Theorem 1")
    theorem.plot(ks, exact, "o", label=f"the exact map, n = {n}")
    for k in (0.25, 0.5, 1):
        limit = ju.theory.rank_optimum_chance_limit(k)
        yield Claim(f"Tournament, rate {k}/n, n = {n}", limit, np.interp(k, ks, exact))
    lemma.set(title="Proportionate selection", xlabel="loci, n", ylabel="chance of the optimum")
    theorem.set(title="Tournaments, at the rate k / n", xlabel="k")
    for ax in (lemma, theorem):
        ax.legend(frameon=False)
    study.save(figure, "chance-of-the-optimum")


def attractors_under_a_prior(study):
    """Wright's function under a prior, with N = 1,000."""

    def model(r):
        return ju.Wright(ju.landscapes.wright(), mutation=ju.BayesPrior(r, 1000))

    weak, strong = (ju.fixed_points(model(r), searches=study.size(None, 1024)) for r in (20, 40))
    yield Claim("r = 20: the best attractor", (0.932256, 0.091466), weak[0].point[::2])
    yield Claim("r = 20: attractors", "2, on the slice", (weak.kind == "stable").sum())
    yield Claim("r = 40: the only attractor", (0.864838, 0.171577), strong.point[:, ::2])
    yield Claim(
        "r = 40: the chance of the optimum", 0.02, abs(strong[0].point - [0, 0, 1, 1]).prod()
    )
    if not study.quick:
        sweep = ju.continuation(model, 0, 40, starts=ju.Sobol(2**14), values=41)
        study.save(sweep.plot("r"), "prior")
        values = np.unique([round(event.value, 4) for event in sweep.bifurcations])
        yield Claim("Bifurcations", "one, between 20 and 40", values[values > 0])


def rule_of_thumb(study):
    """The rule of thumb: runs that solve LeadingOnes in 300 generations, with n = 32 and N = 3n."""
    n, land, tournament = 32, ju.landscapes.leading_ones(32), ju.Tournament()
    priors = {"0": 0, "1/n": 1 / n, "I M / n": ju.theory.rule_of_thumb(n, tournament).r, "M / n": 3}
    for name, r in priors.items():
        model = ju.UMDA(land, 3 * n, selection=tournament, mutation=ju.BayesPrior(r))
        found = ju.optimize(
            model, jax.random.key(0), runs=study.size(2000, 40), target=n, max_generations=300
        )
        yield Claim(f"r = {name}", "advised" if name == "1/n" else None, found.success.mean())
