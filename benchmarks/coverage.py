"""How often intervals hold: for the stopping rule on the standard study, and for real agents without chance."""

import tempfile
from pathlib import Path

import numpy as np

import mnk
from benchmarks.tools import print_table
from mnk.players import pool
from mnk.support.scores import Score, score_of
from pipeline.stats.intervals import intervals
from pipeline.stats.margins import Estimate, ScoreTarget, total
from pipeline.stats.precision import Precision
from pipeline.stats.scores import difference
from pipeline.stats.sprt import pair_scores
from pipeline.stats.stopping import LADDER

RUNS, SEEDS, GAMES = 10_000, 200, 100
BOTS = """
import random
own = random.Random(42)
def urgent(state):
    return state.winning_moves(state.to_move) or state.winning_moves(state.waiting) or state.legal_moves
def central(state, rng):
    return min(urgent(state), key=lambda move: abs(move[1] - 3))
def low(state, rng):
    return max(urgent(state))
def seeded(state, rng):
    return own.choice(urgent(state))
"""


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


def cover_without_chance(a: str, b: str) -> list[str]:
    """Each run has fresh processes, in which a generator of the agent's own starts again."""

    def score(seed: int, games: int) -> Score:
        pool.close()
        return score_of(pair_scores(mnk.simulate("connect4", a, b, games, seed).pairs), 0.95)

    truth = score(SEEDS, 2 * 2 * 4263).mean  # every opening, twice
    covered = np.mean([(found := score(seed, GAMES)).low <= truth <= found.high for seed in range(SEEDS)])
    return [f"{a.rpartition(':')[2]} against {b.rpartition(':')[2]}", f"{truth:.1%}", f"{covered:.1%}"]


def cover_between_runs(rng: np.random.Generator) -> list[str]:
    """Runs of 20 to 2,000 games. Those that are pooled have different seeds, since others share their games."""
    pooled, compared = [], []
    for _ in range(RUNS):
        truths, games = rng.dirichlet([1, 1, 1], 2), np.round(20 * 100 ** rng.random(2)).astype(int)
        means = truths @ [0, 0.5, 1]
        both = score_of(rng.multinomial(games[0], truths[0]) + rng.multinomial(games[1], truths[0]), 0.95)
        _, low, high = difference(*(score_of(counts, 0.95) for counts in rng.multinomial(games, truths)))
        pooled.append(both.low <= means[0] <= both.high)
        compared.append(low <= means[0] - means[1] <= high)
    return [f"{np.mean(pooled):.1%}", f"{np.mean(compared):.1%}"]


def cover_grades(rng: np.random.Generator, runs: int = 1000) -> list[str]:
    """Grades of two scores, each played until its share of a margin of 3 points; plain, and against a reference."""

    def played(odds: np.ndarray, target: ScoreTarget) -> Estimate:
        trials = np.zeros(3, np.int64)
        while (games := target.next_look(trials.tolist())) > trials.sum():
            trials += rng.multinomial(games - trials.sum(), odds)
        return Estimate.of_trials(trials.tolist())

    found = []
    for is_relative in (False, True):
        target, covered = ScoreTarget(3 / 2**0.5 / 30, is_relative), 0
        for _ in range(runs):
            parts, truth = [], 0.0
            for odds, references in zip(rng.dirichlet([1, 0.5, 1], 2), rng.dirichlet([1, 0.5, 4], 2), strict=True):
                share, mean = played(odds, target), odds @ [0, 0.5, 1]
                if is_relative:
                    share, mean = share.share_of(played(references, target)), min(mean / (references @ [0, 0.5, 1]), 1)
                parts.append(share.times(30))
                truth += 30 * mean
            covered += total(parts).low - 1e-9 <= truth <= total(parts).high + 1e-9
        found.append(f"{covered / runs:.1%}")
    return found


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for board in ("3x3x3", "4x4x4", "4x3x3"):
        for a, b in (("ai1", "ai0"), ("ai2", "ai0"), ("ai2", "ai1")):
            odds = mnk.exact_odds(board, a, b)
            within, covered, games = repeat_rule(np.array([odds.a, odds.b, odds.draw]), RUNS, rng)
            rows.append([f"{board} {a}-vs-{b}", f"{games:,.0f}", f"{within:.1%}", f"{covered:.1%}"])
    print_table(["scenario", "mean games", "all three within 5%", "all three intervals cover"], rows)
    print_table(["a pooled score covers", "a difference covers"], [cover_between_runs(rng)])
    print_table(["a grade covers", "with a reference"], [cover_grades(rng)])
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "bots.py")).write_text(BOTS)
        rows = [cover_without_chance(f"{path}:{a}", f"{path}:{b}") for a, b in (("central", "low"), ("seeded", "low"))]
    print_table(["agents", "true score", "its interval covers"], rows)


if __name__ == "__main__":
    main()
