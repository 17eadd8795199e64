"""Forms whose fitnesses carry their own exponents, and so may pass any float's range."""

import abc

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .base import rounding
from .checks import Numbers
from .form import Form, Marginals
from .lanes import Alleles, ByAllele
from .scaled import Scaled


class Wide(Form):
    """A form whose fitnesses carry their own exponents."""

    @abc.abstractmethod
    def lane_log_mean(self, freq: Array) -> Array:
        """log W for each lane."""

    @abc.abstractmethod
    def scaled_marginals(self, freq: Scaled) -> Scaled:
        """The marginal fitnesses, up to a factor for each locus."""

    def lane_mean(self, freq: ByAllele) -> Array:
        return jnp.exp(self.lane_log_mean(freq))

    def lane_fitness(self, freq: Array) -> tuple[Array, Array]:
        return self.lane_mean(freq), self.lane_log_mean(freq)

    def marginals(self, freq: ByAllele) -> Marginals:
        return self.marginals_at(Scaled.of(jnp.stack(tuple(freq))))

    def marginals_at(self, freq: Scaled) -> Marginals:
        """Marginals in plain floats, scaled at each locus by the best allele that is present."""
        fitness = self.scaled_marginals(freq).normalised()
        present = fitness._replace(mantissa=fitness.mantissa * (freq.mantissa > 0))
        effects = fitness.mantissa_at(present.top_exponent(0))
        mean = (freq.value() * effects).sum(0)
        return Marginals(mean, tuple(effects), None, self.noise(mean, effects))

    def noise(self, mean: Array, effects: ByAllele) -> Array:
        return jnp.full_like(mean, rounding(mean.dtype))


class Multiplicative(Wide):
    """`exp(offset + linear @ x)`, in which each locus evolves by itself."""

    linear: Numbers
    offset: Numbers

    @property
    def n_loci(self) -> int:
        return self.linear.shape[-1]

    def lane_log_mean(self, freq: Array) -> Array:
        scaled = Scaled.of(freq)
        by_locus = scaled.times(self.scaled_marginals(scaled)).total(0)
        return self.offset + by_locus.log().sum((0, 1))

    def scaled_marginals(self, freq: Scaled) -> Scaled:
        log = jnp.stack([jnp.zeros_like(self.linear), self.linear])[..., None]
        return Scaled.from_log(jnp.broadcast_to(log, freq.mantissa.shape))

    def couplings(self) -> np.ndarray:
        return np.zeros((self.n_loci, self.n_loci))


class WideTable(Wide):
    """A table of scaled numbers, summed without underflow."""

    table: Scaled
    log_size: Numbers = 0.0
    """The largest logarithm that an entry was made from, whose rounding error it inherits."""

    @property
    def n_loci(self) -> int:
        return self.table.mantissa.ndim

    @property
    def alleles(self) -> Alleles:
        return self.table.mantissa.shape

    @property
    def lane_size(self) -> int:
        return self.table.mantissa.size

    def noise(self, mean: Array, effects: ByAllele) -> Array:
        return super().noise(mean, effects) * (1 + self.log_size)

    def lane_mean(self, freq: ByAllele) -> Array:
        mean = self._mean(freq).normalised()
        return jnp.where(mean.exponent < jnp.finfo(freq.dtype).maxexp, mean.value(), jnp.inf)

    def lane_log_mean(self, freq: Array) -> Array:
        return self._mean(freq).log()

    def scaled_marginals(self, freq: Scaled) -> Scaled:
        return table_marginals(self.table.reshape(-1, 1), self.alleles, freq)

    def _mean(self, freq: Array) -> Scaled:
        return _averages(self.table.reshape(-1, 1), self.alleles, Scaled.of(freq))[0].part(0)


def table_marginals(table: Scaled, alleles: Alleles, freq: Scaled) -> Scaled:
    """Each allele's mean of a table, which has a row for each genotype and may differ by lane."""
    marginals, averages = [], _averages(table, alleles, freq)[1:]
    for k, earlier, average in zip(alleles, joints(alleles, freq), averages, strict=False):
        by_allele = average.reshape(len(earlier.mantissa), k, -1).times(earlier).total(0)
        padding = (0, len(freq.mantissa) - k), (0, 0)
        marginals.append(Scaled(*(jnp.pad(part[0], padding) for part in by_allele)))
    return jax.tree.map(lambda *loci: jnp.stack(loci, 1), *marginals)


def joints(alleles: Alleles, freq: Scaled) -> list[Scaled]:
    """Entry i is the frequency of each genotype of the first i loci, as `(-1, 1, lanes)`."""
    lanes = freq.mantissa.shape[-1]
    found = [Scaled.of(jnp.ones((1, 1, lanes), freq.mantissa.dtype))]
    for i, k in enumerate(alleles):
        found.append(found[-1].times(freq.part((None, slice(k), i))).reshape(-1, 1, lanes))
    return found


def _averages(table: Scaled, alleles: Alleles, freq: Scaled) -> list[Scaled]:
    """Entry i is the table's mean for each genotype of the first i loci."""
    averages = [table]
    for i, k in reversed(list(enumerate(alleles))):
        terms = averages[0].reshape(len(averages[0].mantissa) // k, k, -1)
        total = terms.times(freq.part((None, slice(k), i))).total(1)
        averages.insert(0, total.reshape(-1, freq.mantissa.shape[-1]))
    return averages
