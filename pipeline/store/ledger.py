"""One scenario's account: batches come in any order, and count only as an unbroken run of games from the first."""

import bisect
from dataclasses import dataclass

from mnk.arena.batch import Batch
from mnk.arena.tally import Tally
from mnk.rules.board import Board
from mnk.support.arrays import Numbers
from pipeline.stats.stopping import StoppingRule


@dataclass(frozen=True)
class Checkpoint:
    games: int
    evidence: Numbers
    ratio: float | None


class Ledger:
    def __init__(self, board: Board, rule: StoppingRule) -> None:
        self.rule = rule
        self.tally = Tally.empty(board.size)
        self.games = 0
        self.checkpoints: list[Checkpoint] = []
        self.stop_reason: str | None = None
        self._early: dict[int, Batch] = {}  # by start: batches behind a gap
        self._early_starts: list[int] = []

    def add(self, batch: Batch) -> bool:
        """Take a batch, unless it is not needed or overlaps one already taken."""
        if self.stop_reason or not self.games <= batch.start < batch.stop <= self.rule.next_rung(batch.start):
            return False
        place = bisect.bisect_left(self._early_starts, batch.stop)
        if place and self._early[self._early_starts[place - 1]].stop > batch.start:
            return False
        self._early_starts.insert(place, batch.start)
        self._early[batch.start] = Batch(batch.start, batch.stop, batch.tally)  # without its recorded games
        while self.games in self._early:
            self._count(self._early.pop(self._early_starts.pop(0)))
        return True

    def _count(self, batch: Batch) -> None:
        self.tally += batch.tally
        self.games = batch.stop
        if batch.stop == self.rule.next_checkpoint(batch.stop - 1):
            ratio = self.rule.ratio(self.tally)
            self.checkpoints.append(Checkpoint(self.games, self.rule.evidence(self.tally), ratio))
            self.stop_reason = self.rule.stop_reason(self.tally, ratio)
            if self.stop_reason:
                self.drop_early()

    def drop_early(self) -> None:
        self._early, self._early_starts = {}, []

    def early_seconds(self) -> float:
        """The thinking time in the batches behind a gap."""
        return sum(sum(batch.tally.seconds) for batch in self._early.values())

    def holds(self, start: int, stop: int) -> bool:
        return stop <= self.games or (start in self._early and self._early[start].stop == stop)

    def missing(self) -> list[tuple[int, int]]:
        """The ranges of games that it lacks, up to the rule's limit."""
        starts = [self.games, *(self._early[start].stop for start in self._early_starts)]
        ranges = zip(starts, [*self._early_starts, self.rule.limit], strict=True)
        return [(start, stop) for start, stop in ranges if start < stop and not self.stop_reason]

    def games_needed(self) -> int:
        if self.stop_reason:
            return self.games
        return self.rule.games_needed(self.tally, self.checkpoints[-1].ratio if self.checkpoints else None)
