"""The form in which a user's own subclass of `Landscape` is stepped."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .base import Landscape
from .form import Form
from .lanes import Alleles, ByAllele, from_lanes
from .table import Table


class Custom(Form):
    """A landscape's own `mean_fitness`, mapped over lanes."""

    landscape: Landscape

    @property
    def n_loci(self) -> int:
        return self.landscape.n_loci

    @property
    def alleles(self) -> Alleles:
        return self.landscape.alleles

    def __call__(self, x: Any) -> Array:
        return self.landscape(x)

    def lane_mean(self, freq: ByAllele) -> Array:
        points = from_lanes(jnp.stack(tuple(freq)))
        return jax.vmap(self.landscape.mean_fitness)(points).astype(points.dtype)

    def couplings(self) -> np.ndarray | None:
        return self.landscape.couplings()


def form_of(landscape: Landscape) -> Form:
    """The landscape's own W if it has one, and otherwise its table."""
    if type(landscape).mean_fitness is Landscape.mean_fitness:
        return Table(landscape.values())
    return Custom(landscape)
