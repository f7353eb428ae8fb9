"""How sure a grade is: the interval of a sum of shares, and the games that bring a score within a margin."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mnk.support.scores import score_of

CONFIDENCE = 0.95
FIRST_GAMES, MOST_GAMES, GROWTH = 20, 2000, 1.2
LEAST_YARDSTICK = 0.4  # below this, a reference's score is not worth the games that a share of it would need


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        return cls(value, value, value)

    @classmethod
    def of_trials(cls, trials: Sequence[float]) -> "Estimate":
        """From counts by score, the lowest first."""
        score = score_of(np.array(trials), CONFIDENCE)
        return cls(score.mean, score.low, score.high)

    @property
    def margin(self) -> float:
        return max(self.mean - self.low, self.high - self.mean)

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(factor * value for value in self))

    def share_of(self, reference: "Estimate") -> "Estimate":
        """Its ratio to an independent one, and at most 1."""
        if not reference.mean:
            return Estimate.exact(1.0)
        ratio = self.mean / reference.mean
        below = math.hypot(self.mean - self.low, ratio * (reference.high - reference.mean)) / reference.mean
        above = math.hypot(self.high - self.mean, ratio * (reference.mean - reference.low)) / reference.mean
        return Estimate(*(min(max(value, 0.0), 1.0) for value in (ratio, ratio - below, ratio + above)))


def total(parts: Iterable[Estimate]) -> Estimate:
    """Of independent parts. Their distances to each end add in squares (Zou's MOVER)."""
    parts = list(parts)
    mean = sum(part.mean for part in parts)
    below = math.hypot(*(part.mean - part.low for part in parts))
    above = math.hypot(*(part.high - part.mean for part in parts))
    return Estimate(mean, mean - below, mean + above)


@dataclass(frozen=True)
class ScoreTarget:
    """Play until the score is known to `margin`, looking at fixed numbers of games."""

    margin: float
    is_relative: bool  # to a reference's score. That is played by the same rule, so a copy of it scores just as much.

    def _is_met(self, trials: Sequence[float]) -> bool:
        score = Estimate.of_trials(trials)
        if self.is_relative:
            return math.sqrt(2) * score.margin / max(score.mean, LEAST_YARDSTICK) <= self.margin
        return score.margin <= self.margin

    def next_look(self, trials: Sequence[float]) -> int:
        """The games to have played by then. They are those of `trials` if no more are needed."""
        games = round(sum(trials)) * (len(trials) // 2)  # a trial with five scores is a pair of games
        if games and self._is_met(trials):
            return games
        return min(max(2 * math.ceil(GROWTH * games / 2), FIRST_GAMES), MOST_GAMES)

    def games_foreseen(self, trials: Sequence[float]) -> int:
        """If the games go on as they began."""
        played = games = round(sum(trials)) * (len(trials) // 2)
        while (more := self.next_look([count * games / played for count in trials])) > games:
            games = more
        return games
