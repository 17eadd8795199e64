"""Timing, on a chosen number of cores."""

import concurrent.futures
import multiprocessing
import os
import time


def timed(function, repeats=3):
    """The shortest of several runs, and the last result."""
    seconds = []
    for _ in range(repeats):
        begin = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - begin)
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
