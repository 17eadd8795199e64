"""Wright's function under proportionate selection."""

import numpy as np

import jax_umda as ju

from .claims import Claim

MODEL = ju.Wright(ju.landscapes.wright())
TIED = (0, 1), (2, 3)

TABLE_1 = (
    ((0.11, 0.10, 0.26, 0.25), (1, 1, 0, 0)),
    ((0.11, 0.10, 0.24, 0.25), (0, 1, 0, 1)),
    ((0.11, 0.11, 0.24, 0.24), (1, 1, 0, 0)),
    ((0.11, 0.11, 0.25, 0.25), (0, 0, 1, 1)),
    ((0.11, 0.10, 0.24, 0.24), (1, 0, 0.5, 0.5)),
    ((0.11, 0.10, 0.2401, 0.24), (1, 0, 1, 0)),
    ((1, 0, 0.9, 0.9), (1, 0, 0.5, 0.5)),
    ((1, 0, 0.1, 0.1), (1, 0, 0.5, 0.5)),
    ((1, 0, 0.9, 0.901), (1, 0, 0, 1)),
)


def figure_1(study):
    """Figure 1: the slice p1 = p2, p3 = p4."""
    basins = ju.basin_map(MODEL, ju.Grid(TIED, study.size(1024, 64)))
    study.save(basins.plot(flow=True), "figure-1")
    points = ju.fixed_points(MODEL)
    inside = points[((points.point > 0) & (points.point < 1)).all(1)]
    yield Claim(
        "Fitness of the stable points", (10, 9, 9, 9, 9, 8), points.fitness[points.kind == "stable"]
    )
    yield Claim("The saddle inside", (5 / 12, 5 / 12, 2 / 3, 2 / 3), inside.point)
    yield Claim("Fixed points", None, len(points))
    yield Claim("The optimum's share of the slice", None, basins.attractors[0].fraction)


def table_1(study):
    """Table 1: limits from nine starts."""
    basins = ju.basin_map(MODEL, np.array([start for start, _ in TABLE_1]))
    for (start, printed), label in zip(TABLE_1, basins.labels, strict=True):
        yield Claim(f"From {start}", printed, basins.attractors[label].point)
