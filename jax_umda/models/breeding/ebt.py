"""Exchangeable breeding with tournaments."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.checks import InputError, as_count
from ..finite.stream import Stream
from . import slots
from .base import BreedingModel, Colony
from .breeders import Breeder, Urn
from .fitness import MemberFitness
from .pools import Parents, plus
from .removal import group_logs, removed

RULES = "barker", "metropolis"


class EBT(BreedingModel):
    """A genetic algorithm whose stationary law is `p_B(g1, ..., gN) f(g1) ... f(gN)`.

    By default this is Algorithm 1: breed one child, and remove one of the N + 1 genomes in
    proportion to `1 / f`. With several `children`, a `rule` or a `MemberFitness`, each child meets
    the member of a random slot instead, and wins by Barker's rule or by Metropolis's.

    >>> import jax_umda as ju
    >>> model = EBT(ju.Table([1, 3]), 1)
    >>> np.exp(model.log_density([[[0]], [[1]]])).round(3).tolist()
    [0.5, 1.5]
    """

    children: int = eqx.field(static=True)
    rule: str | None = eqx.field(static=True)

    def __init__(
        self,
        landscape: Any,
        population: int,
        *,
        breeder: Urn | Breeder | None = None,
        children: int = 1,
        rule: str | None = None,
    ) -> None:
        super().__init__(landscape, population, breeder=breeder)
        self.children = as_count(children, "children")
        if self.children > self.population:
            raise InputError(
                f"There are {children} children and {population} members: each child needs a "
                "member to meet, so use no more children than members."
            )
        if rule not in (None, *RULES):
            raise InputError(f"rule is {rule!r}: choose from {', '.join(RULES)}.")
        usual = "metropolis" if self.by_member else "barker" if self.children > 1 else None
        self.rule = rule or usual

    @property
    def by_member(self) -> bool:
        return isinstance(self.landscape, MemberFitness)

    def colony(self, genomes: Array, runs: Array | None = None) -> Colony:
        colony = super().colony(genomes, runs)
        return colony if self.rule else colony._replace(groups=group_logs(colony.logs))

    def advance(self, colony: Colony, stream: Stream) -> Colony:
        if self.rule is not None:
            return self._tournament(colony, stream)
        child = self.pool.breed(stream.part(0), self.parents(colony))
        log = self.logs(child, jnp.zeros_like(colony.generation))
        slot, groups = removed(stream.part(1), colony.logs, colony.groups, log)
        return self._replaced(colony._replace(groups=groups), slot, child, log)

    def _tournament(self, colony: Colony, stream: Stream) -> Colony:
        """Each child is bred from the members and its elder siblings, whoever won."""
        size, dtype = self.population, colony.logs.dtype
        order = lax.broadcasted_iota(np.int32, colony.logs.shape, 0)
        parents = self.parents(colony)
        room = [jnp.zeros((self.children, *x.shape[1:]), x.dtype) for x in parents[:2]]
        members, present = map(jnp.concatenate, zip(parents[:2], room, strict=True))

        def contest(state: Any, number: Array) -> tuple[Any, None]:
            colony, family, order = state
            own = stream.child(number)
            luck = lax.optimization_barrier(own.part(1).uniform(dtype, 2))
            slot = number + slots.uniform_slot(luck[0], size - number)
            if self.children > 1:  # A step of a shuffle, so that no slot is met twice.
                slot, order = slots.get(order, slot), slots.put(order, slot, order[number])
            child = self.pool.breed(
                own.part(0), self._without(colony, slot) if self.by_member else family
            )
            log, held = self.logs(child, slot), slots.get(colony.logs, slot)
            lead = jnp.where(log == held, 0, log - held)
            chance = jax.nn.sigmoid(lead) if self.rule == "barker" else jnp.exp(lead)
            colony = self._replaced(colony, jnp.where(luck[1] < chance, slot, size), child, log)
            return (colony, self.joined(family, child), order), None

        family = Parents(members, present, jnp.int32(size), colony.tally)
        numbers = jnp.arange(self.children, dtype=np.int32)
        return lax.scan(contest, (colony, family, order), numbers)[0][0]

    def _without(self, colony: Colony, slot: Array) -> Parents:
        """As in Neal's Algorithm 5, a member is no parent of its own rival."""
        present = jnp.arange(self.population)[:, None] != slot[None]
        own = self.pool.tally(slots.get(colony.members, slot))
        return Parents(colony.members, present, self.population - 1, plus(colony.tally, own, -1))

    def _replaced(self, colony: Colony, slot: Array, child: Array, log: Array) -> Colony:
        """The child takes the slot, if there is such a slot. An invalid one marks the first."""
        slot = lax.optimization_barrier(jnp.where(jnp.isnan(log + colony.logs[0]), 0, slot))
        log = jnp.where(jnp.isnan(colony.logs[0]), jnp.nan, log)
        stays = jnp.broadcast_to(slot < self.population, child.shape)
        gone = lax.optimization_barrier(jnp.where(stays, slots.get(colony.members, slot), child))
        tally = plus(plus(colony.tally, self.pool.tally(child)), self.pool.tally(gone), -1)
        members, logs = slots.put(colony.members, slot, child), slots.put(colony.logs, slot, log)
        return colony._replace(members=members, logs=logs, tally=tally)
