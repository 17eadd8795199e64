"""One page about a landscape."""

from collections.abc import Callable, Iterator

import numpy as np

from ..basins.mapping import basin_map
from ..basins.sobol import Sobol
from ..landscapes.base import Landscape
from ..landscapes.checks import ConvergenceError, InputError
from ..landscapes.survey import tabulated
from ..models.wright import Wright
from ..studies.linkage import linkage_check
from ..studies.overview import Overview, describe
from ..studies.sweep import continuation
from .overview import plot_epistasis, plot_linkage
from .page import page, picture, table, tag
from .shares import percent

_ROWS, _STEPS = 20, 10**5
_MOST_MAPPED, _MOST_STUDIED = 2**32, 2**8
"""The genotypes up to which the page has basins, and the sweep and the linkage check."""


def html_report(
    land: Landscape, title: str = "Landscape", progress: Callable[[int, int], None] | None = None
) -> str:
    """The survey, basin shares, sweep over mutation and linkage check, as a self-contained page.

    A part that cannot be computed for this landscape says why.
    """
    overview = describe(land)
    sections = {
        "The landscape": _survey(overview),
        "Epistasis": _epistasis(overview),
        "Basins": _basins(land),
        "Mutation": _sweep(land),
        "Does Wright's equation fit?": _linkage(land),
    }
    parts = []
    for done, (heading, section) in enumerate(sections.items(), 1):
        parts.append(tag("h2", heading))
        try:
            parts += list(section)
        except (InputError, ConvergenceError) as error:
            parts.append(tag("p", f"Not computed. {error}"))
        if progress:
            progress(done, len(sections))
    return page(title, parts)


def _survey(overview: Overview) -> Iterator[str]:
    yield table((), overview.facts())
    if peaks := overview.peak_rows(_ROWS):
        yield table(("peak", "fitness"), peaks)


def _epistasis(overview: Overview) -> Iterator[str]:
    yield tag(
        "p",
        "The variance among genotypes, by the loci that act together. All beyond 1 is epistasis.",
    )
    yield picture(plot_epistasis(overview), "The share of variance at each order")


def _basins(land: Landscape) -> Iterator[str]:
    _require_small(land, _MOST_MAPPED, "basins")
    model, count = Wright(land), 2**14 if land.n_genotypes <= 2**8 else 2**10
    found = basin_map(model, Sobol(count), max_steps=_STEPS, shares_only=True)
    yield tag(
        "p", f"Where Wright's equation, without mutation, leads from {count:,} random starts."
    )
    yield picture(found.plot(), "The share of starts that reach each attractor")
    common = found.attractors[np.argsort(-found.attractors.count, kind="stable")[:_ROWS]]
    rows = [(x.genotype, x.kind, f"{x.fitness:.6g}", percent(x.fraction)) for x in common]
    yield table(("attractor", "kind", "fitness", "share"), rows)
    if found.unfinished:
        yield tag("p", f"Starts with no limit after {_STEPS:,} generations: {found.unfinished:,}.")


def _sweep(land: Landscape) -> Iterator[str]:
    _require_small(land, _MOST_STUDIED, "sweep")
    highest = float(f"{np.clip(_spread(land) / 3, 1e-4, 0.3):.1g}")  # There mutation prevails.
    sweep = continuation(
        lambda rate: Wright(land, mutation=rate),
        0,
        highest,
        starts=Sobol(512),
        values=11,
        max_steps=_STEPS,
    )
    yield tag(
        "p", "The fixed points as the mutation rate rises, and the share of starts that reach each."
    )
    yield picture(sweep.plot("mutation rate"), "Fixed points and basin shares against mutation")
    stable = [branch for branch in sweep.branches if branch.kind == "stable"]
    rows = [(x.name, f"{x.values[0]:.3g}", f"{x.values[-1]:.3g}") for x in stable[:_ROWS]]
    yield table(("attractor", "from the rate", "to the rate"), rows)
    if sweep.stalls:
        yield tag("p", "Some branches could not be followed to their ends.")


def _spread(land: Landscape) -> float:
    """The strength of selection: the standard deviation of fitness, over its mean."""
    values = tabulated(land)
    return values.std() / values.mean() if np.isfinite(values).all() and np.ptp(values) else 1


def _linkage(land: Landscape) -> Iterator[str]:
    _require_small(land, _MOST_STUDIED, "basins --outcrossing")
    # Weak selection needs more steps. Orbits that creep along a plateau would use any number.
    check = linkage_check(land, max_steps=int(np.clip(300 / _spread(land), 1000, _STEPS)))
    yield tag(
        "p",
        "Wright's equation takes loci to be independent. This is how often it leads to the same "
        "peak as the exact dynamics of all genotypes, from the same start. Where agreement is low "
        "at your population's rate of outcrossing, use the genotype dynamics.",
    )
    yield picture(plot_linkage(check), "Agreement against the rate of outcrossing")
    rows = [
        (
            f"{rate:g}",
            percent(share),
            f"{low:.0%} to {high:.0%}",
            f"{compared:,} of {check.count:,}",
        )
        for rate, share, (low, high), compared in zip(
            check.outcrossing, check.agreement, check.interval, check.compared, strict=True
        )
    ]
    yield table(("outcrossing", "agreement", "95% interval", "starts with both limits"), rows)


def _require_small(land: Landscape, most: int, command: str) -> None:
    if land.n_genotypes > most:
        raise InputError(
            f"Beyond {most:,} genotypes this is slow: run `jax-umda {command}` for it."
        )
