"""The `sample` command."""

import dataclasses
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import jax_umda as ju

from .landscape_options import LandscapeOptions
from .output import (
    OutputOptions,
    counted,
    plain,
    print_json,
    print_table,
    progress_bar,
    require_writable,
    writing,
)
from .parsing import at_most_one, blame, one_or_many, option, random_key

_MODEL, _CHAINS = "Model", "Chains"
_LOCI_SHOWN = 12


def sample(
    landscape_options: LandscapeOptions,
    output: OutputOptions,
    population: Annotated[int, option("The members of a population.", _MODEL, "COUNT")] = 8,
    prior: Annotated[
        str, option("The urn's weight for each allele: one, or one for each locus.", _MODEL, "R")
    ] = "0.5",
    children: Annotated[int | None, option("Those of a generation.", _MODEL, "COUNT")] = None,
    rule: Annotated[
        str | None, option("Hold contests, by barker or metropolis.", _MODEL, "RULE")
    ] = None,
    wright_fisher: Annotated[
        bool, option("Replace the whole population, unlike EBT.", _MODEL, None, "--wright-fisher")
    ] = False,
    draws: Annotated[int, option("The draws from each chain.", _CHAINS, "COUNT")] = 1000,
    chains: Annotated[int | None, option("4 if not given.", _CHAINS, "COUNT")] = None,
    thin: Annotated[
        int | None, option("The steps between draws; --population if not given.", _CHAINS, "COUNT")
    ] = None,
    warmup: Annotated[int | None, option("The steps before them.", _CHAINS, "COUNT")] = None,
    seed: Annotated[int | None, option("0 if not given.", _CHAINS, "SEED")] = None,
    resume: Annotated[
        Path | None, option("Go on from where the chains of this file ended.", _CHAINS, "FILE.nc")
    ] = None,
    out: Annotated[Path | None, option("Save the draws, for ArviZ.", "Output", "FILE.nc")] = None,
    summaries_only: Annotated[
        bool, option("Save no genomes.", "Output", None, "--summaries-only")
    ] = False,
) -> None:
    """Draw populations from EBT, whose stationary law is the urn's times every member's fitness."""
    at_most_one(resume=resume, seed=seed)
    if out is not None:
        require_writable("--out", out)
        if resume is not None and out.resolve() == resume.resolve():
            raise ju.InputError(
                f"--out {out} would replace the draws that it goes on from: rename it."
            )
    land = landscape_options.build()
    with blame("--prior", prior):
        urn = ju.Urn(one_or_many(prior))
        urn.prior(land.alleles)
    contests = {
        name: x for name, x in {"children": children, "rule": rule}.items() if x is not None
    }
    for name, value in contests.items():
        at_most_one(wright_fisher=wright_fisher or None, **{name: value})
    with blame(
        "--population", "".join([str(population), *(f" --{k} {x}" for k, x in contests.items())])
    ):
        kind: Any = ju.WrightFisher if wright_fisher else ju.EBT
        model = kind(land, population, breeder=urn, **contests)

    earlier = None if resume is None else ju.load_samples(resume)
    if earlier and not earlier.fits(model):
        raise ju.InputError(
            f"--resume {resume} has draws of another model: give the same landscape, and the same "
            "--population, --prior and --wright-fisher."
        )
    thin = thin if thin is not None else earlier.thin if earlier else population
    given = {"thin": thin, "chains": chains, "warmup": warmup, "resume": resume}
    settings = "".join(f" --{name} {x}" for name, x in given.items() if x is not None)
    with (
        blame("--draws", f"{draws}{settings}"),
        progress_bar("steps") as progress,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ju.SamplingWarning)
        found = ju.sample(
            model,
            earlier.key if earlier else random_key(seed or 0),
            draws=draws,
            chains=chains,
            thin=thin,
            warmup=warmup,
            start=earlier.state if earlier else None,
            summaries_only=summaries_only or out is None,
            progress=progress,
        )
    if out is not None:
        with writing("--out", out):
            found.save(out)
    if output.as_json:
        print_json(_record(found) | {"doubts": found.doubts})
    else:
        _print_summary(f"{kind.__name__} with {counted(population, 'member')}", found, land.about)
    for doubt in found.doubts:
        typer.echo(f"Warning: {doubt} Raise --thin and --warmup, or --prior.", err=True)
    output.save(found.plot)


def _record(found: ju.Samples) -> dict[str, Any]:
    names = "chains", "draws", "thin", "warmup", "device"
    means = {name: plain(values.mean((0, 1))) for name, values in found.summaries.items()}
    checks = {
        check: {name: plain(x) for name, x in getattr(found, check).items()}
        for check in ("rhat", "ess")
    }
    return (
        {name: getattr(found, name) for name in names}
        | means
        | checks
        | {"stuck": plain(found.stuck)}
    )


def _print_summary(model: str, found: ju.Samples, about: Any) -> None:
    import numpy as np

    print(
        f"{model}: {counted(found.chains, 'chain')} of {counted(found.draws, 'draw')}, "
        f"{counted(found.thin, 'step')} apart, on {found.device}\n"
    )
    loci = found.frequencies.shape[2]
    shown = {name: found.summaries[name] for name in ("mean_log_fitness", "frequencies")}
    shown["frequencies"] = shown["frequencies"][:, :, :_LOCI_SHOWN]
    brief = dataclasses.replace(found, summaries=shown)
    rows = []
    for name, values in shown.items():
        for place in np.ndindex(values.shape[2:]):
            label = (
                "".join([about.name(place[0]), *(f"({x})" for x in place[1:])])
                if place
                else "mean log fitness"
            )
            column = values[(..., *place)]
            with np.errstate(invalid="ignore"):
                figures = f"{column.mean():.5g}", f"{column.std():.3g}"
            rows.append(
                (
                    label,
                    *figures,
                    f"{brief.rhat[name][place]:.3f}",
                    f"{brief.ess[name][place]:,.0f}",
                )
            )
    headers = "summary", "mean", "sd", "R-hat", "effective draws"
    print_table(headers, rows, headers[1:])
    if loci > _LOCI_SHOWN:
        print(f"\nThese are the first {_LOCI_SHOWN} of {loci:,} loci; --json lists all.")
