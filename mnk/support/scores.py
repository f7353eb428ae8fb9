"""The interval of a share, and of a mean score with a draw as half a point."""

from dataclasses import dataclass

import numpy as np

from mnk.support.arrays import Numbers
from mnk.support.beta import quantile


def clopper_pearson(counts: Numbers, trials: Numbers | float, risk: float) -> tuple[Numbers, Numbers]:
    """The exact binomial interval with `risk` at each end. Counts of pairs may be halves."""
    misses = trials - counts
    low = np.where(counts > 0, quantile(np.maximum(counts, 0.5), misses + 1, risk, is_upper=False), 0.0)
    high = np.where(misses > 0, quantile(counts + 1, np.maximum(misses, 0.5), risk, is_upper=True), 1.0)
    return low, high


@dataclass(frozen=True)
class Score:
    mean: float
    low: float
    high: float
    variance: float  # of `mean`


def score_of(counts: Numbers, confidence: float) -> Score:
    """The mean score and its interval, from the counts of independent trials by score, lowest first.

    Draws narrow the spread, so the interval is the binomial one for the number of plain wins and losses that would be
    as precise. A win and a loss are added to the spread.
    """
    points, trials = np.linspace(0, 1, len(counts)), float(counts.sum())
    mean, padded = float(counts @ points / trials), counts + np.isin(points, (0, 1))
    centre = padded @ points / padded.sum()
    spread = padded @ (points - centre) ** 2 / padded.sum()
    worth = trials * centre * (1 - centre) / spread
    low, high = clopper_pearson(np.array(mean * worth), worth, (1 - confidence) / 2)
    return Score(mean, float(low), float(high), float(spread / trials))
