"""Fixed points and stability of the genotype dynamics. `model` is always a prepared one."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..landscapes.checks import Numbers
from ..landscapes.scaled import Scaled
from ..models.genotypes import GenotypeDynamics, pairs_of
from .roots import first_digits


def polished(model: GenotypeDynamics, freq: np.ndarray, passes: int = 4) -> np.ndarray:
    """The fixed point near `freq`, by Newton's method from its first digits, or NaN."""
    freq = first_digits(freq)
    present = freq > 0
    for _ in range(passes):
        image, jacobian = map(np.asarray, _linearised(model, freq))
        if not np.isfinite(jacobian).all():
            break
        restoring = (np.eye(len(freq)) - jacobian)[np.ix_(present, present)]
        held, drift = freq[present], (image - freq)[present]
        step = np.linalg.lstsq(restoring, drift)[0] if restoring.size else 0
        freq[present] = np.maximum(held + step, held / 16)
        if np.abs(step).max() < 1e-14:
            break
    return freq if np.allclose(image, freq, 1e-6, 1e-12) else np.full_like(freq, np.nan)


def eigenvalues(model: GenotypeDynamics, freq: np.ndarray) -> np.ndarray:
    """Those of one generation among all genotypes, by rising modulus."""
    assert model.fitness is not None
    if freq.max() == 1 and not model.mutation.arises.any():
        genomes, top = model.genotypes, freq.argmax()
        apart = (genomes != genomes[top]).sum(1)
        logs = np.asarray(model.fitness.log()).ravel()
        intact = 1 - model.outcrossing * (1 - 2.0 ** (1 - apart))
        values = np.exp(np.minimum(logs - logs[top], 700)) * intact * (apart > 0)
    else:
        values = np.linalg.eigvals(np.asarray(_linearised(model, freq)[1]))
    return values[np.argsort(abs(values))]


def leading_eigenvalues(model: GenotypeDynamics, point: np.ndarray, count: int) -> np.ndarray:
    """The largest few at the fixed point with these `(k, n)` frequencies, or else NaN."""
    genomes = model.genotypes
    freq = point[genomes, np.arange(genomes.shape[1])].prod(1)
    if freq.max() < 1:
        freq = polished(model, freq, passes=30)
    same = np.allclose(allele_frequencies(model, freq), point, atol=1e-7)
    return eigenvalues(model, freq)[-count:] if same else np.full(count, np.nan)


def allele_frequencies(model: GenotypeDynamics, freq: np.ndarray) -> np.ndarray:
    """The `(k, n)` frequencies."""
    totals = model.carriers @ freq
    return totals / totals.sum(0)


@eqx.filter_jit
def _linearised(model: GenotypeDynamics, freq: Numbers) -> tuple[Array, Array]:
    image, change = jax.linearize(
        lambda x: model.next_freq(Scaled.of(x[:, None, None])).value().ravel(), freq
    )
    at_once = max(1, 2**20 // pairs_of(model.landscape.alleles))
    return image, jax.lax.map(change, jnp.eye(len(freq)), batch_size=at_once).T
