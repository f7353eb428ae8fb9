"""Measures the ratings' coverage and the sequential test's error rates on games drawn from known strengths."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from benchmarks.tools import print_table
from pipeline.stats.ratings import Pairing, rate
from pipeline.stats.sprt import Sprt, expected_score, game_scores, pair_scores
from pipeline.stats.stopping import FINE_LADDER

ADVANTAGE = 100  # Elo for moving first, in the ratings' games
SWING = 0.7  # an opening moves the score this share of the way to certainty, for one side or the other
RUNS = 10_000


def outcome_chances(score: float, drawish: float) -> np.ndarray:
    """A's win, B's win and a draw, which takes `drawish` of all that the score allows."""
    draw = 2 * drawish * min(score, 1 - score)
    return np.array([score - draw / 2, 1 - score - draw / 2, draw])


def pair_chances(first: float, second: float, drawish: float) -> np.ndarray:
    """[outcome when A starts, when B starts], given A's mean scores there, over openings that favour X or O."""
    swing = SWING * min(first, second, 1 - first, 1 - second)
    games = [(outcome_chances(first + s, drawish), outcome_chances(second - s, drawish)) for s in (swing, -swing)]
    return np.mean([np.outer(*both) for both in games], axis=0)


def _pairing(
    a: int, b: int, lead: float, games: int, drawish: float, is_paired: bool, rng: np.random.Generator
) -> Pairing:
    scores = expected_score(lead + ADVANTAGE), expected_score(lead - ADVANTAGE)
    if is_paired:
        pairs = rng.multinomial(games // 2, pair_chances(*scores, drawish).ravel()).reshape(3, 3)
        return Pairing(str(a), str(b), np.array([pairs.sum(axis=1), pairs.sum(axis=0)]), pairs)
    chances = np.concatenate([outcome_chances(score, drawish) for score in scores]) / 2
    return Pairing(str(a), str(b), rng.multinomial(games, chances).reshape(2, 3), np.zeros((3, 3)))


def rating_coverage(
    elos: Sequence[float], games: int, drawish: float, is_paired: bool, runs: int, rng: np.random.Generator
) -> float:
    """The share of intervals that hold the true lead over the first player."""
    covered, meetings = [], list(itertools.combinations(range(len(elos)), 2))
    for _ in range(runs):
        pairings = [_pairing(a, b, elos[a] - elos[b], games, drawish, is_paired, rng) for a, b in meetings]
        ratings, _ = rate(pairings, "0", 0.95)
        covered += [ratings[str(i)].low <= elos[i] - elos[0] <= ratings[str(i)].high for i in range(1, len(elos))]
    return float(np.mean(covered))


def wrong_verdicts(
    test: Sprt,
    truth: str,
    drawish: float,
    is_paired: bool,
    runs: int,
    rng: np.random.Generator,
    looks: Iterable[int] = FINE_LADDER,
) -> tuple[float, float]:
    """The share of wrong verdicts when the lead is exactly that of hypothesis `truth`, and the mean games."""
    score = expected_score(test.elo0 if truth == "H0" else test.elo1)
    chances = (
        pair_scores(pair_chances(score, score, drawish)) if is_paired else game_scores(outcome_chances(score, drawish))
    )
    counts, games = np.zeros((runs, len(chances))), 0
    wrong = total = 0
    for checkpoint in looks:
        counts += rng.multinomial((checkpoint - games) // (1 + is_paired), chances, len(counts))
        verdicts = [test.verdict(ratio) for ratio in test.log_likelihood_ratio(counts)]
        wrong += sum(verdict not in (truth, None) for verdict in verdicts)
        total += checkpoint * sum(verdict is not None for verdict in verdicts)
        counts, games = counts[[verdict is None for verdict in verdicts]], checkpoint
        if not len(counts):
            break
    return wrong / runs, total / runs


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    fields = ([0, 50, 100, 200], 40), ([0, 50, 100, 200], 400), ([0, 400, 800, 1200], 400)
    for (elos, games), drawish in itertools.product(fields, (0.0, 0.6)):
        shares = [rating_coverage(elos, games, drawish, is_paired, RUNS // 2, rng) for is_paired in (False, True)]
        rows.append([", ".join(map(str, elos)), str(games), f"{drawish:.0%}", *(f"{share:.1%}" for share in shares)])
    print_table(["true ratings", "games a pairing", "draws between equals", "coverage", "with openings"], rows)
    rows = []
    for test, drawish, is_paired in itertools.product((Sprt(0, 20), Sprt(0, 100)), (0.0, 0.6), (False, True)):
        (false_h1, mean_games), (false_h0, _) = (
            wrong_verdicts(test, h, drawish, is_paired, RUNS, rng) for h in ("H0", "H1")
        )
        _, least = wrong_verdicts(test, "H0", drawish, is_paired, RUNS // 2, rng, itertools.count(FINE_LADDER[0], 2))
        setting = [f"{test.elo0:g}, {test.elo1:g}", f"{drawish:.0%}", "yes" if is_paired else "no"]
        rows.append([*setting, f"{false_h1:.1%}", f"{false_h0:.1%}", f"{mean_games:,.0f}", f"{mean_games / least:.2f}"])
    print_table(
        [
            "bounds",
            "draws between equals",
            "openings",
            "wrong H1",
            "wrong H0",
            "mean games at H0",
            "against a look after every pair",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
