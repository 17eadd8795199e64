"""Wright's equation."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import equinox as eqx
import jax.numpy as jnp
from jax import Array, lax

from ..landscapes import lanes as layout
from ..landscapes.base import Form, Landscape
from ..landscapes.checks import InputError, is_traced
from ..landscapes.scaled import Scaled, power_of_two
from ..landscapes.survey import genotype_names, negative_genotype
from . import ties
from .base import Model
from .mutation import as_rule
from .selection import Proportionate

if TYPE_CHECKING:
    from .plan import BasinPlan


class Lanes(NamedTuple):
    freq: Scaled
    leader: Array


class Wright(Model):
    """An infinite population whose loci are independent: selection, then mutation.

    With proportionate selection and binary loci this is equation 1,
    `p' = p + p (1 - p) (dW/dp) / W`. `mutation` is a rate, a rate for each locus, or a rule.

    >>> from jax_umda import Additive
    >>> Wright(Additive([2.0], offset=1.0))([0.5]).tolist()
    [0.75]
    """

    landscape: Landscape
    selection: Proportionate
    mutation: Any

    def __init__(
        self, landscape: Landscape, *, selection: Proportionate | None = None, mutation: Any = 0.0
    ) -> None:
        if not isinstance(landscape, Landscape):
            raise InputError(
                f"A {type(landscape).__name__} is no landscape: wrap it in Table or from_function."
            )
        if not isinstance(selection, Proportionate | None):
            raise InputError(f"selection is {selection!r}: pass Proportionate().")
        self.landscape = landscape
        self.selection = selection or Proportionate()
        self.mutation = as_rule(mutation)
        self.mutation.affine(landscape.alleles)
        require_not_negative(landscape)

    def prepared(self, dtype: Any) -> Self:
        parts = self.landscape.prepared(), self.mutation.affine(self.landscape.alleles)
        return layout.cast(eqx.tree_at(lambda m: (m.landscape, m.mutation), self, parts), dtype)

    @property
    def form(self) -> Form:
        return self.landscape.prepared()

    def init_lanes(self, freq: Scaled) -> Lanes:
        def response(probe: Array) -> ties.Key:
            marginals = self.form.marginals(probe)
            effects = jnp.stack(marginals.effects)
            return effects - (probe * effects).sum(0, keepdims=True), marginals.noise

        keep, gain = lax.stop_gradient((self.mutation.keep, self.mutation.gain))
        absent = (freq.mantissa == 0) & (gain == 0)
        return Lanes(freq, ties.find_leaders(freq, absent, (keep, gain), response))

    def step_lanes(self, lanes: Lanes, key: Array | None = None) -> Lanes:
        def keep_ties(freq: Scaled, leader: Array) -> tuple[Scaled, Array]:
            freq, parted = ties.retie(freq, leader)
            return freq, jnp.where(parted, ties.own_places(leader.shape), leader)

        any_tied = ties.follows(lanes.leader).any()
        untied = self.next_freq(lanes.freq)
        freq, leader = lax.cond(any_tied, keep_ties, lambda *same: same, untied, lanes.leader)
        return Lanes(freq.normalised(), leader)

    def next_freq(self, freq: Scaled) -> Scaled:
        """One generation, with no regard to ties."""
        selected = self.selection.select(self.form, freq)
        exponent = jnp.where(self.mutation.gain != 0, 0, selected.exponent)
        mantissas = selected.mantissa_at(exponent), freq.mantissa_at(exponent)
        return Scaled(self.mutation(*mantissas, one=power_of_two(-exponent)), exponent)

    def freq_lanes(self, lanes: Lanes) -> Scaled:
        return lanes.freq

    def basin_plan(self, on_gpu: bool = False) -> "BasinPlan":
        from .plan import plan_for  # The plan is built from this module's model.

        return plan_for(self, on_gpu)


def require_not_negative(landscape: Landscape) -> None:
    found = None if is_traced(landscape) else negative_genotype(landscape)
    if found:
        raise InputError(
            f"Genotype {genotype_names(found[0])} has the negative fitness {found[1]:.6g}, which "
            "proportionate selection cannot use: add a constant to every fitness, or wrap the "
            "landscape in Boltzmann."
        )
