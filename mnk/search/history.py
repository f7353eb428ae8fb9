"""What a search learns as it goes: which moves refute others, and where the network's judgement is off.

In gomoku a good cell stays good in much of the tree, which the network cannot know from the patterns around it.
"""

import numpy as np

from mnk.kernels.bits import unsigned
from mnk.kernels.jit import inline
from mnk.search.shapes import CELLS
from mnk.search.weights import BIT
from mnk.support.arrays import Record

MERIT_BITS = 12  # a merit lies within this power of two
MERIT_EAGERNESS, KILLER_EAGERNESS, REPLY_EAGERNESS = 48, 12, 20
REWARD, REWARD_A_BIT, MOST_REWARD, PENALTY_SIXTEENTHS = 174, 69, 2048, 26
ERROR_BITS, MOST_ERROR, CORRECTED_SIXTEENTHS = 6, 300, 11
MOST_RATE, RATE_BITS = 128, 10

HISTORY = np.dtype(
    [
        ("merits", "i4", (2, 2, CELLS)),  # [side, whether it faces a three, cell]
        ("killers", "i4", (CELLS + 1,)),  # [stones]: the last cell that refuted a move
        ("replies", "i4", (2, CELLS + 1)),  # [side, 1 + the last move]: the same
        ("errors", "i4", (2, CELLS + 1)),  # [side, 1 + the last move]: how far searches came out above the network
    ]
)


@inline
def _last_move(shapes: Record) -> int:
    return unsigned(shapes.played[unsigned(shapes.ply + 1), 0] + 1)


@inline
def eagerness_of(history: Record, shapes: Record, is_threatened: bool, cell: int) -> int:
    merit = history.merits[unsigned(shapes.side), unsigned(is_threatened), unsigned(cell)]
    is_killer = cell == history.killers[unsigned(shapes.ply)]
    is_reply = cell == history.replies[unsigned(shapes.side), _last_move(shapes)]
    return (merit * MERIT_EAGERNESS >> MERIT_BITS) + is_killer * KILLER_EAGERNESS + is_reply * REPLY_EAGERNESS


@inline
def _add_merit(history: Record, shapes: Record, is_threatened: bool, cell: int, change: int) -> None:
    """The nearer a merit is to its bound, the less it moves that way."""
    merits = history.merits[shapes.side, unsigned(is_threatened)]
    merits[cell] += change - (merits[cell] * abs(change) >> MERIT_BITS)


@inline
def _reward_at(depth: int) -> int:
    return min(REWARD + REWARD_A_BIT * max(depth, 0) // BIT, MOST_REWARD)


@inline
def reward(history: Record, shapes: Record, is_threatened: bool, cell: int, depth: int) -> None:
    """For a cell that refuted the last move."""
    _add_merit(history, shapes, is_threatened, cell, _reward_at(depth))
    history.killers[shapes.ply] = cell
    history.replies[shapes.side, _last_move(shapes)] = cell


@inline
def penalise(history: Record, shapes: Record, is_threatened: bool, cell: int, depth: int) -> None:
    """For a cell that was tried in vain before it."""
    _add_merit(history, shapes, is_threatened, cell, -min(_reward_at(depth) * PENALTY_SIXTEENTHS // 16, MOST_REWARD))


@inline
def correction(history: Record, shapes: Record) -> int:
    return history.errors[unsigned(shapes.side), _last_move(shapes)] * CORRECTED_SIXTEENTHS >> (ERROR_BITS + 4)


@inline
def note_error(history: Record, shapes: Record, error: int, depth: int) -> None:
    """Keep a running mean, in which a deeper search counts for more."""
    errors, last = history.errors[shapes.side], _last_move(shapes)
    target = min(max(error, -MOST_ERROR), MOST_ERROR) << ERROR_BITS
    errors[last] += (target - errors[last]) * min(depth + BIT, MOST_RATE) >> RATE_BITS
