"""The `info` command."""

from pathlib import Path
from typing import Annotated, Any

import jax_umda as ju

from .basin_report import report_store
from .landscape_options import LandscapeOptions
from .output import (
    OutputOptions,
    plain,
    print_json,
    print_table,
    progress_bar,
    require_writable,
    writing,
)
from .parsing import option

_ROWS_SHOWN, _ROWS_LISTED = 20, 10_000


def info(
    landscape_options: LandscapeOptions,
    output: OutputOptions,
    report: Annotated[
        Path | None,
        option("Write a page that adds basins, mutation and linkage.", "Output", "FILE.html"),
    ] = None,
    save: Annotated[
        Path | None, option("Save the landscape as it was read.", "Output", "FILE.npz")
    ] = None,
) -> None:
    """Describe a landscape's size, peaks, paths and epistasis, or how far a store has come."""
    source = Path(landscape_options.landscape)
    for name, path, ending in (
        ("--report", report, (".html", ".htm")),
        ("--save", save, (".npz",)),
    ):
        if path is not None:
            if path.suffix.lower() not in ending:
                raise ju.InputError(f"{name} {path}: end the name with {ending[0]}.")
            require_writable(name, path)
    if source.suffix == ".zarr" or (source.is_dir() and not landscape_options.is_built_in):
        if report or save or landscape_options != LandscapeOptions(landscape_options.landscape):
            raise ju.InputError(f"{source} is a folder: of a store, only --json and --plot apply.")
        found = ju.cluster.load(source)
        report_store(found, output.as_json)
        output.save(found.plot)
        return

    land = landscape_options.build(with_notes=False)
    overview = ju.describe(land)
    if output.as_json:
        print_json(_record(overview))
    else:
        _print_summary(overview)
    if save is not None:
        with writing("--save", save):
            ju.save(land, save)
    if report is not None:
        import matplotlib

        matplotlib.use("agg")
        with progress_bar("parts") as progress:
            page = ju.plots.html_report(land, source.name, progress)
        with writing("--report", report):
            report.write_text(page, "utf-8")
    output.save(lambda: ju.plots.plot_epistasis(overview))


def _record(found: ju.Overview) -> dict[str, Any]:
    about = found.about
    names = (
        "n_loci",
        "alleles",
        "missing",
        "least",
        "most",
        "path_ends",
        "accessible_paths",
        "paths",
    )
    record = {name: getattr(found, name) for name in (*names, "variance_by_order")}
    record |= {name: getattr(about, name) for name in ("minimize", "transform", "names", "notes")}
    if found.peaks is None or found.optima is None:
        return record | {"peaks": None}
    peaks = zip(about.genotypes(found.peaks).tolist(), plain(found.peak_fitness), strict=True)
    return record | {
        "least": plain(found.least),
        "most": plain(found.most),
        "peaks": [{"genotype": genotype, "fitness": fitness} for genotype, fitness in peaks],
        "n_optima": len(found.optima),
        "optima": about.genotypes(found.optima[:_ROWS_LISTED]).tolist(),
    }


def _print_summary(found: ju.Overview) -> None:
    for name, text in found.facts():
        print(f"{name:<19}{text}")
    if rows := found.peak_rows(_ROWS_SHOWN):
        print()
        print_table(("peak", "fitness"), rows, ("fitness",))
