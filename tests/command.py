"""Running the command in this process."""

import json

import jax
from typer.testing import CliRunner

from jax_umda.cli.app import app


def invoke(line):
    settings = ("jax_enable_x64", "jax_compilation_cache_dir")
    before = {name: jax.config.values[name] for name in settings}
    jax.config.update("jax_compilation_cache_dir", "")
    try:
        return CliRunner().invoke(app, line.split(), catch_exceptions=False)
    finally:
        for name, value in before.items():
            jax.config.update(name, value)


def printed(line):
    result = invoke(line)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def record(line):
    return json.loads(printed(f"{line} --json"))


def refusal(line):
    result = invoke(line)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr
