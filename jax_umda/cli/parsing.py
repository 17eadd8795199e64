"""Reading the values of options."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import typer

import jax_umda as ju


def option(text: str, panel: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


@contextlib.contextmanager
def blame(name: str, value: Any) -> Iterator[None]:
    """Put an option and its value before any complaint about them."""
    try:
        yield
    except ju.InputError as error:
        raise ju.InputError(f"{name} {value}: {error}") from None


def numbers(text: str, separator: str = ",") -> list[float]:
    try:
        return [float(part) for part in text.split(separator)]
    except ValueError:
        raise ju.InputError(
            f"write numbers with a decimal point, and '{separator}' between."
        ) from None


def one_or_many(text: str) -> float | list[float]:
    """One number for all loci, or one for each."""
    values = numbers(text)
    return values[0] if len(values) == 1 else values


def rates(text: str, land: ju.Landscape) -> float | list[float]:
    """Like `one_or_many`, but one number may be divided by the loci, as in `1/n`."""
    if text.endswith("/n") and len(values := numbers(text.removesuffix("/n"))) == 1:
        return values[0] / land.n_loci
    return one_or_many(text)


def point(text: str, land: ju.Landscape) -> Any:
    with blame("--start", text):
        return ju.basins.point_at(one_or_many(text), land.alleles, "p")


def random_key(seed: int) -> Any:
    import jax

    if not 0 <= seed < 2**63:
        raise ju.InputError(f"--seed {seed}: use a whole number from 0 to 2**63 - 1.")
    return jax.random.key(seed)


def choice(text: str, usages: Sequence[str]) -> tuple[str, list[float]]:
    """The name and the numbers of a value such as `nk:20,3`, whose name one of `usages` has."""
    name, _, arguments = text.lower().replace("_", "-").partition(":")
    usage = next((usage for usage in usages if usage.partition(":")[0] == name), None)
    if usage is None:
        raise ju.InputError(f"it is unknown: choose from {', '.join(usages)}.")
    values = numbers(arguments) if arguments else []
    if len(values) > usage.count(":") + usage.count(","):
        raise ju.InputError(f"it has too many numbers: write {usage}.")
    return name, values


def loci(text: str, land: ju.Landscape) -> tuple[int, ...]:
    """Loci by their names, or by numbers that count from 1, as indices."""

    def index(word: str) -> int:
        if word.isdecimal() and 1 <= int(word) <= land.n_loci:
            return int(word) - 1
        if word in land.about.names or (land.about.names and not word.isdecimal()):
            return land.about.locus(word)
        raise ju.InputError(f"locus '{word}' is unknown: count from 1 to {land.n_loci}.")

    return tuple(index(word.strip()) for word in text.split(","))


def at_most_one(**options: Any) -> None:
    """Refuse options that contradict each other."""
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        first, second = (f"--{name.replace('_', '-')}" for name in given[:2])
        raise ju.InputError(f"{first} and {second} cannot be combined: leave one out.")
