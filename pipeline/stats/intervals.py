"""Clopper–Pearson intervals for a scenario's three outcomes. Counts may be arrays whose last axis is the outcome."""

import numpy as np
from scipy.special import ndtri

from mnk.support.arrays import Numbers
from mnk.support.scores import clopper_pearson

OUTCOMES = 3


def tail(confidence: float) -> float:
    """The risk at each end of each interval, such that all three hold together with `confidence` (Bonferroni)."""
    return (1 - confidence) / OUTCOMES / 2


def z_score(confidence: float) -> float:
    return float(-ndtri(tail(confidence)))


def intervals(counts: Numbers, confidence: float) -> tuple[Numbers, Numbers]:
    return clopper_pearson(counts, counts.sum(axis=-1, keepdims=True), tail(confidence))


def relative_error(estimate: Numbers, low: Numbers, high: Numbers) -> Numbers:
    """How far the estimate may be from a value in its interval, as a share of that value. Infinite if never seen."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(low > 0, np.maximum(estimate / low - 1, 1 - estimate / high), np.inf)


def covers(low: Numbers, high: Numbers, truth: Numbers) -> bool:
    rounding = 1e-12
    return bool(((low - rounding <= truth) & (truth <= high + rounding)).all())


def is_beyond_chance(counts: Numbers, truth: Numbers) -> bool:
    """Whether `counts` are so far from `truth` that chance does it less than once in ten million scenarios."""
    return not covers(*intervals(counts, 1 - 1e-7), truth)
