import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks import coverage, tournaments
from mnk.arena.tally import tally_log
from mnk.rules.games import FIRST, MOVES, OUTCOME
from mnk.support.scores import score_of
from pipeline.stats.intervals import intervals, is_beyond_chance
from pipeline.stats.precision import Precision
from pipeline.stats.ratings import Pairing, rate
from pipeline.stats.scores import elo_of, rivals_of_best
from pipeline.stats.sprt import Sprt, game_scores, pair_scores
from pipeline.stats.stopping import LADDER, StoppingRule

COUNTS = st.lists(st.integers(0, 10**6), min_size=3, max_size=3).filter(any).map(np.array)
UNPAIRED = np.zeros((3, 3))


def test_the_ladder():
    assert LADDER[:8] == (16, 20, 26, 34, 44, 56, 70, 88)


@given(COUNTS)
def test_intervals_are_clopper_pearson_at_a_third_of_the_risk(counts):
    for count, low, high in zip(counts, *intervals(counts, 0.95), strict=True):
        assert (low, high) == pytest.approx(
            tuple(binomtest(count, counts.sum()).proportion_ci(1 - 0.05 / 3)), rel=1e-6, abs=1e-11
        )


def beta_tail(a, b, end, is_upper):
    """The share of a beta distribution beyond `end`, by quadrature in 40 digits."""
    with mpmath.workdps(40):
        a, b, end = map(mpmath.mpf, (a, b, end))
        scale = mpmath.loggamma(a + b) - mpmath.loggamma(a) - mpmath.loggamma(b)
        spread = mpmath.sqrt(a * b / (a + b + 1)) / (a + b) * (1 if is_upper else -1)
        points = sorted({min(max(end + steps * spread, 0), 1) for steps in (0, 1, 4, 16, 64)})
        return float(mpmath.quad(lambda x: mpmath.exp(scale) * x ** (a - 1) * (1 - x) ** (b - 1), points))


@pytest.mark.parametrize("games", [10**power for power in (1, 3, 5, 6, 9, 11, 13, 15)])
def test_intervals_hold_at_every_magnitude(games):
    for count in (count for count in (1, 7, 499, 500, 1000, 10**6, games // 3) if count < games):
        low, high = (float(ends[0]) for ends in intervals(np.array([count, games - count, 0]), 0.95))
        tails = beta_tail(count, games - count + 1, low, False), beta_tail(count + 1, games - count, high, True)
        assert tails == pytest.approx((0.05 / 6, 0.05 / 6), rel=1e-4)
        mirrored = [float(ends[1]) for ends in intervals(np.array([count, games - count, 0]), 0.95)]
        assert mirrored == pytest.approx([1 - high, 1 - low], abs=1e-6 * (high - low) + 3e-16)


@pytest.mark.parametrize("chances", [(0.5, 0, 0.5), (0.1, 0.8, 0.1), (0.01, 0.04, 0.95)])
def test_a_scores_interval_covers(chances):
    scores = [score_of(counts, 0.95) for counts in np.random.default_rng(0).multinomial(60, chances, 600)]
    assert np.mean([score.low <= chances[1] / 2 + chances[2] <= score.high for score in scores]) > 0.935


def test_only_those_near_the_best_are_its_rivals():
    assert rivals_of_best([0.3, 0.6, 0.58], np.diag([0.02**2] * 3), 0.95) == (1, [2])


def test_each_way_to_be_done():
    assert Precision().is_met(np.array([2600, 50_000, 50_000]))
    assert not Precision().is_met(np.array([2200, 50_000, 50_000]))
    assert Precision().is_met(np.array([0, 0, 48_000]))
    assert not Precision().is_met(np.array([0, 0, 47_000]))
    assert Precision(absolute=0.05).is_met(np.array([1, 300, 300]))
    assert not Precision(absolute=0.04).is_met(np.array([1, 300, 300]))


@pytest.mark.parametrize("share", [1e-4, 0.01, 0.3])
def test_the_count_needed_is_the_least_that_the_rule_accepts(share):
    needed, shares = Precision().count_needed(share), np.array([share, 0.35, 0.65 - share])
    assert [bool(Precision().is_met(shares * count / share)) for count in (needed - 1, needed)] == [False, True]
    assert needed == pytest.approx(2450 * (1 - share), rel=0.03)


def test_a_count_that_no_run_reaches_is_not_named():
    assert Precision(relative=1e-9).count_needed(0.1) is None


def test_the_rule_delivers_what_it_promises():
    within, covered, _ = coverage.repeat_rule(np.array([0.56, 0.015, 0.425]), 1500, np.random.default_rng(0))
    assert within > 0.97
    assert covered > 0.94


def test_only_a_gross_error_is_beyond_chance():
    assert not is_beyond_chance(np.array([5150, 4850, 0]), np.array([0.5, 0.5, 0]))
    assert is_beyond_chance(np.array([5400, 4600, 0]), np.array([0.5, 0.5, 0]))
    assert is_beyond_chance(np.array([5000, 4999, 1]), np.array([0.5, 0.5, 0]))


def test_the_ratio_is_in_logistic_elo():
    assert Sprt(0, 5).log_likelihood_ratio(game_scores(np.array([880, 759, 1863]))) == pytest.approx(2.95, abs=0.005)


def test_a_lopsided_score_has_a_verdict_and_a_finite_rating():
    assert Sprt(0, 5).verdict(Sprt(0, 5).log_likelihood_ratio(game_scores(np.array([1, 292, 3])))) == "H0"
    rating = rate([Pairing("new", "old", np.array([[1, 146, 1], [0, 146, 2]]), UNPAIRED)], "old", 0.95)[0]["new"]
    assert -1300 < rating.low < rating.elo < rating.high < -600


@given(COUNTS)
def test_the_ratio_is_finite_and_mirrors_with_the_sides(counts):
    ratio = Sprt(-3, 8).log_likelihood_ratio(counts)
    assert math.isfinite(ratio)
    assert Sprt(-8, 3).log_likelihood_ratio(counts[::-1]) == pytest.approx(-ratio, rel=1e-6, abs=1e-6)


def test_pairs_are_scored_by_both_games():
    assert pair_scores(np.array([[1, 10, 100], [1000, 2, 20], [200, 2000, 3]])).tolist() == [2, 2020, 1013, 300, 1]


def test_a_rating_is_logistic_elo_with_the_first_move_set_apart():
    def games(elo):
        score = 1 / (1 + 10 ** (-elo / 400))
        return [(score - 0.1) * 1e6, (0.9 - score) * 1e6, 0.2e6]

    ratings, advantage = rate([Pairing("a", "b", np.array([games(100 + 60), games(100 - 60)]), UNPAIRED)], "b", 0.95)
    assert (ratings["a"].elo, ratings["b"].elo, advantage.elo) == pytest.approx((100, 0, 60), abs=0.01)


@given(st.lists(st.lists(st.sampled_from([0, 0, 1, 50, 10**9]), min_size=6, max_size=6), min_size=3, max_size=3))
def test_ratings_are_always_finite(tables):
    pairings = [
        Pairing(*names, np.reshape(table, (2, 3)), UNPAIRED)
        for names, table in zip(["ab", "bc", "ca"], tables, strict=True)
    ]
    for rating in rate(pairings, "a", 0.95)[0].values():
        assert rating.low <= rating.elo <= rating.high
        assert abs(rating.elo) < 20_000


@pytest.mark.parametrize("is_paired", [False, True])
def test_rating_intervals_cover_and_the_test_keeps_its_error_rates(is_paired):
    rng = np.random.default_rng(0)
    assert 0.92 < tournaments.rating_coverage([0, 80, 200], 200, 0.3, is_paired, 400, rng) < 0.98
    assert tournaments.wrong_verdicts(Sprt(0, 20), "H0", 0.3, is_paired, 1000, rng)[0] < 0.06
    assert tournaments.wrong_verdicts(Sprt(0, 20), "H1", 0.3, is_paired, 1000, rng)[0] < 0.06


def test_a_score_of_all_or_nothing_has_no_finite_elo():
    assert [elo_of(score) for score in (0, 0.5, 10 / 11, 1)] == pytest.approx([-math.inf, 0, 400, math.inf])


@pytest.mark.parametrize(("count", "z"), [(2, 1.960), (3, 1.960), (6, 2.326)])
def test_the_best_is_told_from_each_rival_with_a_share_of_the_risk(count, z):
    others = [-99.0] * (count - 2)
    for gap, rivals in ((z - 0.01, [1]), (z + 0.01, [])):
        assert rivals_of_best([0, -gap, *others], np.eye(count) / 2, 0.95) == (0, rivals)


def test_an_even_match_has_the_binomial_interval_and_a_fixed_opponent_passes_on_its_rating():
    even = np.array([[5000, 5000, 0]] * 2)
    margin = 1.96 * 400 / math.log(10) * 2 / math.sqrt(20_000)
    for pairing in (Pairing("a", "b", even, UNPAIRED), Pairing("b", "a", even, UNPAIRED)):
        ratings, advantage = rate([pairing], "anchor", 0.95, {"b": 300})
        assert (ratings["a"].low, ratings["a"].high) == pytest.approx((300 - margin, 300 + margin), abs=0.02)
        assert advantage.elo == pytest.approx(0, abs=0.01)


def test_an_unbeaten_players_rating_is_held_by_a_quarter_of_a_game():
    ratings, _ = rate([Pairing("a", "b", np.array([[10, 0, 0]] * 2), UNPAIRED)], "b", 0.95)
    assert (ratings["a"].elo, ratings["a"].high) == pytest.approx((400 * math.log10(10.25 / 0.25), math.inf))


def test_the_criteria_of_several_scenarios_are_each_ones_own():
    counts = np.array([[50_000, 30_000, 20_000], [50, 30, 20]])
    assert Precision().is_met(counts).tolist() == [True, False]


@pytest.mark.parametrize("shares", [[0.5, 0.3, 0.2], [0.9, 0.09, 0.01], [0.5, 0.5, 0]])
def test_the_forecast_of_trials_is_near_those_that_the_rule_takes(shares):
    precision, shares = Precision(), np.array(shares)
    needed = precision.trials_needed(1000 * shares if shares.all() else 100_000 * shares)
    assert precision.is_met(1.2 * needed * shares) and not precision.is_met(0.8 * needed * shares)


def test_a_book_is_played_once_from_each_side_unless_games_are_given():
    def after(games):
        log = np.zeros((games, MOVES + 9), np.int16)
        log[:, FIRST], log[:, OUTCOME] = np.arange(games) % 2, np.arange(games) % 3
        return tally_log(log, 0, True, [])

    by_book, by_games = (StoppingRule(games, None, Precision(), book_size=10) for games in (None, 40))
    assert [by_book.stop_reason(after(games), None) for games in (16, 20)] == [None, "book"]
    assert [by_games.stop_reason(after(games), None) for games in (20, 40)] == [None, "games"]
    assert by_games.evidence(after(40)).sum() == by_book.evidence(after(20)).sum() == 10
