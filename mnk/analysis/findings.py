"""What an audit's list of verdicts adds up to."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from mnk.agents.faults import Fault
from mnk.analysis.margins import Z_95, Z_STOPPING, wilson
from mnk.analysis.questions import Finding, Source
from mnk.analysis.tactics.marks import Marks
from mnk.analysis.verdicts import Mistake
from mnk.rules.board import Board
from mnk.rules.games import FaultKind

Kind = Mistake | FaultKind


def kind_of(finding: Finding) -> Kind:
    answer = finding.verdict.answer
    return answer.kind if isinstance(answer, Fault) else finding.verdict.mistake or Mistake.DEEP


@dataclass(frozen=True)
class Share:
    """The answers to one fixed set."""

    right: int
    wrong: int
    unknown: int
    z: float = Z_95

    @property
    def asked(self) -> int:
        return self.right + self.wrong + self.unknown

    @property
    def mistake_rate(self) -> float:
        return self.wrong / self.asked if self.asked else math.nan

    @property
    def accuracy(self) -> tuple[float, float, float]:
        """Among the answers that could be judged, with an interval that allows for the rest being right or wrong."""
        if not self.right + self.wrong:
            return math.nan, math.nan, math.nan
        ends = wilson(self.right, self.asked, -self.z), wilson(self.right + self.unknown, self.asked, self.z)
        return self.right / (self.right + self.wrong), *ends


@dataclass(frozen=True)
class Findings:
    board: Board
    all: list[Finding]
    marks: Marks | None = None  # in the tactics, if a depth was given
    is_whole: bool = False  # whether the walk came to every position that the agent was seen to reach
    varies: bool = False
    remembers: bool = False
    may_remember: bool = False  # its interface would let it
    never_moves: bool = False
    was_broken_off: bool = False
    accuracy_set: str = ""
    is_to_a_margin: bool = False  # then it was asked about a start of the accuracy set, and nothing else

    @cached_property
    def mistakes(self) -> list[Finding]:
        """The mistakes outside the tactics, except in positions that the agent is known never to reach."""
        found = (finding for finding in self.all if finding.verdict.mistake and finding.source != Source.TACTICS)
        return [finding for finding in found if finding.is_from_play or not self.is_whole]

    @cached_property
    def examples(self) -> list[Finding]:
        """The plainest mistake of each kind, the simplest kind first."""
        ordered = sorted(
            self.mistakes,
            key=lambda finding: (finding.verdict.mistake, not finding.is_from_play, len(finding.question.line)),
        )
        firsts: dict[Kind, Finding] = {}
        for finding in ordered:
            firsts.setdefault(kind_of(finding), finding)
        return list(firsts.values())

    @property
    def shortest(self) -> Finding | None:
        return min(
            (finding for finding in self.mistakes if finding.is_from_play),
            key=lambda finding: len(finding.question.line),
            default=None,
        )

    def share(self, source: Source) -> Share:
        verdicts = [finding.verdict for finding in self.all if finding.source == source]
        wrong, right = sum(bool(verdict.mistake) for verdict in verdicts), sum(verdict.is_sound for verdict in verdicts)
        return Share(right, wrong, len(verdicts) - right - wrong, Z_STOPPING if self.is_to_a_margin else Z_95)

    @cached_property
    def positions(self) -> Counter[str]:
        """The different ones that it was asked about, by its mark."""
        return Counter("XO"[(x | o).bit_count() % 2] for x, o in {finding.verdict.state.marks for finding in self.all})

    @cached_property
    def _kinds(self) -> Counter[tuple[Kind, str]]:
        wrong = {(kind_of(finding), finding.verdict.state) for finding in self.all if finding.verdict.mistake}
        return Counter((kind, state.to_move) for kind, state in wrong)

    def count(self, *kinds: Kind) -> Counter[str]:
        """The different positions in which it made such a fault or mistake, by its mark."""
        return +Counter({mark: sum(self._kinds[kind, mark] for kind in kinds) for mark in "XO"})
