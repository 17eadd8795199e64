"""What EBT and Wright-Fisher share: a population of genomes, its breeder and its summaries."""

import abc
import math
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.base import Landscape, as_genomes, require_landscape
from ...landscapes.boltzmann import Boltzmann
from ...landscapes.checks import InputError, Numbers, as_count, as_numbers, is_traced
from ...landscapes.lanes import Alleles, cast, float_dtype, from_lanes, one_hot, take
from ...landscapes.negative import require_not_negative, surely_not_negative
from ...landscapes.scaled import Scaled
from ..base import Model, State
from ..finite.stream import Stream
from .breeders import Breeder, Urn
from .fitness import LogFitness, MemberFitness
from .lookup import Lookup
from .pools import Counted, Listed, Parents, Pool, plus

MAX_POPULATION = 2**20
MAX_ENTRIES = 2**28


class Colony(NamedTuple):
    """Chains, each on a lane. One that has met an invalid fitness keeps a NaN in `logs`."""

    members: Array
    logs: Array
    """Each member's log fitness."""
    tally: Any
    run: Array
    generation: Array
    groups: Array | None = None
    """What Algorithm 1 keeps of a large population's fitnesses."""


class BreedingModel(Model):
    """A subclass writes one generation. A state holds fitnesses, so it belongs to its landscape."""

    landscape: Any
    population: int = eqx.field(static=True)
    breeder: Urn | Breeder
    lookup: Lookup | None = eqx.field(repr=False)
    floor: Numbers = eqx.field(repr=False)
    """What a fitness is raised to: 0 if only rounding can make it negative."""

    def __init__(
        self, landscape: Any, population: int, *, breeder: Urn | Breeder | None = None
    ) -> None:
        self.landscape, self.floor, self.lookup = landscape, np.array(-np.inf), None
        self.breeder = Urn() if breeder is None else breeder
        if not isinstance(landscape, LogFitness):
            require_not_negative(require_landscape(landscape), "breeding")
            if not is_traced(landscape) and surely_not_negative(landscape):
                self.floor = np.array(0.0)
        most = min(MAX_POPULATION, MAX_ENTRIES // math.prod(self.genome_shape))
        self.population = as_count(population, "population", most=most)
        if isinstance(landscape, MemberFitness) and len(landscape.data) != self.population:
            raise InputError(
                f"data has {len(landscape.data)} rows for {population} members: give each one."
            )
        if isinstance(self.breeder, Urn) and isinstance(landscape, Landscape):
            self.breeder.prior(landscape.alleles)
            as_count(max(landscape.alleles), "The number of alleles", most=2**16)
        elif not isinstance(self.breeder, Breeder):
            raise InputError(
                f"{type(self.breeder).__name__} cannot breed for {type(landscape).__name__}: pass "
                "a DirichletProcess or a Breeder of your own. An Urn needs a landscape, which for "
                "a log fitness of bits is Boltzmann(from_function(f, n), 1)."
            )

    @abc.abstractmethod
    def advance(self, colony: Colony, stream: Stream) -> Colony: ...

    @property
    def pool(self) -> Pool:
        if isinstance(self.breeder, Urn):
            return Counted(self.breeder.prior(self.alleles))
        return Listed(self.breeder)

    @property
    def genome_shape(self) -> tuple[int, ...]:
        land = self.landscape
        return (land.n_loci,) if isinstance(land, Landscape) else land.shape

    @property
    def alleles(self) -> Alleles:
        if not isinstance(self.landscape, Landscape):
            raise InputError("Only a Landscape has alleles to count or list: use sample.")
        return self.landscape.alleles

    @property
    def genome_dtype(self) -> Any:
        real = isinstance(self.landscape, LogFitness) and self.landscape.real
        return self.floor.dtype if real else np.int32

    def prepared(self, dtype: Any) -> Self:
        land = self.landscape.scorer() if isinstance(self.landscape, Landscape) else self.landscape
        return cast(eqx.tree_at(lambda model: model.landscape, self, land), dtype)

    def with_lookup(self) -> Self:
        """This model, with any tables that repay their making over a long run."""
        lookup = Lookup.of(self.landscape) if isinstance(self.breeder, Urn) else None
        return eqx.tree_at(lambda model: model.lookup, self, lookup, is_leaf=lambda x: x is None)

    def init(self, p: Any = None, name: str = "p", *, genomes: Any = None) -> State:
        """The state of `genomes`, of shape `(..., member, locus)`, or of frequencies `p`.

        Whole numbers in that shape are taken as genomes. Frequencies are rounded to whole members.
        """
        if genomes is None and isinstance(self.landscape, Landscape):
            given = jnp.asarray(p) if is_traced(p) or isinstance(p, jax.Array) else np.asarray(p)
            if given.dtype.kind not in "biu" or given.shape[-2:-1] != (self.population,):
                return super().init(p, name)
        genomes = self.as_populations(p if genomes is None else genomes)
        return _init(self, genomes, float_dtype(genomes))

    def as_populations(self, genomes: Any) -> Array:
        shape = self.population, *self.genome_shape
        if np.shape(genomes)[-len(shape) :] != shape:
            raise InputError(
                f"genomes has shape {np.shape(genomes)}: give a genome for each member, in shape "
                f"(..., {', '.join(map(str, shape))})."
            )
        if isinstance(self.landscape, Landscape):
            return as_genomes(genomes, self.alleles)
        numbers = as_numbers(genomes, "genomes")
        return jnp.asarray(numbers, float_dtype(genomes) if self.landscape.real else np.int32)

    def genomes(self, state: State) -> Array:
        """The members, in shape `(..., member, locus)`."""
        genomes = self.populations(state.lanes())
        return genomes.reshape(state.generation.shape + genomes.shape[1:])

    def populations(self, colony: Colony) -> Array:
        """Each chain's genomes. They are unpacked last, since that makes them far larger."""
        stored = lax.optimization_barrier(jnp.moveaxis(colony.members, -1, 0))
        return jax.vmap(jax.vmap(self.pool.genome))(stored[..., None])[..., 0]

    def predictive(self, state: State) -> Array:
        """The chances of the next child's alleles under an `Urn`, in the shape of `p`."""
        points = from_lanes(self.predictive_lanes(state.lanes()))
        return points.reshape(state.generation.shape + points.shape[1:])

    def log_density(self, genomes: Any) -> Array:
        """The log of `p_B(genomes) * prod(f)`: EBT's stationary law, but for its constant."""
        genomes = self.as_populations(genomes)
        return _log_density(self, genomes, float_dtype(genomes))

    def colony(self, genomes: Array, runs: Array | None = None) -> Colony:
        """The lanes of genomes of shape `(member, ..., chains)`."""
        members = jax.vmap(self.pool.stored)(genomes)
        chains, shape = genomes.shape[-1], (self.population, genomes.shape[-1])
        logs = jax.vmap(self.logs)(members, lax.broadcasted_iota(np.int32, shape, 0))
        runs = jnp.arange(chains, dtype=np.uint32) if runs is None else runs
        return Colony(members, logs, self.tally(members), runs, jnp.zeros(chains, np.int32))

    def tally(self, members: Array) -> Any:
        return jax.tree.map(lambda x: x.sum(0, np.int32), jax.vmap(self.pool.tally)(members))

    def founders(self, key: Array, runs: Array) -> Array:
        """Genomes that are bred one after another, without selection."""
        blank = jnp.zeros((*self.genome_shape, len(runs)), self.genome_dtype)

        def breed(parents: Parents, slot: Array) -> tuple[Parents, Array]:
            child = self.pool.breed(Stream.of(key, runs, slot + 0 * runs).part(63), parents)
            return self.joined(parents, child), self.pool.genome(child)

        return lax.scan(
            breed,
            self.nobody(self.pool.stored(blank), self.population),
            jnp.arange(self.population, dtype=np.uint32),
        )[1]

    def log_predictives(self, genomes: Array) -> Array:
        """For each of some genomes, the log chance of breeding it from those before it."""

        def add(parents: Parents, child: Array) -> tuple[Parents, Array]:
            return self.joined(parents, child), self.pool.log_predictive(child, parents)

        stored = jax.vmap(self.pool.stored)(genomes)
        return lax.scan(add, self.nobody(stored[0], len(stored)), stored)[1]

    def nobody(self, like: Array, room: int) -> Parents:
        """No parents yet, with room for so many stored genomes `like` this."""
        members, tally = jnp.zeros((room, *like.shape), like.dtype), self.pool.tally(like)
        present = jnp.zeros((room, like.shape[-1]), bool)
        return Parents(members, present, jnp.int32(0), jax.tree.map(jnp.zeros_like, tally))

    def joined(self, parents: Parents, child: Array) -> Parents:
        """`parents`, with `child` in the first empty row."""
        members, present, size, tally = parents
        members, present = members.at[size].set(child), present.at[size].set(True)
        return Parents(members, present, size + 1, plus(tally, self.pool.tally(child)))

    def parents(self, colony: Colony) -> Parents:
        present = jnp.ones(colony.logs.shape, bool)
        return Parents(colony.members, present, self.population, colony.tally)

    def logs(self, stored: Array, slots: Array) -> Array:
        """The log fitness of each chain's genome in a slot: NaN if it is negative or not finite."""
        land = self.landscape
        if isinstance(land, LogFitness):
            logs = land.logs(stored, slots)
            if logs.shape != slots.shape:
                raise InputError(f"A log fitness has shape {logs.shape[1:]}: return one number.")
        else:
            logs = (
                self.lookup.scores(stored) if self.lookup else land.scores(self.pool.genome(stored))
            )
            logs = logs if isinstance(land, Boltzmann) else jnp.log(jnp.maximum(logs, self.floor))
        return lax.optimization_barrier(
            jnp.where(logs < jnp.inf, logs, jnp.nan).astype(self.floor.dtype)
        )

    def init_lanes(self, freq: Scaled, runs: Array | None = None) -> Colony:
        # Each locus ranks the members in an order of its own, so that loci are not linked.
        n, size = len(self.alleles), self.population
        ranks = np.random.default_rng(0).permuted(np.tile(np.arange(size), (n, 1)), axis=1).T
        places = ((ranks + 0.5) / size)[:, None, :, None]
        above = jnp.cumsum(freq.value()[:0:-1], 0)[None]
        return self.colony((above > places).sum(1, dtype=np.int32), runs)

    def step_lanes(self, lanes: Colony, key: Array | None = None) -> Colony:
        after = self.advance(lanes, Stream.of(key, lanes.run, lanes.generation))
        return after._replace(generation=lanes.generation + 1)

    def freq_lanes(self, lanes: Colony) -> Scaled:
        if isinstance(pool := self.pool, Counted):
            counts = pool.counts(lanes.tally, self.population)
        else:
            counts = jax.vmap(one_hot, (0, None))(lanes.members, max(self.alleles)).sum(0)
        # XLA divides by multiplying with an inverse, which would leave 49 of 49 short of 1.
        shares = jnp.asarray(np.arange(self.population + 1) / self.population, lanes.logs.dtype)
        freq = jnp.where(jnp.isnan(lanes.logs).any(0)[None, None], jnp.nan, take(shares, counts))
        return Scaled(freq, jnp.zeros_like(freq))

    def predictive_lanes(self, lanes: Colony) -> Array:
        if not isinstance(pool := cast(self.pool, lanes.logs.dtype), Counted):
            raise InputError("Only an Urn has a predictive for each locus.")
        return pool.predictive(lanes.tally, self.population)

    def means(self, dtype: Any) -> Callable[[Colony, Any], Array]:
        return lambda lanes, key: jnp.exp(lanes.logs).mean(0)

    def basin_plan(self, on_gpu: bool = False) -> NoReturn:
        raise InputError(f"{type(self).__name__} has a stationary law, not basins: use sample.")


def _by_chain(model: BreedingModel, genomes: Array) -> tuple[Array, tuple[int, ...]]:
    shape = model.population, *model.genome_shape
    return jnp.moveaxis(genomes.reshape(-1, *shape), 0, -1), genomes.shape[: -len(shape)]


@eqx.filter_jit
def _init(model: BreedingModel, genomes: Array, dtype: Any) -> State:
    lanes, batch = _by_chain(model, genomes)
    return State.from_lanes(jnp.zeros(batch, np.int32), model.prepared(dtype).colony(lanes))


@eqx.filter_jit
def _log_density(model: BreedingModel, genomes: Array, dtype: Any) -> Array:
    model, (lanes, batch) = model.prepared(dtype), _by_chain(model, genomes)
    return (model.log_predictives(lanes) + model.colony(lanes).logs).sum(0).reshape(batch)
