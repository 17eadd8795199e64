"""The options that choose a model."""

import dataclasses
from typing import Annotated, Any

import jax_umda as ju

from .parsing import at_most_one, blame, one_or_many, option

_PANEL = "Mutation"


@dataclasses.dataclass
class ModelOptions:
    mutation: Annotated[
        str | None, option("The flip rate after selection, or one for each locus.", _PANEL, "RATE")
    ] = None
    back: Annotated[
        str | None, option("The rate from 1 to 0, if it differs from --mutation.", _PANEL, "RATE")
    ] = None
    prior: Annotated[float | None, option("The Bayes prior of equation 11.", _PANEL, "R")] = None
    prior_size: Annotated[
        float | None, option("The individuals that --prior is weighed against.", _PANEL, "N")
    ] = None
    additive_mutation: Annotated[
        str | None, option("The rate of equation 7, as printed.", _PANEL, "RATE")
    ] = None

    def build(self, land: "ju.Landscape") -> "ju.Model":
        return ju.Wright(land, mutation=self._rule(land))

    def _rule(self, land: "ju.Landscape") -> Any:
        flips = self.mutation or self.back
        at_most_one(mutation=flips, prior=self.prior, additive_mutation=self.additive_mutation)
        if (self.prior is None) != (self.prior_size is None):
            raise ju.InputError(
                "--prior and --prior-size go together: give both, as in 20 and 1000."
            )
        if self.prior is not None:
            with blame("--prior", f"{self.prior:g} --prior-size {self.prior_size:g}"):
                return ju.BayesPrior(self.prior, self.prior_size)
        if self.additive_mutation is not None:
            with blame("--additive-mutation", self.additive_mutation):
                return _fitting(ju.AdditiveMutation(one_or_many(self.additive_mutation)), land)
        with blame("--mutation", self.mutation):
            rule = _fitting(ju.Mutation(one_or_many(self.mutation or "0")), land)
        if self.back is None:
            return rule
        with blame("--back", self.back):
            return _fitting(ju.Mutation(rule.rate, one_or_many(self.back)), land)


def _fitting(rule: Any, land: "ju.Landscape") -> Any:
    rule.affine(land.alleles)
    return rule
