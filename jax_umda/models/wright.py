"""Wright's equation."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from ..landscapes import lanes as layout
from ..landscapes.base import Landscape, require_landscape
from ..landscapes.checks import InputError
from ..landscapes.form import Form
from ..landscapes.negative import require_not_negative
from ..landscapes.scaled import Scaled, power_of_two
from . import proportionate, ties
from .base import Model
from .mutation import as_rule
from .ranked import Ranked, RankedCounts, RankedGenotypes, ranks_by_ones
from .selection import Proportionate, RankSelection, Selection, require_selection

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
    selection: Selection
    mutation: Any
    counts_ones: bool = eqx.field(static=True, repr=False)
    """Whether genomes are ranked by their count of ones, and not listed."""

    def __init__(
        self, landscape: Landscape, *, selection: Selection | None = None, mutation: Any = 0.0
    ) -> None:
        self.landscape = require_landscape(landscape)
        self.selection = require_selection(Proportionate() if selection is None else selection)
        self.mutation = as_rule(mutation)
        self.mutation.affine(landscape.alleles)
        by_rank = isinstance(self.selection, RankSelection)
        self.counts_ones = by_rank and ranks_by_ones(landscape)
        if not by_rank:
            require_not_negative(landscape)

    def prepared(self, dtype: Any) -> Self:
        form = self.landscape.prepared()
        if isinstance(self.selection, RankSelection):
            kind = RankedCounts if self.counts_ones else RankedGenotypes
            form = kind(form, self.selection, kind.levels_of(self.landscape))
        parts = form.like(self.landscape), self.mutation.affine(self.landscape.alleles)
        return layout.cast(eqx.tree_at(lambda m: (m.landscape, m.mutation), self, parts), dtype)

    @property
    def form(self) -> Form:
        land = self.landscape
        return land if isinstance(land, Form) else land.prepared()

    def init_lanes(self, freq: Scaled, runs: Array | None = None) -> Lanes:
        def response(probe: Array) -> ties.Key:
            marginals = self.form.tie_marginals(probe)
            effects = jnp.stack(marginals.effects)
            return effects - (probe * effects).sum(0, keepdims=True), marginals.noise

        absent = (freq.mantissa == 0) & ~self.mutation.arises
        rates = lax.stop_gradient(jax.tree.leaves(self.mutation))
        return Lanes(freq, ties.find_leaders(freq, absent, rates, response))

    def step_lanes(self, lanes: Lanes, key: Array | None = None) -> Lanes:
        return Lanes(*ties.kept(self.next_freq(lanes.freq), lanes.leader))

    def next_freq(self, freq: Scaled) -> Scaled:
        """One generation, with no regard to ties."""
        form = self.form
        weighted = (
            form.weighted(freq) if isinstance(form, Ranked) else proportionate.weighted(form, freq)
        )
        selected = weighted.shares()
        exponent = jnp.where(self.mutation.arises, 0, selected.exponent)
        mantissas = selected.mantissa_at(exponent), freq.mantissa_at(exponent)
        mutated = self.mutation(*mantissas, one=power_of_two(-exponent))
        return Scaled(self.mutation.bounded(mutated), exponent)

    def next_point(self, freq: Array) -> Array:
        """`next_freq` of one `(k, n)` point in plain floats."""
        return self.next_freq(Scaled.of(freq[..., None])).value()[..., 0]

    def freq_lanes(self, lanes: Lanes) -> Scaled:
        return lanes.freq

    def basin_plan(self, on_gpu: bool = False) -> "BasinPlan":
        from .plan import plan_for  # The plan is built from this module's model.

        return plan_for(self, on_gpu)


def require_wright(model: Any, caller: str) -> Wright:
    if not isinstance(model, Wright):
        raise InputError(
            f"{caller} needs an infinite population with fixed rates, not a "
            f"{type(model).__name__}: pass Wright(land), or a UMDA's limit()."
        )
    return model
