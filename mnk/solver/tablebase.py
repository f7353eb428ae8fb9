"""Perfect play on boards of up to 16 cells, from a table of scores that is filled as positions are met.

A score is for the side to move: 0 for a draw; for a win, one more than the free cells left at its end; for a loss,
minus that. The table is indexed by the position as a number in base 3.
"""

import functools
from typing import NamedTuple

import numpy as np

from mnk.agents.base import Player
from mnk.kernels.bits import lowest_bit, near_wins_anywhere, popcount, word_directions
from mnk.kernels.jit import inline, kernel
from mnk.rules.board import Board, Move, State
from mnk.rules.symmetry import SYMMETRIES, symmetries

KNOWN = 64  # added to a stored score, so that zero can mean unknown


class Tablebase(NamedTuple):
    full: int
    gaps: np.ndarray  # [marks]: the cells that would complete a line
    ternary: np.ndarray  # [symmetry, marks]
    scores: np.ndarray


@kernel
def _fill_gaps(gaps: np.ndarray, directions: np.ndarray, k: int) -> None:
    for marks in range(len(gaps)):
        gaps[marks] = near_wins_anywhere(np.uint64(marks), directions, k)


@functools.lru_cache(maxsize=8)
def tablebase(board: Board) -> Tablebase:
    gaps = np.zeros(1 << board.size, np.uint16)
    _fill_gaps(gaps, word_directions(board), board.k)
    ternary = np.zeros((SYMMETRIES, 1), np.int32)
    for digit in (3 ** symmetries(board)).astype(np.int32).T:
        ternary = np.hstack([ternary, ternary + digit[:, None]])
    return Tablebase((1 << board.size) - 1, gaps, ternary, np.zeros(3**board.size, np.int8))


@kernel
def _score(table: Tablebase, mine: int, theirs: int) -> int:
    free = table.full & ~(mine | theirs)
    if table.gaps[mine] & free or not free:
        return popcount(free)
    stored = table.scores[table.ternary[0, mine] + 2 * table.ternary[0, theirs]]
    if stored:
        return stored - KNOWN
    best, moves = -KNOWN, table.gaps[theirs] & free or free
    while moves:
        best = max(best, -_score(table, theirs, mine | moves & -moves))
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
    best, chosen, moves = -KNOWN, 0, table.full & ~(mine | theirs)
    while moves:
        bit = 1 << lowest_bit(moves)
        moves ^= bit
        score = move_score(table, mine, theirs, bit)
        score = score if quickest else min(max(score, -1), 1)
        if score >= best:
            best, chosen = score, chosen | bit if score == best else bit
    return chosen


@kernel
def _move_value(table: Tablebase, mine: int, theirs: int, bit: int) -> int:
    return min(max(move_score(table, mine, theirs, bit), -1), 1)


def move_value(state: State, move: Move) -> int:
    """1, 0 or -1 for the side that plays `move`."""
    return _move_value(tablebase(state.board), *state.sides, state.board.bits((move,)))


def player(board: Board, quickest: bool) -> Player:
    table = tablebase(board)

    def choose(state: State, rng: np.random.Generator) -> Move:
        moves = board.moves(best_moves(table, *state.sides, quickest))
        return moves[int(rng.random() * len(moves))]

    return choose
