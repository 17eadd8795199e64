"""Numbers that cannot underflow: a mantissa with an exponent of its own."""

import functools
import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .checks import Numbers

_DEEPEST = -(2.0**100)
_FEW_PARTS = 4


def power_of_two(exponent: Array) -> Array:
    """Exactly `2**exponent` for whole exponents: zero below the dtype's range, finite above it."""
    info = jnp.finfo(exponent.dtype)
    bias = info.maxexp - 1
    # The sum ends in the exponent's bits. A conversion would not vectorise without AVX-512.
    padded = jnp.clip(exponent, -bias, bias) + (2.0**info.nmant + bias)
    bits = lax.bitcast_convert_type(padded, f"int{info.bits}")
    return lax.bitcast_convert_type(bits << info.nmant, exponent.dtype)


def _magnitude_bits(value: Array) -> Array:
    bits = lax.bitcast_convert_type(value, f"int{jnp.finfo(value.dtype).bits}")
    return bits & jnp.iinfo(bits.dtype).max


def is_tiny(value: Array, bound: float) -> Array:
    """Whether `0 < |value| < bound`. Arithmetic cannot tell, since it takes denormals for zero."""
    bits = _magnitude_bits(value)
    return (bits > 0) & (bits < _magnitude_bits(jnp.asarray(bound, value.dtype)))


class Scaled(NamedTuple):
    """The non-negative number `mantissa * 2**exponent`.

    Unlike a logarithm, it keeps full relative precision at any size, and its derivative at zero
    is finite. Derivatives pass through the mantissa; the exponent is a whole-valued float.
    """

    mantissa: Numbers
    exponent: Numbers

    @classmethod
    def of(cls, value: Array) -> Scaled:
        """`value` in normal form. Denormals, which arithmetic would flush to zero, are kept."""
        info = jnp.finfo(value.dtype)
        bits = _magnitude_bits(value)
        denormal = (bits > 0) & (bits >> info.nmant == 0)
        mantissa = jnp.where(denormal, bits.astype(value.dtype), value)
        return cls(mantissa, denormal.astype(value.dtype) * (info.minexp - info.nmant)).normalised()

    @classmethod
    def from_log(cls, log: Array) -> Scaled:
        exponent = lax.stop_gradient(jnp.floor(log / math.log(2)))
        return cls(jnp.exp(log - exponent * math.log(2)), exponent)

    def value(self) -> Array:
        return self.mantissa * power_of_two(self.exponent)

    def log(self) -> Array:
        return jnp.log(self.mantissa) + self.exponent * math.log(2)

    def normalised(self) -> Scaled:
        """The same number with its mantissa in [1, 2), unless it is zero."""
        info = jnp.finfo(self.mantissa.dtype)
        bits = _magnitude_bits(self.mantissa)
        biased = (
            lax.shift_right_logical(bits, np.array(info.nmant, bits.dtype))
            .astype(np.int32)
            .astype(info.dtype)
        )
        shift = jnp.where(biased > 0, jnp.minimum(biased - (info.maxexp - 1), info.maxexp - 2), 0)
        exponent = jnp.maximum(self.exponent + shift, _DEEPEST)
        return Scaled(self.mantissa * power_of_two(-shift), exponent)

    def mantissa_at(self, exponent: Array) -> Array:
        """The mantissa that this number has when written with another exponent."""
        return self.mantissa * power_of_two(self.exponent - exponent)

    def times(self, other: Scaled) -> Scaled:
        return Scaled(self.mantissa * other.mantissa, self.exponent + other.exponent)

    def __mul__(self, other: Scaled) -> Scaled:  # type: ignore[override]
        return self.times(other).normalised()

    def __add__(self, other: Scaled) -> Scaled:  # type: ignore[override]
        mine = (other.mantissa == 0) | ((self.mantissa != 0) & (self.exponent > other.exponent))
        top = jnp.where(mine, self.exponent, other.exponent)
        return Scaled(self.mantissa_at(top) + other.mantissa_at(top), top)

    def over(self, other: Scaled) -> Scaled:
        return Scaled(self.mantissa / other.mantissa, self.exponent - other.exponent)

    def top_exponent(self, axis: int) -> Array:
        """The largest exponent of a number that is not zero, keeping `axis` with length one."""
        top = jnp.where(self.mantissa != 0, self.exponent, -jnp.inf).max(axis, keepdims=True)
        return jnp.where(top > -jnp.inf, top, 0)

    def total(self, axis: int) -> Scaled:
        """The sum along `axis`, which is kept with length one."""
        top = self.top_exponent(axis)
        return Scaled(self.mantissa_at(top).sum(axis, keepdims=True), top)

    def shares(self) -> Scaled:
        """Each part along the first axis over their sum. A few are far faster written out."""
        if len(self.mantissa) > _FEW_PARTS:
            return self.over(self.total(0))
        parts = lax.optimization_barrier(self)
        total = functools.reduce(Scaled.__add__, parts.alleles())
        return parts.over(lax.optimization_barrier(total).part(None))

    def alleles(self) -> list["Scaled"]:
        """The parts along the first axis."""
        return [Scaled(*parts) for parts in zip(self.mantissa, self.exponent, strict=True)]

    def part(self, index: object) -> Scaled:
        return Scaled(self.mantissa[index], self.exponent[index])

    def reshape(self, *shape: int) -> Scaled:
        return Scaled(self.mantissa.reshape(shape), self.exponent.reshape(shape))
