"""The selection schemes on Wright's function."""

import itertools

import jax
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

import jax_umda as ju

from .claims import Claim, panels

LAND = ju.landscapes.wright()
SCHEMES = {
    "proportionate": ju.Proportionate(),
    "tournament": ju.Tournament(),
    "truncation": ju.Truncation(),
}
STARTS = {"A": (0.416, 0.667), "B": (0.45, 0.7), "C": (0.45, 0.6)}
PRINTED_ENDS = {"proportionate": (9, 9, 10), "tournament": (10, 10, 10)}
PEAKS = "1100", "1010", "1001", "0110", "0101", "0011"
COLOURS = "#E69F00", "#56B4E9", "#009E73", "#F0E442", "#0072B2", "#D55E00", "0.4"

POPULATION, GENERATIONS = 1000, 200


def figure_2(study):
    """Figure 2: runs of 1,000 individuals from three starts."""
    runs = study.size(2000, 40)
    starts = np.repeat(list(STARTS.values()), 2, 1)
    figure, axes = panels(1, 3, 12, 3.8, sharey=True)
    for (name, printed), colour in zip(PRINTED_ENDS.items(), COLOURS[4:], strict=False):
        model = ju.UMDA(LAND, POPULATION, selection=SCHEMES[name], mutation=0)
        batch = np.repeat(starts[:, None], runs, 1)
        fitness = np.asarray(
            ju.simulate(model, batch, GENERATIONS, key=jax.random.key(0)).mean_fitness
        )
        for ax, start, own, end in zip(axes, STARTS, fitness, printed, strict=True):
            low, middle, high = np.quantile(own, [0.1, 0.5, 0.9], 0)
            ax.fill_between(range(len(low)), low, high, color=colour, alpha=0.25, lw=0)
            ax.plot(middle, color=colour, label=name)
            ax.set(title=f"{start} = {STARTS[start]}", xlabel="generation", xlim=(0, 120))
            shares = [(own[:, -1].round() == level).mean() for level in (8, 9, 10)]
            yield Claim(
                f"{name} from {start}: runs that end at 8, 9, 10", f"one run, at {end}", shares
            )
    axes[0].set(ylabel="mean fitness")
    axes[2].legend(frameon=False, loc="lower right", title="median, and 80% of runs")
    study.save(figure, "figure-2")


def six_basins(study):
    """The six basins in four dimensions: volumes of 1100, 1010, 1001, 0110, 0101 and 0011."""
    slices, cells = study.size(5, 2), study.size(192, 24)
    # The held frequencies avoid each other and the cells' centres, so no cell is tied.
    second, fourth = ((np.arange(slices) + shift) / slices for shift in (0.47, 0.53))
    centres = (np.arange(cells) + 0.5) / cells
    p4, p2, p3, p1 = np.meshgrid(fourth[::-1], second, centres, centres, indexing="ij")
    for name, selection in SCHEMES.items():
        model = ju.Wright(LAND, selection=selection)
        found = ju.basin_map(model, ju.Sobol(study.size(2**22, 2**12)), shares_only=True).attractors
        volumes = [found.fraction[found.genotype == peak].sum() for peak in PEAKS]
        yield Claim(name, None, np.round(volumes, 3))

        sheet = ju.basin_map(model, np.stack([p1, p2, p3, p4], -1))
        colours = [PEAKS.index(x) if x in PEAKS else 6 for x in sheet.attractors.genotype]
        images = np.array([*colours, 6, 6])[sheet.labels]
        figure, axes = panels(slices, slices, 10.5, 9, sharex=True, sharey=True)
        for place in itertools.product(range(slices), repeat=2):
            style = {
                "cmap": ListedColormap(COLOURS),
                "vmin": 0,
                "vmax": 6,
                "interpolation": "nearest",
            }
            axes[place].imshow(images[place], origin="lower", extent=(0, 1, 0, 1), **style)
            axes[place].set_title(f"p2 = {p2[place][0, 0]:.2f}, p4 = {p4[place][0, 0]:.2f}", size=9)
        keys = [
            Patch(color=colour, label=f"{peak}  {volume:.1%}")
            for colour, peak, volume in zip(COLOURS, PEAKS, volumes, strict=False)
        ]
        figure.legend(
            handles=keys, loc="outside right center", title=f"{name}\nvolume", frameon=False
        )
        figure.supxlabel("p1")
        figure.supylabel("p3")
        study.save(figure, f"basins-{name}")
