"""Writes out what the solver has proved, as strategies that `mnk.rules.proofs` can check."""

import json
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from mnk.kernels.jit import kernel
from mnk.rules.board import State
from mnk.rules.grid import Move
from mnk.rules.proofs import Step, Strategy, goals
from mnk.search.position import Position, position_of
from mnk.solver.drawtests import Pairing, find_pairing, new_pairing
from mnk.solver.solution import Solution
from mnk.solver.solving import Progress, Solver
from mnk.support.arrays import Counts

QUICK_WIN_NODES = 2000  # a quicker win has fewer replies to answer


@kernel
def _pair_up(position: Position, open_lines: Counts, space: Pairing) -> bool:
    return find_pairing(position, 0, open_lines, space)[0]


def _pairs_against(state: State) -> list[tuple[Move, Move]] | None:
    """Pairs of cells that keep the side to move from filling a line, if some are found."""
    position, board = position_of(state), state.board
    open_lines = np.flatnonzero(position.counts[1] == 0)
    if board.variant.has_gravity or board.variant.has_forbidden_cells:
        return None if len(open_lines) else []
    if not _pair_up(position, open_lines, space := new_pairing(position)):
        return None
    return [(board.cells[low], board.cells[high]) for low, high in enumerate(space.partner.tolist()) if high]


def _step(solver: Solver, state: State, side: str, must_win: bool, may_go_on: Callable[[], bool]) -> Step:
    if state.to_move != side:
        pairs = None if must_win else _pairs_against(state)
        return {} if pairs is None else {"pairs": pairs}
    move = solver.reaches(state, must_win, may_go_on)[1]
    if must_win:
        move = solver.with_distance(state, Solution(state.to_move, 1, move), math.inf, QUICK_WIN_NODES).move
    return {"move": move}


def proof_text(solver: Solver, state: State, value: int, progress: Progress) -> str:
    """The checker's own walk asks for the steps. `progress` may raise an error to give up."""
    steps: list[Step] = [{"board": str(state.board), "position": str(state), "value": value}]

    def may_go_on() -> bool:
        progress(len(steps), [])
        return True

    def write_step(side: str, must_win: bool, state: State) -> Step:
        may_go_on()
        if step := _step(solver, state, side, must_win, may_go_on):
            steps.append({"side": side, "position": str(state), **step})
        return step

    for side, must_win in goals(state, value).items():
        Strategy(state.board, side, must_win, partial(write_step, side, must_win)).follow(state)
    return "".join(json.dumps(step, separators=(",", ":")) + "\n" for step in steps)
