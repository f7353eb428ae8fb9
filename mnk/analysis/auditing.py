"""The audit: does an agent ever give up game value, where first, and how often?"""

from dataclasses import dataclass

import numpy as np

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.cs50 import Cs50
from mnk.agents.faults import Fault
from mnk.agents.registry import parse_agent
from mnk.analysis import feedback
from mnk.analysis.cs50 import helper_problems
from mnk.analysis.exam import examine
from mnk.analysis.findings import Asker
from mnk.analysis.judge import Judge
from mnk.analysis.walk import Walk
from mnk.arena.referee import Referee, load_error
from mnk.arena.scenario import MAX_SEED
from mnk.players import pool
from mnk.players.base import Limits
from mnk.players.python import PythonPlayer
from mnk.rules.board import Board, as_board
from mnk.rules.games import FaultKind
from mnk.support import values

TABLE_WIDTH, SOLVER_WIDTH = 20_000, 100
DEFAULT_TIME_LIMIT = 10.0
WALK_NODES = 5_000_000  # a board whose start takes the solver more is audited in games; 8x4x4 takes three million
SPARRING_LIMITS = 3  # games are reviewed for this many time limits in all


@dataclass(frozen=True)
class Audit:
    passed: bool
    mistake_rate: float
    first_fault: str  # in one line; empty if it passed
    feedback: str

    def __str__(self) -> str:
        return self.feedback


@dataclass(frozen=True)
class Auditor:
    board: Board
    width: int | None
    seed: int
    limits: Limits
    seconds: float

    @classmethod
    def checked(cls, board: Board | str, width: object, seed: object, limits: Limits, limit: object) -> "Auditor":
        return cls(
            as_board(board),
            None if width is None else values.whole("positions", width, 1, 10**6),
            values.whole("seed", seed, 0, MAX_SEED),
            limits,
            values.seconds("time-limit", limit),
        )

    def audit(self, agent: Agent, name: str, is_graded: bool = False) -> Audit:
        """An agent that does not load is bad input, unless it `is_graded`, as a CS50 file always is."""
        agent.check(self.board)
        referee = Referee(agent, self.board, self.limits)
        if isinstance(referee.agent, ExternalAgent):
            pool.drop_outdated(referee.agent)
        with referee:
            if not (fault := referee.load()):
                return self._audit_loaded(referee, name)
        if is_graded or isinstance(agent, Cs50):
            return not_loading(name, fault)
        raise load_error(agent.name, fault)

    def _audit_loaded(self, referee: Referee, name: str) -> Audit:
        board, agent = self.board, referee.agent
        asker, judge, rng = Asker(referee), Judge(board), np.random.default_rng(self.seed)
        problems = self._helper_problems(referee) if isinstance(agent, Cs50) else []
        exam = examine(asker, board, judge, self.seed)
        if judge.best(board.start(), self.seconds, WALK_NODES)[0] is None:
            from mnk.analysis.sparring import spar

            findings = spar(asker, board, judge, SPARRING_LIMITS * self.seconds, rng)
        else:
            width = self.width or (TABLE_WIDTH if judge.is_complete else SOLVER_WIDTH)
            findings = Walk(asker, judge, self.seconds, width, rng).run(board, exam.answers)
        if not findings.shortest and findings.is_sample:  # then play has not shown that it never gets there
            findings.shortest = exam.findings.shortest
        text = feedback.full_text(name, board, findings, exam, problems, isinstance(agent, Cs50))
        first = feedback.one_line(findings.shortest) if findings.shortest else "".join(problems[:1]).partition("\n")[0]
        return Audit(not first, exam.mistake_rate, first, text)

    def _helper_problems(self, referee: Referee) -> list[str]:
        assert isinstance(referee.player, PythonPlayer)
        try:
            return referee.player.call(helper_problems, lambda problems: list(map(str, problems)))
        except Fault as fault:
            cause = "it takes too long" if fault.kind == FaultKind.TIMEOUT else fault
            return [f"A helper function does not return: {cause}\n{fault.trace}".rstrip()]


def not_loading(name: str, fault: Fault) -> Audit:
    return Audit(False, 1.0, f"does not load: {fault}", f"FAIL: {name} does not load: {fault}\n{fault.trace}".rstrip())


def audit(
    agent: object,
    board: Board | str = "3x3x3",
    positions: int | None = None,
    seed: int = 0,
    move_timeout: float = DEFAULT_MOVE_TIMEOUT,
    time_limit: float = DEFAULT_TIME_LIMIT,
) -> Audit:
    """What `mnk-audit` finds in an agent, which is one word or a live function or object."""
    auditor = Auditor.checked(board, positions, seed, Limits(values.seconds("move_timeout", move_timeout)), time_limit)
    return auditor.audit(parse_agent(agent), agent if isinstance(agent, str) else "the agent")
