"""Running compiled work on every core and device, in threads: XLA releases the interpreter."""

import concurrent.futures
import itertools
import math
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ..models.sharding import on_cpu
from .compiling import outside_traces

_MOST_CORES, _SHARED_FROM = 8, 2**13


def devices() -> list[Any]:
    """Every local device of the default kind, unless `jax.default_device` has chosen one."""
    first = jax.device_put(0.0).device
    if jax.config.values["jax_default_device"] is not None:
        return [first]
    local = jax.local_devices(backend=first.platform)
    return [device for device in local if device.device_kind == first.device_kind]


def worker_count(devices: Sequence[Any]) -> int:
    """The threads that keep devices busy. A GPU has two or more, so it need not wait for a copy."""
    cores = os.process_cpu_count() or 1
    least = 1 if devices[0].platform == "cpu" else 2
    return len(devices) * max(least, min(cores, _MOST_CORES) // len(devices))


def by_core(function: Callable[[Any], Any], batched: Any, batch: tuple[int, ...]) -> Any:
    """`function(batched)`, with a large batch shared among a CPU's cores where no trace forbids."""
    count, numbers = math.prod(batch), sum(leaf.size for leaf in jax.tree.leaves(batched))
    large = count > 1 and numbers >= _SHARED_FROM
    if not (large and on_cpu() and outside_traces()):
        return function(batched)
    crew, x64 = Crew(), jax.config.values["jax_enable_x64"]
    size = -(-count // crew.size)
    rows = jax.tree.map(
        lambda x: np.reshape(x, (count, *x.shape[len(batch) :])), jax.device_get(batched)
    )

    def work(first: int) -> Any:
        chosen = np.minimum(np.arange(first, first + size), count - 1)
        with jax.enable_x64(x64):
            return jax.device_get(function(jax.tree.map(lambda x: x[chosen], rows)))

    def join(*parts: np.ndarray) -> Any:
        return jax.device_put(np.concatenate(parts)[:count].reshape(batch + parts[0].shape[1:]))

    return jax.tree.map(join, *crew.map(work, range(0, count, size)))


class Crew:
    """Threads that share out jobs, each thread on one device and in float64."""

    def __init__(self, total: int = 0, progress: Callable[[int, int], None] | None = None) -> None:
        self.devices = devices()
        self.size, self.lock = worker_count(self.devices), threading.Lock()
        self.total, self._progress, self._done = total, progress, 0
        self._stop = threading.Event()

    def map[Result](self, work: Callable[[Any], Result], jobs: Sequence[Any]) -> list[Result]:
        """The result of each job. If one fails, or the user interrupts, the others stop."""
        waiting, results = iter(jobs), {}

        def drain(device: Any) -> None:
            with jax.enable_x64(True), jax.default_device(device):
                while not self._stop.is_set() and (job := next(waiting, None)) is not None:
                    results[job] = work(job)

        posts = itertools.islice(itertools.cycle(self.devices), min(self.size, len(jobs)))
        with concurrent.futures.ThreadPoolExecutor(self.size) as pool:
            try:
                threads = [pool.submit(drain, device) for device in posts]
                for thread in concurrent.futures.as_completed(threads):
                    thread.result()
            except BaseException:
                self._stop.set()
                raise
        return [results[job] for job in jobs]

    def countdown(self, count: int) -> Callable[[int], None]:
        """A function by which a job of `count` items tells how many it has left."""

        def report(left: int) -> None:
            nonlocal count
            if self._stop.is_set():
                raise concurrent.futures.CancelledError
            with self.lock:
                self._done, count = self._done + max(0, count - left), min(count, left)
                if self._progress:
                    self._progress(min(self._done, self.total), self.total)

        return report
