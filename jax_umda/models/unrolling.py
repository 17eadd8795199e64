"""Rewriting a function of a few loci as arithmetic on single numbers.

A sum over loci or a matrix product ends a GPU kernel. Written out term by term, several whole
generations fuse into one kernel, which keeps each lane in registers.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
from jax import lax

from ..landscapes.order import CALLS, MOVES, inner_jaxpr

_FOLDS = {"reduce_sum": lax.add, "reduce_max": lax.max, "reduce_min": lax.min}

type Scalars = np.ndarray
"""An array of objects, each a JAX scalar."""


def unrolled(function: Callable[[Any], Any], lanes: Any, times: int = 1) -> Any:
    """`function` applied `times` to `lanes`. It may not branch, loop, gather or mix lanes."""
    single = jax.tree.map(lambda x: jax.ShapeDtypeStruct((*x.shape[:-1], 1), x.dtype), lanes)
    traced, shapes = jax.make_jaxpr(function, return_shape=True)(single)
    constants = [_split(constant) for constant in traced.consts]

    def one_lane(leaves: list[Any]) -> list[Any]:
        values = [_split(leaf)[..., None] for leaf in leaves]
        for _ in range(times):
            values = _evaluate(traced.jaxpr, [*constants, *values])
        finished = lax.optimization_barrier([list(value.flat) for value in values])
        return [jnp.stack(x).reshape(y.shape[:-1]) for x, y in zip(finished, values, strict=True)]

    results = jax.vmap(one_lane, -1, -1)(jax.tree.leaves(lanes))
    return jax.tree.unflatten(jax.tree.structure(shapes), results)


def _split(array: Any) -> Scalars:
    return _objects(
        [array[index] if index else array for index in np.ndindex(np.shape(array))], np.shape(array)
    )


def _objects(scalars: Sequence[Any], shape: tuple[int, ...]) -> Scalars:
    return np.fromiter(scalars, object, len(scalars)).reshape(shape)


def _evaluate(jaxpr: Any, inputs: Sequence[Scalars]) -> list[Scalars]:
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], inputs, strict=True))

    def read(variable: Any) -> Scalars:
        literal = isinstance(variable, jax.extend.core.Literal)
        return _split(np.asarray(variable.val, variable.aval.dtype)) if literal else known[variable]

    for equation in jaxpr.eqns:
        results = _apply(equation, [read(variable) for variable in equation.invars])
        known.update(zip(equation.outvars, results, strict=True))
    return [read(variable) for variable in jaxpr.outvars]


def _apply(equation: Any, operands: list[Scalars]) -> list[Scalars]:
    primitive, params = equation.primitive, equation.params
    shape = equation.outvars[0].aval.shape
    if primitive.name in CALLS:
        inner = inner_jaxpr(equation)
        return _evaluate(inner.jaxpr, [*map(_split, inner.consts), *operands])
    if primitive.name in MOVES:
        return _moved(equation, operands)
    if primitive.name in _FOLDS:
        return [_fold(_FOLDS[primitive.name], operands[0], params["axes"], shape)]
    if primitive.name == "dot_general":
        ((left,), (right,)), _ = params["dimension_numbers"]
        first, second = np.moveaxis(operands[0], left, -1), np.moveaxis(operands[1], right, -1)
        rows = first.reshape(-1, 1, first.shape[-1]), second.reshape(1, -1, first.shape[-1])
        return [_fold(lax.add, _each(lax.mul, rows), (2,), shape)]
    return [_each(functools.partial(primitive.bind, **params), operands)]


def _each(operation: Callable[..., Any], operands: Sequence[Scalars]) -> Scalars:
    together = np.broadcast(*operands)
    return _objects(list(itertools.starmap(operation, together)), together.shape)


def _fold(operation: Callable, operand: Scalars, axes: Sequence[int], shape: tuple) -> Scalars:
    terms = np.moveaxis(operand, axes, range(-len(axes), 0)).reshape(int(np.prod(shape)), -1)
    return _objects([functools.reduce(operation, row) for row in terms], shape)


def _moved(equation: Any, operands: list[Scalars]) -> list[Scalars]:
    """An operation that only moves numbers shows where they go when it is given their places."""
    pool = np.concatenate([operand.ravel() for operand in operands])
    firsts = np.cumsum([0, *(operand.size for operand in operands)])
    places = [
        np.arange(a, a + x.size, dtype=np.int32).reshape(x.shape)
        for a, x in zip(firsts, operands, strict=False)
    ]
    with jax.core.eval_context(), jax.default_device(jax.local_devices(backend="cpu")[0]):
        moved = equation.primitive.bind(*places, **equation.params)
    return [pool[np.ravel(x)].reshape(x.shape) for x in jax.tree.leaves(moved)]
