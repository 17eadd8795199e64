"""The options that choose a mutation rule."""

import dataclasses
from typing import Annotated, Any

import jax_umda as ju

from .parsing import at_most_one, blame, option, rates

_PANEL = "Mutation"


@dataclasses.dataclass
class MutationOptions:
    mutation: Annotated[
        str | None,
        option(
            "The flip rate after selection, such as 1/n, or one for each locus.", _PANEL, "RATE"
        ),
    ] = None
    back: Annotated[
        str | None, option("The rate from 1 to 0, if it differs from --mutation.", _PANEL, "RATE")
    ] = None
    prior: Annotated[float | None, option("The Bayes prior of equation 11.", _PANEL, "R")] = None
    prior_size: Annotated[
        float | None,
        option("The individuals that --prior is weighed against; else the selected.", _PANEL, "N"),
    ] = None
    additive_mutation: Annotated[
        str | None, option("The rate of equation 7, as printed.", _PANEL, "RATE")
    ] = None
    margins: Annotated[
        str | None, option("The least frequency of an allele, such as 1/n.", _PANEL, "BOUND")
    ] = None

    def build(self, land: ju.Landscape, finite: bool) -> Any:
        """The rule, or None if no option asks for one."""
        flips = self.mutation or self.back
        at_most_one(
            mutation=flips,
            prior=self.prior,
            additive_mutation=self.additive_mutation,
            margins=self.margins,
        )
        if self.prior is not None or self.prior_size is not None:
            return self._prior(finite)
        if self.additive_mutation is not None:
            return _rule("--additive-mutation", self.additive_mutation, ju.AdditiveMutation, land)
        if self.margins is not None:
            return _rule("--margins", self.margins, ju.Margins, land)
        if flips is None:
            return None
        forward = _rule("--mutation", self.mutation or "0", ju.Mutation, land)
        if self.back is None:
            return forward
        return _rule("--back", self.back, lambda back: ju.Mutation(forward.rate, back), land)

    def _prior(self, finite: bool) -> ju.BayesPrior:
        if self.prior is None or (self.prior_size is None and not finite):
            raise ju.InputError("--prior and --prior-size go together: give both, as 20 and 1000.")
        size = "" if self.prior_size is None else f" --prior-size {self.prior_size:g}"
        with blame("--prior", f"{self.prior:g}{size}"):
            return ju.BayesPrior(self.prior, self.prior_size)


def _rule(name: str, text: str, make: Any, land: ju.Landscape) -> Any:
    with blame(name, text):
        rule = make(rates(text, land))
        rule.affine(land.alleles)
    return rule
