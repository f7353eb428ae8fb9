"""Every rule against every backend, with the plain rules as the judge."""

import pickle
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import assume, event, given, settings
from hypothesis import strategies as st

import mnk
from mnk.agents.registry import RESERVED, make_agent, parse_agent
from mnk.arena.scenario import Scenario
from mnk.rules.board import as_board
from mnk.rules.games import DRAW, Game
from mnk.rules.variants import RULES
from mnk.rules.view import view_of
from mnk.search import mcts
from pipeline.stats.intervals import is_beyond_chance
from tests.helpers import boards, play_games, states
from tests.oracle import best_score, move_scores, sign
from tests.reference import EXACT_BY_RULE

every_rule = pytest.mark.parametrize("rule", RULES)
QUICK = {"mcts": {"simulations": 60}, "expert": {"nodes": 300}}


class ManyAtRandom:
    def choose_many(self, view):
        return (view.legal.cumsum(1) > (view.random * view.legal.sum(1)).astype(int)[:, None]).argmax(1)


def one_at_random(state, rng):
    return state.legal_moves[rng.integers(len(state.legal_moves))]


@every_rule
@pytest.mark.parametrize("name", [*RESERVED, "level1", "level4"])  # the other levels differ only in their numbers
@settings(max_examples=25)
@given(data=st.data())
def test_an_agent_pickles_plays_legally_and_repeatably_and_wins_and_blocks(name, rule, data):
    state, agent = data.draw(states(boards(4, 5, rule) | boards(9, 6, rule))), make_agent(name, QUICK.get(name, {}))
    assert pickle.loads(pickle.dumps(agent)) == agent == make_agent(name, agent.config())
    if name == "perfect" and not state.board.fits_a_table:
        with pytest.raises(ValueError, match="renju" if rule == "renju" else "16 cells"):
            agent.check(state.board)
        event("perfect refuses the board")
        return
    player = agent.chooser(state.board)
    move, again = (player(state, np.random.default_rng(5)) for _ in range(2))
    assert move == again
    assert move in state.legal_moves
    if name == "perfect":  # in a sweep it keeps the value, and need not hurry
        move = agent.for_people().chooser(state.board)(state, np.random.default_rng(5))
    if getattr(agent, "oversight", 0):  # the lower levels overlook wins and blocks on purpose
        return
    wins, blocks = (state.winning_moves(mark) for mark in ("XO" if state.to_move == "X" else "OX"))
    if wins and name != "ai0":
        assert move in wins
    elif len(blocks) == 1 and name not in ("ai0", "ai1", "perfect"):
        assert move in blocks


@pytest.mark.parametrize(
    ("a", "rule"),
    [
        (a, rule)
        for a in ["ai0", "ai2", "perfect", one_at_random, ManyAtRandom()]
        for rule in RULES
        if (a, rule) != ("perfect", "renju")
    ],
    ids=lambda a: str(a)[:16],
)
@settings(max_examples=15)
@given(data=st.data(), b=st.sampled_from(["ai1", "ai2"]), opening=st.sampled_from([0, 0, 1]))
def test_games_follow_the_plain_rules(a, rule, data, b, opening):
    """Through the lockstep, the scalar and the perfect kernels, and the referee's two ways."""
    board = data.draw(boards(4, 4, rule) if a == "perfect" else boards(7, 5, rule) | boards(15, 6, rule))
    opening *= board.k > 1 and board.size > 1
    scenario = Scenario(board, parse_agent(a), parse_agent(b), opening_moves=opening)
    for row in play_games(scenario, 0, 6, record=6).log:
        game = Game.from_row(0, row)
        played = game.states(board)
        for ply in range(opening, len(game.moves)):
            if candidates := getattr(scenario.agents[game.mover(ply)], "candidates", None):
                assert played[ply + 1].last_move in candidates(played[ply])
        assert played[-1].is_over
        assert game.outcome == {"X": game.first, "O": 1 - game.first, None: DRAW}[played[-1].winner]


@every_rule
@settings(max_examples=20)
@given(data=st.data())
def test_the_environment_shows_what_the_plain_rules_do(rule, data):
    board = data.draw(boards(9, 5, rule))
    env, held = mnk.Env(board, 3), [board.start()] * 3
    view = env.reset()
    for _ in range(board.size + 2):
        np.testing.assert_equal(tuple(view), tuple(view_of(held, view.random)))
        cells = ManyAtRandom().choose_many(view)
        held = [state.play(board.cells[cell]) for state, cell in zip(held, cells, strict=True)]
        view, reward, done = env.step(cells)
        assert (reward.tolist(), done.tolist()) == ([bool(s.winner) for s in held], [s.is_over for s in held])
        assert np.array_equal(env.final_observation[done], view_of(held, view.random).observation[done])
        held = [board.start() if state.is_over else state for state in held]


@every_rule
@settings(max_examples=60)
@given(data=st.data())
def test_proofs_agree_with_plain_negamax(rule, data):
    state = data.draw(states(boards(4, 4, rule) | boards(9, 5, rule), most_free=7))
    assume(state.board.size - state.ply <= 8)
    solution, value = mnk.solve(state, memory=1), sign(best_score(state))
    assert solution.value == value == sign(move_scores(state)[solution.move])
    proof = mcts.search(state, 300, np.random.default_rng(0)).proof
    assert proof == value or (proof is None and (value != 1 or state.board.size - state.ply > 3))


@pytest.mark.parametrize(("board", "first", "second"), EXACT_BY_RULE)
def test_odds_and_counts_match_the_reference(board, first, second):
    expected = EXACT_BY_RULE[board, first, second]
    assert astuple(mnk.exact_odds(board, first, second, "a")) == pytest.approx(expected, abs=1e-9)
    assert not is_beyond_chance(mnk.simulate(board, first, second, first="a").outcomes, np.array(expected[:3]))
    batched = ManyAtRandom() if first == "ai0" else first
    assert not is_beyond_chance(mnk.simulate(board, batched, second, first="a").outcomes, np.array(expected[:3]))


def test_exact_odds_refuse_renju_by_name():
    with pytest.raises(ValueError, match="renju"):
        mnk.exact_odds("2x6x5-renju", "ai2", "ai1")


@pytest.mark.parametrize("board", ["3x4x3-gravity", "3x4x3-exactly", "6x6x5-renju"])
def test_a_sweep_from_balanced_openings_names_the_rule(run, board):
    summary = run(f"boards={board}", "matchups=[ai2-vs-ai1,heuristic-vs-ai2]", "games=20", "openings=balanced")
    assert set(zip(summary.board, summary.rule, strict=True)) == {(board, as_board(board).rule)}
