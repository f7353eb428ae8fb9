"""Many positions as arrays: what a batched agent and a learner see."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mnk.rules.board import Board, State
from mnk.support.arrays import Flags, Floats, Indices, Planes


class View(NamedTuple):
    observation: Planes  # (N, 2, rows, cols): the stones of the side to move, then the other side's
    legal: Flags  # (N, rows * cols)
    random: Floats  # (N,) in [0, 1)

    def take(self, rows: slice | Indices) -> "View":
        """Some of the positions, in new arrays."""
        return View(self.observation[rows].copy(), self.legal[rows].copy(), self.random[rows].copy())


def view_of(states: Sequence[State], random: Floats) -> View:
    board = states[0].board
    length = (board.size + 7) // 8
    packed = b"".join(bits.to_bytes(length, "little") for state in states for bits in (*state.sides, state.allowed))
    planes = np.unpackbits(np.frombuffer(packed, np.uint8).reshape(-1, 3, length), 2, board.size, "little")
    return View(planes[:, :2].astype(np.int8).reshape(-1, 2, board.rows, board.cols), planes[:, 2] != 0, random)


def state_of(board: Board, observation: Planes, last_cell: int) -> State:
    """One unfinished position of a view, as a state. `last_cell` is -1 if it is not known."""
    packed = np.packbits(observation.reshape(2, -1), axis=1, bitorder="little")
    mine, theirs = (int.from_bytes(plane.tobytes(), "little") for plane in packed)
    x, o = (mine, theirs) if mine.bit_count() == theirs.bit_count() else (theirs, mine)
    return board.position(x, o, board.cells[last_cell] if last_cell >= 0 else None)
