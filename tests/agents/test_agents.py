import dataclasses
import functools
import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings

import mnk
from mnk import Board
from mnk.agents.alphabeta import AlphaBeta
from mnk.agents.base import setting
from mnk.agents.registry import parse_agent
from mnk.arena.scenario import Scenario
from mnk.rules.board import State
from mnk.rules.games import Game
from mnk.search import mcts
from mnk.search.balance import balanced_opening
from mnk.search.deepening import TIMED
from mnk.search.expert import Expert
from pipeline.stats.intervals import is_beyond_chance
from tests.helpers import boards, play_games, states
from tests.oracle import best_score, move_scores, sign


@settings(max_examples=60)
@given(states(boards(4, 4), most_free=8))
def test_perfect_picks_from_exactly_the_moves_that_keep_the_value(state):
    scores, best, rng = move_scores(state), best_score(state), np.random.default_rng(0)
    agent = parse_agent("perfect")
    assert {agent.chooser(state.board)(state, rng) for _ in range(200)} == {
        move for move, score in scores.items() if sign(score) == sign(best)
    }
    assert scores[agent.for_people().chooser(state.board)(state, rng)] == best


@settings(max_examples=60)
@given(states(boards(4, 4), most_free=8))
def test_deep_search_keeps_the_value(state):
    for name in ("alphabeta:depth=9", "mcts"):
        move = parse_agent(name).chooser(state.board)(state, np.random.default_rng(0))
        assert sign(move_scores(state)[move]) == sign(best_score(state))


@pytest.mark.parametrize(("k", "text", "gap"), [(5, "XXX.XX/OO..OO", (0, 3)), (3, "XX.X/O..O", (0, 2))])
def test_ai2_blocks_the_gap_in_a_long_run(k, text, gap):
    assert parse_agent("ai2").candidates(Board(2, text.index("/"), k).parse(text)) == (gap,)


@pytest.mark.parametrize(("board", "b"), [("4x4x4", "ai2"), ("4x4x4", "ai0"), ("4x3x3", "ai1"), ("3x3x3", "perfect")])
def test_compiled_perfect_play_matches_its_exact_odds(board, b):
    tally, odds = mnk.simulate(board, "perfect", b, games=200_000), mnk.exact_odds(board, "perfect", b)
    assert not is_beyond_chance(tally.outcomes, np.array([odds.a, odds.b, odds.draw]))
    assert tally.wins_b == 0 or board == "4x3x3"


@pytest.mark.parametrize("opening", [0, 2])
def test_compiled_perfect_games_follow_the_plain_rules(opening):
    scenario = Scenario(Board(3, 3, 3), parse_agent("perfect"), parse_agent("ai2"), opening_moves=opening)
    for row in play_games(scenario, 0, 200, record=200).log:
        game = Game.from_row(0, row)
        states = game.states(scenario.board)
        for ply, (before, after) in list(enumerate(itertools.pairwise(states)))[opening:]:
            if game.first == ply & 1:
                assert sign(best_score(before)) == -sign(best_score(after))
            else:
                assert after.last_move in scenario.b.candidates(before)
        assert (states[-1].is_over, game.outcome) == (
            True,
            {"X": game.first, "O": 1 - game.first, None: 2}[states[-1].winner],
        )


@pytest.mark.parametrize(
    ("board", "a", "b", "games", "least"),
    [
        ("7x7x5", "heuristic", "ai2", 200, 0.95),
        ("9x9x5", "alphabeta", "heuristic", 30, 0.55),
        ("9x9x5", "mcts:simulations=5000", "heuristic", 16, 0.75),
        ("15x15x5", "expert:nodes=5000", "alphabeta", 16, 0.8),
        ("15x15x5-renju", "expert:nodes=5000", "heuristic", 16, 0.8),
        ("connect4", "level3", "level1", 100, 0.65),
        ("9x9x5-renju", "level6", "level3", 20, 0.7),
        ("connect4", "expert:nodes=5000", "alphabeta", 20, 0.6),
    ],
)
def test_stronger_agents_score_more(board, a, b, games, least):
    tally = mnk.simulate(board, a, b, games)
    assert (tally.wins_a + tally.draws / 2) / games >= least


def test_experts_style_for_the_clock_is_the_stronger_at_equal_nodes():
    board, rng, points = Board("gomoku"), np.random.default_rng(0), 0
    players = Expert(board, 5000, TIMED), Expert(board, 5000)
    for number, side in itertools.product(range(40), (0, 1)):
        state = functools.reduce(State.play_cell, balanced_opening(board, 5, 0, number), board.start())
        while not state.is_over:
            state = state.play(players[(state.ply + side) % 2].choose(state, rng))
        points += (state.ply + side) % 2 if state.winner else 0.5
    assert points > 44


def test_mcts_takes_no_shortened_move_list_for_a_proof():
    state = Board(6, 5, 4).parse(".O..X/...../...../....O/...../XX.O.")
    assert mnk.solve(state).value == 0
    assert mcts.search(state, 300_000, np.random.default_rng(0)).proof in (0, None)


def test_expert_resists_in_a_lost_position():
    state = Board("gomoku").parse("f8 a15 g8 o15 h6 o1 h7 a13 h8")
    row, col = parse_agent("expert:nodes=2000").chooser(state.board)(state, np.random.default_rng(0))
    assert 7 in (row, col)


@pytest.mark.parametrize(("columns", "value"), [("25445336", 1), ("55457661", 0), ("21634763", 1), ("53634742", 1)])
def test_expert_keeps_the_value_of_connect_four_even_if_its_search_guesses_badly(columns, value, monkeypatch):
    monkeypatch.setattr("mnk.search.expert.Expert.choose", lambda _, state, *__: state.legal_moves[-1])
    state = Board("connect4").parse(columns)
    move = parse_agent("expert").chooser(state.board)(state, np.random.default_rng(0))
    assert mnk.solve(state.play(move)).value == -value


def test_a_clock_limits_expert_unless_the_user_chose_its_nodes():
    timed, counted = parse_agent("expert:seconds=2h"), parse_agent("expert:nodes=500")
    assert (timed.is_reproducible, counted.is_reproducible, counted.on_clock(0.01)) == (False, True, counted)
    assert "seconds" not in counted.identity()
    state = Board("gomoku").parse("h8 i9 j7")
    assert timed.on_clock(0.01).chooser(state.board)(state, np.random.default_rng(0)) in state.legal_moves


def test_revision_1_and_later_settings_at_their_default_are_no_part_of_an_identity():
    @dataclasses.dataclass(frozen=True)
    class Tuned(AlphaBeta):
        width: int = setting(16, 1, 99, added_after_release=True)

    assert Tuned("x").identity() == {"kind": "alphabeta", "depth": 4} != Tuned("x", width=8).identity()
    assert parse_agent("mcts").identity()["revision"] == 2


def test_the_game_package_needs_none_of_the_pipeline():
    code = """
import importlib, pkgutil, sys, mnk
assert "numba" not in sys.modules
for module in pkgutil.walk_packages(mnk.__path__, "mnk."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
assert not {"ray", "hydra", "pandas", "pipeline"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
