"""The stopping rule. It looks only at fixed checkpoints, so its decision does not depend on how games were batched."""

import bisect
import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from mnk.arena.scenario import MAX_GAMES
from mnk.arena.tally import Tally
from mnk.rules.games import DRAW, A, B
from mnk.support.arrays import Numbers
from pipeline.stats.precision import Precision
from pipeline.stats.sprt import Sprt, game_scores, pair_scores

Ladder = tuple[int, ...]  # numbers of games, ascending
SWAPPED = [B, A, DRAW]  # the outcomes as B sees them
REPEATS_STOP_AFTER = 200  # games that repeat each other, after which no more are played
REPEATS_SHOW_AFTER = 8  # games of a run without a trial; fewer could be alike by chance
LOOKS_A_RUNG = 20  # a sequential test looks about every 1.1%, which costs it up to 5% more games than after every pair


def _ladder() -> Ladder:
    ladder = [16]
    while ladder[-1] < MAX_GAMES:
        ladder.append(2 * -(-5 * ladder[-1] // 8))  # times 1.25, rounded up to even
    return tuple(ladder)


LADDER = _ladder()
FINE_LADDER = tuple(
    sorted(
        {
            low + (high - low) * step // (2 * LOOKS_A_RUNG) * 2
            for low, high in itertools.pairwise(LADDER)
            for step in range(LOOKS_A_RUNG + 1)
        }
    )
)


def _next_in(ladder: Ladder, games: int) -> int:
    return ladder[min(bisect.bisect_right(ladder, games), len(ladder) - 1)]


@dataclass(frozen=True)
class StoppingRule:
    games: int | None
    sprt: Sprt | None
    precision: Precision
    book_size: int | None = None  # the number of openings, if they come from a book
    ladder: Ladder = field(default=LADDER, repr=False)  # its checkpoints
    plays_all: bool = False  # in a tournament of so many games, which are played even if all are forfeited
    varies: bool | None = True  # whether the seed varies the games; None if that was never tried

    @property
    def limit(self) -> int:
        return self.games or (2 * self.book_size if self.book_size else MAX_GAMES)

    def next_rung(self, games: int) -> int:
        """The first checkpoint after `games` that every rule has. No batch runs past one."""
        return min(_next_in(LADDER, games), self.limit)

    def next_checkpoint(self, games: int) -> int:
        return min(_next_in(self.ladder, games), self.limit)

    def repeats(self, tally: Tally) -> bool:
        """Whether games from the empty board came again, because nothing varies them."""
        distinct = len(tally.fingerprints)
        if self.varies or tally.pairs.any():
            return False
        if self.varies is None:
            is_alike = distinct == tally.by_first.any(axis=1).sum() and not any(tally.forfeits)
            return bool(is_alike and tally.games >= REPEATS_SHOW_AFTER)
        return distinct < tally.games

    def weight(self, tally: Tally) -> float:
        """What a game counts for. A second pass through a book may repeat the first, so it adds nothing."""
        return min(2 * self.book_size / tally.games, 1.0) if self.book_size and tally.games else 1.0

    def counted(self, tally: Tally) -> Numbers:
        """The games that are evidence, by [first mover, outcome]. All repeats of one game are one."""
        if not self.repeats(tally):
            return self.weight(tally) * tally.by_first
        games = tally.by_first.sum(axis=1, keepdims=True)
        distinct = len(tally.fingerprints) / np.count_nonzero(games)
        return tally.by_first * np.minimum(distinct, games) / np.maximum(games, 1)

    def evidence(self, tally: Tally) -> Numbers:
        """Outcome counts in independent trials, of which a pair of games is one."""
        return self.counted(tally).sum(axis=0) / (2 if tally.pairs.any() else 1)

    def scores(self, tally: Tally) -> Numbers:
        """The same trials by A's score, lowest first."""
        if tally.pairs.any():
            return self.weight(tally) * pair_scores(tally.pairs)
        return game_scores(self.evidence(tally))

    def first_movers_scores(self, tally: Tally) -> Numbers:
        """The same trials by the first mover's score."""
        if tally.pairs.any():
            return self.weight(tally) * pair_scores(tally.pairs[:, SWAPPED])
        counted = self.counted(tally)
        return game_scores(counted[A] + counted[B, SWAPPED])

    def ratio(self, tally: Tally) -> float | None:
        """The sequential test's log-likelihood ratio, where there is one."""
        if not self.sprt or self.repeats(tally) or not tally.games:
            return None
        return float(self.sprt.log_likelihood_ratio(self.scores(tally)))

    def stop_reason(self, tally: Tally, ratio: float | None) -> str | None:
        """Why a scenario stops at the checkpoint that `tally` has reached, or None if it goes on."""
        games = tally.games
        if sum(tally.forfeits) == games and (games >= self.limit or not self.plays_all):
            return "failed"
        if self.games:
            reason = None
        elif self.repeats(tally):
            reason = "decided" if games >= REPEATS_STOP_AFTER else None
        elif self.sprt:
            reason = "decided" if ratio is not None and self.sprt.verdict(ratio) else None
        else:
            reason = "precision" if self.precision.is_met(self.evidence(tally)) else None
        if reason or games < self.limit:
            return reason
        return "book" if self.book_size and not self.games else "games"

    def sure_to_count(self, tally: Tally) -> int:
        """The first checkpoint at which the games to come could end the scenario, were they all alike or all spread."""
        if self.games:
            return self.games
        games = tally.games
        while (games := self.next_checkpoint(games)) < self.limit:
            if self._could_stop(tally, games - tally.games) or (not self.varies and games >= REPEATS_STOP_AFTER):
                break
        return games

    def _could_stop(self, tally: Tally, more: int) -> bool:
        counts = self.scores(tally) if self.sprt else self.evidence(tally)
        trials = more / 2 if tally.pairs.any() else more
        lacking = np.maximum((counts.sum() + trials) / len(counts) - counts, 0)
        ways = counts + trials * np.array(
            [*np.eye(len(counts)), lacking / lacking.sum(), (counts + 1) / (counts + 1).sum()]
        )
        if self.sprt:
            return any(self.sprt.verdict(float(self.sprt.log_likelihood_ratio(way))) for way in ways)
        return bool(self.precision.is_met(ways).any())

    def is_open_ended(self, tally: Tally) -> bool:
        """Whether the games that it needs depend on an outcome that has not been seen yet."""
        return not (self.games or self.sprt or self.repeats(tally) or tally.outcomes.all())

    def games_needed(self, tally: Tally, ratio: float | None) -> int:
        """A forecast of the checkpoint at which the scenario will stop. If it `is_open_ended`, that is the least."""
        games = tally.games
        if self.games:
            return self.games
        if self.repeats(tally):
            need = float(REPEATS_STOP_AFTER)
        elif self.sprt:
            need = games * min(self.sprt.bounds[1] / abs(ratio), 4) if ratio else games
        else:
            need = self.precision.trials_needed(self.evidence(tally)) * (2 if tally.pairs.any() else 1)
        return self.next_checkpoint(max(games, math.ceil(min(need, MAX_GAMES)) - 1))
