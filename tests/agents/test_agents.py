import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings

import mnk
from mnk import Board
from mnk.agents.registry import BUILT_IN, make_agent, parse_agent
from mnk.arena.batch import play_batch
from mnk.arena.scenario import Scenario
from mnk.rules.games import Game
from pipeline.stats.intervals import is_beyond_chance
from tests.helpers import boards, states
from tests.oracle import best_score, move_scores, sign


def quick(name):
    return make_agent(name, {"simulations": 60} if name == "mcts" else {})


@pytest.mark.parametrize("name", BUILT_IN)
@settings(max_examples=60)
@given(state=states(boards(4, 5)) | states(boards(9)))
def test_every_agent_conforms(name, state):
    """It pickles, plays legally and repeatably, and from ai1 on wins, and from ai2 on blocks, when it can."""
    agent = quick(name)
    assert pickle.loads(pickle.dumps(agent)) == agent == make_agent(name, agent.config())
    if name == "perfect" and state.board.size > 16:
        with pytest.raises(ValueError, match="mcts"):
            agent.check(state.board)
        return
    move, again = (agent.player_for_people(state.board)(state, np.random.default_rng(5)) for _ in range(2))
    assert move == again
    assert move in state.legal_moves
    wins, blocks = (state.winning_moves(mark) for mark in ("XO" if state.to_move == "X" else "OX"))
    if wins and name != "ai0":
        assert move in wins
    elif len(blocks) == 1 and name not in ("ai0", "ai1"):
        assert move in blocks


@settings(max_examples=60)
@given(states(boards(4, 4), most_free=8))
def test_perfect_picks_from_exactly_the_moves_that_keep_the_value(state):
    scores, best, rng = move_scores(state), best_score(state), np.random.default_rng(0)
    agent = parse_agent("perfect")
    assert {agent.player(state.board)(state, rng) for _ in range(200)} == {
        move for move, score in scores.items() if sign(score) == sign(best)
    }
    assert scores[agent.player_for_people(state.board)(state, rng)] == best


@settings(max_examples=60)
@given(states(boards(4, 4), most_free=8))
def test_deep_search_keeps_the_value(state):
    for name in ("alphabeta:depth=9", "mcts"):
        move = parse_agent(name).player(state.board)(state, np.random.default_rng(0))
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
    scenario = Scenario(Board(3, 3, 3), quick("perfect"), quick("ai2"), opening_moves=opening)
    for row in play_batch(scenario, 0, 200, record=200).log:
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
        ("9x9x5", "mcts", "heuristic", 16, 0.75),
    ],
)
def test_stronger_agents_score_more(board, a, b, games, least):
    tally = mnk.simulate(board, a, b, games)
    assert (tally.wins_a + tally.draws / 2) / games >= least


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
