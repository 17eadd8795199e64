"""Tests run as users do, without x64, and with silent broadcasting of ranks as an error."""

import gc
import os

import jax
import pytest

# A GPU is used only on request, since the first worker would take most of its memory.
jax.config.update("jax_platforms", os.environ.setdefault("JAX_PLATFORMS", "cpu"))
jax.config.update("jax_numpy_rank_promotion", "raise")
gc.set_threshold(100_000)  # Tracing makes many objects, and little garbage.


def pytest_configure(config):
    """Compiling is most of the work, so all workers and child processes share what is compiled."""
    folder = os.environ.get("JAX_COMPILATION_CACHE_DIR") or str(config.cache.mkdir("jax"))
    settings = {
        "jax_compilation_cache_dir": folder,
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    for name, value in settings.items():
        jax.config.update(name, value)
        os.environ[name.upper()] = str(value)


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield
