"""A breadth-first walk over the positions that an agent can reach, so that its first mistake is a shortest one."""

import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from mnk.agents.base import Player
from mnk.agents.external.faults import AgentFault
from mnk.analysis.judge import Judge
from mnk.rules.board import Board, Move, State

MOST_ASKS, ASKING_SECONDS = 32, 0.05  # for one position, so that an agent that plays at random shows its choices
STEADY_AFTER = 200  # positions with one answer each, after which it is asked only twice
MOST_FAULTS = 3  # a fault may be a timeout, which is slow to find again
Line = tuple[Move, ...]


@dataclass(frozen=True)
class Mistake:
    line: Line
    state: State
    move: Move | None  # None if it made none
    fault: AgentFault | None
    value_before: int | None
    value_after: int | None
    right_moves: tuple[Move, ...]


@dataclass
class Findings:
    positions: Counter[str] = field(default_factory=Counter)  # by the agent's mark
    mistakes: Counter[str] = field(default_factory=Counter)
    unsolved: int = 0
    faults: int = 0
    is_sample: bool = False
    is_random: bool = False
    shortest: Mistake | None = None


class Walk:
    def __init__(self, board: Board, player: Player, judge: Judge, width: int, seed: int) -> None:
        """At most `width` positions are looked at for each number of moves made."""
        self._board, self._player, self._judge, self._width = board, player, judge, width
        self._rng = np.random.default_rng(seed)
        self._findings = Findings()

    def run(self) -> Findings:
        agents_turn: dict[State, Line] = {self._board.start(): ()}
        opponents_turn = dict(agents_turn)
        while agents_turn or opponents_turn:
            answered: dict[State, Line] = {}
            for state, line in agents_turn.items():
                answered |= {state.play(move): (*line, move) for move in self._examine(state, line)}
                if self._findings.faults >= MOST_FAULTS:
                    return self._findings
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

    def _answers(self, state: State) -> list[Move]:
        findings, began = self._findings, time.monotonic()
        answers = []
        for _ in range(MOST_ASKS if findings.is_random or findings.positions.total() < STEADY_AFTER else 2):
            answers.append(self._player(state, self._rng))
            if time.monotonic() - began > ASKING_SECONDS:
                break
        findings.is_random |= len(set(answers)) > 1
        return sorted(set(answers))

    def _examine(self, state: State, line: Line) -> list[Move]:
        """Judge the agent's moves in one position, and return them."""
        self._findings.positions[state.to_move] += 1
        value, right_moves = self._judge.best(state)
        try:
            moves = self._answers(state)
        except AgentFault as fault:
            self._findings.faults += 1
            self._note(Mistake(line, state, None, fault, value, None, right_moves))
            return []
        doubtful = [move for move in moves if move not in right_moves] if value in (0, 1) else []
        worths = {move: self._judge.move_value(state, move) for move in doubtful}
        for move, worth in worths.items():
            if worth is not None and worth != value:
                self._note(Mistake(line, state, move, None, value, worth, right_moves))
                break
        else:
            self._findings.unsolved += value is None or None in worths.values()
        return moves

    def _note(self, mistake: Mistake) -> None:
        self._findings.mistakes[mistake.state.to_move] += 1
        self._findings.shortest = self._findings.shortest or mistake
