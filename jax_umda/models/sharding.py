"""Cutting a batch: as it is spread over devices, and into blocks that fit a cache."""

import math
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.sharding import NamedSharding, PartitionSpec

_BLOCK_NUMBERS, _NARROWEST = 2**13, 32


def on_cpu() -> bool:
    """Whether work goes to a CPU, as `jax.default_device` can ask on a machine with a GPU."""
    chosen = jax.config.values["jax_default_device"] or jax.default_backend()
    return getattr(chosen, "platform", chosen) == "cpu"


def batch_sharding(array: Any, batch_axes: int) -> NamedSharding | None:
    """How the leading axes of `array` are split, if they are known to be."""
    described = jax.typeof(array) if isinstance(array, jax.core.Tracer) else array
    sharding = getattr(described, "sharding", None)
    if not isinstance(sharding, NamedSharding) or not any(
        spec := tuple(sharding.spec)[:batch_axes]
    ):
        return None
    return NamedSharding(sharding.mesh, PartitionSpec(*spec))


def by_shard(
    sharding: NamedSharding | None, function: Callable[[Any, Any], Any], shared: Any, batched: Any
) -> Any:
    """`function(shared, batched)`, which each device computes for its own part of the batch."""
    if sharding is None:
        return function(shared, batched)
    arrays, rest = eqx.partition(shared, eqx.is_array)
    if sharding.mesh.explicit_axes:
        batched = jax.tree.map(lambda x: jax.sharding.reshard(x, sharding), batched)
    return jax.shard_map(
        lambda arrays, part: function(eqx.combine(arrays, rest), part),
        mesh=sharding.mesh,
        in_specs=(PartitionSpec(), sharding.spec),
        out_specs=sharding.spec,
        check_vma=False,
    )(arrays, batched)


def by_block(function: Callable[[Any], Any], batched: Any, batch: tuple[int, ...]) -> Any:
    """`function(batched)`, which a CPU computes for one block of the leading axes at a time."""
    count, numbers = math.prod(batch), sum(leaf.size for leaf in jax.tree.leaves(batched))
    width = max(_NARROWEST, _BLOCK_NUMBERS * count // numbers // _NARROWEST * _NARROWEST)
    if count < 4 * width or not on_cpu():
        return function(batched)

    def cut(x: Any) -> Any:
        rows = x.reshape(count, *(shape := x.shape[len(batch) :]))
        padded = jnp.pad(rows, [(0, -count % width), *[(0, 0)] * len(shape)], "edge")
        return padded.reshape(-1, width, *shape)

    def join(x: Any) -> Any:
        return x.reshape(-1, *x.shape[2:])[:count].reshape(batch + x.shape[2:])

    recomputed = jax.checkpoint(function, prevent_cse=False)  # A gradient then holds one block.
    return jax.tree.map(join, jax.lax.map(recomputed, jax.tree.map(cut, batched)))
