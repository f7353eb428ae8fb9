import functools
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mnk
from mnk import Board
from mnk.agents.registry import parse_agent
from mnk.exact.size import layer_bounds
from tests.helpers import boards
from tests.oracle import best_score, move_scores, sign
from tests.reference import EXACT

AGENTS = st.sampled_from(["ai0", "ai1", "ai2", "perfect"])


@pytest.mark.parametrize(("board", "first", "second"), EXACT)
def test_odds_match_the_reference(board, first, second):
    assert astuple(mnk.exact_odds(board, first, second, first="a")) == pytest.approx(
        EXACT[board, first, second], abs=1e-9
    )


def plain_odds(board, x, o):
    @functools.cache
    def ahead(state):
        if state.is_over:
            return np.array([state.winner == "X", state.winner == "O", not state.winner, 0], float)
        name = x if state.to_move == "X" else o
        if name == "perfect":
            moves = [move for move, score in move_scores(state).items() if sign(score) == sign(best_score(state))]
        else:
            moves = parse_agent(name).candidates(state)
        return np.mean([ahead(state.play(move)) for move in moves], axis=0) + np.array([0, 0, 0, 1])

    return ahead(board.start())


@settings(max_examples=50)
@given(boards(8, 4).filter(lambda board: board.size <= 9), AGENTS, AGENTS)
def test_odds_match_a_plain_recursion_for_either_first_mover(board, a, b):
    forth, back = plain_odds(board, a, b), plain_odds(board, b, a)[[1, 0, 2, 3]]
    for first, expected in (("a", forth), ("b", back), ("random", (forth + back) / 2)):
        assert astuple(mnk.exact_odds(board, a, b, first)) == pytest.approx(expected, abs=1e-12)


def test_layer_sizes_are_the_known_counts_up_to_symmetry():
    assert layer_bounds(Board(3, 3, 3))[:5] == [1, 3, 12, 38, 108]


@pytest.mark.parametrize("board", ["6x6x4", "15x15x5", "64x64x5"])
def test_a_board_beyond_the_memory_is_refused_with_its_size(board):
    with pytest.raises(ValueError, match=r"would need up to [\d,.e]+ GB"):
        mnk.exact_odds(board, "ai2", "ai1")


def test_boards_whose_games_are_all_alike_need_no_memory():
    assert astuple(mnk.exact_odds("20x20x21", "ai2", "ai0")) == (0, 0, 1, 400)
    assert astuple(mnk.exact_odds("20x20x1", "ai2", "ai0")) == (0.5, 0.5, 0, 1)


def test_an_agent_without_a_known_distribution_is_refused():
    with pytest.raises(ValueError, match="mcts"):
        mnk.exact_odds("3x3x3", "mcts", "ai1")
