"""Where a batch ends, and what its tally holds."""

import pytest

from mnk.agents.registry import parse_agent
from mnk.arena.scenario import Scenario
from mnk.rules.board import as_board
from tests.helpers import play_games


def first_free(state, rng):
    return state.legal_moves[0]


def scenario(**settings):
    return Scenario(as_board("3x3x3"), parse_agent(first_free), parse_agent("ai0"), **settings)


@pytest.mark.parametrize(("opening_moves", "games"), [(0, 1), (2, 2)])
def test_without_time_a_batch_is_one_game_or_one_whole_pair(opening_moves, games):
    batch = play_games(scenario(opening_moves=opening_moves), 10, 50, seconds=0)
    assert (batch.stop, batch.tally.games) == (10 + games, games)


@pytest.mark.parametrize(
    ("varies", "opening_moves", "are_told_apart"), [(False, 0, True), (True, 0, False), (False, 2, False)]
)
def test_games_are_told_apart_only_where_nothing_varies_them(varies, opening_moves, are_told_apart):
    batch = play_games(scenario(varies=varies, opening_moves=opening_moves), 0, 10)
    assert bool(batch.tally.fingerprints) == are_told_apart
