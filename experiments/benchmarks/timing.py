"""Timing, on a chosen number of cores."""

import argparse
import concurrent.futures
import multiprocessing
import os
import time
from importlib.metadata import version


def timed(function, repeats=3):
    """The shortest of several runs, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def pinned(cores, function, *arguments):
    """Run in a new process that has only some cores, so that XLA sizes its thread pool to them."""
    every_core = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(every_core)[:cores])
    try:
        context = multiprocessing.get_context("spawn")
        with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
            return pool.submit(function, *arguments).result()
    finally:
        os.sched_setaffinity(0, every_core)


def begin(description, cases, columns):
    """Read the command line, and print the head of a table. Returns the cases and the seed."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cases", nargs="*", default=list(cases), help=", ".join(cases))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"jax {version('jax')}, seed {options.seed}\n")
    print(f"| {columns} |\n" + "|---" * (columns.count("|") + 1) + "|")
    return options.cases, options.seed
