"""Independent runs of a finite population, each to its target or its budget."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..landscapes.about import About
from ..landscapes.checks import InputError, as_count, as_numbers
from ..landscapes.lanes import Alleles, as_points, batch_shape, existing, from_lanes, to_lanes
from ..models.finite.base import Brood, FiniteModel, Lanes
from ..models.levels import exceeds
from .race import MAX_GENERATIONS, Finish, Goal, race, require_finite
from .simulate import Run, require_recordable, simulate
from .workers import devices

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

DEFAULT_GENERATIONS = 1000
_MAX_KEPT_ALLELES = 2**31


@dataclasses.dataclass(frozen=True, eq=False)
class Found:
    """The outcome of `optimize`. Each array is NumPy's, with an entry for each run."""

    COLUMNS = (
        "genotype",
        "best_fitness",
        "success",
        "generations",
        "evaluations",
        "best_generation",
        "nan_count",
    )

    best: np.ndarray
    """The first genome drawn of the best fitness seen; all -1 if every fitness was NaN."""
    best_fitness: np.ndarray
    best_generation: np.ndarray
    generations: np.ndarray
    """The populations that were drawn. For a run with `success`, this is its hitting time."""
    evaluations: np.ndarray
    success: np.ndarray
    """Whether the target was reached. Without a target, no run has success."""
    nan_count: np.ndarray
    """The evaluations that gave NaN."""
    target: float | None
    minimize: bool
    about: About = dataclasses.field(repr=False)
    device: str
    trace: Run | None = dataclasses.field(repr=False)
    """If asked for: each run's frequencies and mean fitness, which are NaN once it has stopped."""

    @property
    def genotype(self) -> np.ndarray:
        """`best` as text."""
        return self.about.genotypes(self.best)

    @property
    def unfinished(self) -> int:
        """The runs that spent their budget short of a target."""
        return 0 if self.target is None else int((~self.success).sum())

    @property
    def best_run(self) -> int:
        ranked = self.best_fitness if self.minimize else -self.best_fitness
        return int(ranked.argsort(kind="stable")[0])

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each run."""
        import pandas

        return pandas.DataFrame({name: getattr(self, name) for name in self.COLUMNS})

    def plot(self) -> "Figure":
        """Hitting times and best fitnesses, beside the traces if there are any."""
        from ..plots import plot_found

        return plot_found(self)


class Best(NamedTuple):
    """The best individual so far, and the count of those without a fitness."""

    genome: Any
    score: Any
    generation: Any
    nan_count: Any

    @classmethod
    def none(cls, n: int) -> Best:
        return cls(jnp.full(n, -1, np.int16), jnp.float64(np.nan), jnp.int32(0), jnp.int64(0))

    def after(self, brood: Brood, generation: Array) -> Best:
        missing = jnp.isnan(brood.scores)
        scored = ~missing & (brood.counts > 0)
        top = jnp.where(scored, brood.scores, -jnp.inf).max()
        places = jnp.arange(len(scored), dtype=np.int32)
        first = jnp.where(scored & (brood.scores == top), places, len(places)).min()
        better = (first < len(places)) & ~(top <= self.score)
        return Best(
            jnp.where(better, brood.members.genome(first).astype(np.int16), self.genome),
            jnp.where(better, top, self.score),
            jnp.where(better, generation, self.generation),
            self.nan_count + jnp.where(missing, brood.counts, 0).sum(dtype=np.int32),
        )


class _Target(Goal):
    score: Any
    """NaN if there is no target."""

    def first_notes(self, model: FiniteModel, lane: Lanes) -> Best:
        return Best.none(model.landscape.n_loci)

    def noted(self, model: FiniteModel, notes: Best, lane: Lanes, brood: Brood) -> Best:
        return notes.after(brood, lane.generation)

    def reached(self, notes: Best) -> Array:
        return ~(jnp.isnan(notes.score) | jnp.isnan(self.score) | exceeds(self.score, notes.score))


def optimize(
    model: FiniteModel,
    key: Array,
    *,
    runs: int = 1,
    target: float | None = None,
    max_generations: int = DEFAULT_GENERATIONS,
    minimize: bool | None = None,
    start: Any = None,
    trace: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Found:
    """Run a finite population `runs` times, each until it draws a genome as good as `target`.

    Generation 1 is drawn from `start`, by default with all alleles alike, and each generation
    costs `model.population` evaluations. `minimize` overrides the landscape's own sense.
    With `trace`, the frequencies after every `trace`-th generation are kept. `progress` is called
    now and then with the runs done and their total.

    >>> import jax_umda as ju
    >>> found = optimize(ju.UMDA(ju.landscapes.onemax(30)), jax.random.key(0), runs=3, target=30)
    >>> found.success.tolist(), found.best_fitness.tolist()
    ([True, True, True], [30.0, 30.0, 30.0])
    """
    require_finite(model, "optimize")
    alleles = model.landscape.alleles
    runs = as_count(runs, "runs", most=_MAX_KEPT_ALLELES // max(len(alleles), 16))
    budget = as_count(max_generations, "max_generations", most=MAX_GENERATIONS)
    every = as_count(trace, "trace", least=0)
    model, start = model.seeking(minimize), one_start(start, alleles)
    target = None if target is None else float(as_numbers(target, "target", ndim=0))
    goal = _Target(np.array(np.nan if target is None else model.score_of(target)))
    if every and target is None:
        require_recordable(budget // every + 1, runs * 2 * start.size)

    parts: dict[int, Finish] = {}
    freq = to_lanes(start, alleles)[None, ..., 0]
    race(model, goal, key, runs, budget, lambda _: freq, parts.__setitem__, progress)
    best, generations, _ = jax.tree.map(
        lambda *stretches: np.concatenate(stretches), *(parts[first] for first in sorted(parts))
    )
    with jax.enable_x64(True):
        return Found(
            best=best.genome,
            best_fitness=model.fitness_of(best.score),
            best_generation=best.generation,
            generations=generations,
            evaluations=generations.astype(np.int64) * model.population,
            success=np.asarray(_reached(goal, best)),
            nan_count=best.nan_count,
            target=target,
            minimize=bool(model.sign < 0),
            about=model.landscape.about,
            device=devices()[0].device_kind,
            trace=_replay(model, key, start, generations, every) if every else None,
        )


_reached = jax.jit(_Target.reached)


def one_start(start: Any, alleles: Alleles) -> np.ndarray:
    """One point, by default the one at which all alleles are alike."""
    if start is None:
        return from_lanes((existing(alleles) / np.array(alleles))[..., None])[0]
    point = as_points(start, alleles, "start")
    if batch_shape(point, alleles):
        raise InputError(f"start has shape {point.shape}: give one point, which all runs share.")
    return point


def _replay(model: FiniteModel, key: Array, start: np.ndarray, ends: np.ndarray, every: int) -> Run:
    """A run depends only on its key and its number, so `simulate` can retrace it."""
    starts = np.broadcast_to(start, (len(ends), *start.shape))
    run = jax.device_get(simulate(model, starts, int(ends.max()), key=key, every=every))
    p, fitness = np.array(run.p), np.array(run.mean_fitness)
    over = run.generations > ends[:, None]
    p[over], fitness[over] = np.nan, np.nan
    return dataclasses.replace(run, p=p, mean_fitness=fitness)
