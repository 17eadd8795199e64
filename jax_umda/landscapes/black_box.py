"""A landscape whose fitness is computed elsewhere."""

from typing import Any, NoReturn

import equinox as eqx
import numpy as np

from .base import Counted
from .checks import InputError, as_count
from .lanes import Alleles


class BlackBox(Counted):
    """A genome's shape alone, for `ask` and `tell`: `n` binary loci, or each locus's alleles."""

    allele_counts: Alleles = eqx.field(static=True)

    def __init__(self, loci: Any) -> None:
        counts = list(loci) if np.size(loci) and np.ndim(loci) else [2] * as_count(loci, "n")
        self.allele_counts = tuple(as_count(k, "A number of alleles", least=2) for k in counts)

    @property
    def has_mean(self) -> bool:
        return False

    def __call__(self, x: Any) -> NoReturn:
        raise InputError("This model has no fitness function: use Search, with ask and tell.")
