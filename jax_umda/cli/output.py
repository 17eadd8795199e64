"""Tables, JSON, figures and the progress bar."""

import contextlib
import dataclasses
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import jax_umda as ju

from .parsing import option

_PANEL = "Output"
_FIGURE_FORMATS = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
_QUIET_SECONDS = 1.0
_LOCI_SHOWN = 8
_ROWS_SHOWN = 20


@dataclasses.dataclass
class OutputOptions:
    as_json: Annotated[bool, option("Print one JSON object.", _PANEL, None, "--json")] = False
    plot: Annotated[Path | None, option("Save a figure: PNG, PDF or SVG.", _PANEL, "FILE")] = None

    def __post_init__(self) -> None:
        if self.plot is not None:
            if self.plot.suffix.lower() not in _FIGURE_FORMATS:
                raise ju.InputError(f"--plot {self.plot}: end the name with .png, .pdf or .svg.")
            require_writable("--plot", self.plot)

    def save(self, draw: Callable[[], Any]) -> None:
        """Draw and save a figure, if one was asked for."""
        if self.plot is not None:
            import matplotlib

            matplotlib.use("agg")
            with writing("--plot", self.plot):
                draw().savefig(self.plot)


def require_writable(name: str, path: Path) -> None:
    """Refuse a file before the work that would fill it."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise ju.InputError(f"{name} {path}: name a file in a folder that exists and is writable.")


@contextlib.contextmanager
def writing(name: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ju.InputError(f"{name} {path}: {error.strerror}.") from None


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, default=plain, allow_nan=False))


def plain(values: Any) -> Any:
    """An array as lists. What is not finite becomes null, and a complex number a pair."""
    import numpy as np

    array = np.asarray(values)
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], -1)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        array = np.where(np.isfinite(array), array, np.array(None))
    return array.tolist()


def rows_of(record: Any, names: Sequence[str]) -> list[dict[str, Any]]:
    """A record of arrays as one object for each row, without the fields that are None."""
    columns = {name: plain(x) for name in names if (x := getattr(record, name)) is not None}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[str]
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(header, justify="right" if header in numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 10**6
    console.print(table)


def commonest(counts: Any) -> Any:
    """The rows that a table shows, in their own order."""
    rows = (-counts).argsort(kind="stable")[:_ROWS_SHOWN]
    rows.sort()
    return rows


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def point_text(point: Any, digits: int = 4) -> str:
    """Frequencies, briefly. One that only rounds to 0 or 1 keeps its decimals."""

    def text(p: Any) -> str:
        if p.ndim:
            return "/".join(map(text, p))
        return "*" if p != p else f"{p:.0f}" if p in (0, 1) else f"{p:.{digits}f}"

    return " ".join(map(text, point[:_LOCI_SHOWN])) + " …" * (len(point) > _LOCI_SHOWN)


@contextlib.contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """A callback for work done and its total. The bar appears on a terminal once work is slow."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task, begun = bar.add_task(unit), time.monotonic()

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if time.monotonic() - begun > _QUIET_SECONDS:
            bar.start()

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
