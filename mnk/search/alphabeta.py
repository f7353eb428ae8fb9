"""Depth-limited negamax with alpha-beta pruning. A forced block costs no depth."""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import signed
from mnk.kernels.jit import kernel
from mnk.rules.board import Board, Chooser, State
from mnk.rules.grid import Move
from mnk.search.evaluation import BALANCED, best_cells, evaluate, keep_allowed, line_weights, score_cells
from mnk.search.position import Position, place, position_of, take_back
from mnk.search.tactics import Notes, new_notes, survey_any_rule
from mnk.search.urgencies import DRAWN, FORCED, FREE, LOST, NARROWED, WON
from mnk.support.arrays import Counts

WIDTH = 16  # moves tried in a position, the best by the line count: all of them on 4x4
WIN = 1 << 40  # less the plies to it, so that the sooner win is the better
MAX_PLY = 128  # forced blocks cost no depth, so lines run far past it


class Workspace(NamedTuple):
    position: Position
    notes: Notes
    weights: Counts
    scores: Counts
    moves: Counts  # [ply]


@kernel
def _candidates(space: Workspace, ply: int) -> tuple[int, int]:
    """The verdict on the position, and how many of `moves[ply]` are worth a try."""
    verdict, cell = survey_any_rule(space.position, ply & 1, space.notes)
    if verdict != FREE and verdict != NARROWED:
        space.moves[ply, 0] = cell
        return verdict, signed(verdict != DRAWN)
    score_cells(space.position, ply & 1, space.weights, BALANCED, space.scores)
    if verdict == NARROWED:
        keep_allowed(space.scores, space.notes.allowed)
    return verdict, best_cells(space.scores, space.moves[ply])


@kernel
def _value_of_move(space: Workspace, cell: int, ply: int, depth: int, alpha: int, beta: int) -> int:
    """The worth of `cell` to the side that moves at `ply`, with `depth` more plies to search."""
    place(space.position, ply & 1, cell)
    if depth > 0:
        verdict, count = _candidates(space, ply + 1)
    else:
        verdict, space.moves[ply + 1, 0] = survey_any_rule(space.position, (ply + 1) & 1, space.notes)
        count = signed(verdict == FORCED)
    if verdict == WON or verdict == LOST:
        value = ply - WIN if verdict == WON else WIN - ply
    elif verdict == DRAWN:
        value = 0
    elif count == 0 or ply + 2 == MAX_PLY:
        value = -evaluate(space.position, (ply + 1) & 1, space.weights, BALANCED)
    else:
        value, left = beta, depth - (verdict != FORCED)
        for index in range(count):
            value = min(value, -_value_of_move(space, space.moves[ply + 1, index], ply + 1, left, -value, -alpha))
            if value <= alpha:
                break
    take_back(space.position, ply & 1, cell)
    return value


def chooser(board: Board, depth: int) -> Chooser:
    def choose(state: State, rng: np.random.Generator) -> Move:
        position = position_of(state)
        scores, moves = np.empty(board.size, np.int64), np.empty((MAX_PLY, WIDTH), np.int64)
        space = Workspace(position, new_notes(position), line_weights(position.k), scores, moves)
        _, count = _candidates(space, 0)
        if count < 2:
            return board.cells[moves[0, 0]] if count else state.legal_moves[0]
        # The first of equally good moves is kept, so the order among equal scores decides ties at random.
        best, alpha = -1, -2 * WIN
        for cell in sorted(moves[0, :count].tolist(), key=lambda cell: (-scores[cell], rng.random())):
            value = _value_of_move(space, cell, 0, depth - 1, alpha, 2 * WIN)
            if value > alpha:
                best, alpha = cell, value
        return board.cells[best]

    return choose
