"""The stopping rule. It looks only at fixed checkpoints, so its decision does not depend on how games were batched."""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from mnk.arena.scenario import MAX_GAMES
from mnk.arena.tally import Tally
from pipeline.stats.precision import Precision
from pipeline.stats.sprt import Sprt, game_scores, pair_scores

REPEATS_STOP_AFTER = 200  # identical games, after which an agent is taken to be deterministic


def _ladder() -> list[int]:
    ladder = [16]
    while ladder[-1] < MAX_GAMES:
        ladder.append(2 * -(-5 * ladder[-1] // 8))  # times 1.25, rounded up to even
    return ladder


LADDER = _ladder()


def evidence(tally: Tally) -> np.ndarray:
    """Outcome counts in independent trials: a pair of games is one, and so are all repeats of one game."""
    if tally.repeats:
        return (tally.by_first > 0).sum(axis=0).astype(float)
    return tally.outcomes / (2 if tally.pairs.any() else 1)


@dataclass(frozen=True)
class StoppingRule:
    games: int | None
    sprt: Sprt | None
    precision: Precision

    @property
    def limit(self) -> int:
        return self.games or MAX_GAMES

    def next_checkpoint(self, games: int) -> int:
        """The first checkpoint after `games`."""
        return min(LADDER[min(bisect.bisect_right(LADDER, games), len(LADDER) - 1)], self.limit)

    def ratio(self, tally: Tally) -> float | None:
        """The sequential test's log-likelihood ratio, where there is one."""
        if not self.sprt or tally.repeats or not tally.games:
            return None
        scores = pair_scores(tally.pairs) if tally.pairs.any() else game_scores(tally.outcomes)
        return float(self.sprt.log_likelihood_ratio(scores))

    def stop_reason(self, tally: Tally, ratio: float | None) -> str | None:
        """Why a scenario stops at the checkpoint that `tally` has reached, or None if it goes on."""
        games = tally.games
        if sum(tally.forfeits) == games:
            return "failed"
        if self.games or games == MAX_GAMES:
            return "games" if games == self.limit else None
        if tally.repeats:
            return "decided" if games >= REPEATS_STOP_AFTER else None
        if self.sprt:
            return "decided" if ratio is not None and self.sprt.verdict(ratio) else None
        return "precision" if self.precision.is_met(evidence(tally)) else None

    def games_needed(self, tally: Tally, ratio: float | None) -> int:
        """A forecast of the checkpoint at which the scenario will stop."""
        games = tally.games
        if self.games:
            return self.games
        if tally.repeats:
            need = float(REPEATS_STOP_AFTER)
        elif self.sprt:
            need = games * min(self.sprt.bounds[1] / abs(ratio), 4) if ratio else games
        else:
            need = self.precision.trials_needed(evidence(tally)) * (2 if tally.pairs.any() else 1)
        return self.next_checkpoint(max(games, math.ceil(min(need, MAX_GAMES)) - 1))
