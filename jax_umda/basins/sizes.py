"""How work is cut for a device. None of it changes an answer but the block's width."""

import math
from typing import Any, NamedTuple

from ..landscapes.form import Form
from ..landscapes.lanes import floor_power
from ..models.steppers import Stepper
from ..runs.workers import Crew

_BYTES_A_FREQUENCY = 96
"""For a start, its rest and its ties, with their temporaries and as much again to spare."""
_HEAVY_LANE = 128
"""Lanes of so many numbers lose little in a narrow block, and the last long orbits gain much."""


class Sizes(NamedTuple):
    block: int
    """The numbers in one block: what fits a core's first cache, or what fills a GPU."""
    long_block: int
    """The same for long orbits, of which the last few keep a whole block waiting."""
    narrowest: int
    tile: int
    """The frequencies in one tile."""
    on_gpu: bool = False
    """There a loop waits for the host at each turn, so it should take few."""

    @classmethod
    def on(cls, crew: Crew, frequencies: int) -> Sizes:
        """The sizes for a crew's devices, whose jobs have at most so many frequencies."""
        # Tiles come in few sizes, because each size is compiled anew.
        if crew.devices[0].platform == "cpu":
            return cls(2048, 2048, narrowest=64, tile=2**16 if frequencies <= 2**17 else 2**20)
        wanted = 16 ** math.ceil(math.log(max(frequencies, 2**24), 16))
        room = min(map(_free_bytes, crew.devices)) * len(crew.devices) / crew.size
        tile = min(wanted, 2**27, floor_power(room / _BYTES_A_FREQUENCY))
        return cls(block=2**21, long_block=2**17, narrowest=256, tile=tile, on_gpu=True)

    def width(self, form: Form, long: bool = False) -> int:
        """The lanes in a block, a power of two."""
        block = self.long_block if long else self.block
        narrowest = self.narrowest // (4 if long and form.lane_size >= _HEAVY_LANE else 1)
        lanes = max(narrowest, 1.3 * block / max(form.lane_size, 4))
        return floor_power(min(lanes, max(4, 512 * self.long_block / form.lane_size)))

    def capacity(self, form: Form) -> int:
        """The starts in a tile."""
        frequencies = form.n_loci * (max(form.alleles) - 1)
        return max(self.width(form), floor_power(self.tile / max(frequencies, 4)))

    def pace(self, stepper: Stepper) -> tuple[int, int]:
        """A stepper's width, and its checkpoints in one call: so few that Ctrl-C is soon heard."""
        form = stepper.model.form
        width = self.width(form, long=stepper.horizon is None)
        return width, max(1, 2**17 * self.long_block // (width * form.lane_size * stepper.stride))


def _free_bytes(device: Any) -> int:
    memory = device.memory_stats() or {}
    return memory.get("bytes_limit", 2**32) - memory.get("bytes_in_use", 0)
