"""The commands, and what they all share."""

import atexit
import dataclasses
import functools
import gc
import inspect
import os
from collections.abc import Callable
from typing import Annotated, Any

import typer

import jax_umda as ju

from .basins import basins
from .fit import fit
from .fixed_points import fixed_points
from .info import info
from .optimize import optimize
from .plot import plot
from .sample import sample
from .simulate import simulate
from .sweep import sweep

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("jax-umda"))
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Wright's equation, UMDA, and their attractor basins. Loci count from 1."""


def _command(function: Callable[..., None]) -> None:
    """Register a command. A parameter that is a dataclass stands for all its fields as options."""
    declared = inspect.signature(function).parameters
    groups = {
        name: inspect.signature(parameter.annotation).parameters
        for name, parameter in declared.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }

    @functools.wraps(function)
    def run(**values: Any) -> None:
        _configure_jax()
        try:
            for name, fields in groups.items():
                values[name] = declared[name].annotation(*[values.pop(field) for field in fields])
            function(**values)
        except BrokenPipeError:
            raise
        except (ju.InputError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2 if isinstance(error, ju.InputError) else 1) from None

    flat = [
        option.replace(kind=option.KEYWORD_ONLY)
        for name, parameter in declared.items()
        for option in groups.get(name, {name: parameter}).values()
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in flat}
    app.command()(run)


def _configure_jax() -> None:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # Tasks may share a GPU.
    import jax
    import platformdirs

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("jax-umda"))


for _function in (basins, simulate, optimize, fixed_points, sweep, fit, sample, info, plot):
    _command(_function)


def main() -> None:
    gc.set_threshold(100_000)  # Imports and tracing make many objects, and little garbage.
    atexit.register(gc.freeze)  # Nor need Python search them before it ends.
    app(prog_name="jax-umda")
