"""Proofs that an orbit of proportionate selection without mutation ends at a corner.

If at every locus one allele is the fittest throughout the region between `p` and the corner made
of those alleles, their frequencies can only rise. The orbit then never leaves the region, and
ends at that corner, or on a plateau of equal fitness that holds it.
"""

import abc
import functools

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.base import rounding
from ..landscapes.checks import Numbers
from ..landscapes.form import Form, Marginals
from ..landscapes.lanes import ByAllele, column_sums, matmul
from ..landscapes.scaled import Scaled
from ..landscapes.table import Table
from ..landscapes.wide import WideTable

_NARROWEST = 1e-6
"""A box is at least this wide, so that differences along its edges stand above rounding."""


class Proof(eqx.Module):
    """Each test gives the corner's alleles as `(n, lanes)` floats, with NaN where it fails."""

    @abc.abstractmethod
    def strict(self, freq: Scaled) -> Array:
        """The cheap test, which is blind to plateaus."""

    @abc.abstractmethod
    def weak(self, freq: Scaled) -> Array:
        """The test for alleles that may be equally fit. The corner may be one of a plateau."""


class CornerProof(Proof):
    form: eqx.AbstractVar[Form]
    idle: eqx.AbstractVar[Numbers]
    """The loci that never affect fitness."""

    @abc.abstractmethod
    def least_leads(
        self, freq: Scaled, here: Marginals, winner: Array, top: ByAllele, target: ByAllele
    ) -> ByAllele:
        """A lower bound on the `winner`'s lead over each allele, less any rounding error.

        It holds wherever the `top` alleles lie between their frequencies and their `target`.
        """

    def strict(self, freq: Scaled) -> Array:
        here = self.form.marginals_at(freq)
        present = [allele.mantissa > 0 for allele in freq.alleles()]
        winner = _fittest(here, present)
        best = [winner == allele for allele in range(len(present))]
        leads = self.least_leads(freq, here, winner, best, [x.astype(winner.dtype) for x in best])
        beaten = [
            (lead > 0) | x | ~alive for lead, x, alive in zip(leads, best, present, strict=True)
        ]
        return jnp.where(self.idle[:, None], winner, _only_if(beaten, winner))

    def weak(self, freq: Scaled) -> Array:
        p, present, here = freq.value(), freq.mantissa > 0, self.form.marginals_at(freq)
        score = jnp.where(present, jnp.stack(here.effects), -jnp.inf)
        top = score >= (score.max(0) - here.noise)[None]
        visible = top & (p > rounding(p.dtype))
        top = jnp.where(functools.reduce(jnp.logical_or, visible)[None], visible, top)
        winner = first_largest(jnp.where(top, p, -1))
        target = rescaled(jnp.where(top, jnp.maximum(p, rounding(p.dtype)), 0))
        leads = jnp.stack(self.least_leads(freq, here, winner, top, target))
        corner = _only_if((leads >= -3 * here.noise[None]) | top | ~present, winner)

        def where_level() -> Array:
            """The top alleles must be equally fit midway, and all over the face that they span."""
            anywhere = np.random.default_rng(0).uniform(0.5, 1.5, (*p.shape[:2], 1))
            level = jnp.ones_like(top)
            for point in ((p + target) / 2, rescaled(top * anywhere)):
                there = self.form.marginals(point)
                level &= abs(jnp.stack(_leads(there, winner))) <= there.noise[None]
            return _only_if(level | ~top, corner)

        # Above zero in a lane that has passed so far, and has a locus with several top alleles.
        shared = column_sums(0 * corner + sum(top) - 1)
        return lax.cond((shared > 0).any(), where_level, lambda: corner)


class SlopeProof(CornerProof):
    """Bounds a lead by its value in the middle of the region, less what the other loci can undo."""

    form: Form
    idle: Numbers
    couplings: Numbers
    may_be_negative: bool = eqx.field(static=True)

    def least_leads(
        self, freq: Scaled, here: Marginals, winner: Array, top: ByAllele, target: ByAllele
    ) -> ByAllele:
        now = [allele.value() for allele in freq.alleles()]
        middle = self.form.marginals([(p + end) / 2 for p, end in zip(now, target, strict=True)])
        rivals = sum(jnp.where(is_top, 0, p) for p, is_top in zip(now, top, strict=True))
        swing = matmul(self.couplings, rivals / 2 if len(now) == 2 else rivals)
        leads = _leads(middle, winner)
        if self.may_be_negative:  # W only rises, so no marginal fitness is below W less a lead.
            return [jnp.minimum(x - middle.noise, here.mean[None] - x) - swing for x in leads]
        return [lead - middle.noise - swing for lead in leads]


class VertexProof(SlopeProof):
    """For a binary table, whose couplings are loose. W is multilinear, so vertices decide."""

    form: Table

    def strict(self, freq: Scaled) -> Array:
        q, p = (allele.value() for allele in freq.alleles())
        winner = _fittest(self.form.marginals_at(freq), [q > 0, p > 0])
        fixed = (p == 0) | (q == 0)
        reach = jnp.where(fixed, 0, jnp.maximum(jnp.where(winner == 1, q, p), _NARROWEST))
        ends = jnp.stack([winner, abs(winner - reach)], 1)

        # Each pass turns the first axis from a locus's alleles into its two ends, and puts it last.
        values = self.form.table.reshape(-1, 1)
        for end in ends:
            zero, one = values.reshape(2, len(values) // 2, 1, -1)
            values = (zero + end[None] * (one - zero)).reshape(len(values), -1)
        noise = rounding(values.dtype) * len(ends) * self.form.table.max()
        losses = []
        for i in range(len(ends)):
            corner, away = values.reshape(2**i, 2, -1, values.shape[-1]).swapaxes(0, 1)
            lost = (corner - away <= noise) & ~(fixed[i] | self.idle[i])[None, None]
            losses.append(lost.reshape(len(values) // 2, -1).astype(values.dtype))
        return jnp.where(column_sums(sum(losses))[None] == 0, winner, jnp.nan)


class DominanceProof(CornerProof):
    """For a table of any range: marginal fitnesses can only grow with every frequency."""

    form: WideTable
    idle: Numbers

    def least_leads(
        self, freq: Scaled, here: Marginals, winner: Array, top: ByAllele, target: ByAllele
    ) -> ByAllele:
        top, target = jnp.stack(tuple(top)), jnp.stack(tuple(target))
        rivals = freq._replace(mantissa=jnp.where(top, 0, freq.mantissa))
        rest = rivals.total(0)
        rest_mantissa = jnp.where(rivals.mantissa > 0, rest.mantissa, 0)
        highest = Scaled(jnp.where(top, target, rest_mantissa), jnp.where(top, 0, rest.exponent))
        lowest = freq._replace(mantissa=jnp.where(top, freq.mantissa, 0))
        worst = Scaled(*(_of(winner, part)[None] for part in self.form.scaled_marginals(lowest)))
        ratio = self.form.scaled_marginals(highest).over(worst).normalised().value()
        return tuple(1 - ratio - here.noise[None])


def _only_if(holds: ByAllele, corner: Array) -> Array:
    return jnp.where(functools.reduce(jnp.logical_and, holds), corner, jnp.nan)


def _fittest(marginals: Marginals, present: ByAllele) -> Array:
    pairs = zip(present, marginals.effects, strict=True)
    return first_largest([jnp.where(alive, effect, -jnp.inf) for alive, effect in pairs])


def first_largest(scores: ByAllele) -> Array:
    """`argmax` over alleles, as elementwise work that fuses with its neighbours."""
    winner, largest = jnp.zeros_like(scores[0]), scores[0]
    for allele in range(1, len(scores)):
        winner = jnp.where(scores[allele] > largest, allele, winner)
        largest = jnp.maximum(largest, scores[allele])
    return winner


def _of(winner: Array, values: ByAllele) -> Numbers:
    return sum(jnp.where(winner == allele, value, 0) for allele, value in enumerate(values))


def _leads(marginals: Marginals, winner: Array) -> list[Array]:
    return [_of(winner, marginals.effects) - effect for effect in marginals.effects]


def rescaled(weights: Array) -> Array:
    return weights / weights.sum(0, keepdims=True)
