"""How work is cut for a device. None of it changes an answer but the block's width."""

import os
from typing import Any, NamedTuple

from ..landscapes.base import Form


class Sizes(NamedTuple):
    block: int
    """The numbers in one block: what fits a core's first cache, or what fills a GPU."""
    narrowest: int
    tile: int
    """The frequencies in one tile."""
    workers: int

    @classmethod
    def on(cls, device: Any) -> "Sizes":
        if device.platform != "cpu":
            return cls(block=2**19, narrowest=256, tile=2**26, workers=2)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return cls(block=2048, narrowest=64, tile=2**20, workers=min(cores or 1, 8))

    def width(self, form: Form) -> int:
        """The lanes in a block, a power of two."""
        lanes = max(self.narrowest, 1.3 * self.block / max(form.lane_size, 4))
        return _floor_power(min(lanes, max(4, 512 * self.block / form.lane_size)))

    def capacity(self, form: Form) -> int:
        """The starts in a tile."""
        frequencies = form.n_loci * (max(form.alleles) - 1)
        return max(self.width(form), _floor_power(max(1, self.tile / max(frequencies, 4))))

    def rounds(self, form: Form, stride: int) -> int:
        """The checkpoints in one call of the engine: under a second, so that Ctrl-C is heard."""
        return max(1, 2**17 * self.block // (self.width(form) * form.lane_size * stride))


def _floor_power(value: float) -> int:
    return 1 << int(value).bit_length() - 1
