"""What a landscape's numbers and loci stand for."""

import dataclasses
import string
from typing import Any

import numpy as np

from .checks import InputError

_NAMES_SHOWN = 12
_DIGITS = np.array(list(string.digits + string.ascii_letters + "#?*"))


@dataclasses.dataclass(frozen=True)
class About:
    minimize: bool = False
    """Whether lower is better."""
    transform: str | None = None
    """What was done to the file's values."""
    names: tuple[str, ...] = ()
    """Each locus's name."""
    symbols: tuple[tuple[str, ...], ...] = ()
    """For each locus, how the file writes its alleles."""
    between: tuple[str, ...] = ()
    """The text before each locus and after the last, such as sites that never vary."""
    wildtype: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reader did that a user should know, such as averaging replicates."""

    def __hash__(self) -> int:
        return hash((self.minimize, self.transform, self.names[:8]))  # Quick for a million loci.

    def name(self, locus: int) -> str:
        return self.names[locus] if self.names else f"p{locus + 1}"

    def locus(self, name: str) -> int:
        """The number of the locus of this name. Case matters only where it tells two apart."""
        alike = [i for i, own in enumerate(self.names) if own.casefold() == name.casefold()]
        if name not in self.names and len(alike) != 1:
            more = ", …" * (len(self.names) > _NAMES_SHOWN)
            known = ", ".join(self.names[:_NAMES_SHOWN]) + more
            raise InputError(
                f"locus '{name}' is unknown: use a number{known and ', or one of '}{known}."
            )
        return self.names.index(name) if name in self.names else alike[0]

    def genotypes(self, genomes: np.ndarray) -> Any:
        """Genomes as text, in the file's symbols. The alleles -1 and -2 are written `*` and `?`."""
        n = genomes.shape[-1]
        if self.symbols:
            ends = self.between or ("",) * (n + 1)
            most = max(map(len, self.symbols))
            rows = [[*own, *[""] * (most - len(own)), "?", "*"] for own in self.symbols]
            table = np.strings.add(np.array(ends[:-1])[:, None], np.array(rows))
            parts = table[np.arange(n), genomes].reshape(-1, n).tolist()
            names = np.array(["".join(row) + ends[-1] for row in parts], str).reshape(
                genomes.shape[:-1]
            )
        else:
            digits = _DIGITS[np.minimum(genomes, len(_DIGITS) - 3)]
            names = np.ascontiguousarray(digits).view(f"U{n}")[..., 0]
        return names if names.ndim else str(names)
