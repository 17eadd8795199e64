"""Remake both papers: their figures, and a table of printed against computed values."""

import argparse
import concurrent.futures
import multiprocessing
from pathlib import Path

from . import breeding, mutation, selection, wright_function
from .claims import Study, as_markdown

SECTIONS = (
    wright_function.figure_1,
    wright_function.table_1,
    selection.figure_2,
    selection.six_basins,
    mutation.onemax_attractors,
    mutation.limits_of_many_loci,
    mutation.attractors_under_a_prior,
    mutation.rule_of_thumb,
    breeding.stationary_law,
    breeding.wright_fisher,
    breeding.neals_clusters,
    breeding.link_between_the_papers,
)


def main():
    parser = argparse.ArgumentParser(prog="python -m experiments.papers", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the results")
    parser.add_argument("--quick", action="store_true", help="use small samples")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    study = Study(options.out, options.quick)
    workers = min(4, multiprocessing.cpu_count())
    with concurrent.futures.ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn")
    ) as pool:
        sections = pool.map(study.remake, SECTIONS)
        text = as_markdown(zip((section.__doc__ for section in SECTIONS), sections, strict=True))
    (options.out / "comparison.md").write_text(text, "utf-8")
    print(text)


if __name__ == "__main__":
    main()
