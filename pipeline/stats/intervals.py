"""Clopper–Pearson intervals for a scenario's three outcomes. Counts may be arrays whose last axis is the outcome."""

import numpy as np
from scipy.special import betaincinv, ndtri

OUTCOMES = 3


def tail(confidence: float) -> float:
    """The risk at each end of each interval, such that all three hold together with `confidence` (Bonferroni)."""
    return (1 - confidence) / OUTCOMES / 2


def z_score(confidence: float) -> float:
    return float(-ndtri(tail(confidence)))


def clopper_pearson(counts: np.ndarray, trials: np.ndarray | float, risk: float) -> tuple[np.ndarray, np.ndarray]:
    """The exact binomial interval with `risk` at each end. Counts of pairs may be halves."""
    misses = trials - counts
    low = np.where(counts > 0, betaincinv(np.maximum(counts, 0.5), misses + 1, risk), 0.0)
    high = np.where(misses > 0, betaincinv(counts + 1, np.maximum(misses, 0.5), 1 - risk), 1.0)
    return low, high


def intervals(counts: np.ndarray, confidence: float) -> tuple[np.ndarray, np.ndarray]:
    return clopper_pearson(counts, counts.sum(axis=-1, keepdims=True), tail(confidence))


def relative_error(estimate: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How far the estimate may be from a value in its interval, as a share of that value. Infinite if never seen."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(low > 0, np.maximum(estimate / low - 1, 1 - estimate / high), np.inf)


def covers(low: np.ndarray, high: np.ndarray, truth: np.ndarray) -> bool:
    rounding = 1e-12
    return bool(((low - rounding <= truth) & (truth <= high + rounding)).all())


def is_beyond_chance(counts: np.ndarray, truth: np.ndarray) -> bool:
    """Whether `counts` are so far from `truth` that chance does it less than once in ten million scenarios."""
    return not covers(*intervals(counts, 1 - 1e-7), truth)
