"""Boards that are small enough for every position to be known: in plain Python, or from the table."""

import functools

from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.solver.solution import Solution

PLAIN_CELLS = 9  # solving these takes less time than importing Numba


@functools.lru_cache(maxsize=1 << 16)
def _plain_scores(state: State) -> dict[Move, int]:
    scores = {}
    for move in state.legal_moves:
        after = state.play(move)
        scores[move] = state.board.size - state.ply if after.winner else -max(_plain_scores(after).values(), default=0)
    return scores


def knows_all(board: Board) -> bool:
    return board.size <= PLAIN_CELLS or board.fits_a_table


def move_scores(state: State) -> dict[Move, int]:
    """The score of every legal move.

    A win scores the cells that are free before the winning move, and a loss minus that.
    """
    if state.board.size <= PLAIN_CELLS:
        return _plain_scores(state)
    from mnk.solver import tablebase

    return tablebase.move_scores(state)


def sign(score: int) -> int:
    return (score > 0) - (score < 0)


def look_up(state: State) -> Solution:
    """The solution of a game that is not over."""
    line, end = [], state
    while not end.is_over:
        scores = move_scores(end)
        line.append(max(scores, key=scores.__getitem__))
        end = end.play(line[-1])
    if not end.winner:
        return Solution(state.to_move, 0, line[0], line=tuple(line))
    value = 1 if end.winner == state.to_move else -1
    return Solution(state.to_move, value, line[0], distance=len(line), within=len(line), line=tuple(line))
