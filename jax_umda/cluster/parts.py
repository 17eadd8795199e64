"""Which tiles are this process's: its part of a job array, and its rank under `srun`."""

import os
import re
from typing import Any, NamedTuple

import jax

from ..landscapes.checks import InputError


class Part(NamedTuple):
    """Part `number` of `parts`, counting from 1."""

    number: int = 1
    parts: int = 1

    @classmethod
    def of(cls, part: Any) -> Part:
        """From a pair, or from text such as "3/8"."""
        text = "/".join(map(str, part)) if isinstance(part, tuple | list) else str(part)
        match = re.fullmatch(r" *(\d{1,9}) */ *(\d{1,9}) *", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"part is {part!r}: write I/N, with I from 1 to N, as in 3/8.")
        return cls(int(match[1]), int(match[2]))

    def share(self, tiles: Any) -> Any:
        return tiles[self.number - 1 :: self.parts]


def own_tiles(count: int, part: Part | None = None) -> list[int]:
    """This process's tiles, in the order in which to try them."""
    part, gaps = _array_task() if part is None else (part, False)
    mine = list(part.share(range(count)))
    others = sorted(set(range(count)).difference(mine), reverse=True) if gaps else []
    turn = len(others) * (part.number - 1) // part.parts
    return rank().share(mine + others[turn:] + others[:turn])


def rank() -> Part:
    """This process among those of `jax.distributed` or, if that is not in use, of one `srun`."""
    if jax.distributed.is_initialized():
        return Part(jax.process_index() + 1, jax.process_count())
    if "SLURM_PTY_PORT" in os.environ:  # A shell under `srun --pty` runs in one task alone.
        return Part()
    tasks = slurm_number("STEP_NUM_TASKS", 1)
    return Part(slurm_number("PROCID", 0) % tasks + 1, tasks)


def slurm_number(name: str, default: int) -> int:
    return int(os.environ.get(f"SLURM_{name}") or default)


def _array_task() -> tuple[Part, bool]:
    """The part of a job array's task, and if the array has gaps, whose tiles all must try."""
    step = slurm_number("ARRAY_TASK_STEP", 1) or 1
    task, first = slurm_number("ARRAY_TASK_ID", 0), slurm_number("ARRAY_TASK_MIN", 0)
    places = (slurm_number("ARRAY_TASK_MAX", task) - first) // step + 1
    has_gaps = slurm_number("ARRAY_TASK_COUNT", places) != places
    return Part((task - first) // step + 1, places), has_gaps
