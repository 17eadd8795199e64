"""Mean fitness over a slice of the cube, with the flow of a model."""

import copy

import jax
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..basins.grid import Grid
from ..basins.starts import Starts
from ..landscapes.checks import InputError
from ..models.base import Model
from ..runs.simulate import Run, simulate
from .canvas import figure_of, label_slice

_CELLS = 96
_MOST_ORBITS = 64


def plot_landscape(
    model: Model, grid: Starts, *, run: Run | None = None, ax: Axes | None = None
) -> Figure:
    """W on a grid of two axes, with arrows along one generation's step, and the orbits of `run`.

    Steps and orbits that leave the slice are projected onto it.
    """
    grid = grid.numbered(model.landscape.about) if isinstance(grid, Grid) else grid
    if not isinstance(grid, Grid) or len(grid.shape(model.landscape.alleles)) != 2:
        raise InputError(f"{grid!r} is no plane: pass a Grid with two axes.")
    grid = copy.copy(grid)
    grid.size = (_CELLS,)
    frame = grid.frame(model.landscape.alleles)
    with jax.enable_x64(True):
        step = jax.device_get(simulate(model, grid.points(model.landscape), 1))
    flow = np.diff(frame.project(step.p), axis=2)[:, :, 0]

    figure, ax = figure_of(ax, 7.2, 6.0)
    x, y = frame.centres(0), frame.centres(1)
    levels = ax.contourf(x, y, step.mean_fitness[..., 0].T, 20, cmap="cividis")
    figure.colorbar(levels, ax=ax, label="mean fitness $W$")
    ax.streamplot(x, y, flow[..., 0].T, flow[..., 1].T, color="white", linewidth=0.6, arrowsize=0.8)
    if run is not None:
        orbits = frame.project(np.asarray(run.p)).reshape(-1, run.mean_fitness.shape[-1], 2)
        for orbit in orbits[:_MOST_ORBITS]:
            ax.plot(*orbit.T, "o-", color="#D55E00", markevery=[0], markeredgecolor="white")
    ax.set(xlim=x[[0, -1]], ylim=y[[0, -1]], box_aspect=1)
    label_slice(ax, frame, model.landscape.about)
    return figure
