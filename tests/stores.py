"""One small stored map, and ways to compare stores."""

import os
import subprocess
import sys

import jax_umda as ju

MODEL = ju.Wright(ju.landscapes.wright())
GRID = ju.Grid([0, 2], (90, 70), [0.5, 0.3, 0.5, 0.55])
COMMAND = "basins wright --axis 1 --axis 3 --at 2=0.3 --at 4=0.55 --size 90,70"


def contents(store):
    """Every file's bytes, but for what a killed writer left under a temporary name."""
    files = (x for x in store.rglob("*") if x.is_file() and x.suffix != ".__lock")
    return {str(file.relative_to(store)): file.read_bytes() for file in files}


def stamps(store, folder="tiles/attractors"):
    """What changes when a file is written again."""
    files = (x for x in (store / folder).rglob("*") if x.is_file() and x.suffix != ".__lock")
    return {file: (file.stat().st_ino, file.stat().st_mtime_ns) for file in files}


def launch(line, **variables):
    """The command, in a process of its own."""
    env = os.environ | {"JAX_PLATFORMS": "cpu"}
    return subprocess.Popen(
        [sys.executable, "-m", "jax_umda", *line.split()],
        env=env | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output(process):
    printed, complaints = process.communicate(timeout=300)
    assert process.returncode == 0, complaints
    return printed
