"""What an audit finds, and the asking that its parts share."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from mnk.agents.asking import ILLEGAL_MOVE, NO_MOVE, NOT_ASKED, Asker
from mnk.agents.external.faults import ILLEGAL, TIMEOUT, AgentFault
from mnk.rules.state import Move, State

MOST_TIMEOUTS, MOST_CRASHES = 20, 100  # each costs move_timeout, or a new process
UNTOLD = {ILLEGAL_MOVE: AgentFault(f"{ILLEGAL}not one of legal_moves"), NO_MOVE: AgentFault("it raised an error")}
Line = tuple[Move, ...]
Answer = Move | AgentFault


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
        if isinstance(mistake.answer, AgentFault):
            kind = "illegal" if mistake.answer.cause.startswith(ILLEGAL) else "missing"
            self.faults[kind] += 1
            self.first_faults.setdefault(kind, mistake)


def is_hopeless(asker: Asker) -> bool:
    """Whether hangs or crashes have cost enough to stop asking."""
    timeouts, endings = sum(fault.cause.startswith(TIMEOUT) for fault in asker.endings), len(asker.endings)
    is_usual = endings == asker.asked or (endings > 2 and 5 * endings >= asker.asked)
    return timeouts >= MOST_TIMEOUTS or endings >= MOST_CRASHES or (timeouts >= 2 and is_usual)


def ask(asker: Asker, states: list[State], rng: np.random.Generator) -> dict[State, Answer]:
    """The agent's answers, without the positions that it was not asked about for being hopeless."""
    if not states or is_hopeless(asker):
        return {}
    answers = asker.ask_about(states, rng.random(len(states)), is_hopeless)
    return {
        state: state.board.cells[cell] if cell >= 0 else answers.faults.get(index, UNTOLD[cell])
        for index, (state, cell) in enumerate(zip(states, answers.cells.tolist(), strict=True))
        if cell != NOT_ASKED
    }


def explained(asker: Asker, mistake: Mistake, rng: np.random.Generator) -> Mistake:
    """With the full story of its fault, which in a long list of questions only the first few get."""
    if isinstance(mistake.answer, AgentFault) and mistake.answer in UNTOLD.values():
        again = ask(asker, [mistake.state], rng).get(mistake.state)
        return replace(mistake, answer=again) if isinstance(again, AgentFault) else mistake
    return mistake
