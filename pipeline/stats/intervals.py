"""Clopper–Pearson intervals for a scenario's three outcomes. Counts may be arrays whose last axis is the outcome."""

import numpy as np
from scipy.special import ndtri

from mnk.support.arrays import Numbers
from pipeline.stats.beta import quantile

OUTCOMES = 3


def tail(confidence: float) -> float:
    """The risk at each end of each interval, such that all three hold together with `confidence` (Bonferroni)."""
    return (1 - confidence) / OUTCOMES / 2


def z_score(confidence: float) -> float:
    return float(-ndtri(tail(confidence)))


def clopper_pearson(counts: Numbers, trials: Numbers | float, risk: float) -> tuple[Numbers, Numbers]:
    """The exact binomial interval with `risk` at each end. Counts of pairs may be halves."""
    misses = trials - counts
    low = np.where(counts > 0, quantile(np.maximum(counts, 0.5), misses + 1, risk, is_upper=False), 0.0)
    high = np.where(misses > 0, quantile(counts + 1, np.maximum(misses, 0.5), risk, is_upper=True), 1.0)
    return low, high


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
