"""Mutation rates that change with time."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..landscapes.base import Landscape
from ..landscapes.checks import InputError, Numbers, as_numbers, is_traced
from ..landscapes.scaled import Scaled
from .base import Model
from .mutation import Mutation, MutationRule


class Lanes(NamedTuple):
    inner: Any
    generation: Array


class Schedule(Model):
    """`model`, with the mutation `rule(rates[t])` in step `t`. The last rate holds from then on.

    >>> import jax_umda as ju
    >>> model = Schedule(ju.Wright(ju.landscapes.onemax(1)), [0.25, 0.5])
    >>> ju.simulate(model, [1.0], 3).p.ravel().tolist()
    [1.0, 0.75, 0.5, 0.5]
    """

    model: Model
    rates: Numbers
    rule: Callable[[Any], MutationRule] = eqx.field(static=True)

    def __init__(
        self, model: Model, rates: Any, rule: Callable[[Any], MutationRule] = Mutation
    ) -> None:
        if not isinstance(model, Model) or not hasattr(model, "mutation"):
            raise InputError(f"A {type(model).__name__} cannot be scheduled: pass Wright or UMDA.")
        self.model, self.rates, self.rule = model, as_numbers(rates, "rates"), rule
        if not self.rates.ndim or not self.rates.size:
            raise InputError(f"rates has shape {self.rates.shape}: give one for each generation.")
        if not is_traced(self.rates):
            for extreme in (self.rates.min(0), self.rates.max(0)):
                rule(extreme).counting(1).affine(model.landscape.alleles)

    @property  # type: ignore[misc]
    def landscape(self) -> Landscape:  # type: ignore[override]
        return self.model.landscape

    def prepared(self, dtype: Any) -> Self:
        parts = self.model.prepared(dtype), jnp.asarray(self.rates, dtype)
        return eqx.tree_at(lambda m: (m.model, m.rates), self, parts)

    def init_lanes(self, freq: Scaled, runs: Array | None = None) -> Lanes:
        inner = self._at(self.rates.mean(0)).init_lanes(freq, runs)
        return Lanes(inner, jnp.zeros(freq.mantissa.shape[-1], np.int32))

    def step_lanes(self, lanes: Lanes, key: Array | None = None) -> Lanes:
        rate = self.rates[jnp.minimum(lanes.generation[0], len(self.rates) - 1)]
        return Lanes(self._at(rate).step_lanes(lanes.inner, key), lanes.generation + 1)

    def freq_lanes(self, lanes: Lanes) -> Scaled:
        return self.model.freq_lanes(lanes.inner)

    def means(self, dtype: Any) -> Callable[[Lanes, Any], Array]:
        means = self.model.means(dtype)
        return lambda lanes, key: means(lanes.inner, key)

    def basin_plan(self, on_gpu: bool = False) -> NoReturn:
        raise InputError("A Schedule has no fixed basins: simulate it, or map one of its rates.")

    def _at(self, rate: Array) -> Model:
        return self.model.with_mutation(self.rule(rate), self.rates.dtype)
