"""Grading from top to bottom: select and unpack, audit, play the opponents, play the tournament."""

import math
import re
from dataclasses import replace
from pathlib import Path

from mnk.agents.faults import Fault
from mnk.analysis.tactics.sets import missing_depths
from mnk.arena.loading import check_playable
from mnk.arena.openings import check_openings
from mnk.arena.trials import uses_chance
from mnk.players.sandbox import access
from mnk.support.errors import InputError
from mnk.support.machine import usable_cores
from mnk.support.text import counted
from mnk.support.threads import in_threads
from mnk.support.watchdog import remove_scratch
from pipeline.grading.assignment import Assignment
from pipeline.grading.exports import Student, read_one
from pipeline.grading.records import Record, Status
from pipeline.grading.runner import Runner
from pipeline.grading.selection import Undecided, select
from pipeline.grading.submissions import Submission
from pipeline.grading.tasks import AuditTask, MatchTask, Terms
from pipeline.grading.tournament import Tournament
from pipeline.grading.unpacking import Unpacked
from pipeline.report.words import duration
from pipeline.running.listener import Listener
from pipeline.stats.margins import FIRST_GAMES, LEAST_YARDSTICK, MOST_GAMES, ScoreTarget, total

MARGIN = 3  # points; or percent, of an assignment that has fewer than 100
GAMES_APART = 1 << 20  # each opponent has its own range of games, so that the scores are independent
OUR_WORK = re.compile(r"[0-9a-f]{20}|results")  # with any suffix


class Course:
    def __init__(
        self, assignment: Assignment, work: Path, hidden: list[Path], runner: Runner, listener: Listener
    ) -> None:
        """No submission sees the `hidden` folders, or any part of mnk but the rules."""
        self._assignment, self._work, self._runner, self._listener = assignment, work, runner, listener
        self._hidden = (*map(str, [*hidden, assignment.folder]), *access.answers())
        self._unpacked: dict[str, Unpacked] = {}  # by version
        self._opponents = {name: Submission.of(agent) for name, agent in assignment.opponents.items()}
        self._terms = self._checked_terms()

    def _checked_terms(self) -> dict[str, Terms]:
        """The terms of the match against each opponent.

        All students get the same games, so only the opponent's chance decides on openings.
        """
        assignment, auditor, found = self._assignment, self._assignment.auditor, {}
        self._listener.waiting("Preparing the positions")
        if auditor.depth and (missing := missing_depths(auditor.board, auditor.depth, auditor.seed)):
            self._listener.note(missing)
        for place, (name, opponent) in enumerate(self._opponents.items()):
            check_playable(opponent.agent, auditor.board, auditor.limits)
            opening = assignment.opening_moves
            if opening is None and uses_chance(opponent.agent, auditor.board, auditor.limits):
                opening = 0
            games = assignment.games or FIRST_GAMES
            found[name] = Terms(auditor.board, auditor.limits, auditor.seed, opening, place * GAMES_APART, games)
            check_openings(found[name].scenario(opponent, opponent))
        return found

    def grade(self, students: list[Student]) -> tuple[list[Record], Tournament]:
        reference = self._graded_reference()
        records = [Record(self._assignment, student, reference=reference) for student in students]
        self._unpack(records)
        self._audit(records)
        self._play_opponents(records, "the grades need")
        tournament = Tournament(self._assignment, records)
        tournament.play(self._runner)
        return records, tournament

    def tidy(self) -> None:
        """Forget the submissions that are no longer there."""
        self._runner.forget_unused()
        for path in self._work.iterdir():
            if OUR_WORK.fullmatch(path.stem) and path.stem not in self._unpacked and path.suffix != ".sqlite":
                remove_scratch(path) if path.is_dir() else path.unlink()

    def _graded_reference(self) -> Record | None:
        if not (path := self._assignment.reference):
            return None
        assignment = replace(self._assignment, files=(*self._assignment.files, path.name))
        record = Record(assignment, read_one(path))
        self._unpack([record])
        self._audit([record])
        _check_reference(record)
        self._play_opponents([record], "the reference needs")
        _check_reference(record)
        return record

    def _unpack(self, records: list[Record]) -> None:
        self._listener.waiting("Unpacking and building")
        versions: dict[Record, str] = {}
        for record in records:
            try:
                selection = select(record.student, record.assignment)
            except InputError as error:
                record.remarks, record.has_grade = (str(error),), not isinstance(error, Undecided)
                continue
            if selection.language:
                selection.language.check_installed()
            unpacked = Unpacked(selection, record.assignment, self._work)
            record.file, record.remarks, versions[record] = selection.file, selection.remarks, unpacked.version
            self._unpacked[unpacked.version] = unpacked
        different = {version: self._unpacked[version] for version in versions.values()}
        faults = in_threads(lambda unpacked: unpacked.build(self._hidden), different.values())
        found = {
            version: fault or unpacked.submission(self._hidden)
            for (version, unpacked), fault in zip(different.items(), faults, strict=True)
        }
        for record, version in versions.items():
            if isinstance(submission := found[version], Fault):
                record.audit = self._assignment.auditor.not_loading(record.file, submission)
            else:
                record.submission = submission

    def _audit(self, records: list[Record]) -> None:
        auditor = self._assignment.auditor
        tasks = {record: AuditTask(auditor, record.submission) for record in records if record.submission}
        audits = dict(self._runner.results(([task] for task in tasks.values()), "submissions audited"))
        for record, task in tasks.items():
            record.audit = audits[task.key]

    def _play_opponents(self, records: list[Record], who_needs: str) -> None:
        """The first few games show how many are needed, and how long those will take."""
        first = {
            (record, name): self._match(record, name)
            for record in records
            if record.status == Status.OK
            for name in self._opponents
        }
        self._play(first, "matches begun")
        longer, seconds = {}, {}
        for (record, name), task in first.items():
            played, target = record.matches[name], self._target(record, name)
            if target and not played.is_withdrawn and (games := target.games_foreseen(played.trials)) > played.games:
                longer[record, name] = task = replace(task, terms=replace(task.terms, games=target))
                if not self._runner.has(task):
                    seconds[task.key] = games, games * played.seconds / played.games
        if seconds:
            games, work = map(sum, zip(*seconds.values(), strict=True))
            wall = duration(max(work / min(usable_cores(), len(seconds)), 1))
            self._listener.note(
                f"for a margin of {self._margin:g} points {who_needs} about {counted(games, 'game')}, which will take "
                f"about {wall}; a match stops at {MOST_GAMES:,}, and the key games sets another number"
            )
        self._play(longer, "matches played")

    def _play(self, tasks: dict[tuple[Record, str], MatchTask], what: str) -> None:
        results = dict(self._runner.results(([task] for task in tasks.values()), what))
        for (record, name), task in tasks.items():
            record.matches[name] = results[task.key]

    def _match(self, record: Record, name: str) -> MatchTask:
        """An agent that keeps its own board must see every move, so it gets no openings."""
        assert record.audit and record.submission
        terms = replace(self._terms[name], opening_moves=0) if record.audit.remembers else self._terms[name]
        return MatchTask(terms, record.submission, self._opponents[name])

    @property
    def _margin(self) -> float:
        return MARGIN * min(self._assignment.total_points / 100, 1)

    def _target(self, record: Record, name: str) -> ScoreTarget | None:
        """The opponents share what the audit leaves of the margin. If that is too little, they take it all."""
        points, is_relative = self._assignment.points, bool(self._assignment.reference)
        if self._assignment.games or not (worth := points.get(f"score_{name}")):
            return None
        parts = {column: share.times(points.get(column, 0)) for column, share in record.audit_shares.items()}
        if is_relative and "accuracy" in parts:
            accuracy = record.audit_shares["accuracy"].mean
            parts["accuracy"] = parts["accuracy"].times(math.sqrt(2) / max(accuracy, LEAST_YARDSTICK))
        left = self._margin**2 - total(parts.values()).margin ** 2
        left = left if left > self._margin**2 / 4 else self._margin**2
        opponents = sum(bool(points.get(f"score_{other}")) for other in self._opponents)
        return ScoreTarget(math.sqrt(left / opponents) / worth, is_relative)


def _check_reference(record: Record) -> None:
    audit, counts = record.audit, record.counts
    if not audit or record.cause:
        fault = record.note
    elif audit.tactics not in (None, 1) or counts["illegal_moves"] + counts["timeouts"] + counts["crashes"]:
        fault = " ".join([*audit.diagnosis[:1], audit.first_fault])
    else:
        return
    raise InputError(
        f"the reference fails its own assignment, so nobody was graded: {fault}. "
        "Mend the reference, or the assignment's call, depth or limits"
    )
