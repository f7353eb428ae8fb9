"""Repeats the stopping rule on counts drawn from the standard study's true probabilities."""

import numpy as np

import mnk
from benchmarks.tools import print_table
from pipeline.stats.intervals import intervals
from pipeline.stats.precision import Precision
from pipeline.stats.stopping import LADDER

RUNS = 10_000


def repeat_rule(truth: np.ndarray, runs: int, rng: np.random.Generator) -> tuple[float, float, float]:
    """The shares of runs with all three estimates within the goal and all three intervals right, and the mean games."""
    precision, counts = Precision(), np.zeros((runs, 3), np.int64)
    playing, games = np.arange(runs), 0
    for checkpoint in LADDER:
        counts[playing] += rng.multinomial(checkpoint - games, truth, len(playing))
        playing, games = playing[~precision.is_met(counts[playing])], checkpoint
        if not len(playing):
            break
    low, high = intervals(counts, precision.confidence)
    errors = np.abs(counts / counts.sum(axis=1, keepdims=True) / truth - 1)
    within, covered = (errors <= precision.relative).all(axis=1), ((low <= truth) & (truth <= high)).all(axis=1)
    return within.mean(), covered.mean(), counts.sum(axis=1).mean()


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for board in ("3x3x3", "4x4x4", "4x3x3"):
        for a, b in (("ai1", "ai0"), ("ai2", "ai0"), ("ai2", "ai1")):
            odds = mnk.exact_odds(board, a, b)
            within, covered, games = repeat_rule(np.array([odds.a, odds.b, odds.draw]), RUNS, rng)
            rows.append([f"{board} {a}-vs-{b}", f"{games:,.0f}", f"{within:.1%}", f"{covered:.1%}"])
    print_table(["scenario", "mean games", "all three within 5%", "all three intervals cover"], rows)


if __name__ == "__main__":
    main()
