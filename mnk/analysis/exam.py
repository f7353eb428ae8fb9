"""One fixed set of positions, the same for every agent, and the share of them that an agent gets wrong."""

import functools
import math
import threading
from dataclasses import dataclass

import numpy as np

from mnk.agents.faults import Fault
from mnk.agents.levels import Ai2
from mnk.analysis.findings import Answer, Asker, Findings, Mistake, ask
from mnk.analysis.judge import PLAIN_CELLS, Judge
from mnk.rules.board import Board, State
from mnk.rules.grid import Move

TABLE_POSITIONS, SOLVER_POSITIONS = 2000, 100
LAST_PLIES = 10  # of a game, where the solver has a chance
NODES = 200_000  # for the solver: a limit in time would make the set depend on the machine
Question = tuple[State, int | None, tuple[Move, ...]]  # with its value, and moves that keep it
_setting = threading.Lock()


def every_position(board: Board) -> list[State]:
    """All that play can reach, the emptiest first."""
    found, layer = [], [board.start()]
    while layer:
        found += layer
        layer = list(dict.fromkeys(state.play(move) for state in layer for move in state.legal_moves))
    return found


def _from_a_game(board: Board, last_plies: int, rng: np.random.Generator) -> State:
    states, player = [board.start()], Ai2("").chooser(board)
    while not states[-1].is_over:
        states.append(states[-1].play(player(states[-1], rng)))
    return states[-2 - int(rng.random() * min(last_plies, len(states) - 1))]


@functools.lru_cache(maxsize=4)
def _questions(board: Board, seed: int) -> list[Question]:
    """In random order, so that an exam that is broken off is still a fair sample."""
    rng, judge = np.random.default_rng(seed), Judge(board)
    if board.size <= PLAIN_CELLS:
        states = [state for state in every_position(board) if not state.is_over]
    else:
        count, plies = (TABLE_POSITIONS, board.size) if judge.is_complete else (SOLVER_POSITIONS, LAST_PLIES)
        states = list(dict.fromkeys(_from_a_game(board, plies, rng) for _ in range(count)))
    judged = ((states[index], *judge.best(states[index], math.inf, NODES)) for index in rng.permutation(len(states)))
    return [(state, value, moves) for state, value, moves in judged if value is not None]


@dataclass(frozen=True)
class Exam:
    size: int
    answers: dict[State, Answer]  # fewer, if it was broken off
    findings: Findings

    @property
    def mistake_rate(self) -> float:
        return self.findings.mistakes.total() / len(self.answers) if self.answers else math.nan


def judge_answer(question: Question, answer: Answer, judge: Judge, seconds: float, nodes: float) -> Mistake | bool:
    """A mistake, or else whether the answer could be judged."""
    state, value, right_moves = question
    if isinstance(answer, Fault):
        return Mistake(None, state, answer, value, None, right_moves)
    worth = value if value == -1 or answer in right_moves else judge.move_value(state, answer, seconds, nodes)
    return worth is not None and (worth == value or Mistake(None, state, answer, value, worth, right_moves))


def examine(asker: Asker, board: Board, judge: Judge, seed: int) -> Exam:
    with _setting:
        questions = _questions(board, seed)
    answers, findings = ask(asker, [state for state, *_ in questions], np.random.default_rng([seed, 1])), Findings()
    for question in (question for question in questions if question[0] in answers):
        state = question[0]
        verdict = judge_answer(question, answers[state], judge, math.inf, NODES)
        findings.positions[state.to_move] += 1
        findings.unsolved[state.to_move] += not verdict
        if isinstance(verdict, Mistake):
            findings.note(verdict)
    return Exam(len(questions), answers, findings)
