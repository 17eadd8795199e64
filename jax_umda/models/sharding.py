"""Following the way in which a batch is spread over devices."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
from jax.sharding import NamedSharding, PartitionSpec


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
