"""The genetic algorithm whose generations do not overlap."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...landscapes.checks import InputError
from ..finite.stream import Stream
from . import slots
from .base import BreedingModel, Colony
from .fitness import MemberFitness


class WrightFisher(BreedingModel):
    """Breed 2N independent children, and draw N of them, with replacement, in proportion to f.

    Its stationary law has no closed form. In a small population it is mostly less fit than EBT's.
    """

    def __check_init__(self) -> None:
        if isinstance(self.landscape, MemberFitness):
            raise InputError("Wright-Fisher has no slots for a MemberFitness to score: use EBT.")

    def advance(self, colony: Colony, stream: Stream) -> Colony:
        def breed(number: Array) -> tuple[Array, Array]:
            child = self.pool.breed(stream.child(number), self.parents(colony))
            return child, self.logs(child, jnp.zeros_like(colony.generation))

        children, logs = jax.vmap(breed)(jnp.arange(2 * self.population, dtype=np.uint32))
        bounds = jnp.cumsum(slots.odds(logs, logs.max(0, keepdims=True)).astype(logs.dtype), 0)
        marks = stream.part(0).uniform(logs.dtype, self.population) * bounds[-1:]
        chosen = jax.vmap(jnp.searchsorted, -1, -1)(bounds, marks)
        members, kept = (jax.vmap(lambda x, i: x[i], -1, -1)(x, chosen) for x in (children, logs))
        invalid = jnp.isnan(logs).any(0) | jnp.isnan(colony.logs).any(0)
        logs = jnp.where(invalid[None], jnp.nan, kept)
        return colony._replace(members=members, logs=logs, tally=self.tally(members))
