"""The `fit` command."""

from pathlib import Path
from typing import Annotated

import typer

import jax_umda as ju

from .output import OutputOptions, counted, plain, print_json, print_table
from .parsing import blame, option

_PANEL = "Model"
_OVERDISPERSED = 1.5


def fit(
    file: Annotated[
        Path,
        typer.Argument(help="A CSV with the columns replicate, generation, locus, count, depth."),
    ],
    output: OutputOptions,
    order: Annotated[int, option("1 for additive fitness, 2 for pairs too.", _PANEL, "ORDER")] = 1,
    population: Annotated[
        float | None, option("The effective size, to allow for drift.", _PANEL, "COUNT")
    ] = None,
    mutation: Annotated[float, option("The flip rate, if it is known.", _PANEL, "RATE")] = 0.0,
) -> None:
    """Estimate a landscape from allele counts over time. Exits with 1 if it has not converged."""
    data = ju.load_counts(file)
    settings = f"--order {order} --mutation {mutation:g}"
    with blame(
        str(file), settings + ("" if population is None else f" --population {population:g}")
    ):
        found = ju.fit(
            *data[:3], order=order, population=population, mutation=mutation, loci=data.loci
        )
    if output.as_json:
        fields = "coefficients", "standard_errors", "interval", "converged", "dispersion", "starts"
        names = {
            "names": found.names,
            "unidentified": found.unidentified,
            "replicates": data.replicates,
        }
        print_json(names | {name: plain(getattr(found, name)) for name in fields})
    else:
        sizes = zip(data.counts.shape[:2], ("replicate", "time"), strict=True)
        print(
            ", ".join(counted(*size) for size in sizes) + f", dispersion {found.dispersion:.3g}\n"
        )
        _print_summary(found)
    output.save(found.plot)
    if not found.converged:
        typer.echo("The fit has not converged: the data may bound no coefficient.", err=True)
        raise typer.Exit(1)


def _print_summary(found: ju.Fit) -> None:
    columns = found.names, found.coefficients, found.standard_errors, found.interval
    rows = []
    for name, value, error, (low, high) in zip(*columns, strict=True):
        if name in found.unidentified or not found.converged:
            rows.append((name, "not identified" if found.converged else "not converged", "", ""))
        else:
            rows.append((name, f"{value:.5g}", f"{error:.3g}", f"{low:.4g} to {high:.4g}"))
    headers = "locus", "coefficient", "standard error", "95% interval"
    print_table(headers, rows, headers[1:])
    if found.dispersion > _OVERDISPERSED:
        print("\nThe counts scatter more than the model allows: try --population, or --order 2.")
