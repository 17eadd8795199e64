"""Running compiled work on every core. Threads will do, since XLA releases the interpreter."""

import concurrent.futures
import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
from jax.extend.core import get_opaque_trace_state

_CPU_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_disable_hlo_passes": "cse_barrier_expander",  # jax 0.10 drops barriers before it fuses.
}


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """`filter_jit`, with the CPU's compiler tuned wherever JAX allows it: outside other traces."""
    plain = eqx.filter_jit(function, **options)
    tuned = eqx.filter_jit(function, compiler_options=_CPU_OPTIONS, **options)  # type: ignore

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        tunable = jax.default_backend() == "cpu" and _outside_traces()
        return (tuned if tunable else plain)(*arguments, **named)

    return call


def _outside_traces() -> bool:
    current = get_opaque_trace_state()
    with jax.core.eval_context():
        return current == get_opaque_trace_state()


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
