"""The exact Markov chain of a small breeding population, over ordered tuples of genotypes."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import equinox as eqx
import jax
import numpy as np

from ..landscapes.base import all_genotypes
from ..landscapes.checks import InputError
from ..models.breeding import EBT, BreedingModel

MAX_LISTED, MAX_STATES, MAX_PATHS = 2**20, 2**12, 2**26

type Move = tuple[np.ndarray, np.ndarray]
"""For each population, another one as a row of genotypes, and the chance of that move."""


@dataclasses.dataclass(frozen=True, eq=False)
class ExactChain:
    populations: np.ndarray
    """Every population, as `[state, member, locus]`. The first member changes slowest."""
    transition: np.ndarray
    """The chance of going from each row's population to each column's in one generation."""
    law: np.ndarray
    """The stationary chance of each population."""
    log_fitness: np.ndarray
    """Each population's mean log fitness."""

    @property
    def mean_log_fitness(self) -> float:
        return float(self.law[self.law > 0] @ self.log_fitness[self.law > 0])

    @functools.cached_property
    def gap(self) -> float:
        """One less the second largest modulus of an eigenvalue."""
        return float(1 - np.sort(abs(np.linalg.eigvals(self.transition)))[-2])


def stationary_law(model: EBT) -> np.ndarray:
    """Theorem 1: the chance of each population, with an axis of genotypes for each member.

    >>> import jax_umda as ju
    >>> (16 * stationary_law(ju.EBT(ju.Table([[1, 2], [3, 10]]), 1))).round(6).tolist()
    [1.0, 2.0, 3.0, 10.0]
    """
    if not isinstance(model, EBT):
        raise InputError("Only EBT has a law in closed form: for WrightFisher, use exact_chain.")
    listing = _Listing(model, MAX_LISTED)
    with jax.enable_x64(True):
        parts = np.array_split(listing.states, -(-len(listing.states) // 2**14))
        logs = np.concatenate([model.log_density(listing.genotypes[part]) for part in parts])
    if not np.isfinite(logs.max()):
        raise InputError("Every fitness is 0, or one is not a finite number of at least 0.")
    odds = np.exp(logs - logs.max())
    return (odds / odds.sum()).reshape(listing.shape)


def exact_chain(model: BreedingModel) -> ExactChain:
    """The transition matrix, stationary law and spectral gap of `EBT` or `WrightFisher`."""
    listing = _Listing(model, MAX_STATES)
    states, count = listing.states, len(listing.states)
    if isinstance(model, EBT):
        transition = np.zeros((count, count))
        moves = _removals(listing) if model.rule is None else _contests(listing, model)
        for after, chance in moves:
            transition[np.arange(count), np.ravel_multi_index(after.T, listing.shape)] += chance
        law = stationary_law(model).ravel()
    else:
        transition = _resampling(listing)
        law = _balanced(transition)
    logs = listing.logs[np.arange(model.population), states].mean(1)
    return ExactChain(listing.genotypes[states], transition, law, logs)


class _Listing:
    """Genotypes are numbered, and a population is a row of those numbers."""

    def __init__(self, model: BreedingModel, most: int) -> None:
        if not isinstance(model, BreedingModel):
            raise InputError(
                f"A {type(model).__name__} has no such chain: pass EBT or WrightFisher."
            )
        alleles, self.model, self.size = model.alleles, model, model.population
        self.count = math.prod(alleles)
        _require_few(self.size * math.log2(self.count), most, "populations")
        self.genotypes = all_genotypes(alleles)
        self.shape, self.states = (
            (self.count,) * self.size,
            all_genotypes((self.count,) * self.size),
        )

    @functools.cached_property
    def logs(self) -> np.ndarray:
        """The log fitness of each genotype, in each slot."""
        uniform = self.genotypes[np.arange(self.count)[:, None].repeat(self.size, 1)]
        with jax.enable_x64(True):
            return np.asarray(self.model.init(genomes=uniform).lanes().logs)

    def chance(self, child: int, parents: np.ndarray) -> np.ndarray:
        """That of breeding a genotype from each row of parents."""
        family = self.genotypes[np.column_stack([parents, np.full(len(parents), child)])]
        with jax.enable_x64(True):
            return np.exp(_last_predictive(self.model, np.moveaxis(family, 0, -1)))


@eqx.filter_jit
def _last_predictive(model: BreedingModel, family: Any) -> Any:
    model = model.prepared(np.float64)
    return model.log_predictives(family.astype(np.int32))[-1]


def _require_few(bits: float, most: int, what: str) -> None:
    if bits > math.log2(most) + 1e-9:
        raise InputError(
            f"There are more than {most:,} {what} to list: use fewer members, loci or children."
        )


def _shares(logs: np.ndarray) -> np.ndarray:
    """Each row in proportion to `exp(logs)`. Infinite logs that tie share alike."""
    top = logs.max(-1, keepdims=True)
    odds = np.exp(np.subtract(logs, top, out=np.zeros(logs.shape), where=logs != top))
    return odds / odds.sum(-1, keepdims=True)


def _placed(states: np.ndarray, slot: int, child: int) -> np.ndarray:
    return np.where(np.arange(states.shape[1]) == slot, child, states)


def _removals(listing: _Listing) -> Iterator[Move]:
    states = listing.states
    for child in range(listing.count):
        bred = listing.chance(child, states)
        removed = _shares(-listing.logs[0, np.pad(states, ((0, 0), (0, 1)), constant_values=child)])
        for slot in range(listing.size + 1):
            yield _placed(states, slot, child), bred * removed[:, slot]


def _contests(listing: _Listing, model: EBT) -> Iterator[Move]:
    size, children, states = listing.size, model.children, listing.states
    paths = math.perm(size, children) * (2 * listing.count) ** children * max(len(states), 256)
    _require_few(math.log2(paths), MAX_PATHS, "ways for a generation to go")

    @functools.cache
    def from_family(*elder: int) -> np.ndarray:
        siblings = np.array(elder[:-1], int)
        beside = np.tile(siblings, (len(states), 1))
        return listing.chance(elder[-1], np.hstack([states, beside]))

    def after(
        now: np.ndarray, chance: Any, elder: tuple[int, ...], free: set[int]
    ) -> Iterator[Move]:
        if len(elder) == children:
            yield now, chance
            return
        for slot, child in itertools.product(free, range(listing.count)):
            bred = (
                listing.chance(child, np.delete(now, slot, 1))
                if model.by_member
                else from_family(*elder, child)
            )
            rivals = _shares(
                listing.logs[slot, np.column_stack([now[:, slot], now[:, slot] * 0 + child])]
            )
            wins = rivals[:, 1] / (1 if model.rule == "barker" else rivals.max(1))
            for outcome, odds in ((_placed(now, slot, child), wins), (now, 1 - wins)):
                yield from after(
                    outcome, chance * bred * odds / len(free), (*elder, child), free - {slot}
                )

    return after(states, 1.0, (), set(range(size)))


def _resampling(listing: _Listing) -> np.ndarray:
    """A brood matters only by how many it has of each genotype, so sorted broods are listed."""
    count, size = listing.count, listing.size
    paths = math.comb(count + 2 * size - 1, 2 * size) * len(listing.states)
    _require_few(math.log2(paths), MAX_PATHS, "ways for a generation to go")
    broods = np.array(list(itertools.combinations_with_replacement(range(count), 2 * size)))
    copies = (broods[..., None] == np.arange(count)).sum(1)
    factorials = np.cumprod([1.0, *range(1, 2 * size + 1)])
    single = np.column_stack([listing.chance(child, listing.states) for child in range(count)])
    bred = functools.reduce(np.multiply, (single[:, child] for child in broods.T))
    drawn = np.einsum(
        "bc,bcg->bg", _shares(listing.logs[0, broods]), broods[..., None] == np.arange(count)
    )
    chosen = functools.reduce(np.multiply, (drawn[:, member] for member in listing.states.T))
    return (bred * factorials[-1] / factorials[copies].prod(1)) @ chosen


def _balanced(transition: np.ndarray) -> np.ndarray:
    """The stationary law. The diagonal is made from the rest, which keeps slow chains exact."""
    flows = transition * (1 - np.eye(len(transition)))
    balance = (flows - np.diag(flows.sum(1))).T
    balance[0] = 1
    return np.linalg.solve(balance, np.eye(len(balance))[0])
