"""Proofs that an orbit of selection by rank, without mutation, ends at a corner.

Near a peak, almost every carrier of a rare allele is the peak's less fit neighbour, and loses to
almost everyone. The rest, which carry two rare alleles, are too few to make up for it.
"""

import jax.numpy as jnp
from jax import Array

from ..landscapes.lanes import column_sums, one_hot
from ..landscapes.scaled import Scaled
from ..landscapes.table import entries_at
from .proof import Proof, first_largest, rescaled
from .ranked import Ranked

_VISIBLE = 1e-9


class RankProof(Proof):
    form: Ranked

    def strict(self, freq: Scaled) -> Array:
        """For listed binary genotypes. No allele counts as absent: it may have underflowed."""
        q, p = (allele.value() for allele in freq.alleles())
        level = self.form.levels.first.reshape(self.form.alleles)
        is_peak = jnp.stack([level > jnp.flip(level, i) for i in range(level.ndim)]).all(0)
        corner = (p > q).astype(jnp.int32)
        near = column_sums(jnp.minimum(p, q)) < self.form.selection.radius
        return jnp.where(
            entries_at(is_peak[None], list(corner[:, None])) & near[None], corner, jnp.nan
        )

    def weak(self, freq: Scaled) -> Array:
        form, p, present = self.form, freq.value(), freq.mantissa > 0
        corner = first_largest(p)
        own, level = one_hot(corner, len(p)).astype(p.dtype), form.levels.first[:, None]
        own_level = (form.masses(own) * level).sum(0).round()[None]

        def stays_on(top: Array) -> Array:
            """Whether the face of the `top` alleles is level, and all other alleles die out."""
            face = rescaled(top.astype(p.dtype))
            others, rest = present & ~top, jnp.where(top, 0, p).sum((0, 1))
            is_level = ~(top & (form.by_allele(face, level != own_level) != 0)).any((0, 1))
            contested = (others & (form.by_allele(face, level > own_level) != 0)).any((0, 1))
            here, growth = rescaled(jnp.where(top, p, 0)), form.selection.growth
            loss = form.by_allele(here, (level < own_level) - (growth - 1) * (level > own_level))
            least = jnp.where(others, loss, 1).min((0, 1))
            # If an allele wins on part of the face, the orbit must have no time to drift there.
            radius = jnp.where(contested, 1 / (16 * form.n_loci * growth**2), form.selection.radius)
            return is_level & (least > 0) & (rest < radius * least**2)

        as_fit = present & (form.by_allele(own, level != own_level) < 0.5)
        proved = stays_on(as_fit) | stays_on(as_fit & (p > _VISIBLE))
        return jnp.where(proved[None], corner, jnp.nan)
