"""Boards from a caller's observation, which is checked first."""

import numpy as np
from numpy.typing import ArrayLike

from mnk.kernels.bits import ONE, lowest_bit, popcount, signed, unsigned
from mnk.kernels.boards import LEGAL, Boards, list_legal, new_boards, observe
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import game_counter
from mnk.kernels.tracks import Tracks, flip, wins
from mnk.rules.board import Board
from mnk.rules.view import View
from mnk.support.arrays import Planes, Words
from mnk.support.errors import InputError

POSSIBLE, NOT_A_STONE, WRONG_COUNTS, FLOATING, PLAYED_ON = range(5)
REASONS = {
    NOT_A_STONE: "it may hold only 0 and 1, and one stone on a cell",
    WRONG_COUNTS: "the side to move comes first, and has as many stones as the other or one fewer",
    FLOATING: "a stone has a free cell under it; row 0 is the top",
    PLAYED_ON: "play went on after a line was complete; the side to move comes first",
}


@inline
def _has_won(tracks: Tracks, marks: Words, side: int) -> bool:
    for track in range(len(tracks.on_track)):
        starts = marks[unsigned(side), track]
        if popcount(starts) >= tracks.k:
            for _ in range(tracks.k - 1):
                starts &= starts >> ONE
            while starts:
                if wins(tracks, marks, side, signed(tracks.cell[track, unsigned(lowest_bit(starts))])):
                    return True
                starts &= starts - ONE
    return False


@inline
def _load(boards: Boards, row: int, stones: Planes) -> int:
    tracks, marks, planes = boards.tracks, boards.marks[row], boards.planes[row]
    size, mine, theirs, bits = len(tracks.track), 0, 0, 0
    for cell in range(size):
        own, other = stones[0, cell], stones[1, cell]
        mine, theirs, bits = mine + own, theirs + other, bits | own | other | (own + other)
    if bits & ~1:
        return NOT_A_STONE
    if not 0 <= theirs - mine <= 1:
        return WRONG_COUNTS
    side, is_floating = theirs - mine, False
    for cell in range(size):
        own, other, under = stones[0, cell], stones[1, cell], unsigned(cell + tracks.cols)
        is_held = not tracks.has_gravity or under >= size or stones[0, under] + stones[1, under] != 0
        planes[unsigned(side), cell], planes[unsigned(1 - side), cell] = own, other
        planes[LEGAL, cell] = is_held and own + other == 0
        if own + other:
            flip(tracks, marks, side ^ other, cell)
            is_floating |= not is_held
    boards.plies[row], boards.counters[row] = mine + theirs, game_counter(unsigned(row), boards.key)
    if _has_won(tracks, marks, 1 - side):
        planes[LEGAL, :] = 0
    elif tracks.has_forbidden_cells:
        list_legal(tracks, marks, planes, side)
    return FLOATING if is_floating else PLAYED_ON if _has_won(tracks, marks, side) else POSSIBLE


@kernel
def _load_rows(boards: Boards, stones: Planes) -> tuple[int, int]:
    for row in range(len(stones)):
        flaw = _load(boards, row, stones[row])
        if flaw:
            return row, flaw
    return 0, POSSIBLE


def as_stones(board: Board, observation: ArrayLike) -> Planes:
    try:
        given = np.asarray(observation)
    except ValueError:  # rows of unequal length
        given = np.asarray(observation, object)
    if given.shape[1:] != (2, board.rows, board.cols) or given.dtype.kind not in "biuf":
        wanted = f"numbers of shape (N, 2, {board.rows}, {board.cols})"
        raise InputError(f"an observation on {board} needs {wanted}, not {given.dtype}{given.shape}")
    stones = given if given.dtype == np.int8 else (given != 0).astype(np.int8) + ((given != 0) & (given != 1))
    return np.require(stones, np.int8, ["C", "W"]).reshape(len(given), 2, board.size)


def boards_of(board: Board, observation: ArrayLike) -> Boards:
    """A game that is over has no legal move. InputError names the first position that is impossible."""
    stones = as_stones(board, observation)
    boards = new_boards(board, len(stones), np.zeros(2, np.uint64))
    row, flaw = _load_rows(boards, stones)
    if flaw:
        raise InputError(f"position {row} of the observation is impossible on {board}: {REASONS[flaw]}")
    return boards


def checked_view(board: Board, observation: ArrayLike) -> View:
    boards = boards_of(board, observation)
    return observe(board, boards, np.arange(len(boards.plies)))
