"""What an audit finds, and the asking that its parts share."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from mnk.agents.faults import Fault
from mnk.arena.referee import Referee
from mnk.rules.board import State
from mnk.rules.games import FaultKind
from mnk.rules.grid import Move

MOST_TIMEOUTS, MOST_CRASHES = 20, 100  # each costs move_timeout, or a new process
Line = tuple[Move, ...]
Answer = Move | Fault


@dataclass(frozen=True)
class Mistake:
    line: Line | None  # the moves that led to it, if it was reached in play
    state: State
    answer: Answer
    value_before: int | None
    value_after: int | None
    right_moves: tuple[Move, ...]
    continuation: Line = ()


@dataclass
class Findings:
    positions: Counter[str] = field(default_factory=Counter)  # by the agent's mark
    mistakes: Counter[str] = field(default_factory=Counter)  # by the same; the faults are among them
    unsolved: Counter[str] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)  # by "illegal" or "missing"
    first_faults: dict[str, Mistake] = field(default_factory=dict)
    is_sample: bool = False
    is_random: bool = False
    shortest: Mistake | None = None

    def note(self, mistake: Mistake) -> None:
        self.mistakes[mistake.state.to_move] += 1
        if not self.shortest or mistake.state.ply < self.shortest.state.ply:
            self.shortest = mistake
        if isinstance(mistake.answer, Fault):
            kind = "illegal" if mistake.answer.kind == FaultKind.ILLEGAL_MOVE else "missing"
            self.faults[kind] += 1
            self.first_faults.setdefault(kind, mistake)


@dataclass
class Asker:
    referee: Referee
    asked: int = 0
    endings: list[Fault] = field(default_factory=list)  # the faults that cost a process


def is_hopeless(asker: Asker) -> bool:
    """Whether hangs or crashes have cost enough to stop asking."""
    timeouts, endings = sum(fault.kind == FaultKind.TIMEOUT for fault in asker.endings), len(asker.endings)
    is_usual = endings == asker.asked or (endings > 2 and 5 * endings >= asker.asked)
    return timeouts >= MOST_TIMEOUTS or endings >= MOST_CRASHES or (timeouts >= 2 and is_usual)


def ask(asker: Asker, states: list[State], rng: np.random.Generator) -> dict[State, Answer]:
    """The agent's answers, without the positions that it was not asked about for being hopeless."""
    answers: dict[State, Answer] = {}
    for state, random in zip(states, rng.random(len(states)).tolist(), strict=True):
        if is_hopeless(asker):
            break
        answer = asker.referee.answer(state, None, random)
        answers[state], asker.asked = (
            answer if isinstance(answer, Fault) else state.board.cells[answer],
            asker.asked + 1,
        )
        if isinstance(answer, Fault) and answer.kind in (FaultKind.TIMEOUT, FaultKind.CRASH, FaultKind.MEMORY):
            asker.endings.append(answer)
    return answers
