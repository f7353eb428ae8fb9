"""The class's tournament. A pairing depends on its two programs alone, so a late student changes no game."""

import itertools
from collections import defaultdict
from functools import cached_property

import numpy as np

from mnk.support.scores import score_of
from pipeline.analysis.standings import Standing, ranked
from pipeline.grading.assignment import Assignment
from pipeline.grading.records import Record, Status
from pipeline.grading.runner import Runner
from pipeline.grading.submissions import digest_of
from pipeline.grading.tasks import PairingTask, Played, Terms
from pipeline.running.schedule import TILE
from pipeline.stats.margins import CONFIDENCE
from pipeline.stats.scores import difference

OPENING_CHOICES = 1 << 24


class Tournament:
    def __init__(self, assignment: Assignment, records: list[Record]) -> None:
        self.assignment = assignment
        entered = [record for record in records if record.status in (Status.OK, Status.DOES_NOT_PLAY)]
        self.records = entered if assignment.tournament_games and len(entered) > 1 else []
        self._played: dict[tuple[Record, Record], Played] = {}  # by sides A and B

    def _task(self, a: Record, b: Record) -> PairingTask:
        """The openings follow from how the two answered the audit, which equal programs do alike."""
        assert a.audit and a.submission and b.audit and b.submission
        choice = int(digest_of(sorted([a.audit.behaviour, b.audit.behaviour])), 16) % OPENING_CHOICES
        opening = 0 if a.audit.remembers or b.audit.remembers else self.assignment.opening_moves
        auditor, games = self.assignment.auditor, self.assignment.tournament_games
        terms = Terms(auditor.board, auditor.limits, auditor.seed, opening, 2 * choice, games)
        return PairingTask(terms, a.submission, b.submission)

    def play(self, runner: Runner) -> None:
        """Play the pairings in blocks of a few submissions a side, so that a worker's processes are used again."""
        keys: dict[tuple[Record, Record], str] = {}
        blocks: defaultdict[tuple[int, int], list[PairingTask]] = defaultdict(list)
        players = [record for record in self.records if not record.is_withdrawn]
        for (first, one), (second, other) in itertools.combinations(enumerate(players), 2):
            a, b = sorted([one, other], key=lambda record: record.submission.key if record.submission else "")
            blocks[first // TILE, second // TILE].append(task := self._task(a, b))
            keys[a, b] = task.key
        results = dict(runner.results(blocks.values(), "pairings played", is_last=True))
        self._played = {sides: results[key] for sides, key in keys.items()}

    def games_between(self, one: Record, other: Record) -> tuple[Played, Record, Record] | None:
        """The games of two submissions, with their sides A and B. None if either was withdrawn."""
        sides = (one, other) if (one, other) in self._played else (other, one)
        return (self._played[sides], *sides) if sides in self._played else None

    def result(self, one: Record, other: Record) -> tuple[int, int, int]:
        """The wins, draws and losses of `one`."""
        if not (found := self.games_between(one, other)):
            games = self.assignment.tournament_games
            return (0, 0, games) if one.is_withdrawn else (games, 0, 0)
        played, a, _ = found
        return (played.wins, played.draws, played.losses) if a is one else (played.losses, played.draws, played.wins)

    @cached_property
    def standings(self) -> dict[Record, Standing]:
        table = {record: Standing(record.student.name, None) for record in self.records}
        for one, other in itertools.permutations(self.records, 2):
            table[one].add(*self.result(one, other))
        ranked(table.values(), lambda line: line.points)
        return table

    @cached_property
    def rank_ranges(self) -> dict[Record, tuple[int, int]]:
        """The best and the worst rank of each, if it changed places with all that the games cannot tell from it."""
        totals = {record: (line.losses, line.draws, line.wins) for record, line in self.standings.items()}
        scores = {counts: score_of(np.array(counts), CONFIDENCE) for counts in set(totals.values())}
        ranges = {}
        for counts, score in scores.items():
            gaps = [difference(scores[other], score) for other in totals.values()]
            ranges[counts] = 1 + sum(low > 0 for _, low, _ in gaps), len(gaps) - sum(high < 0 for _, _, high in gaps)
        return {record: ranges[counts] for record, counts in totals.items()}
