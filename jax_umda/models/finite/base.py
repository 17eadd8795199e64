"""What the finite-population models share: draw, score, select, and learn from the selected."""

import abc
import math
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...landscapes.base import FEW_GENOTYPES, Landscape, genotype_at, require_landscape
from ...landscapes.black_box import BlackBox
from ...landscapes.boltzmann import Boltzmann
from ...landscapes.checks import InputError, as_count, is_traced
from ...landscapes.lanes import cast
from ...landscapes.negative import require_not_negative
from ...landscapes.scaled import Scaled
from ..base import Model
from ..levels import Levels
from ..mutation import Affine, BayesPrior, MutationRule, as_rule
from ..selection import Proportionate, RankSelection, Selection, Truncation, require_selection
from .binomial import multinomial
from .choosing import choose, choose_counts
from .population import Listed, Population
from .stream import Stream

MAX_POPULATION = 10**9
MAX_ALLELES_DRAWN = 2**29
THUMB_POPULATION = 3
"""The rule of thumb's individuals for each locus."""

_ROUNDED_ZERO = 1e-6
_COUNT_FROM = 32
"""With this many individuals for each genotype, it is cheaper to draw counts of genotypes."""


class Lanes(NamedTuple):
    """A run's distribution, and its place in the stream of random numbers."""

    tables: Array
    run: Array
    generation: Array


class Brood(NamedTuple):
    """A generation. If it was drawn as counts, its members are all the genotypes."""

    members: Population
    scores: Array
    """Fitness, or its logarithm under `Boltzmann`, negated if it is to be minimised."""
    counts: Array


class Roster(NamedTuple):
    genotypes: Listed
    scores: Array
    levels: Levels


class FiniteModel(Model):
    """A subclass writes its distribution for one run, which it holds in one array, `tables`."""

    landscape: Landscape
    population: int = eqx.field(static=True)
    selection: Selection
    mutation: MutationRule
    sign: Any = eqx.field(repr=False)
    roster: Roster | None = eqx.field(repr=False)
    """In a prepared model that draws counts, what is known of every genotype."""

    def __init__(
        self,
        landscape: Landscape | int,
        population: int | None = None,
        *,
        selection: Selection | None = None,
        mutation: Any = None,
    ) -> None:
        unknown = isinstance(landscape, int | np.integer)
        self.landscape = BlackBox(landscape) if unknown else require_landscape(landscape)
        n = self.landscape.n_loci
        wanted = THUMB_POPULATION * n if population is None else population
        self.population = as_count(wanted, "population", most=MAX_POPULATION)
        self.selection = require_selection(Truncation() if selection is None else selection)
        self.sign, self.roster = np.array(-1.0 if self.landscape.about.minimize else 1.0), None
        self._require_possible()
        if mutation is None:
            mutation = BayesPrior(thumb_prior(n, self.selection, self.population))
        self.mutation = as_rule(mutation)
        self.mutation.counting(1).affine(self.landscape.alleles)

    def _require_possible(self) -> None:
        n, size, count = self.landscape.n_loci, self.population, self.selected
        if not is_traced(count) and not 1 <= count <= size:
            raise InputError(
                f"The selection takes {count} of a population of {size}: "
                "select at least one individual, and at most all."
            )
        drawn = n * size * (max(self.landscape.alleles) - 1)
        if drawn > MAX_ALLELES_DRAWN and not self.draws_counts:
            raise InputError(
                f"A population of {size:,} on {n:,} loci has more than the "
                f"{MAX_ALLELES_DRAWN:,} alleles that a generation may hold: make it smaller."
            )
        if isinstance(self.selection, Proportionate):
            require_not_negative(self.landscape)

    @abc.abstractmethod
    def tables_at(self, freq: Array) -> Array:
        """The distribution in which loci are independent, with these `(k, n)` frequencies."""

    @abc.abstractmethod
    def marginals(self, tables: Array) -> Array: ...

    @abc.abstractmethod
    def chances(self, tables: Array, genomes: Array) -> Array:
        """The probability of each column of `genomes`."""

    @abc.abstractmethod
    def draw(self, tables: Array, stream: Stream) -> Population: ...

    @abc.abstractmethod
    def learn(self, tables: Array, members: Population, copies: Array, mutation: Affine) -> Array:
        """The next distribution, given the copies of each member that were selected."""

    @property
    def selected(self) -> Any:
        """The number of individuals that a generation selects."""
        return self.selection.count(self.population)

    @property
    def draws_counts(self) -> bool:
        genotypes, known = self.landscape.n_genotypes, not isinstance(self.landscape, BlackBox)
        return known and genotypes <= min(FEW_GENOTYPES, self.population // _COUNT_FROM)

    @property
    def in_logs(self) -> bool:
        return isinstance(self.landscape, Boltzmann)

    def seeking(self, minimize: bool | None) -> Self:
        """The same model, favouring the lowest or the highest fitness. None changes nothing."""
        if minimize is None:
            return self
        if minimize and isinstance(self.selection, Proportionate):
            raise InputError(
                "Proportionate selection cannot minimise: use Tournament or Truncation, or "
                "maximise a Boltzmann landscape with a negative beta."
            )
        return eqx.tree_at(lambda model: model.sign, self, np.array(-1.0 if minimize else 1.0))

    def prepared(self, dtype: Any) -> Self:
        model = cast(eqx.tree_at(lambda m: m.landscape, self, self.landscape.scorer()), dtype)
        if not self.draws_counts:
            return model
        places = jnp.arange(self.landscape.n_genotypes, dtype=np.int32)
        genotypes = Listed(genotype_at(places, self.landscape.alleles).T)
        scores = model.score(genotypes)
        roster = Roster(
            genotypes, scores, Levels.of(jnp.where(jnp.isnan(scores), -jnp.inf, scores))
        )
        return eqx.tree_at(lambda m: m.roster, model, roster, is_leaf=lambda x: x is None)

    def score(self, members: Population) -> Array:
        return self.sign * members.scores(self.landscape).astype(self.sign.dtype)

    def breed(self, tables: Array, stream: Stream) -> Brood:
        if self.roster is None:
            members = self.draw(tables, stream.part(0))
            scores = lax.optimization_barrier(self.score(members))
            return Brood(members, scores, jnp.ones(self.population, np.int32))
        genotypes, scores, _ = self.roster
        chances = self.chances(tables, genotypes.alleles)
        return Brood(genotypes, scores, multinomial(stream.part(0), self.population, chances))

    def update(self, tables: Array, brood: Brood, stream: Stream) -> Array:
        """The next distribution: NaN if proportionate selection has met a negative fitness."""
        given = self.selection, stream.part(1), brood.scores, self.in_logs
        if self.roster is None:
            copies = choose(*given)
        else:
            chances = self.chances(tables, brood.members.genomes())
            copies = choose_counts(
                *given, self.roster.levels, brood.counts, chances, self.population
            )
        counted = copies.sum(dtype=np.int32).astype(tables.dtype)
        mutation = cast(
            self.mutation.counting(counted).affine(self.landscape.alleles), tables.dtype
        )
        learnt = jnp.where(counted > 0, self.learn(tables, brood.members, copies, mutation), tables)
        if isinstance(self.selection, RankSelection) or self.in_logs:
            return learnt
        negative = (brood.scores < -_ROUNDED_ZERO * abs(brood.scores).max()) & (brood.counts > 0)
        return jnp.where(negative.any() | jnp.isnan(tables), jnp.nan, learnt)

    def advance(self, lane: Lanes, key: Array) -> tuple[Lanes, Brood]:
        """One generation of one run."""
        stream = Stream.of(key, lane.run, lane.generation)
        brood = self.breed(lane.tables, stream)
        return Lanes(self.update(lane.tables, brood, stream), lane.run, lane.generation + 1), brood

    def init_lanes(self, freq: Scaled, runs: Array | None = None) -> Lanes:
        runs = jnp.arange(freq.mantissa.shape[-1], dtype=np.uint32) if runs is None else runs
        tables = jax.vmap(self.tables_at, -1, -1)(freq.value())
        return Lanes(tables, runs, jnp.zeros(len(runs), np.int32))

    def step_lanes(self, lanes: Lanes, key: Array | None = None) -> Lanes:
        model, lanes = jax.tree.map(_without_gradient, (self, lanes))
        return jax.vmap(lambda lane: model.advance(lane, key)[0], -1, -1)(lanes)

    def freq_lanes(self, lanes: Lanes) -> Scaled:
        return Scaled.of(jax.vmap(self.marginals, -1, -1)(lanes.tables))

    def sample_means(self, dtype: Any) -> Callable[[Lanes, Any], Array]:
        """Like `means`, but of the very individuals that the next step draws."""
        model = self.prepared(dtype)

        def mean(lane: Lanes, key: Array) -> Array:
            brood = model.breed(lane.tables, Stream.of(key, lane.run, lane.generation))
            fitness = model.fitness_of(brood.scores)
            counts = brood.counts * ~jnp.isnan(fitness)
            return jnp.where(counts > 0, counts * fitness, 0).sum() / counts.sum(dtype=np.int32)

        return jax.vmap(mean, (-1, None))

    def means(self, dtype: Any) -> Callable[[Lanes, Any], Array]:
        return super().means(dtype) if self.landscape.has_mean else self.sample_means(dtype)

    def fitness_of(self, scores: Any) -> Any:
        with np.errstate(over="ignore"):
            signed = self.sign * scores
            return signed.__array_namespace__().exp(signed) if self.in_logs else signed

    def score_of(self, fitness: float) -> float:
        logged = math.log(fitness) if fitness > 0 else -math.inf
        return float(self.sign) * (logged if self.in_logs else fitness)

    def basin_plan(self, on_gpu: bool = False) -> NoReturn:
        raise InputError(
            "A finite population has no basins: use fixation_map, or the infinite model.limit()."
        )


def thumb_prior(n: int, selection: Selection, population: int) -> float:
    """The rule of thumb's `r`, which makes the mutation rate about `intensity / n`.

    Proportionate selection on OneMax is weaker by about `n`, and so is its prior.
    """
    strength = selection.intensity if isinstance(selection, RankSelection) else 1 / n
    return strength * int(selection.count(population)) / n


def _without_gradient(leaf: Any) -> Any:
    return lax.stop_gradient(leaf) if eqx.is_inexact_array(leaf) else leaf
