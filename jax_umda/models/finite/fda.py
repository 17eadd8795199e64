"""The factorised distribution algorithm."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.base import Landscape
from ...landscapes.boltzmann import exponent_of
from ...landscapes.checks import InputError
from ...landscapes.factors import Factors
from ...landscapes.lanes import take
from ..mutation import Affine
from ..selection import Selection
from .base import FiniteModel, Lanes
from .network import Network
from .population import Listed, Population, drawn_alleles, luck_for
from .stream import Stream


class FDA(FiniteModel):
    """UMDA that keeps the joint frequencies within each of some small `factors` of loci.

    The factors are by default the scopes of a `Factors` landscape, and must have the running
    intersection property in some order. What mutation adds to an allele is spread evenly over the
    genotypes of the loci that it is conditioned on. `tables[allele, locus, context]` holds those
    conditionals.
    """

    network: Network = eqx.field(repr=False)

    def __init__(
        self,
        landscape: Landscape | int,
        population: int | None = None,
        *,
        factors: Any = None,
        selection: Selection | None = None,
        mutation: Any = None,
    ) -> None:
        super().__init__(landscape, population, selection=selection, mutation=mutation)
        scopes = _scopes_of(self.landscape) if factors is None else factors
        self.network = Network.of(scopes, self.landscape.alleles)

    def tables_at(self, freq: Array) -> Array:
        return jnp.repeat(freq[..., None], self.network.spread.shape[1], -1)

    def marginals(self, tables: Array) -> Array:
        network = self.network

        def visit(joints: Array, locus: Array) -> tuple[Array, None]:
            source = jnp.where(network.strides[locus, 0] > 0, joints[:, network.source[locus]], 0)
            contexts = jnp.zeros_like(source[0]).at[network.inherited[locus]].add(source)
            contexts = contexts.at[0].add(network.strides[locus, 0] == 0)
            return joints.at[:, locus].set(tables[:, locus] * contexts[None]), None

        freq = lax.scan(visit, jnp.zeros_like(tables), network.order)[0].sum(-1)
        return freq / freq.sum(0, keepdims=True)

    def chances(self, tables: Array, genomes: Array) -> Array:
        return take(tables, self._entries(genomes)).prod(0)

    def draw(self, tables: Array, stream: Stream) -> Population:
        k, n, _ = tables.shape

        def visit(genomes: Array, given: tuple[Array, Array]) -> tuple[Array, None]:
            locus, luck = given
            context = self._context(genomes, locus)
            chances = [take(tables, (a, locus, context)) for a in range(k)]
            return genomes.at[locus].set(drawn_alleles(chances, luck)), None

        given = (
            self.network.order,
            luck_for(stream, tables.dtype, k, n, self.population).swapaxes(0, 1),
        )
        return Listed(lax.scan(visit, jnp.zeros((n, self.population), np.int32), given)[0])

    def learn(self, tables: Array, members: Population, copies: Array, mutation: Affine) -> Array:
        counts = (
            jnp.zeros(tables.shape, np.int32).at[self._entries(members.genomes())].add(copies[None])
        )
        joint = counts.astype(tables.dtype) / copies.sum(dtype=np.int32).astype(tables.dtype)
        before = tables * joint.sum(0, keepdims=True)
        joint = jnp.maximum(mutation(joint, before, one=self.network.spread[None]), 0)
        mass = joint.sum(0, keepdims=True)
        return mutation.bounded(jnp.where(mass > 0, joint / mass, tables))

    def means(self, dtype: Any) -> Callable[[Lanes, Any], Array]:
        return self.sample_means(dtype)

    def _context(self, genomes: Array, loci: Array) -> Array:
        parents, strides = self.network.parents[loci].T, self.network.strides[loci].T
        pairs = zip(parents, strides, strict=True)
        return sum(
            (take(genomes, parent) * stride[..., None] for parent, stride in pairs), jnp.int32(0)
        )

    def _entries(self, genomes: Array) -> tuple[Array, Array, Array]:
        loci = jnp.arange(len(genomes), dtype=np.int32)
        return genomes, loci[:, None], self._context(genomes, loci)


def _scopes_of(landscape: Landscape) -> list[np.ndarray]:
    inner = exponent_of(landscape)
    if not isinstance(inner, Factors):
        raise InputError(
            f"A {type(inner).__name__} landscape has no factors of its own: "
            "pass some, as in factors=[(0, 1), (1, 2)]."
        )
    return [scope for stack in inner.scopes for scope in stack.array()]
