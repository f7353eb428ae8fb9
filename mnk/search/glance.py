"""A move at a glance, as a beginner makes it: on the cell that counts most in the lines that it happens to notice."""

from collections.abc import Callable

import numpy as np

from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.support.arrays import Counts

GROWTH, LEVELS = 6, 8  # each of the last few marks that a line needs multiplies its weight
OWN_WEIGHT, THEIRS_WEIGHT = 3, 2
# People overlook the other side's lines more readily than their own, and diagonals more than rows and columns.
THEIRS_OVERSIGHT, DIAGONAL_OVERSIGHT = 1.3, 1.5
Glance = Callable[[State, np.random.Generator, float], Move]


def glance_at(board: Board) -> Glance:
    """The last argument of the result is the chance that it overlooks a row or column of its own."""
    lines = np.array([[board.numbers[move] for move in line] for line in board.lines], int).reshape(-1, board.k)
    first, last = lines[:, 0], lines[:, -1]
    is_diagonal = (first // board.cols != last // board.cols) & (first % board.cols != last % board.cols)
    ease_of_oversight = np.where(is_diagonal, DIAGONAL_OVERSIGHT, 1.0)

    def weights(marks: Counts, others: Counts, oversight: float, rng: np.random.Generator) -> Counts:
        is_noticed = rng.random(len(lines)) >= oversight * ease_of_oversight
        return (is_noticed & (others == 0)) * GROWTH ** np.maximum(marks - board.k + LEVELS, 0)

    def glance(state: State, rng: np.random.Generator, oversight: float) -> Move:
        stones = state.to_numpy().reshape(-1)[lines] * (1 if state.to_move == "X" else -1)
        mine, theirs = (stones == 1).sum(axis=1), (stones == -1).sum(axis=1)
        worth = OWN_WEIGHT * weights(mine, theirs, oversight, rng)
        worth += THEIRS_WEIGHT * weights(theirs, mine, THEIRS_OVERSIGHT * oversight, rng)
        scores = np.bincount(lines.reshape(-1), worth.repeat(board.k), board.size)
        scores = scores[[board.numbers[move] for move in state.legal_moves]]
        return state.legal_moves[rng.choice(np.flatnonzero(scores == scores.max()))]

    return glance
