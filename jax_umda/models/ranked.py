"""Selection by rank in an infinite population.

It is proportionate selection on weights that the population itself decides: each outcome's weight
follows from the share of genomes that are less fit. An outcome is a genotype, or a count of ones.
"""

import abc

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..landscapes.base import LISTABLE, Landscape, rounding
from ..landscapes.boltzmann import Boltzmann
from ..landscapes.checks import InputError, is_traced
from ..landscapes.counting import OnesCount
from ..landscapes.form import Form, Marginals
from ..landscapes.lanes import Alleles, ByAllele
from ..landscapes.pairwise import Additive
from ..landscapes.scaled import Scaled
from ..landscapes.table import Table, allele_shares, by_locus, half_joints, joint
from ..landscapes.wide import joints, table_marginals
from .levels import Levels
from .proportionate import with_traces
from .selection import RankSelection, Tournament

_ALWAYS_LISTED = 2**8
_IN_ONE_PASS = 2**8
_DIRECT_UP_TO = 256
"""Up to this many loci, counts of ones are convolved term by term, and above it by FFT."""


class Ranked(Form):
    """A form with W and marginals as before, whose selection goes by rank."""

    form: Form
    selection: RankSelection
    levels: Levels

    @staticmethod
    @abc.abstractmethod
    def levels_of(landscape: Landscape) -> Levels: ...

    @abc.abstractmethod
    def masses(self, freq: ByAllele) -> Array:
        """The probability of each outcome, in each lane."""

    @abc.abstractmethod
    def weighted(self, freq: Scaled) -> Scaled:
        """The frequencies after selection, up to a factor."""

    @property
    def n_loci(self) -> int:
        return self.form.n_loci

    @property
    def alleles(self) -> Alleles:
        return self.form.alleles

    def lane_mean(self, freq: ByAllele) -> Array:
        return self.form.lane_mean(freq)

    def lane_fitness(self, freq: Array) -> tuple[Array, Array]:
        fitness, rank = self.form.lane_fitness(freq)
        return fitness, -rank if self.about.minimize else rank

    def marginals(self, freq: ByAllele) -> Marginals:
        """Those of fitness or, if it is minimised, of its negative."""
        marginals = self.form.marginals(freq)
        if not self.about.minimize:
            return marginals
        return jax.tree.map(jnp.negative, marginals)._replace(noise=marginals.noise)

    def couplings(self) -> np.ndarray | None:
        return self.form.couplings()

    def by_allele(self, freq: ByAllele, values: Array | None = None) -> Array:
        """The mean over each allele's carriers of their outcomes' `values`, or else weights."""
        masses, pull_back = jax.vjp(self.masses, tuple(freq))
        if values is None:
            values = self.selection.weight(*self.levels.shares(masses))
        return jnp.stack(pull_back(jnp.broadcast_to(values, masses.shape).astype(masses.dtype))[0])

    def tie_marginals(self, freq: Array) -> Marginals:
        effects = self.by_allele(freq, 2 + jnp.sin(self.levels.first[:, None].astype(freq.dtype)))
        noise = rounding(freq.dtype) * self.n_loci * effects.max(0)
        return Marginals((freq * effects).sum(0)[0], tuple(effects), None, noise)


class RankedGenotypes(Ranked):
    @staticmethod
    def levels_of(landscape: Landscape) -> Levels:
        inner, sign = _unwrapped(landscape)
        values = sign * inner.values().ravel()
        return Levels.of(values, 0.0 if isinstance(inner, Table) else abs(values).max())

    @property
    def lane_size(self) -> int:
        return self.n_genotypes

    def masses(self, freq: ByAllele) -> Array:
        return joint(by_locus(freq, self.alleles))

    def selected(self, freq: ByAllele) -> tuple[ByAllele, Array]:
        """For two or more binary loci."""
        first, last = lax.optimization_barrier(half_joints(freq))
        masses = (first[:, None] * last[None]).reshape(self.n_genotypes, -1)
        chosen = masses * self.selection.weight(*self.levels.shares(masses))
        halves = chosen.reshape(len(first), len(last), -1)
        few = self.n_genotypes <= _IN_ONE_PASS
        zero, one = allele_shares(chosen) if few else allele_shares(halves.sum(1), halves.sum(0))
        return [zero, one], zero + one > 0

    def weighted(self, freq: Scaled) -> Scaled:
        masses = joints(self.alleles, freq)[-1].part((slice(None), 0))
        weights = self.selection.weight(*self.levels.shares(masses))
        return freq.times(table_marginals(weights, self.alleles, freq))


class RankedCounts(Ranked):
    @staticmethod
    def levels_of(landscape: Landscape) -> Levels:
        inner, sign = _unwrapped(landscape)
        if isinstance(inner, OnesCount):
            return Levels.of(sign * inner.by_count)
        assert isinstance(inner, Additive)
        return Levels.of(sign * jnp.sign(inner.linear[0]) * jnp.arange(inner.n_loci + 1))

    @property
    def lane_size(self) -> int:
        return self.n_loci * min(self.n_loci, _DIRECT_UP_TO)

    def masses(self, freq: ByAllele) -> Array:
        loci = jnp.stack(tuple(freq), 1)
        if self.n_loci <= _DIRECT_UP_TO:
            none = jnp.zeros((self.n_loci + 1, loci.shape[-1]), loci.dtype).at[0].set(1)
            return lax.scan(_with_locus, none, loci)[0]
        counts = jnp.moveaxis(loci, -1, 0)
        while (groups := counts.shape[1]) > 1:  # Convolve neighbouring groups of loci.
            if groups % 2:
                counts = jnp.pad(counts, ((0, 0), (0, 1), (0, 0))).at[:, -1, 0].set(1)
            length = 2 * counts.shape[-1] - 1
            spectra = jnp.fft.rfft(counts, size := 1 << length.bit_length())
            counts = jnp.fft.irfft(spectra[:, ::2] * spectra[:, 1::2], size)[..., :length]
        return counts[:, 0, : self.n_loci + 1].T

    def by_allele(self, freq: ByAllele, values: Array | None = None) -> Array:
        means = super().by_allele(freq, values)
        if self.n_loci <= _DIRECT_UP_TO:
            return means
        noise = lax.stop_gradient(jnp.where(means < rounding(means.dtype), means, 0))
        return means - noise

    def weighted(self, freq: Scaled) -> Scaled:
        weights = self.by_allele(freq.value())
        product = freq._replace(mantissa=freq.mantissa * weights)
        if not isinstance(self.selection, Tournament):  # Only truncation truly removes an allele.
            return product
        return with_traces(product, (freq.mantissa > 0) & (weights <= 0), 1.0)


def _with_locus(counts: Array, freq: Array) -> tuple[Array, None]:
    return freq[:1] * counts + freq[1:] * jnp.roll(counts, 1, 0), None


def ranks_by_ones(landscape: Landscape) -> bool:
    """Whether to rank by the count of ones, and not list genotypes. Refuses if neither will do."""
    inner, _ = _unwrapped(landscape)
    equal = isinstance(inner, Additive) and not is_traced(inner.linear) and not np.ptp(inner.linear)
    if (equal or isinstance(inner, OnesCount)) and landscape.n_genotypes > _ALWAYS_LISTED:
        return True
    if landscape.n_genotypes > LISTABLE:
        raise InputError(
            f"This landscape has {landscape.n_loci} loci and more than {LISTABLE:,} genotypes, "
            "too many to rank in an infinite population: use UMDA, or a OnesCount landscape."
        )
    return False


def _unwrapped(landscape: Landscape) -> tuple[Landscape, Array | float]:
    """A landscape and a sign that order genomes in the same way, without overflow."""
    sense = -1.0 if landscape.about.minimize else 1.0
    if isinstance(landscape, Boltzmann):
        return landscape.landscape, sense * jnp.sign(landscape.beta)
    return landscape, sense
