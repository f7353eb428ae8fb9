"""Intervals that are put together from others, and the games that bring a score within a margin."""

from types import SimpleNamespace

import pytest

from pipeline.stats.margins import FIRST_GAMES, MOST_GAMES, Estimate, ScoreTarget, total
from pipeline.stats.scores import difference


def test_a_difference_has_newcombes_published_interval():
    """His example of 56/70 against 48/80, from Wilson's interval of each."""
    later = SimpleNamespace(mean=0.8, low=0.6918, high=0.8770)
    earlier = SimpleNamespace(mean=0.6, low=0.4905, high=0.7004)
    assert difference(later, earlier) == pytest.approx((0.2, 0.0524, 0.3339), abs=2e-4)


def test_the_margins_of_a_sum_add_in_squares():
    assert total([Estimate(10, 7, 15), Estimate(20, 16, 32), Estimate.exact(1)]) == pytest.approx((31, 26, 44))


def test_a_share_of_a_reference_is_as_unsure_as_both_and_at_most_all():
    reference = Estimate(0.8, 0.56, 0.88)
    assert Estimate(0.4, 0.37, 0.45).share_of(reference) == pytest.approx((0.5, 0.4375, 0.6625))
    assert Estimate(0.95, 0.9, 1.0).share_of(reference) == (1, 1, 1)


@pytest.mark.parametrize(("is_relative", "games_needed"), [(False, 384), (True, 3073)])
def test_even_games_go_on_until_the_margin_is_met_or_the_most_are_played(is_relative, games_needed):
    target = ScoreTarget(0.05, is_relative)
    assert target.next_look([0, 0, 0]) == FIRST_GAMES
    foreseen = target.games_foreseen([10, 0, 10])
    assert min(games_needed, MOST_GAMES) <= foreseen <= min(1.3 * games_needed, MOST_GAMES)
    assert target.next_look([foreseen / 2, 0, foreseen / 2]) == foreseen
