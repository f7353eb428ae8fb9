"""Scores as Elo, and which of them can be told apart."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from mnk.support.arrays import Numbers
from mnk.support.scores import Score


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
