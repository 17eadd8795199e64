"""`fixation_map`: the basin map of a finite population."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.checks import InputError, as_count
from ..landscapes.lanes import in_blocks, point_shape, to_lanes
from ..models.finite import PBIL
from ..models.finite.base import Brood, FiniteModel, Lanes
from ..models.finite.population import Listed
from ..models.levels import exceeds
from ..runs.race import MAX_GENERATIONS, Finish, Goal, race, require_finite
from ..runs.workers import devices
from ..theory.intervals import wilson
from .mapping import MAX_LOCI
from .ranking import Label
from .sobol import Sobol
from .starts import Starts, as_starts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_ENTRIES = 2**28
DEFAULT_GENERATIONS = 10**6

_JUDGED_AT_ONCE = 64


@dataclasses.dataclass(frozen=True, eq=False)
class FixationMap:
    """What each start's runs fixed. Genotypes are ordered by fitness, highest first."""

    genomes: np.ndarray = dataclasses.field(repr=False)
    """A row for each genotype that some run fixed."""
    fitness: np.ndarray
    is_peak: np.ndarray
    """Whether no change of one locus is fitter. Drift also fixes genotypes that are no peaks."""
    labels: np.ndarray = dataclasses.field(repr=False)
    """For each start and replicate, a row of `genomes`, or `Label.UNFINISHED`."""
    steps: np.ndarray = dataclasses.field(repr=False)
    """For each start and replicate, the generations taken."""
    device: str
    model: FiniteModel = dataclasses.field(repr=False)
    starts: Starts = dataclasses.field(repr=False)

    @property
    def genotype(self) -> np.ndarray:
        return self.model.landscape.about.genotypes(self.genomes)

    @property
    def replicates(self) -> int:
        return self.labels.shape[-1]

    @property
    def unfinished(self) -> int:
        """The runs that had not fixed within their budget."""
        return int((self.labels == Label.UNFINISHED).sum())

    @functools.cached_property
    def probability(self) -> np.ndarray:
        """The share of each start's runs that fixed each genotype, which is the last axis."""
        shape, columns = self.labels.shape[:-1], len(self.genomes) + 1
        if (size := math.prod(shape) * columns) > MAX_ENTRIES:
            raise InputError(f"probability would have {size:,} entries: count in labels instead.")
        places = self.labels + np.arange(1, size + 1, columns).reshape(*shape, 1)
        counts = np.bincount(places.ravel(), minlength=size).reshape(*shape, columns)
        return counts[..., 1:] / self.replicates

    @property
    def interval(self) -> np.ndarray:
        """The 95% interval of each `probability`, with its bounds on a last axis."""
        return wilson(self.probability, self.replicates)

    @functools.cached_property
    def fraction(self) -> np.ndarray:
        """The share of all runs that fixed each genotype."""
        fixed = self.labels[self.labels >= 0]
        return np.bincount(fixed, minlength=len(self.genomes)) / self.labels.size

    @property
    def fraction_interval(self) -> np.ndarray:
        """A cautious 95% interval for `fraction`: over the whole cube, if the starts sample it."""
        sampled = isinstance(self.starts, Sobol)
        return wilson(self.fraction, len(self.labels) if sampled else self.labels.size)

    def plot(self) -> "Figure":
        """Each genotype's probability over a grid of one or two axes, and otherwise its share."""
        from ..plots import plot_fixation

        return plot_fixation(self)


class _Fixed(Goal):
    """Its note is the fixed allele of each locus, or -1."""

    def first_notes(self, model: FiniteModel, lane: Lanes) -> Array:
        present = model.marginals(lane.tables) > 0
        allele = sum(a * has.astype(np.int16) for a, has in enumerate(present))
        return jnp.where(present.sum(0, dtype=np.int16) == 1, allele, -1)

    def noted(self, model: FiniteModel, notes: Array, lane: Lanes, brood: Brood) -> Array:
        return self.first_notes(model, lane)

    def reached(self, notes: Array) -> Array:
        return notes.min() >= 0


def fixation_map(
    model: FiniteModel,
    starts: Any,
    key: Array,
    *,
    replicates: int,
    max_generations: int = DEFAULT_GENERATIONS,
    progress: Callable[[int, int], None] | None = None,
) -> FixationMap:
    """Run a population without mutation `replicates` times from each start, until it has fixed.

    `starts` is an array of points, a `Grid` or a `Sobol` sample. `progress` is called now and then
    with the runs done and their total.

    >>> import jax_umda as ju
    >>> drift = ju.UMDA(ju.Additive([0.0]), 20, mutation=0)
    >>> fixed = fixation_map(drift, [0.3], jax.random.key(0), replicates=10_000)
    >>> fixed.genotype.tolist(), fixed.probability.round(1).tolist()
    (['0', '1'], [0.7, 0.3])
    """
    _require_fixing(model)
    alleles = model.landscape.alleles
    as_count(len(alleles), "The number of loci of a fixation map", most=MAX_LOCI)
    budget = as_count(max_generations, "max_generations", most=MAX_GENERATIONS)
    starts, replicates = as_starts(starts, model.landscape), as_count(replicates, "replicates")
    shape = (*starts.shape(alleles), replicates)
    if math.prod(shape[:-1]) * max(replicates, math.prod(point_shape(alleles))) > MAX_ENTRIES:
        raise InputError(
            f"{math.prod(shape[:-1]):,} starts of {len(alleles)} loci with {replicates:,} "
            f"replicates need more than {MAX_ENTRIES:,} entries: use fewer."
        )
    points = starts.points(model.landscape).reshape(-1, *point_shape(alleles))
    labels, steps = np.empty((2, math.prod(shape)), np.int32)
    rows: dict[bytes, int] = {}

    def starts_of(runs: np.ndarray) -> np.ndarray:
        return np.moveaxis(to_lanes(points[runs // replicates], alleles), -1, 0)

    def keep(first: int, finish: Finish) -> None:
        stretch = slice(first, first + len(finish.notes))
        labels[stretch] = [
            rows.setdefault(genome.tobytes(), len(rows)) if fixed else Label.UNFINISHED
            for genome, fixed in zip(finish.notes, finish.notes.min(1) >= 0, strict=True)
        ]
        steps[stretch] = finish.generations

    race(model, _Fixed(), key, len(labels), budget, starts_of, keep, progress)
    genomes = np.frombuffer(b"".join(rows), np.int16).reshape(-1, len(alleles))
    scores, is_peak = _judged(model, genomes)
    order = np.lexsort((*genomes.T[::-1], -scores))
    renumbered = np.append(np.argsort(order), Label.UNFINISHED).astype(np.int32)
    return FixationMap(
        genomes=genomes[order],
        fitness=model.fitness_of(scores[order]),
        is_peak=is_peak[order],
        labels=renumbered[labels].reshape(shape),
        steps=steps.reshape(shape),
        device=devices()[0].device_kind,
        model=model,
        starts=starts,
    )


def _require_fixing(model: FiniteModel) -> None:
    require_finite(model, "fixation_map")
    if model.mutation.counting(1).affine(model.landscape.alleles).arises.any():
        raise InputError(
            "A population with mutation, a prior or margins never fixes: give it mutation=0."
        )
    if isinstance(model, PBIL) and model.rate < 1:
        raise InputError("PBIL's frequencies never reach 0 or 1, so it never fixes: use UMDA.")


def _judged(model: FiniteModel, genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each genome's score, and whether it is a peak."""
    if not len(genomes):
        return np.zeros(0), np.zeros(0, bool)
    with jax.enable_x64(True):
        judge = functools.partial(_judge, model)
        return in_blocks(judge, _JUDGED_AT_ONCE, genomes.T.astype(np.int32))


@eqx.filter_jit
def _judge(model: FiniteModel, genomes: Array) -> tuple[Array, Array]:
    model, alleles = model.prepared(np.float64), model.landscape.alleles
    own = model.score(Listed(genomes))

    def is_fitter(change: Array) -> Array:
        locus, allele = change
        return exceeds(model.score(Listed(genomes.at[locus].set(allele))), own)

    changes = np.array([(i, a) for i, k in enumerate(alleles) for a in range(k)], np.int32)
    return own, ~lax.map(is_fitter, changes).any(0)
