"""A side's mean score, with a draw as half a point, and what can be told apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from mnk.support.arrays import Numbers
from pipeline.stats.intervals import clopper_pearson


@dataclass(frozen=True)
class Score:
    mean: float
    low: float
    high: float
    variance: float  # of `mean`


def score_of(counts: Numbers, confidence: float) -> Score:
    """From independent trials by their score, lowest first. Draws narrow the spread, so the interval is the binomial
    one for the number of plain wins and losses that would be as precise. A win and a loss are added to the spread."""
    points, trials = np.linspace(0, 1, len(counts)), float(counts.sum())
    mean, padded = float(counts @ points / trials), counts + np.isin(points, (0, 1))
    centre = padded @ points / padded.sum()
    spread = padded @ (points - centre) ** 2 / padded.sum()
    worth = trials * centre * (1 - centre) / spread
    low, high = clopper_pearson(np.array(mean * worth), worth, (1 - confidence) / 2)
    return Score(mean, float(low), float(high), float(spread / trials))


def elo_of(score: float) -> float:
    return math.copysign(math.inf, score - 0.5) if score in (0, 1) else 400 * math.log10(score / (1 - score))


def rivals_of_best(values: Sequence[float], covariance: Numbers, confidence: float) -> tuple[int, list[int]]:
    """The highest, and the others that cannot be told from it. The truly best is among them with `confidence`: it is
    compared with each of the rest, and each comparison gets its share of the risk (Gupta's subset selection)."""
    best, z = int(np.argmax(values)), -ndtri((1 - confidence) / max(len(values) - 1, 2))
    margins = z * np.sqrt(np.maximum(np.diag(covariance) + covariance[best, best] - 2 * covariance[best], 0))
    return best, [
        index for index, value in enumerate(values) if index != best and values[best] - value <= margins[index]
    ]


def difference(later: Score, earlier: Score) -> tuple[float, float, float]:
    """Of two independent scores, with its interval, which is put together from theirs (Newcombe's method)."""
    gap = later.mean - earlier.mean
    below = math.hypot(later.mean - later.low, earlier.high - earlier.mean)
    above = math.hypot(later.high - later.mean, earlier.mean - earlier.low)
    return gap, gap - below, gap + above
