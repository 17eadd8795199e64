"""What the sections share: their settings, and the rows of the table."""

from pathlib import Path
from typing import Any, NamedTuple

import jax
import matplotlib.pyplot as plt
import numpy as np


class Claim(NamedTuple):
    what: str
    printed: Any
    """None where the paper gives no value."""
    computed: Any


class Study(NamedTuple):
    folder: Path
    quick: bool

    def size(self, full, quick):
        return quick if self.quick else full

    def remake(self, section):
        plt.switch_backend("agg")
        with jax.enable_x64(True):
            return list(section(self))

    def save(self, figure, name):
        figure.savefig(self.folder / f"{name}.png", dpi=self.size(150, 60))
        plt.close(figure)


def panels(rows, columns, width, height, **options):
    return plt.subplots(rows, columns, figsize=(width, height), layout="constrained", **options)


def as_markdown(sections):
    lines = []
    for title, claims in sections:
        lines += [f"## {title.rstrip('.')}", "", "| | Printed | Computed |", "|---|---|---|"]
        lines += [f"| {' | '.join(map(_text, claim))} |" for claim in claims] + [""]
    return "\n".join(lines)


def _text(value):
    if value is None or isinstance(value, str):
        return value or ""
    return ", ".join(f"{number:.6g}" for number in np.ravel(value))
