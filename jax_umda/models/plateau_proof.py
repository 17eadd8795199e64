"""A proof for orbits that creep, because their rare alleles are neutral alone and harmful together.

If no locus's slope points away from a corner anywhere in a box around the orbit, every frequency
moves one way, and the orbit ends on that corner's plateau. Slopes are multilinear, so the box's
vertices decide. They are many, so each orbit is tested by itself, and seldom.
"""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.base import all_genotypes
from ..landscapes.checks import Numbers
from ..landscapes.form import Form
from ..landscapes.lanes import matmul
from ..landscapes.scaled import Scaled

_MOST_LOCI, _MOST_NUMBERS = 10, 2**22
_BEYOND = 1.01
"""The box reaches behind the orbit too, so that a saddle beside it spoils the test."""


class PlateauProof(eqx.Module):
    """For binary loci, under proportionate selection without mutation."""

    form: Form
    idle: Numbers
    couplings: Numbers

    def __call__(self, freq: Scaled, due: Array, corners: Array) -> Array:
        """`corners`, with the result of this test in the lanes that are `due`."""

        def test_next(state: tuple[Array, Array]) -> tuple[Array, Array]:
            due, corners = state
            lane = due.argmax()
            corner = self._corner(freq.part((..., lane)).part((..., None)))
            return due.at[lane].set(False), corners.at[:, lane].set(corner)

        return lax.while_loop(lambda state: state[0].any(), test_next, (due, corners))[1]

    def _corner(self, freq: Scaled) -> Array:
        (q, p), here = freq.value(), self.form.marginals_at(freq)
        slope, mixed = here.effects[1] - here.effects[0], (freq.mantissa > 0).all(0)
        to_one = jnp.where(mixed & (abs(slope) > here.noise), slope > 0, p > q)
        reach = jnp.minimum(_BEYOND * jnp.where(to_one, q, p), 1) * ~self.idle[:, None]

        # The loci of most reach span the vertices. What the others can change is bounded.
        count = int(
            np.clip(np.log2(_MOST_NUMBERS / self.form.lane_size), 1, min(len(p), _MOST_LOCI))
        )
        spanning = lax.top_k(reach[:, 0], count)[1]
        sides = all_genotypes((2,) * count).T
        away = reach * jnp.zeros((len(p), 2**count)).at[spanning].set(sides)
        swing = matmul(self.couplings, reach.at[spanning].set(0))
        there = self.form.marginals(
            [jnp.where(to_one, away, 1 - away), jnp.where(to_one, 1 - away, away)]
        )
        lead = (there.effects[1] - there.effects[0]) * jnp.where(to_one, 1, -1)
        holds = (lead - swing >= -there.noise) | ~mixed
        return jnp.where(holds.all(), to_one[:, 0], jnp.nan)
