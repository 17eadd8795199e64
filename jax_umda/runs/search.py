"""`ask` and `tell`, for fitness that JAX cannot trace."""

import dataclasses
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..landscapes.base import checked_genomes
from ..landscapes.black_box import BlackBox
from ..landscapes.checks import InputError, as_array, require
from ..landscapes.lanes import cast, from_lanes, to_lanes
from ..models.finite.base import MAX_ALLELES_DRAWN, Brood, FiniteModel, Lanes
from ..models.finite.population import Listed
from ..models.finite.stream import Stream, key_words
from ..models.selection import Proportionate
from .compiling import compiled
from .optimize import Best, one_start
from .race import require_finite


@dataclasses.dataclass(frozen=True, eq=False)
class Search:
    """One run, whose genomes you evaluate. It is immutable: `tell` returns the next one.

    >>> import jax_umda as ju
    >>> search = Search.begin(ju.UMDA(12), jax.random.key(0))
    >>> while search.best_fitness != 12:
    ...     genomes = search.ask()
    ...     search = search.tell(genomes, [sum(genome) for genome in genomes])
    >>> search.best.tolist() == [1] * 12
    True
    """

    _model: FiniteModel
    _key: np.ndarray
    _lane: Lanes
    _best: Best
    _next: np.ndarray
    p: np.ndarray
    """The frequencies that the next genomes are drawn from."""

    @classmethod
    def begin(
        cls, model: FiniteModel, key: Array, *, minimize: bool | None = None, start: Any = None
    ) -> Search:
        """The search before its first generation. Only the shape of the model's genomes is used."""
        require_finite(model, "Search")
        alleles, words = model.landscape.alleles, np.asarray(key_words(key))
        if len(alleles) * model.population > MAX_ALLELES_DRAWN:
            raise InputError(f"{model.population:,} genomes are too many to list: use optimize.")
        model = eqx.tree_at(lambda m: m.landscape, model, BlackBox(alleles))
        model = model.seeking(minimize)
        freq = to_lanes(one_start(start, alleles), alleles)[..., 0]
        with jax.enable_x64(True):
            return cls(model, words, *jax.device_get(_begin(model, words, freq)))

    def ask(self) -> np.ndarray:
        """The next generation, with a row for each genome. Asking again gives the same one."""
        return self._next.astype(int)

    def tell(self, genomes: Any, fitness: Any) -> Search:
        """The search after a generation. The genomes may be reordered or changed since `ask`."""
        model, fitness = self._model, as_array(fitness, "fitness")
        if np.shape(genomes) != self._next.shape or fitness.shape != (model.population,):
            raise InputError(
                f"genomes has shape {np.shape(genomes)} and fitness {fitness.shape}: give all "
                f"{model.population} genomes in rows, and one number for each."
            )
        if isinstance(model.selection, Proportionate):
            require(~(fitness < 0), fitness, "fitness", "proportionate selection needs 0 or more")
        told = checked_genomes(genomes, model.landscape.alleles).astype(np.int16), fitness
        with jax.enable_x64(True):
            after = _tell(model, self._key, self._lane, self._best, *told)
        return Search(model, self._key, *jax.tree.map(np.asarray, after))

    @property
    def best(self) -> np.ndarray:
        """The best genome told so far; all -1 until a fitness is not NaN."""
        return self._best.genome

    @property
    def best_fitness(self) -> float:
        return float(self._model.sign) * float(self._best.score)

    @property
    def generations(self) -> int:
        return int(self._lane.generation)

    @property
    def evaluations(self) -> int:
        return self.generations * self._model.population

    @property
    def nan_count(self) -> int:
        return int(self._best.nan_count)

    def __repr__(self) -> str:
        return f"Search(generations={self.generations}, best_fitness={self.best_fitness})"


@compiled
def _begin(model: FiniteModel, key: Array, freq: Array) -> tuple[Any, ...]:
    lane = Lanes(model.tables_at(freq), jnp.uint32(0), jnp.int32(0))
    return lane, Best.none(freq.shape[1]), *_outlook(model, key, lane)


@jax.jit  # It is called more cheaply than `compiled`.
def _tell(
    model: FiniteModel, key: Array, lane: Lanes, best: Best, genomes: Array, fitness: Array
) -> tuple[Any, ...]:
    model = cast(model, fitness.dtype)
    stream = Stream.of(key, lane.run, lane.generation)
    # The order settles ties, so whatever order the caller chose is shuffled away.
    order = jnp.argsort(stream.part(2).words(len(fitness))[0])
    members = Listed(genomes[order].T.astype(np.int32))
    brood = Brood(members, model.sign * fitness[order], jnp.ones(len(fitness), np.int32))
    tables = model.update(lane.tables, brood, stream)
    lane = Lanes(tables, lane.run, lane.generation + 1)
    return lane, best.after(brood, lane.generation), *_outlook(model, key, lane)


def _outlook(model: FiniteModel, key: Array, lane: Lanes) -> tuple[Array, Array]:
    members = model.draw(lane.tables, Stream.of(key, lane.run, lane.generation).part(0))
    point = from_lanes(model.marginals(lane.tables)[..., None])[0]
    return members.genomes().T.astype(np.int16), point
