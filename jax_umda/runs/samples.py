"""The result of `sample`."""

import dataclasses
import functools
import os
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import numpy as np

from ..models.breeding import BreedingModel
from . import diagnostics

if TYPE_CHECKING:
    import xarray
    from matplotlib.figure import Figure


class SamplingWarning(UserWarning):
    """Chains whose draws cannot be trusted to follow the stationary law."""


class Position(NamedTuple):
    """All that chains need to go on: for each, its members and its place in the random stream."""

    genomes: Any
    run: Any
    generation: Any


@dataclasses.dataclass(frozen=True, eq=False)
class Samples:
    """Draws of a population. All arrays are NumPy's, with axes for the chain and the draw first."""

    genomes: Any = dataclasses.field(repr=False)
    """`[chain, draw, member, locus]`, or None if only summaries were kept."""
    summaries: dict[str, np.ndarray] = dataclasses.field(repr=False)
    """Numbers that describe each population. Each is also an attribute."""
    state: Position = dataclasses.field(repr=False)
    """Pass it to `sample` as `start`, with `key`, to go on exactly."""
    key: np.ndarray
    warmup: int
    thin: int
    device: str
    sampler: str
    """The name of the model's class."""
    loci: tuple[str, ...] = dataclasses.field(repr=False)
    """The loci's names, if they have any."""

    def __getattr__(self, name: str) -> np.ndarray:
        try:
            return vars(self)["summaries"][name]
        except KeyError:
            raise AttributeError(f"These samples have no {name}.") from None

    @property
    def chains(self) -> int:
        return len(self.mean_log_fitness)

    @property
    def draws(self) -> int:
        return self.mean_log_fitness.shape[1]

    @functools.cached_property
    def stuck(self) -> np.ndarray:
        """The chains in which no summary ever changes."""
        chains = np.arange(self.chains if self.draws > 1 else 0)
        for values in sorted(self.summaries.values(), key=np.size):
            still = diagnostics.is_constant(values[chains])
            chains = chains[still.all(tuple(range(1, still.ndim)))]
        return chains

    @functools.cached_property
    def rhat(self) -> dict[str, np.ndarray]:
        """Each summary's rank-normalised split R-hat. Computed when first read."""
        return self._of_each(diagnostics.rhat)

    @functools.cached_property
    def ess(self) -> dict[str, np.ndarray]:
        """Each summary's bulk effective sample size. Computed when first read."""
        return self._of_each(lambda values: diagnostics.effective_size(values, len(self.stuck) > 0))

    @functools.cached_property
    def doubts(self) -> list[str]:
        """The reasons, if any, not to trust these draws."""
        if self.draws < diagnostics.FEWEST_DRAWS:
            return []
        found, worst = [], self._of_each(diagnostics.quick_rhat)
        if len(self.stuck):
            found.append(f"{len(self.stuck):,} of {self.chains:,} chains never moved.")
        name = max(worst, key=worst.__getitem__)
        if worst[name] > diagnostics.AGREEMENT:
            found.append(f"The chains disagree: R-hat of {name} is {min(worst[name], 99):.2f}.")
        return found

    def fits(self, model: BreedingModel) -> bool:
        """Whether `model` is of the kind that drew these, and agrees with their last draw."""
        shape = model.population, *model.genome_shape
        if (self.sampler, self.state.genomes.shape[1:]) != (type(model).__name__, shape):
            return False
        with jax.enable_x64(True):
            state = model.init(genomes=self.state.genomes)
            last = {"mean_log_fitness": state.values.logs.mean(1)}
            if "predictive" in self.summaries:
                last["predictive"] = model.predictive(state)
        return all(
            np.allclose(x, self.summaries[name][:, -1], 1e-9, 1e-12) for name, x in last.items()
        )

    def warn(self) -> None:
        if self.doubts:
            advice = (
                "Take more steps between draws and in the warm-up, or breed with more mutation."
            )
            warnings.warn(" ".join([*self.doubts, advice]), SamplingWarning, stacklevel=3)

    def plot(self) -> "Figure":
        """Each chain's trace and distribution, and the mean allele frequencies."""
        from ..plots import plot_samples

        return plot_samples(self)

    def to_xarray(self) -> "xarray.Dataset":
        """The summaries and the genomes, over `chain` and `draw`."""
        import xarray

        variables = {}  # The genomes come first: in any other place, ArviZ's summary mixes them up.
        for name, values in ({"genomes": self.genomes} | self.summaries).items():
            if values is not None:
                member = ("member",) if name == "genomes" else ()
                entry = entry_axes(values.ndim - 2 - len(member), "frequencies" in self.summaries)
                variables[name] = ("chain", "draw", *member, *entry), values
        coords = {"chain": np.arange(self.chains), "draw": np.arange(self.draws)}
        if self.loci:
            coords["locus"] = np.array(self.loci, object)
        attrs = {name: getattr(self, name) for name in ("warmup", "thin", "device", "sampler")}
        return xarray.Dataset(variables, coords, attrs)

    def to_arviz(self) -> Any:
        """The tree that ArviZ's functions take, with these draws as its posterior."""
        import xarray

        return xarray.DataTree.from_dict({"posterior": self.to_xarray()})

    def save(self, path: str | os.PathLike) -> None:
        """Write a netCDF file, which `load_samples` and `arviz.from_netcdf` read."""
        from ..formats.samples import save_samples

        save_samples(self, path)

    def _of_each(self, judge: Any) -> dict[str, Any]:
        """The predictive rises with the frequencies, so their ranks need to be judged only once."""
        own = {name: judge(x) for name, x in self.summaries.items() if name != "predictive"}
        return {name: own.get(name, own.get("frequencies")) for name in self.summaries}


def entry_axes(count: int, of_loci: bool) -> tuple[str, ...]:
    return ("locus", "allele")[:count] if of_loci else tuple(f"entry_{i}" for i in range(count))
