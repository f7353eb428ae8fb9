"""A breadth-first walk over the positions that an agent can reach, so that its first mistake is a shortest one."""

import math
import time
from dataclasses import replace

import numpy as np

from mnk.agents.faults import Fault
from mnk.analysis.exam import judge_answer
from mnk.analysis.findings import Answer, Asker, Findings, Line, Mistake, ask
from mnk.analysis.judge import Judge
from mnk.rules.board import Board, State
from mnk.rules.grid import Move

MOST_ASKS, ASKING_SECONDS = 32, 0.05  # for one position, so that an agent that plays at random shows its choices
STEADY_AFTER = 200  # positions with one answer each, after which it is asked only twice


class Walk:
    def __init__(self, asker: Asker, judge: Judge, seconds: float, width: int, rng: np.random.Generator) -> None:
        """At most `width` positions are looked at for each number of moves made, each solved within `seconds`."""
        self._asker, self._judge, self._seconds, self._width, self._rng = asker, judge, seconds, width, rng
        self._findings = Findings()

    def run(self, board: Board, known: dict[State, Answer]) -> Findings:
        """`known` has answers that the agent gave already."""
        agents_turn: dict[State, Line] = {board.start(): ()}
        opponents_turn = dict(agents_turn)
        while agents_turn or opponents_turn:
            answered: dict[State, Line] = {}
            for state, answers in self._answers(list(agents_turn), known).items():
                line = agents_turn[state]
                answered |= {state.play(move): (*line, move) for move in self._examine(state, line, answers)}
            tries = [(state, line, move) for state, line in opponents_turn.items() for move in state.legal_moves]
            reached = {state.play(move): (*line, move) for state, line, move in tries}
            agents_turn, opponents_turn = self._narrowed(reached), self._narrowed(answered)
        return self._findings

    def _narrowed(self, positions: dict[State, Line]) -> dict[State, Line]:
        states = [state for state in positions if not state.is_over]
        if len(states) > self._width:
            self._findings.is_sample = True
            states = [states[index] for index in sorted(self._rng.choice(len(states), self._width, replace=False))]
        return {state: positions[state] for state in states}

    def _answers(self, states: list[State], known: dict[State, Answer]) -> dict[State, list[Answer]]:
        findings, deadline = self._findings, time.monotonic() + ASKING_SECONDS * len(states)
        first = known | ask(self._asker, [state for state in states if state not in known], self._rng)
        answers = {state: [first[state]] for state in states if state in first}
        findings.is_sample |= len(answers) < len(states)
        for asks in range(1, MOST_ASKS):
            is_steady = asks > 1 and not findings.is_random and findings.positions.total() >= STEADY_AFTER
            sound = [state for state, own in answers.items() if not isinstance(own[-1], Fault)]
            if is_steady or not sound or time.monotonic() > deadline:
                break
            for state, answer in ask(self._asker, sound, self._rng).items():
                if answer not in answers[state]:
                    answers[state].append(answer)
                    findings.is_random = True
        return answers

    def _examine(self, state: State, line: Line, answers: list[Answer]) -> list[Move]:
        """Judge the agent's answers in one position, and return its moves."""
        findings, (value, right_moves) = self._findings, self._judge.best(state, self._seconds)
        moves = sorted(answer for answer in answers if not isinstance(answer, Fault))
        findings.positions[state.to_move] += 1
        is_judged = value is not None
        for answer in [*answers[len(moves) :], *(moves if is_judged else ())]:
            verdict = judge_answer((state, value, right_moves), answer, self._judge, self._seconds, math.inf)
            if isinstance(verdict, Mistake):
                findings.note(replace(verdict, line=line))
                return moves
            is_judged &= verdict
        findings.unsolved[state.to_move] += not is_judged
        return moves
