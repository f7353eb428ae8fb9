"""The audit: does an agent ever give up game value, what is its simplest mistake, and how often is it right?

Whole games, two fixed sets and a walk are its sources of positions. What is asked depends only on the agent's answers
and on budgets in nodes, never on the clock.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.cs50 import Cs50
from mnk.agents.faults import Fault
from mnk.agents.registry import parse_agent
from mnk.analysis import feedback, fixed_sets, sample_games
from mnk.analysis.cs50 import all_facts, helper_problems
from mnk.analysis.findings import Findings, Kind
from mnk.analysis.judge import Judge
from mnk.analysis.questions import Finding, Question, Questioner, Source, is_same
from mnk.analysis.walk import Walk
from mnk.arena.loading import load_error
from mnk.arena.scenario import MAX_SEED
from mnk.arena.timed_player import TimedPlayer
from mnk.players import pool
from mnk.players.base import Limits
from mnk.players.python import PythonPlayer
from mnk.rules.board import Board, as_board
from mnk.rules.games import FaultKind
from mnk.support import values

TABLE_WIDTH, SOLVER_WIDTH, IN_ORDER_WIDTH = 20_000, 100, 1000
DEFAULT_TIME_LIMIT = 10.0
TRIAL_POSITIONS, REPEATED_POSITIONS = 8, 200
GAMES, GAMES_BESIDE_A_WALK = 12, 4
GAMES_SHARE = 0.1  # of the budget for one position of a walk, for judging all the games


@dataclass(frozen=True)
class Audit:
    passed: bool
    mistake_rate: float
    first_fault: str  # its simplest mistake in one line; empty if it passed
    feedback: str
    accuracy: float = 0.0
    accuracy_low: float = 0.0
    accuracy_high: float = 0.0
    accuracy_set: str = ""  # the name and version of the positions behind the accuracy
    peak_memory: int = field(default=0, compare=False)  # bytes
    counts: dict[Kind, int] = field(default_factory=dict, compare=False)  # of positions
    examples: Sequence[Finding] = field(default=(), compare=False)  # one of each kind, the simplest first
    remarks: Sequence[str] = field(default=(), compare=False)  # its figures, and what was not checked

    def __str__(self) -> str:
        return self.feedback

    __repr__ = __str__


@dataclass(frozen=True)
class Auditor:
    board: Board
    width: int | None
    seed: int
    limits: Limits
    seconds: float  # of a usual machine, for judging one position

    @classmethod
    def checked(cls, board: Board | str, width: object, seed: object, limits: Limits, seconds: object) -> "Auditor":
        return cls(
            as_board(board),
            None if width is None else values.whole("positions", width, 1, 10**6),
            values.whole("seed", seed, 0, MAX_SEED),
            limits,
            values.seconds("time-limit", seconds),
        )

    def audit(self, agent: Agent, name: str, is_graded: bool = False) -> Audit:
        """An agent that does not load is bad input, unless it `is_graded`, as a CS50 file always is."""
        agent.check(self.board)
        timed = TimedPlayer(agent, self.board, self.limits)
        if isinstance(timed.agent, ExternalAgent):
            pool.drop_outdated(timed.agent)
        with timed:
            if not (fault := timed.load()):
                findings = self._examine(Questioner(timed, self.seed))
                problems = _helper_problems(timed) if isinstance(agent, Cs50) else []
                return _summed_up(name, findings, problems, timed)
        if is_graded or isinstance(agent, Cs50):
            return not_loading(name, fault)
        raise load_error(agent.name, fault)

    def _examine(self, questioner: Questioner) -> Findings:
        if self._never_moves(questioner):
            return Findings(self.board, questioner.findings, never_moves=True)
        can_be_walked, sizes = fixed_sets.can_be_walked(self.board), {}
        if not (can_be_walked and questioner.sees_only_stones):  # or else the walk holds all that games would show
            self._play_games(questioner, GAMES_BESIDE_A_WALK if can_be_walked else GAMES)
        if not questioner.remembers:
            sizes = self._ask_fixed_sets(questioner)
        is_whole = can_be_walked and self._walk(questioner)
        findings = [own for own in questioner.findings if own.is_from_play or not questioner.remembers]
        may_remember = questioner.timed.agent.is_external and not questioner.sees_only_stones
        name = fixed_sets.accuracy_set(self.board, self.width).name if sizes else ""
        traits = questioner.varies, questioner.remembers, may_remember
        return Findings(
            self.board, findings, sizes, is_whole, *traits, was_broken_off=bool(questioner.gave_up), accuracy_set=name
        )

    def _never_moves(self, questioner: Questioner) -> bool:
        """A quick trial, which spares an agent with the wrong interface the wait for all the rest."""
        for question in questioner.questions(fixed_sets.late_positions(self.board, TRIAL_POSITIONS, questioner.rng)):
            if not isinstance(questioner.put(question), Fault | None):
                return False
        questioner.begin(Source.GAMES)
        games = [sample_games.play(questioner, mark) for mark in ("X" if questioner.gave_up else "XO")]
        if any(not isinstance(answer, Fault) for turns in games for _, answer in turns):
            questioner.gave_up.clear()
            return False
        for turns in games:
            sample_games.judge_game(questioner, turns, 0)
        return True

    def _play_games(self, questioner: Questioner, count: int) -> None:
        questioner.begin(Source.GAMES)
        games = [sample_games.play(questioner, "XO"[number % 2]) for number in range(count)]
        for turns in games:
            sample_games.judge_game(questioner, turns, questioner.judge.nodes_in(GAMES_SHARE * self.seconds / count))
        if questioner.timed.agent.is_external and not questioner.sees_only_stones:
            questioner.remembers = sample_games.remembers(questioner, games)

    def _ask_fixed_sets(self, questioner: Questioner) -> dict[Source, int]:
        """Returns their sizes."""
        mistakes, accuracy = (
            fixed_sets.mistake_set(self.board, self.seed),
            fixed_sets.accuracy_set(self.board, self.width),
        )
        questioner.begin(Source.MISTAKE_SET)
        for question, answer in questioner.ask_once(questioner.questions(mistakes)):
            questioner.note(question, answer, fixed_sets.LATE_NODES)
        judge, nodes = questioner.judge, fixed_sets.question_nodes(questioner.judge)
        if accuracy.is_shipped:
            judge, nodes = Judge(self.board), 0
            for position in accuracy.positions:
                judge.learn(position.state, position.value, position.move_values)
        questioner.begin(Source.ACCURACY_SET)
        for question, answer in questioner.ask_once(questioner.questions(accuracy.positions)):
            questioner.note(question, answer, nodes, judge)
        return {Source.MISTAKE_SET: len(mistakes), Source.ACCURACY_SET: len(accuracy.positions)}

    def _walk(self, questioner: Questioner) -> bool:
        """Returns whether it was whole. It starts again whenever it learns that the agent must be asked otherwise."""
        questioner.begin(Source.WALK)
        questioner.varies = not questioner.remembers and _varies(questioner)
        before, usual = len(questioner.findings), TABLE_WIDTH if questioner.judge.knows_all else SOLVER_WIDTH
        while True:
            varied, width = (
                questioner.varies,
                self.width or (min(usual, IN_ORDER_WIDTH) if questioner.remembers else usual),
            )
            walk = Walk(questioner, width, questioner.judge.nodes_in(self.seconds))
            walk.run()
            mistaken = [own.question for own in questioner.findings[before:] if own.verdict.mistake]
            if _is_misjudged(questioner, mistaken):
                questioner.remembers = True
            elif mistaken or varied == questioner.varies:
                return walk.is_whole
            del questioner.findings[before:]


def _varies(questioner: Questioner) -> bool:
    """Some positions of the fixed sets are asked again: its mistakes, and then the fullest, which are the quickest."""
    answered = [own for own in questioner.findings if not (own.is_from_play or isinstance(own.verdict.answer, Fault))]
    chosen = sorted(answered, key=lambda own: (not own.verdict.mistake, -len(own.question.line)))[:REPEATED_POSITIONS]
    first = {own.question.line: own.verdict.answer for own in chosen}
    again = questioner.ask_again([own.question for own in chosen])
    return any(not is_same(answer, first[question.line]) for question, answer in again)


def _is_misjudged(questioner: Questioner, mistaken: list[Question]) -> bool:
    """Whether the first mistakes of a walk come from its being asked out of order."""
    if questioner.remembers or questioner.sees_only_stones or not questioner.timed.agent.is_external:
        return False
    return any(sample_games.depends_on_order(questioner, own) for own in mistaken[: sample_games.MOST_DOUBTS])


def _helper_problems(timed: TimedPlayer) -> list[str]:
    assert isinstance(timed.player, PythonPlayer)
    try:
        timed.player.load(timed.board)
        return timed.player.call(
            functools.partial(helper_problems, all_facts()), lambda problems: list(map(str, problems))
        )
    except Fault as fault:
        cause = "it takes too long" if fault.kind == FaultKind.TIMEOUT else fault
        return [f"A function of the course does not return: {cause}\n{fault.trace}".rstrip()]


def _summed_up(name: str, findings: Findings, problems: list[str], timed: TimedPlayer) -> Audit:
    text = feedback.full_text(name, findings, problems, isinstance(timed.agent, Cs50))
    first = feedback.one_line(findings.simplest) if findings.simplest else "".join(problems[:1]).partition("\n")[0]
    share = findings.share(Source.MISTAKE_SET)
    rate, accuracy = (
        share.wrong / share.asked if share.asked else math.nan,
        findings.share(Source.ACCURACY_SET).accuracy,
    )
    if findings.never_moves:
        rate, accuracy = 1.0, (0.0, 0.0, 0.0)
    counts = {kind: findings.count(kind).total() for kind in feedback.ALL_KINDS}
    remarks = [*filter(None, [feedback.weaker_side(findings)]), *problems, *feedback.figures(findings)]
    memory = timed.take_usage().peak_memory
    return Audit(
        not first, rate, first, text, *accuracy, findings.accuracy_set, memory, counts, findings.examples, remarks
    )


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
