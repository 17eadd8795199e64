"""The optimal mutation rate, in two senses."""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..basins.grid import point_at
from ..equilibria import equilibrium
from ..landscapes.base import LISTABLE, Landscape, as_genomes
from ..landscapes.checks import ConvergenceError, InputError, as_count, as_numbers, require_concrete
from ..landscapes.lanes import from_lanes, one_hot, to_lanes
from ..landscapes.pairwise import Additive
from ..landscapes.scaled import Scaled
from ..landscapes.survey import fittest
from ..models.mutation import Mutation, MutationRule
from ..models.schedule import Schedule
from ..models.wright import Wright, require_wright
from ..runs.optimize import one_start
from ..runs.simulate import simulate

MAX_GENERATIONS = 10**5

_HIGHEST = 0.5
_TRIED = np.append(0, np.geomspace(1e-7, _HIGHEST, 63))
_PRECISION, _SCANS = 1e-7, 4
_ITERATIONS, _LEVEL = 500, 1e-5

type Rule = Callable[[Any], MutationRule]


class Rate(NamedTuple):
    rate: Any
    """A number, or one for each generation."""
    probability: float
    """The chance that one genome drawn at that rate is the optimum."""
    converged: bool = True


def largest_rate(
    model: Wright, probability: float, *, optimum: Any = None, rule: Rule = Mutation
) -> Rate:
    """The largest rate, up to 1/2, at which the equilibrium yields the optimum with `probability`.

    The population starts at the optimum, and `rule(rate)` replaces the model's mutation. The
    chance drops at once where an attractor vanishes, so this is a bisection, not a descent.

    >>> import jax_umda as ju
    >>> model = ju.Wright(ju.landscapes.onemax(20))
    >>> round(largest_rate(model, (2 / 3) ** 20, rule=ju.AdditiveMutation).rate, 6)
    0.05
    """
    optima = _optima(model, optimum, "largest_rate")
    probability = float(as_numbers(probability, "probability", ndim=0))
    if not 0 < probability < 1:
        raise InputError(f"probability is {probability:g}: use a number between 0 and 1.")
    corner = from_lanes(one_hot(optima[:1].T, max(model.landscape.alleles)))[0].astype(float)

    def chance(rate: float) -> float:
        return float(_chance_at_equilibrium(model, rule, np.array(rate), corner, optima))

    with jax.enable_x64(True):
        low, high = 0.0, _HIGHEST
        if chance(high) >= probability:
            low = high
        while high - low > _PRECISION * high and high > 1e-15:
            middle = (low + high) / 2
            low, high = (middle, high) if chance(middle) >= probability else (low, middle)
        if not low:
            raise ConvergenceError(
                "No rate keeps the population at this genotype with that chance."
            )
        return Rate(low, chance(low), not np.isnan(chance(min(1.001 * low, _HIGHEST))))


def best_rate(
    model: Wright,
    generations: int,
    *,
    start: Any = None,
    schedule: bool = False,
    optimum: Any = None,
    rule: Rule = Mutation,
) -> Rate:
    """The rate, up to 1/2, that makes the optimum likeliest after `generations` from `start`.

    With `schedule`, L-BFGS then gives each generation a rate of its own. That result is a local
    optimum, and no worse than the constant rate.
    """
    optima, alleles = _optima(model, optimum, "best_rate"), model.landscape.alleles
    generations = as_count(generations, "generations", most=MAX_GENERATIONS)
    start = one_start(None if start is None else point_at(start, alleles, "start"), alleles)
    loss = _Surprise(model, start, optima, generations, rule)
    with jax.enable_x64(True):
        rate, least = _scanned(loss)
        if not schedule:
            return Rate(rate, float(np.exp(-least)))
        rates = np.full(generations, rate)
        better, value, converged = jax.device_get(_descend(loss, rates))
    return Rate(
        better if value < least else rates, float(np.exp(-np.fmin(value, least))), bool(converged)
    )


class _Surprise(eqx.Module):
    """Minus the logarithm of the optimum's chance, after some generations at given rates."""

    model: Wright
    start: Any
    optima: Any
    generations: int = eqx.field(static=True)
    rule: Rule = eqx.field(static=True)

    def __call__(self, rates: Array) -> Array:
        model = Schedule(self.model, rates, self.rule)
        run = simulate(model, self.start, self.generations, every=self.generations)
        return -_log_chance(run.state.values.inner.freq, self.optima)


def _scanned(loss: _Surprise) -> tuple[float, float]:
    """The best constant rate and its loss, by ever finer scans. Of equals, the lowest is taken."""
    rates = _TRIED
    for _ in range(_SCANS):
        losses = np.nan_to_num(_each(loss, rates[:, None]), nan=np.inf, posinf=np.inf)
        if np.isinf(losses).all():
            raise ConvergenceError("At no rate can this start yield the optimum: choose another.")
        rate = rates[best := np.argmax(losses <= losses.min() + 1e-12)]
        low, high = rates.take([best - 1, best + 1], mode="clip")
        rates = np.linspace(low, high, len(rates))
    return float(rate), float(losses[best])


@eqx.filter_jit
def _each(loss: _Surprise, rates: Any) -> Array:
    return lax.map(loss, rates)


@eqx.filter_jit
def _descend(loss: _Surprise, rates: Any) -> tuple[Array, Array, Array]:
    """Rates are squared sines, so both of their bounds are ordinary minima."""

    import optax  # Slow to import.

    def rates_of(angles: Array) -> Array:
        return _HIGHEST * jnp.sin(angles) ** 2

    def objective(angles: Array) -> Array:
        return jnp.nan_to_num(loss(rates_of(angles)), nan=jnp.inf)

    def improve(state: tuple[Array, Any]) -> tuple[Array, Any]:
        angles, memory = state
        value, grad = optax.value_and_grad_from_state(objective)(angles, state=memory)
        change, memory = solver.update(
            grad, memory, angles, value=value, grad=grad, value_fn=objective
        )
        return angles + change, memory

    def is_level(memory: Any) -> Array:
        return (abs(read(memory, "grad")).max() < _LEVEL) & (read(memory, "count") > 0)

    solver, read = optax.lbfgs(), optax.tree.get
    angles = jnp.arcsin(jnp.sqrt(rates / _HIGHEST)).clip(1e-4, np.pi / 2 - 1e-2)
    angles, memory = lax.while_loop(
        lambda x: ~is_level(x[1]) & (read(x[1], "count") < _ITERATIONS),
        improve,
        (angles, solver.init(angles)),
    )
    return rates_of(angles), read(memory, "value"), is_level(memory)


@eqx.filter_jit
def _chance_at_equilibrium(model: Wright, rule: Rule, rate: Any, corner: Any, optima: Any) -> Array:
    p = equilibrium(eqx.tree_at(lambda m: m.mutation, model, rule(rate)), corner, max_steps=10**6)
    return jnp.exp(_log_chance(Scaled.of(to_lanes(p, model.landscape.alleles)[..., 0]), optima))


def _log_chance(freq: Scaled, optima: Array) -> Array:
    theirs = freq.part((optima, np.arange(optima.shape[1])[None]))
    possible = (theirs.mantissa != 0).all(1)
    logs = theirs._replace(mantissa=jnp.where(possible[:, None], theirs.mantissa, 1)).log()
    return jax.nn.logsumexp(jnp.where(possible, logs.sum(1), -jnp.inf))


def _optima(model: Wright, optimum: Any, caller: str) -> np.ndarray:
    """A row for each genotype that counts as the optimum."""
    require_concrete(require_wright(model, caller), caller)
    land: Landscape = model.landscape
    if optimum is not None:
        return np.unique(np.reshape(as_genomes(optimum, land.alleles), (-1, land.n_loci)), axis=0)
    if isinstance(land, Additive) and np.all(land.linear):
        return (land.linear > 0).astype(np.int32)[None]
    if land.n_genotypes > LISTABLE:
        raise InputError(f"{land.n_loci} loci are too many to search for the best: pass optimum.")
    return fittest(land).astype(np.int32)
