"""What all of our own files share."""

import contextlib
import csv
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..landscapes.checks import InputError
from .text import printable


@contextlib.contextmanager
def replacing(path: str | os.PathLike) -> Iterator[Path]:
    """A draft that takes the place of `path` once it is whole, so a failure loses nothing."""
    target = Path(path).expanduser().resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        yield (draft := Path(folder, target.name))
        draft.replace(target)


@contextlib.contextmanager
def reading(name: Any) -> Iterator[None]:
    """Put a file's name before whatever is wrong with it."""
    try:
        yield
        return
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text: save it as CSV UTF-8."
    except OSError as error:
        cause = f"{error.strerror}."
    except (InputError, csv.Error) as error:
        cause = str(error).removeprefix(f"{name} ")
    raise InputError(f"{printable(str(name))}: {cause}") from None


def require_size(path: Path, most: int) -> None:
    if path.stat().st_size > most:
        raise InputError(f"it has more than the {most:,} bytes that such a file may have.")


def require_version(path: Any, header: Mapping[Any, Any], name: str, newest: int) -> None:
    """Refuse a file of another format, or one from a later release."""
    if header.get("format") != name or "format_version" not in header:
        raise InputError(f"{path} is not a file of the format '{name}'.")
    if header["format_version"] not in range(1, newest + 1):
        raise InputError(
            f"{path} has format version {header['format_version']}, and this release reads up to "
            f"{newest}: upgrade jax-umda."
        )
