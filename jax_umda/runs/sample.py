"""`sample`: many chains of a breeding model, in blocks that are shared among cores and devices."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.base import Landscape
from ..landscapes.checks import InputError, as_count, require_concrete
from ..landscapes.lanes import ceil_power, floor_power, from_lanes
from ..models.base import State
from ..models.breeding import EBT, BreedingModel, Urn
from ..models.breeding.base import Colony
from ..models.finite.stream import key_words
from .compiling import compiled
from .race import MAX_GENERATIONS
from .samples import Position, Samples
from .workers import Crew

MAX_KEPT_BYTES = 2**34

_BLOCK_NUMBERS = {"cpu": 2**12, "other": 2**22}
_CALL_NUMBERS = 2**15
"""In blocks: the work of one call, so little that Ctrl-C is soon heard."""
_BUFFER_NUMBERS = 2**19
"""The draws of one call. They are copied to the host whole, however few are in use."""


def sample(
    model: BreedingModel,
    key: Any,
    *,
    draws: int,
    chains: int | None = None,
    thin: int = 1,
    warmup: int | None = None,
    start: Any = None,
    summaries_only: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Samples:
    """Draw populations from independent chains, by default 4, in float64.

    After `warmup` steps, a draw is taken every `thin` steps. Chains begin from the breeder's own
    law, or from `start`: genomes, or the `state` of earlier samples, which with the same `key`
    goes on exactly and has by default no warm-up. `summaries_only` keeps no genomes.
    A `SamplingWarning` says if the chains disagree, or if one never moves.

    >>> import jax_umda as ju
    >>> found = sample(ju.EBT(ju.Table([1, 3]), 1), jax.random.key(0), draws=5000, thin=4)
    >>> found.genomes.shape, round(float(found.genomes.mean()), 2)
    ((4, 5000, 1, 1), 0.75)
    """
    if not isinstance(model, BreedingModel):
        raise InputError(f"sample needs EBT or WrightFisher, not a {type(model).__name__}.")
    require_concrete((model, key), "sample")
    draws, thin = as_count(draws, "draws"), as_count(thin, "thin")
    with jax.enable_x64(True):
        begun, model = _position(model, start, chains), model.with_lookup()
    usual = 0 if isinstance(start, Position | State) else default_warmup(model)
    warmup = as_count(usual if warmup is None else warmup, "warmup", least=0)
    chains, steps = len(begun.run), warmup + draws * thin
    as_count(int(begun.generation.max()) + steps, "The number of steps", most=MAX_GENERATIONS)

    crew, words = Crew(chains * steps, progress), np.asarray(key_words(key))
    pace = _Pace.of(model, chains, crew, not summaries_only)
    kept: dict[str, np.ndarray] = {}

    def work(first: int) -> Position:
        count = min(pace.width, chains - first)
        rows = first + np.minimum(np.arange(pace.width), count - 1)
        colony = _colony(model, words, jax.tree.map(lambda x: x[rows], begun))
        report, left = crew.countdown(count * steps), steps

        def advance(times: int, apart: int) -> dict[str, Array]:
            nonlocal colony, left
            counts = np.array([times, apart], np.int32)
            colony, records, invalid = _advance((model, words, counts, pace), colony)
            if invalid:
                raise InputError(
                    "A genome has a fitness that is negative, NaN or infinite: make every fitness "
                    "a finite number of at least 0."
                )
            report(count * (left := left - times * apart))
            return records

        def skip(distance: int) -> None:
            for done in range(0, distance, pace.steps):
                advance(1, min(pace.steps, distance - done))

        blank = advance(0, 0)
        with crew.lock:
            kept.update(kept or _empty_records(blank, chains, draws))
        skip(warmup)
        apart = min(thin, pace.steps)
        for draw in range(0, draws, size := min(pace.draws, pace.steps // apart)):
            skip(thin - apart)
            for name, values in advance(times := min(size, draws - draw), apart).items():
                drawn = np.asarray(values)[:times, :count].swapaxes(0, 1)
                kept[name][first : first + count, draw : draw + times] = drawn
        genomes = np.asarray(_genomes(model, colony))[:count]
        return Position(genomes, begun.run[rows[:count]], begun.generation[rows[:count]] + steps)

    ends = crew.map(work, range(0, chains, pace.width))
    state = Position(*map(np.concatenate, zip(*ends, strict=True)))
    genomes, device = kept.pop("genomes", None), crew.devices[0].device_kind
    loci = model.landscape.about.names if isinstance(model.landscape, Landscape) else ()
    samples = Samples(genomes, kept, state, words, warmup, thin, device, type(model).__name__, loci)
    samples.warn()
    return samples


def default_warmup(model: BreedingModel) -> int:
    """The steps in which each member is replaced 200 times, or fewer in a tiny population."""
    size = model.population
    born = model.children if isinstance(model, EBT) else size
    return max(1000, size * min(10 * size, 200) // born)


class _Pace(NamedTuple):
    width: int
    """The chains in a block."""
    steps: int
    draws: int
    """The most steps and draws in one call."""
    with_genomes: bool

    @classmethod
    def of(cls, model: BreedingModel, chains: int, crew: Crew, with_genomes: bool) -> _Pace:
        block = _BLOCK_NUMBERS.get(crew.devices[0].platform, _BLOCK_NUMBERS["other"])
        size, entries = model.population, math.prod(model.genome_shape)
        children = model.children if isinstance(model, EBT) else 2 * size
        step_work = size + entries * (children if isinstance(model.breeder, Urn) else size)
        held = size + entries if isinstance(model, EBT) else step_work  # EBT breeds one at a time.
        width = min(ceil_power(chains / len(crew.devices)), floor_power(block / held))
        steps = max(1, _CALL_NUMBERS * block // (width * step_work + block // 16))
        draw_size = width * entries * (size if with_genomes else 2)
        return cls(width, steps, int(np.clip(_BUFFER_NUMBERS // draw_size, 1, 4096)), with_genomes)


def _position(model: BreedingModel, start: Any, chains: int | None) -> Position:
    """Where the chains begin. Without genomes, they are bred there."""
    if isinstance(start, State):
        lanes = start.lanes()
        start = Position(model.genomes(start), np.asarray(lanes.run), np.asarray(lanes.generation))
    genomes = start.genomes if isinstance(start, Position) else start
    if genomes is not None:
        genomes = np.asarray(model.as_populations(genomes))
        genomes = genomes.reshape(-1, model.population, *model.genome_shape)
    shared = genomes is None or (len(genomes) == 1 and not isinstance(start, Position))
    usual = 4 if shared else len(genomes)
    chains = as_count(usual if chains is None else chains, "chains", most=2**26)
    if not shared and chains != usual:
        raise InputError(f"chains is {chains}, but start has {usual}: leave chains out.")
    if isinstance(start, Position):
        return start._replace(genomes=genomes)
    if genomes is not None:
        genomes = np.broadcast_to(genomes, (chains, *genomes.shape[1:]))
    return Position(genomes, np.arange(chains, dtype=np.uint32), np.zeros(chains, np.int32))


def _empty_records(like: dict[str, Array], chains: int, draws: int) -> dict[str, np.ndarray]:
    shapes = {name: (chains, draws, *x.shape[2:]) for name, x in like.items()}
    size = sum(math.prod(shapes[name]) * x.dtype.itemsize for name, x in like.items())
    if size > MAX_KEPT_BYTES:
        raise InputError(
            f"{chains:,} chains of {draws:,} draws would take {size / 2**30:,.0f} GiB: keep "
            "summaries only, or take fewer draws that are further apart."
        )
    return {name: np.empty(shapes[name], x.dtype) for name, x in like.items()}


@compiled
def _colony(model: BreedingModel, key: Array, start: Position) -> Colony:
    model = model.prepared(np.float64)
    bred = start.genomes is None
    genomes = model.founders(key, start.run) if bred else jnp.moveaxis(start.genomes, 0, -1)
    colony = model.colony(genomes.astype(model.genome_dtype), start.run)
    return colony._replace(generation=start.generation)


@functools.partial(compiled, donate="all-except-first")
def _advance(
    job: tuple[BreedingModel, Array, Array, _Pace], colony: Colony
) -> tuple[Colony, dict[str, Array], Array]:
    model, key, (draws, thin), pace = job
    model = model.prepared(np.float64)

    def draw(number: Array, state: tuple[Colony, Any]) -> tuple[Colony, Any]:
        colony = lax.fori_loop(0, thin, lambda _, now: model.step_lanes(now, key), state[0])
        seen = _observe(model, colony, pace.with_genomes)
        return colony, jax.tree.map(
            lambda x, y: lax.dynamic_update_index_in_dim(x, y, number, 0), state[1], seen
        )

    shapes = jax.eval_shape(lambda: _observe(model, colony, pace.with_genomes))
    records = jax.tree.map(lambda x: jnp.zeros((pace.draws, *x.shape), x.dtype), shapes)
    colony, records = lax.fori_loop(0, draws, draw, (colony, records))
    return colony, records, jnp.isnan(colony.logs).any()


@compiled
def _genomes(model: BreedingModel, colony: Colony) -> Array:
    genomes = model.populations(colony)
    few_alleles = isinstance(model.landscape, Landscape) and max(model.alleles) < 128
    return genomes.astype(np.int8) if few_alleles else genomes


def _observe(model: BreedingModel, colony: Colony, with_genomes: bool) -> dict[str, Array]:
    seen = {"mean_log_fitness": colony.logs.mean(0)}
    if with_genomes:
        seen["genomes"] = _genomes(model, colony)
    if isinstance(model.landscape, Landscape):
        seen["frequencies"] = from_lanes(model.freq_lanes(colony).mantissa)
    if isinstance(model.breeder, Urn):
        seen["predictive"] = from_lanes(model.predictive_lanes(colony))
        return seen
    rows = colony.members.reshape(model.population, -1, len(colony.run))
    ordered = jnp.stack(lax.sort(tuple(rows.swapaxes(0, 1)), 0, num_keys=rows.shape[1]))
    seen["clusters"] = 1 + (ordered[:, 1:] != ordered[:, :-1]).any(0).sum(0, dtype=np.int32)
    if not isinstance(model.landscape, Landscape):
        seen["mean_genome"] = jnp.moveaxis(colony.members.mean(0, dtype=np.float64), -1, 0)
    return seen
