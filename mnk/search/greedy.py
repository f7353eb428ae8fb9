"""One ply of counting open lines."""

import numpy as np

from mnk.agents.base import Player
from mnk.kernels.jit import kernel
from mnk.rules.board import Board, Move, State
from mnk.search.evaluation import BALANCED, line_weights, score_cells
from mnk.search.position import Position, position_of


@kernel
def _best(position: Position, weights: np.ndarray, scores: np.ndarray, random: float) -> int:
    score_cells(position, 0, weights, BALANCED, scores)
    top, ties = -1, 0
    for cell in range(len(scores)):
        if not position.taken[cell] and scores[cell] >= top:
            top, ties = scores[cell], ties + 1 if scores[cell] == top else 1
    skip = int(random * ties)
    for cell in range(len(scores)):
        if not position.taken[cell] and scores[cell] == top:
            if not skip:
                break
            skip -= 1
    return cell


def player(board: Board) -> Player:
    def choose(state: State, rng: np.random.Generator) -> Move:
        urgent = state.winning_moves(state.to_move) or state.winning_moves("O" if state.to_move == "X" else "X")
        if urgent:
            return urgent[int(rng.random() * len(urgent))]
        position = position_of(state)
        return board.cells[_best(position, line_weights(position.k), np.empty(board.size, np.int64), rng.random())]

    return choose
