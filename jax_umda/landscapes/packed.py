"""Binary genomes in words of shape `(n, width)`. A word holds one locus of 32 individuals."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .lanes import weighted_rows

BITS = np.arange(32, dtype=np.uint32)

_FUSED, _CACHED = 16, 2**11


def unpacked(words: Array) -> Array:
    """The alleles, with a column for each individual."""
    return (words[..., None] >> BITS[None, None] & 1).astype(np.int32).reshape(len(words), -1)


def weighted_sums(weights: Array, words: Array) -> Array:
    """`weights @ unpacked(words)`. Equal weights need only a count."""

    def by_product() -> Array:
        return weighted_rows(weights, unpacked(words).astype(weights.dtype))

    return lax.cond(
        (weights == weights[0]).all(),
        lambda: weights[0] * count_bits(words),
        by_product if words.size <= _CACHED else lambda: weighted_bits(weights, words),
    )


def weighted_bits(weights: Array, words: Array) -> Array:
    """`weights @ unpacked(words)`, by adding up a few rows at a time, with no matrix in between."""
    n, width = words.shape
    rows = min(_FUSED, -(-n // _FUSED))
    terms = min(_FUSED, n)

    def in_groups(x: Array) -> Array:
        padded = jnp.pad(x, ((0, -n % (terms * rows)), (0, 0)))
        return padded.reshape(-1, terms, rows, x.shape[1], 1)

    def add(total: Array, group: tuple[Array, Array]) -> tuple[Array, None]:
        for weight, word in zip(*group, strict=True):
            total += weight * (word >> BITS[None, None] & 1).astype(np.int32)
        return total, None

    groups = in_groups(jnp.asarray(weights)[:, None]), in_groups(words)
    first, *others = lax.scan(add, jnp.zeros((rows, width, 32), weights.dtype), groups)[0]
    return sum(others, first).ravel()


def count_bits(words: Array) -> Array:
    """`unpacked(words).sum(0)`. Fifteen loci at a time are first added in counters of four bits."""
    groups = jnp.pad(words, ((0, -len(words) % 15), (0, 0))).reshape(15, -1, words.shape[1])
    counters = sum(group[None] >> BITS[:4, None, None] & 0x11111111 for group in groups)
    counters = lax.optimization_barrier(counters).reshape(4, -1, words.shape[1])
    digits = jax.vmap(weighted_bits, (None, 0))(jnp.ones(counters.shape[1], np.int32), counters)
    return (digits.reshape(4, -1, 4) << np.arange(4, dtype=np.int32)[None, None]).sum(2).T.ravel()
