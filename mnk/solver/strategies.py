"""Writes out what the solver has proved, as a tree or as a list of steps, which `mnk.rules` can check."""

import json
import math
from functools import partial

import numpy as np

from mnk.kernels.jit import kernel
from mnk.rules.board import State
from mnk.rules.grid import Move
from mnk.rules.proofs import Step, Strategy, goals
from mnk.rules.win_trees import PASS
from mnk.search.position import Position, position_of
from mnk.solver.drawtests import Pairing, find_pairing, new_pairing
from mnk.solver.solution import Solution
from mnk.solver.solving import Progress, Solver
from mnk.solver.wins import Replies, Win, packed
from mnk.support.arrays import Counts

QUICK_WIN_NODES = 2000  # a quicker win has fewer replies to answer
SPELLING_NODES = 20_000_000  # for one win by threats; one that takes more is cut up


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


def _as_line(record: Step) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


class ProofWriter:
    """`progress` is told how many positions are done, and may raise an error to give up."""

    def __init__(self, solver: Solver, progress: Progress) -> None:
        self._solver, self._progress = solver, progress
        self._steps: list[Step] = []
        self._wins: dict[State, Win] = {}

    def proof(self, state: State, value: int) -> bytes:
        claim = {"board": str(state.board), "position": str(state), "value": value}
        if value and state.board.is_free:
            return packed(_as_line(claim).encode()) + self._win(state, value == 1).tree
        for side, must_win in goals(state, value).items():  # the checker's own walk asks for the steps
            Strategy(state.board, side, must_win, partial(self._step, side, must_win)).follow(state)
        return "".join(map(_as_line, [claim, *self._steps])).encode()

    def _may_go_on(self) -> bool:
        self._progress(len(self._steps) + len(self._wins), [])
        return True

    def _move(self, state: State, must_win: bool) -> Move:
        move = self._solver.reaches(state, must_win, self._may_go_on)[1]
        if must_win and not self._solver.quiet_search.known(state, True):
            move = self._solver.with_distance(state, Solution(state.to_move, 1, move), math.inf, QUICK_WIN_NODES).move
        assert move
        return move

    def _step(self, side: str, must_win: bool, state: State) -> Step:
        self._may_go_on()
        step: Step = {}
        if state.to_move == side:
            step = {"move": self._move(state, must_win)}
        elif not must_win and (pairs := _pairs_against(state)) is not None:
            step = {"pairs": pairs}
        if step:
            self._steps.append({"side": side, "position": str(state), **step})
        return step

    def _win(self, state: State, is_winners_turn: bool) -> Win:
        self._may_go_on()
        if state not in self._wins:
            work_out = self._win_by_move if is_winners_turn else self._win_against_replies
            self._wins[state] = self._solver.quiet_search.known(state, is_winners_turn) or work_out(state)
        return self._wins[state]

    def _win_by_move(self, state: State) -> Win:
        if win := self._solver.scout.quick_win(state, spelling_nodes=SPELLING_NODES):
            return win
        cell = state.board.numbers[self._move(state, must_win=True)]
        found_meanwhile = self._solver.quiet_search.known(state, True)
        return found_meanwhile or self._win(state.play_cell(cell), False).reached_by(cell)

    def _win_against_replies(self, state: State) -> Win:
        replies = Replies(state)
        if win := self._solver.scout.quick_win(state, after_pass=True):
            replies.add(PASS, win)
        while cells := replies.distinct(range(state.board.size)):
            replies.add(cells[0], self._win(state.play_cell(cells[0]), True))
        return replies.win()
