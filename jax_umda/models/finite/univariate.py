"""The models whose loci are independent: UMDA, PBIL and the compact GA."""

from typing import TYPE_CHECKING, Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from ...landscapes.base import Landscape
from ...landscapes.checks import Numbers, as_numbers, is_traced, nan_unless, require
from ..mutation import Affine, Margins
from ..selection import Selection
from ..wright import Wright
from .base import FiniteModel
from .choosing import most_copies
from .population import Population, independent_loci
from .stream import Stream


class Univariate(FiniteModel):
    """Its `tables` are the `(k, n)` allele frequencies."""

    if TYPE_CHECKING:  # Type checkers would make a dataclass's constructor.

        def __init__(self, *arguments: Any, **options: Any) -> None: ...

    def tables_at(self, freq: Array) -> Array:
        return freq

    def marginals(self, tables: Array) -> Array:
        return tables

    def chances(self, tables: Array, genomes: Array) -> Array:
        return jnp.take_along_axis(tables.T, genomes, 1).prod(0)

    def draw(self, tables: Array, stream: Stream) -> Population:
        return independent_loci(stream, tables, self.population)

    def learn(self, tables: Array, members: Population, copies: Array, mutation: Affine) -> Array:
        counts = members.tally(copies, most_copies(self.selection, self.population), len(tables))
        selected = counts.astype(tables.dtype) / copies.sum(dtype=np.int32).astype(tables.dtype)
        moved = self.moved(tables, selected, members)[..., None]
        mutated = mutation(moved, tables[..., None])
        if mutation.drag is not None:  # Equation 7 can leave the cube.
            mutated = _proper(mutated)
        return mutation.bounded(mutated)[..., 0]

    def moved(self, freq: Array, selected: Array, members: Population) -> Array:
        """The frequencies before mutation."""
        return selected


class UMDA(Univariate):
    """Draw `population` genomes, select some, and take their allele frequencies.

    By default the population is `3 n`, its better half is selected, and `mutation` is the
    `BayesPrior` of the paper's rule of thumb. `mutation=0` gives the plain algorithm.

    >>> import jax, jax_umda as ju
    >>> model = UMDA(ju.landscapes.onemax(20), mutation=0)
    >>> float(ju.simulate(model, [0.5] * 20, 30, key=jax.random.key(0)).mean_fitness[-1])
    20.0
    """

    def limit(self) -> Wright:
        """The same model with an infinite population."""
        mutation = self.mutation.counting(self.selected)
        return Wright(self.landscape, selection=self.selection, mutation=mutation)


class PBIL(Univariate):
    """UMDA that moves a share `rate` of the way to the selected. By default it has `Margins`."""

    rate: Numbers

    def __init__(
        self,
        landscape: Landscape | int,
        population: int | None = None,
        *,
        rate: Any = 0.1,
        selection: Selection | None = None,
        mutation: Any = None,
    ) -> None:
        super().__init__(landscape, population, selection=selection, mutation=_or_margins(mutation))
        self.rate = as_numbers(rate, "rate", ndim=0)
        if not is_traced(self.rate):
            require((self.rate > 0) & (self.rate <= 1), self.rate, "rate", "use above 0, at most 1")

    def moved(self, freq: Array, selected: Array, members: Population) -> Array:
        rate = nan_unless((self.rate > 0) & (self.rate <= 1), self.rate)
        return (1 - rate) * freq + rate * selected


class CompactGA(Univariate):
    """Draw two genomes, and move `1 / size` from the loser's alleles to the winner's.

    `size` is that of the population which it imitates. By default it has `Margins`.
    """

    size: Numbers

    def __init__(self, landscape: Landscape | int, size: Any, *, mutation: Any = None) -> None:
        self.size = as_numbers(size, "size", ndim=0)
        if not is_traced(self.size):
            require(self.size >= 1, self.size, "size", "use 1 or more")
        super().__init__(landscape, 2, mutation=_or_margins(mutation))
        self.mutation = self.mutation.counting(self.size)

    def moved(self, freq: Array, selected: Array, members: Population) -> Array:
        both = members.tally(jnp.ones(2, np.int32), 1, len(freq))
        change = 2 * selected - both
        moved = freq + change / nan_unless(self.size >= 1, self.size)
        # What rounding leaves of an allele's last copy is no copy.
        return _proper(jnp.where((change < 0) & (moved < 1e-3 / self.size), 0, moved))


def _or_margins(mutation: Any) -> Any:
    return Margins() if mutation is None else mutation


def _proper(freq: Array) -> Array:
    kept = jnp.maximum(freq, 0)
    return kept / sum(kept[1:], kept[0])[None]
