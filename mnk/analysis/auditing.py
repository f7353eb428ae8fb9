"""The audit: does an agent ever give up game value, where first, and how often?"""

from dataclasses import dataclass

import numpy as np

from mnk.agents.asking import Asker
from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.external import hosts
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.cs50 import Cs50
from mnk.agents.external.faults import TIMEOUT, AgentFault
from mnk.agents.registry import parse_agent
from mnk.analysis import feedback
from mnk.analysis.cs50 import helper_problems
from mnk.analysis.exam import examine
from mnk.analysis.findings import explained
from mnk.analysis.judge import Judge
from mnk.analysis.walk import Walk
from mnk.arena.scenario import MAX_SEED
from mnk.rules.board import Board, as_board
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
    move_timeout: float
    seconds: float

    @classmethod
    def checked(cls, board: Board | str, width: object, seed: object, timeout: object, limit: object) -> "Auditor":
        return cls(
            as_board(board),
            None if width is None else values.whole("positions", width, 1, 10**6),
            values.whole("seed", seed, 0, MAX_SEED),
            values.seconds("move-timeout", timeout),
            values.seconds("time-limit", limit),
        )

    def audit(self, agent: Agent, name: str, is_graded: bool = False) -> Audit:
        """An agent that does not load is bad input, unless it `is_graded`, as a CS50 file always is."""
        board, agent = self.board, agent.within(self.move_timeout)
        agent.check(board)
        if isinstance(agent, ExternalAgent):
            fault = hosts.try_loading(agent, (board,), self.move_timeout)
            if isinstance(fault, AgentFault) and not (is_graded or isinstance(agent, Cs50)):
                raise hosts.load_error(agent.name, fault)
            if isinstance(fault, AgentFault):
                return not_loading(name, fault)
        asker, judge, rng = Asker(agent, board, self.move_timeout), Judge(board), np.random.default_rng(self.seed)
        problems = self._helper_problems(agent) if isinstance(agent, Cs50) else []
        exam = examine(asker, board, judge, self.seed)
        if judge.best(board.start(), self.seconds, WALK_NODES)[0] is None:
            from mnk.analysis.sparring import spar

            findings = spar(asker, board, judge, SPARRING_LIMITS * self.seconds, rng)
        else:
            width = self.width or (TABLE_WIDTH if judge.is_complete else SOLVER_WIDTH)
            findings = Walk(asker, judge, self.seconds, width, rng).run(board, exam.answers)
        if not findings.shortest and findings.is_sample:  # then play has not shown that it never gets there
            findings.shortest = exam.findings.shortest
        findings.shortest = findings.shortest and explained(asker, findings.shortest, rng)
        for found in (findings, exam.findings):
            found.first_faults = {kind: explained(asker, first, rng) for kind, first in found.first_faults.items()}
        text = feedback.full_text(name, board, findings, exam, problems, isinstance(agent, Cs50))
        first = feedback.one_line(findings.shortest) if findings.shortest else "".join(problems[:1]).partition("\n")[0]
        return Audit(not first, exam.mistake_rate, first, text)

    def _helper_problems(self, agent: Cs50) -> list[str]:
        with hosts.lease(agent) as host:
            try:
                return host.call(max(self.move_timeout, hosts.MIN_SET_UP_SECONDS), helper_problems, agent)
            except AgentFault as fault:
                cause = "it takes too long" if fault.cause.startswith(TIMEOUT) else fault
                return [f"A helper function does not return: {cause}\n{fault.trace}".rstrip()]


def not_loading(name: str, fault: AgentFault) -> Audit:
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
    auditor = Auditor.checked(board, positions, seed, move_timeout, time_limit)
    return auditor.audit(parse_agent(agent), agent if isinstance(agent, str) else "the agent")
