"""The `fixed-points` command."""

from typing import Annotated

import jax_umda as ju

from .landscape_options import LandscapeOptions
from .model_options import ModelOptions
from .mutation_options import MutationOptions
from .output import OutputOptions, counted, point_text, print_json, print_table, rows_of
from .parsing import blame, option

_FIELDS = "point", "genotype", "kind", "fitness", "unstable", "eigenvalues"
_ROWS_SHOWN = 60


def fixed_points(
    landscape_options: LandscapeOptions,
    model_options: ModelOptions,
    mutation_options: MutationOptions,
    output: OutputOptions,
    searches: Annotated[
        int | None, option("The starts of Newton's method.", "Search", "COUNT")
    ] = None,
    seed: Annotated[int, option("The seed of those starts.", "Search", "SEED")] = 0,
) -> None:
    """List the stable points, saddles and sources, on every face of the cube."""
    model = model_options.infinite(landscape_options.build(), mutation_options)
    with blame("--seed", seed if searches is None else f"{seed} --searches {searches}"):
        found = ju.fixed_points(model, searches=searches, seed=seed)
    if output.as_json:
        print_json({"fixed_points": rows_of(found, _FIELDS), "complete": found.complete})
    else:
        _print_summary(found)
    output.save(found.plot)


def _print_summary(found: ju.FixedPoints) -> None:
    source = "The list is complete." if found.complete else "They come from a search."
    print(f"{counted(len(found), 'fixed point')}. {source}\n")
    shown = found[found.unstable.argsort(kind="stable")[:_ROWS_SHOWN]]
    rows = [
        (
            x.kind,
            f"{x.fitness:.6g}",
            str(x.unstable),
            f"{abs(x.eigenvalues[-1]):.4f}",
            point_text(x.point, 6),
        )
        for x in shown
    ]
    headers = "kind", "fitness", "unstable", "top |eigenvalue|", "point"
    print_table(headers, rows, headers[1:4])
    if len(shown) < len(found):
        print(f"\nThese are the {len(shown)} most stable; --json lists all.")
