"""A solver that cuts a hard question into questions about later positions, and hands those to an engine's workers."""

import functools
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mnk.rules.board import Board, State, as_board
from mnk.rules.grid import Move
from mnk.rules.proofs import Images, obvious_move
from mnk.solver.proof import HOLDS, WINS
from mnk.solver.solving import Solver, Work
from mnk.support.arrays import Numbers
from pipeline.engine.base import Engine

ALONE_SECONDS = 1.0  # most questions are answered sooner than they could be sent
TASK_SECONDS = 10.0  # a question that takes longer is cut up, so a kill loses little
POLL_SECONDS = 0.1


@functools.lru_cache(maxsize=1)
def _worker_solver(board: Board, megabytes: float) -> Solver:
    return Solver(board, megabytes)


@dataclass(frozen=True)
class Question:
    """Does the side to move win, or, without `must_win`, at least draw?"""

    board: str
    position: str
    must_win: bool
    megabytes: float
    seconds: float
    cpus, gpus, input_files = 1, 0.0, ()

    @property
    def name(self) -> str:
        return f"{self.position} {'wins' if self.must_win else 'holds'}"

    def run(self, unpacked: Mapping[Any, Any]) -> bool | None:
        state = as_board(self.board).parse(self.position)
        solver = _worker_solver(state.board, self.megabytes)
        deadline = time.monotonic() + self.seconds - solver.compile_seconds
        return solver.reaches(state, self.must_win, lambda: time.monotonic() < deadline + solver.compile_seconds)[0]


Wanted = dict[Question, int]  # with the number of moves on the way there that may turn out to be needless


class ClusterSolver(Solver):
    def __init__(self, board: Board, megabytes: float, engine: Engine) -> None:
        super().__init__(board, megabytes)
        self._engine, self._images = engine, Images(board)
        self._answers: dict[str, bool | None] = {}  # by the question's name; None if it was too hard for one task

    @property
    def proved(self) -> dict[str, Numbers]:
        return {"answers": np.array(json.dumps(self._answers))}

    @proved.setter
    def proved(self, arrays: dict[str, Numbers]) -> None:
        self._answers = json.loads(arrays["answers"].item())

    def ask(self, state: State, attacker: int) -> Work:
        deadline = time.monotonic() + ALONE_SECONDS
        for answer in super().ask(state, attacker):
            yield answer
            if time.monotonic() > deadline + self.compile_seconds:
                break
        while True:
            wanted: Wanted = {}
            is_reached, move = self._try_moves(state, not attacker, wanted, 0)
            if is_reached is not None:
                yield HOLDS if is_reached == bool(attacker) else WINS, move
            known = len(self._answers)
            while len(self._answers) == known:
                self._exchange(wanted)
                yield None

    def _exchange(self, wanted: Wanted) -> None:
        """Send the most wanted questions, and take an answer if one comes."""
        by_need = sorted(wanted, key=wanted.__getitem__)
        unsent = (question for question in by_need if question not in self._engine.in_flight.values())
        self._engine.fill(lambda: next(unsent, None))
        if finished := self._engine.poll(POLL_SECONDS):
            question, answer = finished
            self._answers[question.name] = answer

    def _look_up(self, state: State, must_win: bool, wanted: Wanted, doubts: int) -> bool | None:
        if state.is_over:
            return not (must_win or state.winner)
        question = Question(str(state.board), self._images.first(state)[0], must_win, self.megabytes, TASK_SECONDS)
        if question.name not in self._answers:
            wanted.setdefault(question, doubts)
            return None
        if self._answers[question.name] is None:
            self._answers[question.name] = self._try_moves(state, must_win, wanted, doubts)[0]
        return self._answers[question.name]

    def _try_moves(self, state: State, must_win: bool, wanted: Wanted, doubts: int) -> tuple[bool | None, Move | None]:
        """A move reaches the goal if the other side then misses its own. The most central move is tried first."""
        board, below, open_moves, failed_moves = state.board, dict[Question, int](), 0, 0
        moves = sorted(state.legal_moves, key=lambda move: -len(board.lines_through[board.numbers[move]]))
        urgent = obvious_move(state)
        for move in [urgent] if urgent in moves else moves:
            is_doubtful = open_moves > 0 and not failed_moves  # once one has failed, the others mostly fail too
            other_reaches = self._look_up(state.play(move), not must_win, below, doubts + is_doubtful)
            if other_reaches is False:
                return True, move
            open_moves += other_reaches is None
            failed_moves += other_reaches is True
        wanted |= below
        return None if open_moves else False, None
