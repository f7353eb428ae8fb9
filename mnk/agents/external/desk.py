"""The status of play and the log of games, in memory that a supervisor sees too and that survives a crash."""

import mmap
import sys
from pathlib import Path

import numpy as np

from mnk.rules.games import LOG_BYTES
from mnk.support.arrays import Floats, Log
from mnk.support.child import no_scratch

# The status has two items, for A and B, at each of the first three. BUSY is the time at which the side was last
# called, negative if to get ready rather than to move, and zero when it is known to have returned.
BUSY, THINKING, OVERRUNS = 0, 2, 4
ROW, STOP = 6, 7  # the first game that is not over, and where play is to end, if not 0
ASKED, ASKED_END = 8, 9  # of many positions, those that the agent has been given
AWAITED = 10  # with a process for each side, the one that the turn was last handed to
STATUS_ITEMS = 11


def new_status() -> Floats:
    return np.zeros(STATUS_ITEMS)


class Desk:
    def __init__(self, scratch: Path, create: bool = False) -> None:
        self.scratch, size = scratch, 8 * STATUS_ITEMS + LOG_BYTES
        if sys.platform == "win32":  # by name, because a mapped file could not be removed
            memory = mmap.mmap(-1, size, scratch.name)
        else:
            try:
                with (scratch / "desk").open("w+b" if create else "r+b", buffering=0) as file:
                    while create and file.tell() < size:  # written out, so that a full disk shows now
                        file.write(bytes(size - file.tell()))
                    memory = mmap.mmap(file.fileno(), size)
            except OSError as error:
                raise no_scratch(scratch.parent, error) from None
        self.status: Floats = np.frombuffer(memory, np.float64, STATUS_ITEMS)
        self._items = np.frombuffer(memory, np.int16, offset=8 * STATUS_ITEMS)

    def log(self, shape: tuple[int, ...]) -> Log:
        return self._items[: shape[0] * shape[1]].reshape(shape)
