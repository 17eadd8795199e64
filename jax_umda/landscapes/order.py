"""A proof, from a function's own operations, that no term of it joins many loci.

Sampling cannot show this: a term that joins many loci may change a single genotype.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.extend
import jax.numpy as jnp

MOVES = {
    *("broadcast_in_dim", "concatenate", "copy", "copy_p", "pad", "reshape", "rev", "slice"),
    *("split", "squeeze", "stack", "tile", "transpose", "unstack"),
}
_LOOK_UPS = {"dynamic_slice", "gather"}
_SUMS = {"cumsum", "reduce_sum"}
_ELEMENTWISE = {
    *("abs", "and", "cos", "eq", "exp", "ge", "gt", "le", "log", "log1p", "lt", "max", "min"),
    *("ne", "not", "or", "pow", "rem", "sign", "sin", "sqrt", "tanh", "xor"),
}
CALLS = {"closed_call", "custom_jvp_call", "jit", "pjit"}


class Reach(NamedTuple):
    """Bounds that hold for every entry of an array."""

    order: float
    """The entry is a sum of terms that each read at most this many loci."""
    loci: float
    """The entry reads at most this many loci in all."""


_CONSTANT = Reach(0, 0)
_UNKNOWN = Reach(math.inf, math.inf)


def interaction_order(function: Callable[[Any], Any], n: int) -> float:
    """An upper bound on the number of loci in any term of a traceable function."""
    closed = jax.make_jaxpr(function)(jnp.zeros(n, int))
    return _follow(closed.jaxpr, [Reach(1, 1)])[0].order


def inner_jaxpr(equation: Any) -> Any:
    return equation.params.get("jaxpr") or equation.params["call_jaxpr"]


def _follow(jaxpr: Any, inputs: Sequence[Reach]) -> list[Reach]:
    known = dict(zip(jaxpr.invars, inputs, strict=True))

    def reach(variable: Any) -> Reach:
        literal = isinstance(variable, jax.extend.core.Literal)
        return _CONSTANT if literal else known.get(variable, _CONSTANT)

    for equation in jaxpr.eqns:
        operands = [reach(variable) for variable in equation.invars]
        if equation.primitive.name in CALLS:
            results = _follow(inner_jaxpr(equation).jaxpr, operands)
        else:
            results = [_apply(equation, operands)] * len(equation.outvars)
        known.update(zip(equation.outvars, results, strict=True))
    return [reach(variable) for variable in jaxpr.outvars]


def _apply(equation: Any, operands: Sequence[Reach]) -> Reach:
    name = equation.primitive.name
    orders, loci = [x.order for x in operands], sum(x.loci for x in operands)
    if loci == 0:
        return _CONSTANT
    whole = not jnp.issubdtype(equation.outvars[0].aval.dtype, jnp.floating)
    if name in MOVES:
        return Reach(max(orders), max(x.loci for x in operands))
    if name in ("add", "sub", "neg", "add_any"):
        return Reach(max(orders), loci)
    if name == "mul" or (name == "div" and not whole and operands[1] == _CONSTANT):
        return Reach(min(sum(orders), loci), loci)
    if name == "dot_general":
        return Reach(min(sum(orders), loci), math.inf)
    if name in _SUMS:
        return Reach(orders[0], math.inf)
    if name == "square" or (name == "integer_pow" and equation.params["y"] > 0):
        return Reach(min(orders[0] * equation.params.get("y", 2), loci), loci)
    if name == "convert_element_type":
        source, target = equation.invars[0].aval.dtype, equation.outvars[0].aval.dtype
        lossless = not whole or jnp.can_cast(source, target)
        return operands[0] if lossless else Reach(loci, loci)
    if name == "select_n":
        choice, *cases = operands
        return Reach(choice.loci + max(x.order for x in cases), loci)
    if name in _LOOK_UPS:
        table, *indices = operands
        width = equation.invars[1].aval.shape[-1] if name == "gather" else 1
        chosen_by = width * sum(x.loci for x in indices)
        return Reach(table.order + chosen_by, table.loci + chosen_by)
    return Reach(loci, loci) if name in _ELEMENTWISE or name == "div" else _UNKNOWN
