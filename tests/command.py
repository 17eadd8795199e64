"""Running the command in this process."""

import json

import jax
from typer.testing import CliRunner

from jax_umda.cli.app import app


def invoke(line):
    before = jax.config.values["jax_enable_x64"]
    try:
        return CliRunner().invoke(app, line.split(), catch_exceptions=False)
    finally:
        jax.config.update("jax_enable_x64", before)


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
