"""Why a scenario stops, which of its games are evidence, and which are sure to count."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnk.arena.tally import tally_log
from mnk.rules.games import DRAW, FAULT, FIRST, MOVES, OUTCOME, A, B, FaultKind
from pipeline.stats.precision import Precision
from pipeline.stats.sprt import Sprt
from pipeline.stats.stopping import REPEATS_STOP_AFTER, StoppingRule

TEST = Sprt(0, 100)


def tally_of(outcomes, fault=0, counts_distinct=False):
    """Games without moves, which the sides start in turn."""
    log = np.zeros((len(outcomes), MOVES + 9), np.int16)
    log[:, FIRST], log[:, OUTCOME], log[:, FAULT] = np.arange(len(log)) % 2, outcomes, fault
    return tally_log(log, 0, False, [], counts_distinct)


def reason(rule, tally):
    return rule.stop_reason(tally, rule.ratio(tally))


@pytest.mark.parametrize(("ratio", "verdict"), [(-2.95, "H0"), (-2.94, None), (2.94, None), (2.95, "H1")])
def test_a_verdict_comes_past_walds_bounds(ratio, verdict):
    assert TEST.verdict(ratio) == verdict


def test_a_number_of_games_is_played_in_full_even_if_fewer_would_do():
    tally = tally_of([A, B, DRAW] * 10_000)
    assert reason(StoppingRule(None, None, Precision()), tally) == "precision"
    assert reason(StoppingRule(40_000, None, Precision()), tally) is None
    assert reason(StoppingRule(30_000, None, Precision()), tally) == "games"


def test_forfeits_alone_end_a_scenario_early_except_in_a_tournament():
    early, whole = (tally_of([B] * games, FaultKind.EXCEPTION) for games in (16, 20))
    assert reason(StoppingRule(20, None, Precision()), early) == "failed"
    tournament = StoppingRule(20, None, Precision(), plays_all=True)
    assert (reason(tournament, early), reason(tournament, whole)) == (None, "failed")


def test_two_games_that_repeat_count_as_two_and_give_no_verdict():
    rule = StoppingRule(None, TEST, Precision(), varies=False)
    few, many = (tally_of([A] * games, counts_distinct=True) for games in (54, REPEATS_STOP_AFTER))
    assert rule.evidence(few).tolist() == rule.evidence(many).tolist() == [2, 0, 0]
    assert (rule.ratio(few), reason(rule, few), reason(rule, many)) == (None, None, "decided")


@settings(max_examples=12)
@given(st.lists(st.sampled_from([A, B, DRAW]), max_size=8), st.sampled_from([None, TEST]))
def test_games_are_sure_to_count_only_as_far_as_no_run_of_results_could_end_the_scenario(begun, sprt):
    rule = StoppingRule(None, sprt, Precision())
    begun = [A, B, *begun]
    sure, games = rule.sure_to_count(tally_of(begun)), len(begun)
    while (games := rule.next_checkpoint(games)) < sure:
        for results in ([A], [B], [DRAW], [A, B, DRAW]):
            assert reason(rule, tally_of((begun + results * games)[:games])) is None
    assert games == sure
    if sprt:
        assert any(reason(rule, tally_of((begun + [result] * sure)[:sure])) for result in (A, B, DRAW))
