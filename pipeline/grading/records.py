"""A student's record: all that was found out about their submission, and the marks that it earns."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from math import isnan

from mnk.analysis.auditing import Audit
from mnk.analysis.verdicts import Mistake
from mnk.arena.referee import MOST_TIMEOUTS
from mnk.rules.games import FaultKind
from mnk.support.sharing import without_paths
from pipeline.grading.assignment import Assignment
from pipeline.grading.exports import Student
from pipeline.grading.submissions import Submission
from pipeline.grading.tasks import Played
from pipeline.stats.margins import Estimate, total

COUNTED: dict[str, tuple[Mistake | FaultKind, ...]] = {
    "missed_wins": (Mistake.MISSED_WIN,),
    "missed_blocks": (Mistake.MISSED_BLOCK,),
    "illegal_moves": (FaultKind.ILLEGAL_MOVE,),
    "timeouts": (FaultKind.TIMEOUT, FaultKind.LOST_ON_TIME),
    "crashes": (FaultKind.EXCEPTION, FaultKind.CRASH, FaultKind.MEMORY, FaultKind.DOES_NOT_LOAD),
}
SURE_MISTAKES = 4  # at one depth; so many would hardly all be absent from another seed's tactics


class Status(StrEnum):
    OK = "ok"
    DOES_NOT_PLAY = "does not play"
    DOES_NOT_LOAD = "does not load"
    NOTHING_USABLE = "nothing usable"
    MISSING = "missing"


@dataclass(eq=False)
class Record:
    """All that is known of one student. It is filled in stage by stage, and its marks are read only after the last."""

    assignment: Assignment
    student: Student
    file: str = ""
    remarks: tuple[str, ...] = ()  # with nothing to play, the reason
    has_grade: bool = True  # not while it is missing, or the teacher must choose its file
    is_missing: bool = False
    submission: Submission | None = None
    audit: Audit | None = None
    matches: dict[str, Played] = field(default_factory=dict)  # by opponent
    reference: "Record | None" = None

    @property
    def status(self) -> Status:
        if not self.audit:
            return Status.MISSING if self.is_missing else Status.NOTHING_USABLE
        if not self.audit.loads:
            return Status.DOES_NOT_LOAD
        return Status.OK if self.audit.plays else Status.DOES_NOT_PLAY

    @property
    def is_withdrawn(self) -> bool:
        """Whether it loses its games in the tournament without playing them."""
        return self.status != Status.OK or any(played.is_withdrawn for played in self.matches.values())

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of faults and plain mistakes, by column."""
        kinds = Counter(self.audit.counts if self.audit else {})
        for played in self.matches.values():
            kinds.update(played.faults)
        return {column: sum(kinds[kind.name] for kind in counted) for column, counted in COUNTED.items()}

    @property
    def peak_memory(self) -> int:
        return max(
            [self.audit.peak_memory if self.audit else 0, *(match.peak_memory for match in self.matches.values())]
        )

    @property
    def audit_shares(self) -> dict[str, Estimate]:
        """The audit's shares, by column. An accuracy that could not be measured is left out."""
        audit, depth, shares = self.audit, self.assignment.auditor.depth, {}
        assert audit
        if not isnan(audit.accuracy):
            shares["accuracy"] = Estimate(audit.accuracy, audit.accuracy_low, audit.accuracy_high)
        if depth:
            wrong, asked = sum(count.wrong for count in audit.by_depth), sum(count.asked for count in audit.by_depth)
            shares["tactics"] = Estimate.of_trials([wrong, asked - wrong]) if asked else Estimate.exact(0)
            shares["sees_ahead"] = Estimate(*(sight / depth for sight in _sight(audit, depth)))
        return shares

    @cached_property
    def shares(self) -> dict[str, Estimate]:
        """Every graded share from 0 to 1, by column."""
        if self.status != Status.OK:
            return dict.fromkeys(self.assignment.graded_columns if self.has_grade else (), Estimate.exact(0.0))
        scores = {f"score_{name}": Estimate.of_trials(played.trials) for name, played in self.matches.items()}
        return scores | self.audit_shares

    def credit(self, column: str, share: Estimate) -> Estimate:
        """The share of a column's points that a share of its games or positions earns."""
        is_relative = column.startswith(("score_", "accuracy")) and self.status == Status.OK
        if is_relative and self.reference and column in self.reference.shares:
            return share.share_of(self.reference.shares[column])
        return share

    @cached_property
    def earned(self) -> dict[str, Estimate]:
        """The points of each part. One that could not be measured earns what the others do on average."""
        points = self.assignment.points
        known = {
            column: self.credit(column, share).times(points[column])
            for column, share in self.shares.items()
            if column in points
        }
        usual = total(known.values()).times(1 / (sum(points[column] for column in known) or 1))
        return {column: known.get(column, usual.times(worth)) for column, worth in points.items()}

    @property
    def grade(self) -> Estimate | None:
        if not (self.assignment.points and self.has_grade):
            return None
        return Estimate(*(round(value, 2) for value in total(self.earned.values())))

    @property
    def cause(self) -> str:
        """Why the submission does not play, or why it first forfeited a game."""
        if not self.audit:
            return ""
        if not self.audit.plays:
            text = self.audit.examples[0].deed.removeprefix("makes no legal move: ") if self.audit.examples else ""
            hangs = self.audit.loads and self.counts["timeouts"]
            return f"withdrawn, since it never moved in time ({text})" if hangs else text
        for name, played in self.matches.items():
            if played.is_withdrawn:
                return f"withdrawn after {MOST_TIMEOUTS} time-outs against {name}"
            if forfeit := next((game for game in played.shown if game.forfeited), None):
                count = sum(played.faults.values())
                return f"it forfeited {count:,} of {played.games:,} games against {name}: {forfeit.cause}"
        return ""

    @property
    def note(self) -> str:
        """Every zero has one."""
        texts = list(filter(None, [self.cause, *self.remarks]))
        if self.grade and not self.grade.mean and not texts:
            assert self.audit
            texts = [f"it plays, but earned no points; {self.audit.first_fault or 'it lost every game'}"]
        return without_paths("; ".join(texts))


def _sight(audit: Audit, depth: int) -> tuple[int, int, int]:
    """How far it sees, and the least and the most that another seed's tactics would likely show."""
    sight, failed = audit.sees_ahead or 0, [count for count in audit.by_depth if count.wrong]
    if not failed or failed[0].wrong >= SURE_MISTAKES:
        return sight, sight, sight
    return sight, max(sight - 1, 0), min([depth, *(n.depth - 1 for n in failed if n.wrong >= SURE_MISTAKES)])
