"""A generalised sequential probability ratio test of A's mean score, with its bounds in logistic Elo.

Under each hypothesis the chances of the possible scores are those of highest likelihood with that mean. By a
Lagrange multiplier m they are share / (1 + m * (score - mean)), so no model of draws is needed.
"""

import math
from dataclasses import dataclass

import numpy as np

from mnk.support.arrays import Numbers

UNSEEN = 1e-3  # stands for a count of zero, so that a score never seen can still be given a chance


def expected_score(elo: float) -> float:
    return 1 / (1 + 10 ** (-elo / 400))


def game_scores(outcomes: Numbers) -> Numbers:
    """Games by A's score, lowest first, from counts of A's wins, B's wins and draws."""
    return outcomes[..., [1, 2, 0]]


def pair_scores(pairs: Numbers) -> Numbers:
    """Pairs by A's score in both games, lowest first."""
    halves = np.array([2, 0, 1])
    return np.bincount((halves[:, None] + halves).ravel(), pairs.ravel(), minlength=5)


def _misfit(counts: Numbers, mean: float) -> Numbers:
    """The log-likelihood that is lost by forcing the mean score to be `mean`."""
    gaps = np.linspace(0, 1, counts.shape[-1]) - mean
    low, high = (np.full((*counts.shape[:-1], 1), -1 / gap) for gap in (gaps[-1], gaps[0]))
    for _ in range(48):
        middle = (low + high) / 2
        is_too_low = (counts * gaps / (1 + middle * gaps)).sum(axis=-1, keepdims=True) > 0
        low, high = np.where(is_too_low, middle, low), np.where(is_too_low, high, middle)
    return (counts * np.log1p((low + high) / 2 * gaps)).sum(axis=-1)


@dataclass(frozen=True)
class Sprt:
    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05

    @property
    def bounds(self) -> tuple[float, float]:
        """Wald's: at or under the first the verdict is H0, at or over the second H1."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def log_likelihood_ratio(self, scores: Numbers) -> Numbers:
        counts = np.maximum(scores, UNSEEN)
        return _misfit(counts, expected_score(self.elo0)) - _misfit(counts, expected_score(self.elo1))

    def verdict(self, ratio: float) -> str | None:
        lower, upper = self.bounds
        return "H0" if ratio <= lower else "H1" if ratio >= upper else None
