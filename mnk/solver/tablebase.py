"""Perfect play on boards of up to 16 cells, from a table of scores that is filled as positions are met.

A score is for the side to move: 0 for a draw; for a win, one more than the free cells left at its end; for a loss,
minus that. The table is indexed by the position as a number in base 3.
"""

import functools
from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import lowest_bit, popcount, winning_cells, word_directions
from mnk.kernels.jit import inline, kernel
from mnk.rules.board import Board, Chooser, State
from mnk.rules.grid import Move
from mnk.rules.symmetry import SYMMETRIES, symmetries
from mnk.support.arrays import Counts, Indices, Planes, Word, Words

KNOWN = 64  # added to a stored score, so that zero can mean unknown


class Tablebase(NamedTuple):
    full: int
    fall: int  # with gravity, the distance from a cell to the one under it; else 0
    gaps: Indices  # [marks]: the cells that would win
    ternary: Indices  # [symmetry, marks]
    scores: Planes


@kernel
def _fill_gaps(gaps: Indices, directions: Words, k: int) -> None:
    for marks in range(len(gaps)):
        gaps[marks] = winning_cells(np.uint64(marks), directions, k)


@functools.lru_cache(maxsize=8)
def tablebase(board: Board) -> Tablebase:
    gaps = np.zeros(1 << board.size, np.uint16)
    _fill_gaps(gaps, word_directions(board), board.k)
    ternary = np.zeros((SYMMETRIES, 1), np.int32)
    for digit in (3 ** symmetries(board)).astype(np.int32).T:
        ternary = np.hstack([ternary, ternary + digit[:, None]])
    return Tablebase(
        board.everywhere, board.cols * board.variant.has_gravity, gaps, ternary, np.zeros(3**board.size, np.int8)
    )


@inline
def legal_cells(full: Word, fall: int, taken: Word) -> Word:
    """With gravity, a free cell is legal unless the cell under it is free too."""
    free = full & ~taken
    return free & ~(free >> fall) if fall else free


@kernel
def _score(table: Tablebase, mine: int, theirs: int) -> int:
    legal = legal_cells(table.full, table.fall, mine | theirs)
    if table.gaps[mine] & legal or not legal:
        return popcount(table.full & ~(mine | theirs))
    stored = table.scores[table.ternary[0, mine] + 2 * table.ternary[0, theirs]]
    if stored:
        return stored - KNOWN
    best, moves = -KNOWN, (table.gaps[theirs] & legal) or legal
    while moves:
        best = max(best, -_score(table, theirs, mine | (moves & -moves)))
        moves &= moves - 1
    for symmetry in range(SYMMETRIES):
        table.scores[table.ternary[symmetry, mine] + 2 * table.ternary[symmetry, theirs]] = best + KNOWN
    return best


@inline
def move_score(table: Tablebase, mine: int, theirs: int, bit: int) -> int:
    if table.gaps[mine] & bit:
        return popcount(table.full & ~(mine | theirs))
    return -_score(table, theirs, mine | bit)


@kernel
def best_moves(table: Tablebase, mine: int, theirs: int, quickest: bool) -> int:
    """The moves that keep the game's value; with `quickest`, only those that win soonest or lose latest."""
    best, chosen, moves = -KNOWN, 0, legal_cells(table.full, table.fall, mine | theirs)
    while moves:
        bit = 1 << lowest_bit(moves)
        moves ^= bit
        score = move_score(table, mine, theirs, bit)
        score = score if quickest else min(max(score, -1), 1)
        if score >= best:
            best, chosen = score, chosen | bit if score == best else bit
    return chosen


@kernel
def _fill_scores(table: Tablebase, mine: int, theirs: int, scores: Counts) -> None:
    moves = legal_cells(table.full, table.fall, mine | theirs)
    for index in range(len(scores)):
        scores[index] = move_score(table, mine, theirs, moves & -moves)
        moves &= moves - 1


def move_scores(state: State) -> dict[Move, int]:
    """The score of each legal move, for the side that plays it."""
    scores = np.empty(len(state.legal_moves), np.int64)
    _fill_scores(tablebase(state.board), *state.sides, scores)
    return dict(zip(state.legal_moves, scores.tolist(), strict=True))


def chooser(board: Board, quickest: bool) -> Chooser:
    table = tablebase(board)

    def choose(state: State, rng: np.random.Generator) -> Move:
        moves = board.moves(best_moves(table, *state.sides, quickest))
        return moves[int(rng.random() * len(moves))]

    return choose
