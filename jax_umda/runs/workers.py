"""Running compiled work on every core. Threads will do, since XLA releases the interpreter."""

import concurrent.futures
import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax

compiled: Any = functools.partial(
    eqx.filter_jit, compiler_options={"xla_cpu_prefer_vector_width": 512}
)


def default_device() -> Any:
    return jax.device_put(0.0).device


def worker_count(device: Any) -> int:
    """The threads that keep a device busy."""
    if device.platform != "cpu":
        return 2
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


def floor_power(value: float) -> int:
    """The largest power of two that is at most `value`, or 1."""
    return 1 << max(1, int(value)).bit_length() - 1


def in_threads(
    work: Callable[[int], None], jobs: range, workers: int, stop: threading.Event
) -> None:
    """Share out jobs. `stop` is set when one fails or the user interrupts."""
    waiting = iter(jobs)

    def drain() -> None:
        while not stop.is_set() and (job := next(waiting, None)) is not None:
            work(job)

    with concurrent.futures.ThreadPoolExecutor(workers) as pool:
        try:
            threads = [pool.submit(drain) for _ in jobs[:workers]]
            for thread in concurrent.futures.as_completed(threads):
                thread.result()
        finally:
            stop.set()
