import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mnk
from mnk.agents.registry import parse_agent
from mnk.arena import playouts
from mnk.arena.scenario import Scenario
from mnk.arena.tally import tally_log
from mnk.kernels import lockstep
from mnk.rules.board import as_board
from mnk.rules.games import DRAW, MOVES, OUTCOME, Game
from pipeline.stats.intervals import is_beyond_chance
from tests.helpers import boards, play_games
from tests.reference import EXACT

LEVELS = st.sampled_from(["ai0", "ai1", "ai2"])
# Kernels switch after 160 or 400 cells. One counts in binary digits; the other screens lines of up to 7 in full.
EDGES = (
    "1x1x1 1x2x2 1x9x3 9x1x3 3x3x1 9x9x2 2x6x4 6x2x4 2x2x3 4x8x4 3x11x3 8x8x4 1x64x4 64x1x2 5x13x4 2x64x3 64x2x3 "
    "10x16x4 7x23x4 3x64x3 64x3x4 20x20x2 20x21x2 21x21x1 13x13x7 13x13x8 15x15x5 16x16x16 9x9x10 21x21x22 64x64x3"
)


def scenario(board, a, b, **settings):
    return Scenario(as_board(board), parse_agent(a), parse_agent(b), **settings)


def use_the_scalar_kernel(monkeypatch):
    monkeypatch.setattr(lockstep, "suits", lambda board: False)
    monkeypatch.setattr(playouts, "_kernel", playouts._kernel.__wrapped__)


def assert_follows_the_plain_rules(scenario, games):
    batch = play_games(scenario, 0, games, record=games)
    for number, row in enumerate(batch.log):
        game = Game.from_row(number, row)
        states = game.states(scenario.board)
        for ply in range(scenario.opening_moves, len(game.moves)):
            assert states[ply + 1].last_move in scenario.agents[game.mover(ply)].candidates(states[ply])
        assert states[-1].is_over
        assert game.outcome == {"X": game.first, "O": 1 - game.first, None: DRAW}[states[-1].winner]
    assert tally_log(batch.log, 0, scenario.is_paired, []) == batch.tally == play_games(scenario, 0, games).tally
    return batch.log


@pytest.mark.parametrize("board", EDGES.split())
@pytest.mark.parametrize(("a", "b"), [("ai2", "ai0"), ("ai1", "ai2")])
def test_games_on_edge_boards_follow_the_plain_rules(board, a, b):
    assert_follows_the_plain_rules(scenario(board, a, b), 70 if as_board(board).size < 100 else 12)


@settings(max_examples=80)
@given(boards(18, 8), LEVELS, LEVELS, st.sampled_from(["a", "b", "random"]), st.integers(0, 2**63 - 1))
def test_games_on_random_boards_follow_the_plain_rules(board, a, b, first, seed):
    assert_follows_the_plain_rules(scenario(board, a, b, first=first, seed=seed), 6)


@pytest.mark.parametrize(("board", "moves"), [("3x3x3", 1), ("3x3x3", 8), ("4x4x2", 5), ("9x9x5", 4)])
def test_a_pair_shares_an_opening_that_is_not_over_and_swaps_sides(board, moves):
    log = assert_follows_the_plain_rules(scenario(board, "ai2", "ai1", opening_moves=moves), 200)
    games = [Game.from_row(0, row) for row in log]
    for one, other in zip(games[::2], games[1::2], strict=True):
        assert (one.first, other.first, one.moves[:moves]) == (0, 1, other.moves[:moves])
        assert min(len(one.moves), len(other.moves)) > moves
    assert len({game.moves[:moves] for game in games}) >= 9


@pytest.mark.parametrize(("board", "first", "second"), EXACT)
def test_counts_match_the_exact_odds(board, first, second):
    *odds, mean_moves = EXACT[board, first, second]
    tally = mnk.simulate(board, first, second, games=2_000_000, first="a")
    assert not is_beyond_chance(tally.outcomes, np.array(odds))
    assert tally.mean_moves == pytest.approx(mean_moves, abs=0.01)


@pytest.mark.parametrize(("board", "a", "b"), [("4x3x3", "ai2", "ai0"), ("4x4x4", "ai1", "ai2")])
def test_the_scalar_kernel_matches_the_exact_odds_too(board, a, b, monkeypatch):
    use_the_scalar_kernel(monkeypatch)
    tally = mnk.simulate(board, a, b, games=1_000_000)
    assert not is_beyond_chance(tally.by_first[0], np.array(EXACT[board, a, b][:3]))
    assert not is_beyond_chance(tally.by_first[1, [1, 0, 2]], np.array(EXACT[board, b, a][:3]))
    assert abs(tally.by_first[0].sum() - 500_000) < 2500


@pytest.mark.parametrize("board", ["7x7x4", "10x13x5"])
def test_the_kernels_agree_on_outcomes_and_lengths(board, monkeypatch):
    in_lockstep = mnk.simulate(board, "ai2", "ai1", games=200_000).ends.ravel()
    use_the_scalar_kernel(monkeypatch)
    table = np.array([in_lockstep, mnk.simulate(board, "ai2", "ai1", games=200_000).ends.ravel()])
    assert 1e-4 < stats.chi2_contingency(table[:, table.sum(axis=0) > 20]).pvalue < 1


@pytest.mark.parametrize("board", ["1x5x6", "3x11x12", "10x13x14", "21x21x22"])
def test_every_move_of_a_random_game_is_uniform(board):
    moves = play_games(scenario(board, "ai0", "ai0"), 0, 20_000, record=20_000).log[:, MOVES:]
    assert min(stats.chisquare(np.bincount(ply)).pvalue for ply in moves.T) > 1e-4 / moves.shape[1]


@pytest.mark.parametrize("gap", [1, 2, 32, 64, 512])
def test_games_that_share_a_word_or_a_lane_are_independent(gap):
    log = play_games(scenario("3x3x3", "ai0", "ai0"), 0, 200_000, record=200_000).log
    for column in (OUTCOME, MOVES, MOVES + 3):
        assert stats.chi2_contingency(stats.contingency.crosstab(log[gap:, column], log[:-gap, column]).count)[1] > 1e-4


@settings(max_examples=40)
@given(st.sampled_from(["3x3x3", "7x7x4", "13x13x4"]), st.sampled_from(["ai2", "heuristic"]), st.floats(0, 1))
def test_a_game_depends_only_on_its_number(board, a, share):
    matchup, start, games = scenario(board, a, "ai1"), 10**14 + 5, 1500 if a == "ai2" else 100
    cut, stop = start + int(share * games), start + games
    whole = play_games(matchup, start, stop).tally
    assert play_games(matchup, cut, stop).tally + play_games(matchup, start, cut).tally == whole


@pytest.mark.parametrize("board", ["6x6x6", "13x13x7"])
def test_seeds_share_no_games(board):
    logs = [play_games(scenario(board, "ai0", "ai0", seed=seed), 0, 5000, record=5000).log for seed in (0, 1)]
    assert len(np.unique(np.concatenate(logs), axis=0)) == 10_000


def test_samples_are_the_first_game_of_each_outcome():
    matchup = scenario("4x4x4", "ai2", "ai0")
    recorded = tally_log(play_games(matchup, 7, 5007, record=10**6).log, 7, False, [])
    assert play_games(matchup, 7, 5007, samples=(0, 1, 2)).tally.examples == recorded.examples
    assert len(recorded.examples) == 3


def test_a_cpu_without_vector_extensions_plays_the_same_games(tmp_path, monkeypatch):
    code = "import mnk; print([mnk.simulate(b, 'ai2', 'ai1', 9999).ends.tolist() for b in ('7x7x5', '15x15x5')])"
    native = subprocess.check_output([sys.executable, "-c", code])
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    monkeypatch.setenv("MNK_CACHE_DIR", str(tmp_path))
    assert subprocess.check_output([sys.executable, "-c", code]) == native
    assert list(tmp_path.glob("kernels-generic-*/*.nbc"))


def test_a_damaged_or_unwritable_cache_costs_only_time(tmp_path):
    def first_wins(cache):
        code = "import mnk; print(mnk.exact_odds('2x2x2', 'ai0', 'ai0', first='a').a)"
        return subprocess.check_output([sys.executable, "-c", code], env={**os.environ, "MNK_CACHE_DIR": str(cache)})

    assert float(first_wins(tmp_path)) == 1
    for path in (files := list(tmp_path.glob("kernels-*/*"))):
        path.write_bytes(path.read_bytes()[:200])
    assert float(first_wins(tmp_path)) == float(first_wins(files[0])) == 1
    assert max(path.stat().st_size for path in files) > 200


@pytest.mark.parametrize("bad", [{"games": -1}, {"games": 1.5}, {"seed": -1}, {"first": "c"}, {"a": "ai9"}, {"a": 2}])
def test_simulate_refuses_bad_arguments(bad):
    with pytest.raises(ValueError, match=r"games|seed|first|agent"):
        mnk.simulate(**{"board": "3x3x3", "a": "ai2", "b": "ai1"} | bad)
