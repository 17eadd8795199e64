"""How work is cut for a device. None of it changes an answer but the block's width."""

from typing import Any, NamedTuple

from ..landscapes.base import Form
from ..models.steppers import Stepper
from ..runs.workers import floor_power, worker_count


class Sizes(NamedTuple):
    block: int
    """The numbers in one block: what fits a core's first cache, or what fills a GPU."""
    long_block: int
    """The same for long orbits, of which the last few keep a whole block waiting."""
    narrowest: int
    tile: int
    """The frequencies in one tile."""
    workers: int

    @classmethod
    def on(cls, device: Any) -> "Sizes":
        workers = worker_count(device)
        if device.platform != "cpu":
            return cls(block=2**21, long_block=2**17, narrowest=256, tile=2**27, workers=workers)
        return cls(2048, 2048, narrowest=64, tile=2**20, workers=workers)

    def width(self, form: Form, long: bool = False) -> int:
        """The lanes in a block, a power of two."""
        block = self.long_block if long else self.block
        lanes = max(self.narrowest, 1.3 * block / max(form.lane_size, 4))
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
