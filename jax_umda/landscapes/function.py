"""Finding the best form for a plain function of one genome."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .base import Landscape, all_genotypes, as_genomes, rounding
from .checks import InputError, as_count, require
from .lanes import in_blocks
from .order import interaction_order
from .pairwise import Additive, Pairwise
from .table import Table

_TABULATE_UP_TO = 20
_PAIRS_UP_TO = 1000
_CHECKS = 1024
_BLOCK = 1024

type Evaluate = Callable[[np.ndarray], np.ndarray]


class Function(Landscape):
    """A function with no known structure. It scores genomes, and has no W unless tabulated."""

    function: Callable[[Any], Any] = eqx.field(static=True)
    n_loci: int = eqx.field(static=True)

    def __call__(self, x: Any) -> Array:
        return jnp.vectorize(self.function, signature="(n)->()")(as_genomes(x, self.alleles))


def from_function(f: Callable[[Any], Any], n: int) -> Landscape:
    """The landscape of `f`, a function of one genome of `n` binary loci.

    The result is `Additive` or `Pairwise` if `f` is shown to be, else a `Table` up to 20 loci,
    else a `Function`. Up to 20 loci every genotype is checked, and `f` may be any Python;
    beyond that, the form is proved from the JAX operations that `f` uses.

    >>> type(from_function(lambda x: (x.sum() - 2) ** 2, 40)).__name__
    'Pairwise'
    """
    n = as_count(n, "n")
    with jax.core.eval_context(), jax.enable_x64(True):
        order, evaluate = _study(f, n)
        if n <= _TABULATE_UP_TO:
            genomes = all_genotypes((2,) * n).astype(np.int8)
            values = evaluate(genomes)
            form = _verified_form(evaluate, genomes, values, pairs=True)
            return form or Table(values.reshape((2,) * n))
        if order > (2 if n <= _PAIRS_UP_TO else 1):
            return Function(f, n)
        rng = np.random.default_rng(0)
        genomes = (rng.random((_CHECKS, n)) < rng.random((_CHECKS, 1))).astype(np.int8)
        return _verified_form(evaluate, genomes, evaluate(genomes), pairs=order > 1) or Function(
            f, n
        )


def _study(f: Callable[[Any], Any], n: int) -> tuple[float, Evaluate]:
    """A bound on the order of `f`, and a way to evaluate it on many genomes."""
    compiled = jax.jit(jax.vmap(lambda x: f(x.astype(int)), -1, -1))
    try:
        order, traceable = interaction_order(f, n), True
    except TypeError, jax.errors.JAXIndexError:  # What plain Python raises on a tracer.
        order, traceable = np.inf, False

    def evaluate(genomes: np.ndarray) -> np.ndarray:
        if traceable and np.ndim(f(jnp.asarray(genomes[0], int))) == 0:
            values = in_blocks(compiled, _BLOCK, genomes.T)
        else:
            values = np.array([f(genome.astype(int)) for genome in genomes])
        if values.ndim != 1 or values.dtype.kind not in "biuf":
            raise InputError(f"f returned {values[0]!r}: make it return one real number.")
        for genome in genomes[~np.isfinite(values)][:1]:
            name = f"f({''.join(map(str, genome))})"
            require(np.False_, values[~np.isfinite(values)][0], name, "make every fitness finite")
        return values if values.dtype.kind == "f" else values.astype(float)

    return order, evaluate


def _verified_form(
    evaluate: Evaluate, genomes: np.ndarray, values: np.ndarray, *, pairs: bool
) -> Landscape | None:
    """The additive or pairwise form that gives `values` at `genomes` to rounding, if one does."""
    n = genomes.shape[1]
    singles = np.eye(n, dtype=np.int8)
    offset = float(evaluate(0 * singles[:1])[0])
    linear = evaluate(singles).astype(float) - offset
    size = np.maximum(abs(values), np.quantile(abs(values), 0.5, method="lower"))
    tolerance = n * rounding(values.dtype) * size
    error = values - offset - genomes @ linear
    if np.all(abs(error) <= tolerance):
        return Additive(linear, offset)
    if not pairs:
        return None
    matrix = np.zeros((n, n))
    for i in range(n - 1):
        doubles = evaluate(singles[i] + singles[i + 1 :]).astype(float)
        matrix[i, i + 1 :] = (doubles - offset) - (linear[i] + linear[i + 1 :])
    error -= np.einsum("gi,gi->g", genomes @ matrix, genomes)
    return Pairwise(linear, matrix, offset) if np.all(abs(error) <= tolerance) else None
