"""The audit: does an agent ever give up game value, what is its simplest mistake, and how often is it right?

Whole games, fixed sets and a walk are its sources of positions; with a depth, tactics replace the walk. What is
asked depends only on the agent's answers and on budgets in nodes, never on the clock.
"""

import contextlib
import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.cs50 import Cs50
from mnk.agents.faults import Fault
from mnk.agents.registry import parse_agent
from mnk.analysis import examples, feedback, fixed_sets, margins, own_games, sample_games
from mnk.analysis.examples import Example
from mnk.analysis.findings import Findings
from mnk.analysis.findings import kind_of as finding_kind
from mnk.analysis.judge import Judge
from mnk.analysis.questions import Finding, Question, Questioner, Source, is_same
from mnk.analysis.tactics.labels import MAX_DEPTH
from mnk.analysis.tactics.marks import Attempt, DepthCount, Marks
from mnk.analysis.tactics.sets import tactics_for
from mnk.analysis.verdicts import Verdict, kind_of
from mnk.analysis.walk import Walk
from mnk.arena.keeping_player import timed_player
from mnk.arena.kept_answers import KeptAnswers
from mnk.arena.loading import load_error
from mnk.arena.scenario import MAX_SEED
from mnk.arena.timed_player import TimedPlayer
from mnk.players import pool
from mnk.players.base import Limits
from mnk.rules.board import Board, as_board
from mnk.rules.games import FaultKind
from mnk.support import values

TABLE_WIDTH, SOLVER_WIDTH, IN_ORDER_WIDTH = 20_000, 100, 1000
DEFAULT_TIME_LIMIT = 10.0
TRIAL_POSITIONS, REPEATED_POSITIONS = 8, 200
GAMES, GAMES_BESIDE_A_WALK, GAMES_BESIDE_TACTICS = 12, 4, 2
GAMES_SHARE = 0.1  # of the budget for one position of a walk, for judging all the games
SHOWN_EXAMPLES = 3
RIGHT, WRONG, UNJUDGED = "+-."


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
    tactics: float | None = None  # the share of right answers, if a depth was given
    sees_ahead: int | None = None
    by_depth: tuple[DepthCount, ...] = ()
    loads: bool = True
    plays: bool = True  # whether it ever gave a legal move
    remembers: bool = False  # it keeps its own board, so it must play every game from the start
    examples: tuple[Example, ...] = ()  # the simplest first; with a depth, those in the tactics
    other_example: Example | None = None  # with a depth: a mistake outside the tactics
    diagnosis: tuple[str, ...] = ()  # what its mistakes point to
    caveats: tuple[str, ...] = ()
    counts: dict[str, int] = field(default_factory=dict)  # of positions, by the name of the kind of mistake or fault
    behaviour: str = ""  # a digest of its answers, which equal programs share
    by_position: str = ""  # a letter for each position of the accuracy set
    peak_memory: int = field(default=0, compare=False)  # bytes
    mostly_waits: bool = field(default=False, compare=False)  # and has no concurrency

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
    depth: int | None = None  # of the search that the agent should be
    margin: float | None = None  # a share; only the accuracy is then measured, and only so well

    @classmethod
    def checked(
        cls, board: Board | str, width: object, seed: object, limits: Limits, seconds: object, depth: object
    ) -> "Auditor":
        return cls(
            as_board(board),
            None if width is None else values.whole("positions", width, 1, 10**6),
            values.whole("seed", seed, 0, MAX_SEED),
            limits,
            values.seconds("time-limit", seconds),
            None if depth is None else values.whole("depth", depth, 1, MAX_DEPTH),
        )

    @property
    def accuracy_set(self) -> fixed_sets.AccuracySet:
        """Beside the tactics, it is by default a sample half as large as they are."""
        width = self.width
        if self.depth and not width:
            width = math.ceil(len(tactics_for(self.board, self.depth, self.seed)) / 2 / self.board.size)
        return fixed_sets.accuracy_set(self.board, width)

    def audit(self, agent: Agent, name: str, is_graded: bool = False, kept: KeptAnswers | None = None) -> Audit:
        """An agent that does not load is bad input, unless it `is_graded`, as a CS50 file always is."""
        agent.check(self.board)
        timed, *helpers = (timed_player(agent, self.board, self.limits, kept) for _ in range(agent.concurrency or 1))
        if isinstance(timed.agent, ExternalAgent):
            pool.drop_outdated(timed.agent)
        with contextlib.ExitStack() as held:
            for player in (timed, *helpers):
                held.enter_context(player)
            if not (fault := timed.load()):
                questioner = Questioner(timed, self.seed, helpers)
                findings = self._examine(questioner)
                if kept:
                    kept.append({"mistakes": list(_mistakes_by_answer(findings).items())})
                return _summed_up(name, findings, questioner, self)
        if is_graded or isinstance(agent, Cs50):
            return self.not_loading(name, fault)
        raise load_error(agent.name, fault)

    def not_loading(self, name: str, fault: Fault) -> Audit:
        text, nothing = f"FAIL: {name} does not load: {fault}\n{fault.trace}".rstrip(), 0 if self.depth else None
        shown = (Example((), fault.cause, "", -1, (), trace=fault.trace),)
        facts = {"tactics": nothing, "sees_ahead": nothing, "loads": False, "plays": False, "examples": shown}
        return Audit(False, 1.0, f"does not load: {fault}", text, counts={fault.kind.name: 1}, **facts)  # type: ignore[arg-type]

    def _examine(self, questioner: Questioner) -> Findings:
        marks = Marks(self.depth, []) if self.depth else None
        if self._never_moves(questioner):
            return Findings(self.board, questioner.findings, marks, never_moves=True)
        if self.margin:
            return self._ask_to_a_margin(questioner, self.margin)
        is_walked = not self.depth and fixed_sets.can_be_walked(self.board)
        if self.depth:
            self._play_games(questioner, GAMES_BESIDE_TACTICS)
        elif not (is_walked and questioner.sees_only_stones):  # or else the walk holds all that games would show
            self._play_games(questioner, GAMES_BESIDE_A_WALK if is_walked else GAMES)
        if not questioner.remembers:
            marks = self._ask_tactics(questioner, self.depth) if self.depth else None
            self._ask_fixed_sets(questioner)
        is_whole = is_walked and self._walk(questioner)
        if questioner.remembers:  # which the walk may have been the first to show
            questioner.findings = [finding for finding in questioner.findings if finding.is_from_play]
            own_games.judge(questioner, turns := own_games.play(questioner))
            marks = own_games.marks(questioner, turns, self.depth) if self.depth else None
        return Findings(
            self.board,
            questioner.findings,
            marks,
            is_whole,
            questioner.varies,
            questioner.remembers,
            may_remember=questioner.timed.agent.is_external and not questioner.sees_only_stones,
            was_broken_off=bool(questioner.gave_up),
            accuracy_set=own_games.SET_NAME if questioner.remembers else self.accuracy_set.name,
        )

    def _never_moves(self, questioner: Questioner) -> bool:
        """A quick trial, which spares an agent with the wrong interface the wait for all the rest."""
        for question in questioner.questions(fixed_sets.late_positions(self.board, TRIAL_POSITIONS, questioner.rng)):
            if not isinstance(questioner.put(question), Fault | None):
                return False
        questioner.begin(Source.GAMES)
        games = sample_games.play(questioner, "X" if questioner.gave_up else "XO")
        if any(not isinstance(answer, Fault) for turns in games for _, answer in turns):
            questioner.gave_up.clear()
            return False
        for turns in games:
            sample_games.judge_game(questioner, turns, 0)
        return True

    def _play_games(self, questioner: Questioner, count: int) -> None:
        questioner.begin(Source.GAMES)
        games = sample_games.play(questioner, "XO" * (count // 2))
        nodes = questioner.judge.nodes_in(GAMES_SHARE * self.seconds / max(count, GAMES_BESIDE_A_WALK))
        for turns in games:
            sample_games.judge_game(questioner, turns, nodes)
        if questioner.timed.agent.is_external and not questioner.sees_only_stones:
            questioner.remembers = sample_games.remembers(questioner, games)

    def _ask_tactics(self, questioner: Questioner, depth: int) -> Marks:
        """Ask the tactics in random order, so that an audit that is broken off has still seen a fair sample."""
        tactics = {tactic.line: tactic for tactic in tactics_for(self.board, depth, self.seed)}
        positions = [fixed_sets.Position(line, tactic.state) for line, tactic in tactics.items()]
        shuffled = [positions[index] for index in questioner.rng.permutation(len(positions))]
        questioner.begin(Source.TACTICS)
        attempts = []
        for question, answer in questioner.ask_once(questioner.questions(shuffled)):
            attempts.append(attempt := Attempt(tactics[question.line], answer))
            mistake = kind_of(question.state, answer, attempt.tactic.depth % 2) if attempt.is_wrong else None
            verdict = Verdict(question.state, answer, mistake=mistake)
            questioner.findings.append(Finding(Source.TACTICS, question, verdict))
        return Marks(depth, attempts)

    def _ask_fixed_sets(self, questioner: Questioner) -> None:
        questioner.begin(Source.MISTAKE_SET)
        mistake_set = [] if self.depth else fixed_sets.mistake_set(self.board, self.seed)
        for question, answer in questioner.ask_once(questioner.questions(mistake_set)):
            questioner.note(question, answer, fixed_sets.LATE_NODES)
        questioner.begin(Source.ACCURACY_SET)
        self._ask_for_accuracy(questioner, self.accuracy_set.positions)

    def _ask_for_accuracy(self, questioner: Questioner, positions: Sequence[fixed_sets.Position]) -> None:
        judge, nodes = questioner.judge, fixed_sets.question_nodes(questioner.judge)
        if self.accuracy_set.is_shipped:
            judge, nodes = Judge(self.board), 0
            for position in positions:
                judge.learn(position.state, position.value, position.move_values)
        for question, answer in questioner.ask_once(questioner.questions(positions)):
            questioner.note(question, answer, nodes, judge)

    def _ask_to_a_margin(self, questioner: Questioner, margin: float) -> Findings:
        questioner.begin(Source.ACCURACY_SET)
        findings = Findings(self.board, questioner.findings, accuracy_set=self.accuracy_set.name, is_to_a_margin=True)
        for portion in margins.portions(self.accuracy_set.positions, margin):
            self._ask_for_accuracy(questioner, portion)
            accuracy, low, high = findings.share(Source.ACCURACY_SET).accuracy
            if max(accuracy - low, high - accuracy) <= margin:
                break
        return replace(findings, was_broken_off=bool(questioner.gave_up))

    def _walk(self, questioner: Questioner) -> bool:
        """Returns whether it was whole. It starts again whenever it learns that the agent must be asked otherwise."""
        questioner.begin(Source.WALK)
        questioner.varies = not questioner.remembers and _varies(questioner)
        before, usual = len(questioner.findings), TABLE_WIDTH if questioner.judge.knows_all else SOLVER_WIDTH
        while True:
            varied = questioner.varies
            width = self.width or (min(usual, IN_ORDER_WIDTH) if questioner.remembers else usual)
            walk = Walk(questioner, width, questioner.judge.nodes_in(self.seconds))
            walk.run()
            mistaken = [finding.question for finding in questioner.findings[before:] if finding.verdict.mistake]
            if _is_misjudged(questioner, mistaken):
                questioner.remembers = True
            elif mistaken or varied == questioner.varies:
                return walk.is_whole
            del questioner.findings[before:]


def _varies(questioner: Questioner) -> bool:
    """Some positions of the fixed sets are asked again: its mistakes, and then the fullest, which are the quickest."""
    answered = [
        finding
        for finding in questioner.findings
        if not (finding.is_from_play or isinstance(finding.verdict.answer, Fault))
    ]
    chosen = sorted(answered, key=lambda finding: (not finding.verdict.mistake, -len(finding.question.line)))[
        :REPEATED_POSITIONS
    ]
    first = {finding.question.line: finding.verdict.answer for finding in chosen}
    again = questioner.ask_again([finding.question for finding in chosen])
    return any(not is_same(answer, first[question.line]) for question, answer in again)


def _is_misjudged(questioner: Questioner, mistaken: list[Question]) -> bool:
    """Whether the first mistakes of a walk come from its being asked out of order."""
    if questioner.remembers or questioner.sees_only_stones or not questioner.timed.agent.is_external:
        return False
    return any(sample_games.depends_on_order(questioner, question) for question in mistaken[: sample_games.MOST_DOUBTS])


def _problems(timed: TimedPlayer) -> list[str]:
    """What its course or its contest would refuse, though it plays here."""
    try:
        timed.player.load(timed.board)
        return timed.player.problems()
    except Fault as fault:
        cause = "it takes too long" if fault.kind == FaultKind.TIMEOUT else fault
        return [f"A function of the course does not return: {cause}\n{fault.trace}".rstrip()]


def _examples(findings: Findings, judge: Judge) -> tuple[list[Example], Example | None]:
    """The mistakes that fail the agent, and one more to show.

    With a depth that is one outside the tactics, and otherwise its earliest.
    """
    if (marks := findings.marks) and not findings.never_moves:
        shown = [examples.of_attempt(attempt, marks.depth) for attempt in marks.telling_mistakes[:SHOWN_EXAMPLES]]
        return shown, examples.of_finding(findings.examples[0], judge) if findings.examples and not shown else None
    shown = [examples.of_finding(finding, judge) for finding in findings.examples[:SHOWN_EXAMPLES]]
    earliest = findings.shortest
    if earliest and (len(earliest.question.line) < len(shown[0].moves) or not shown[0].is_from_play):
        return shown, examples.of_finding(earliest, judge)
    return shown, None


def _mistakes_by_answer(findings: Findings) -> dict[str, str]:
    """The name of each one's kind, by its position and its cell."""
    found = {}
    for finding in (finding for finding in findings.all if finding.verdict.mistake):
        state, answer = finding.verdict.state, finding.verdict.answer
        cell = answer.cell if isinstance(answer, Fault) else state.board.numbers[answer]
        found[f"{state} {cell}"] = finding_kind(finding).name.lower()
    return found


def _by_position(findings: Findings, auditor: Auditor) -> str:
    verdicts = {
        finding.question.line: finding.verdict for finding in findings.all if finding.source == Source.ACCURACY_SET
    }
    letters = {
        line: WRONG if verdict.mistake else RIGHT
        for line, verdict in verdicts.items()
        if verdict.mistake or verdict.is_sound
    }
    positions = () if findings.remembers or findings.never_moves else auditor.accuracy_set.positions
    return "".join(letters.get(position.line, UNJUDGED) for position in positions)


def _summed_up(name: str, findings: Findings, questioner: Questioner, auditor: Auditor) -> Audit:
    timed, marks = questioner.timed, findings.marks
    problems = [] if findings.never_moves and not isinstance(timed.agent, Cs50) else _problems(timed)
    shown, other = _examples(findings, questioner.judge)
    first_problem = "" if marks else "".join(problems[:1]).partition("\n")[0]
    first_fault = feedback.one_line(findings.board, shown[0]) if shown else first_problem
    rate, accuracy = findings.share(Source.MISTAKE_SET).mistake_rate, findings.share(Source.ACCURACY_SET).accuracy
    if findings.never_moves:
        rate, accuracy = 1.0, (0.0, 0.0, 0.0)
    answers = [(finding.question.line, str(finding.verdict.answer)) for finding in findings.all]
    usage = timed.take_usage()
    return Audit(
        not first_fault,
        rate,
        first_fault,
        feedback.full_text(name, findings, problems, shown, other, isinstance(timed.agent, Cs50)),
        *accuracy,
        findings.accuracy_set,
        tactics=marks.share if marks else None,
        sees_ahead=marks.sees_ahead if marks else None,
        by_depth=marks.by_depth if marks else (),
        plays=not findings.never_moves,
        remembers=findings.remembers,
        examples=tuple(shown),
        other_example=other if marks else None,
        diagnosis=(*feedback.diagnosis(findings), *problems),
        caveats=tuple(feedback.caveats(findings)),
        counts={kind.name: findings.count(kind).total() for kind in feedback.ALL_KINDS},
        behaviour=hashlib.sha256(repr(answers).encode()).hexdigest()[:16],
        by_position=_by_position(findings, auditor),
        mostly_waits=timed.mostly_waits,
        peak_memory=usage.peak_memory,
    )


def audit(
    agent: object,
    board: Board | str = "3x3x3",
    positions: int | None = None,
    seed: int = 0,
    move_timeout: float = DEFAULT_MOVE_TIMEOUT,
    time_limit: float = DEFAULT_TIME_LIMIT,
    depth: int | None = None,
) -> Audit:
    """What `mnk-audit` finds in an agent, which is one word or a live function or object."""
    limits = Limits(values.seconds("move_timeout", move_timeout))
    auditor = Auditor.checked(board, positions, seed, limits, time_limit, depth)
    return auditor.audit(parse_agent(agent), agent if isinstance(agent, str) else "the agent")
