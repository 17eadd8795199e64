"""Colours that colour-blind readers can tell apart, and that stay with a genotype."""

import zlib
from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgba_array

from ..basins.attractors import Attractors
from ..landscapes.base import FEW_GENOTYPES, Landscape
from ..landscapes.survey import peaks

# Okabe and Ito's seven hues, then three from Paul Tol's muted scheme.
PALETTE = to_rgba_array(
    [
        *("#E69F00", "#56B4E9", "#009E73", "#F0E442", "#0072B2", "#D55E00", "#CC79A7"),
        *("#332288", "#882255", "#999933"),
    ]
)[:, :3]

_SADDLE_GREYS = (0.25, 0.55, 0.4, 0.7)
_TINT = 0.3


def genotype_colours(land: Landscape, names: Sequence[str]) -> np.ndarray:
    """A different colour for each of a few genotypes.

    The fittest peaks of a landscape own a colour each, in every figure. Any other genotype takes
    the first free colour from a place that its name decides.
    """
    small = land.n_genotypes <= FEW_GENOTYPES
    owners = land.about.genotypes(peaks(land)[: len(PALETTE)]).tolist() if small else []
    slots: dict[int, int] = {}
    for row in sorted(range(len(names)), key=lambda row: names[row] not in owners):
        first = owners.index(names[row]) if names[row] in owners else len(owners)
        first += 0 if names[row] in owners else _hash(names[row]) % (len(PALETTE) - first or 1)
        choices = np.roll(np.arange(len(PALETTE)), -first).tolist()
        slots[row] = next(slot for slot in choices if slot not in slots.values())
    return PALETTE[[slots[row] for row in range(len(names))]]


def attractor_colours(land: Landscape, found: Attractors) -> tuple[np.ndarray, np.ndarray]:
    """A colour for each attractor, and the rows that earn a place in a legend.

    Saddles are grey, and attractors beyond the commonest few are pale.
    """
    names = found.genotype.tolist()
    colours = 1 - _TINT * (1 - PALETTE[[_hash(name) % len(PALETTE) for name in names]])
    by_share = np.argsort(-found.count, kind="stable")
    is_saddle = found.kind[by_share] == "saddle"
    main, saddles = np.sort(by_share[~is_saddle][: len(PALETTE)]), by_share[is_saddle]
    colours[main] = genotype_colours(land, [names[row] for row in main])
    colours[np.sort(saddles)] = np.resize(_SADDLE_GREYS, len(saddles))[:, None]
    return colours, np.sort([*main, *saddles[: len(_SADDLE_GREYS)]]).astype(int)


def ink_on(colour: np.ndarray) -> str:
    """The colour of text that can be read on `colour`."""
    return "black" if colour @ [0.3, 0.59, 0.11] > 0.5 else "white"


def _hash(name: str) -> int:
    return zlib.crc32(name.encode())
