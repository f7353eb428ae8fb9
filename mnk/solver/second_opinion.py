"""Checks a guessed move by proof. With gravity that is cheap enough for every move once the opening is over."""

import time

from mnk.rules.board import State
from mnk.rules.grid import Move
from mnk.solver import gravity
from mnk.solver.sharing import Threads

MOST_FREE_CELLS = 34  # Connect Four with eight stones down
MEGABYTES, SLICE_NODES = 64, 20_000
WIN, DRAW = 1, 0  # as goals of the search


def is_worth_asking(state: State) -> bool:
    return gravity.suits(state.board) and state.board.size - state.ply <= MOST_FREE_CELLS


def checked_move(state: State, guess: Move, most_nodes: float, deadline: float) -> Move:
    """`guess`, unless another move is proved better within the limits. The table is new, so that this repeats."""
    search, after = gravity.Columns(state.board, MEGABYTES, Threads(1)), state.play(guess)

    def reaches(position: State, goal: int) -> tuple[bool | None, int]:
        while search.nodes < most_nodes and time.monotonic() < deadline:
            if (answer := search.reaches(position, goal, SLICE_NODES))[0] is not None:
                return answer
        return None, -1

    if after.is_over:
        return guess
    for goal in (WIN, DRAW):
        is_guess_refuted = after.winning_moves(after.to_move) or reaches(after, 1 - goal)[0]
        if not is_guess_refuted:
            return guess
        is_reached, cell = reaches(state, goal)
        if is_reached:
            return state.board.cells[cell]
    return guess
