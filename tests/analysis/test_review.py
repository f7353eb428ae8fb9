import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mnk
from mnk import Board
from mnk.analysis.hints import hint
from mnk.analysis.judge import Judge
from mnk.analysis.review import analysis_text, review
from mnk.rules.board import as_board, played
from mnk.rules.notation import read_moves
from mnk.solver import tablebase
from tests.oracle import sign

GOMOKU = Board(15, 15, 5)


def game(moves, board=GOMOKU):
    return played(board.start(), read_moves(board, moves))


@settings(max_examples=30)
@given(st.sampled_from(["3x3x3", "4x4x3", "4x4x4-gravity"]), st.randoms())
def test_the_marked_moves_are_those_that_gave_up_value(board, random):
    states = [as_board(board).start()]
    while not states[-1].is_over:
        states.append(states[-1].play(random.choice(states[-1].legal_moves)))
    for verdict in review(states, Judge(states[0].board), 0):
        scores = tablebase.move_scores(verdict.state)
        assert bool(verdict.mistake) == (sign(scores[verdict.answer]) < sign(max(scores.values())))


def test_on_a_large_board_a_missed_win_is_marked_and_the_rest_is_unknown():
    text = analysis_text(game("h8 a1 i8 a15 j8 o1 a8 g8"), ["one", "two"], seconds=1)
    assert "7. X (one) 8 1: " in text
    assert "unknown" in text.splitlines()[1]
    text = analysis_text(game("h8 a1 i8 a2 j8 a3 k8 a4 o15 a5"), ["one", "two"], seconds=1)
    assert "9. X (one) 15 15: MISTAKE: turns a win into a loss. Better: 8 7" in text


def test_a_move_that_provably_loses_gets_a_better_one_or_the_word_that_none_was_found():
    states = game("h8 h7 i9 g7 j10 g8 k11 l12 g9 i7 f10")
    text = analysis_text(states, ["you", "expert"], 5)
    better = tuple(int(number) - 1 for number in re.search(r"11\. .*Better: (\d+) (\d+)", text).groups())
    assert (mnk.solve(states[11]).value, mnk.solve(states[10].play(better), 1).value == 1) == (1, False)


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        (Board(3, 3, 3).parse("XO./.../..."), "wins in 3"),
        (Board(3, 3, 3).parse("X../.../..."), "the only move that does not lose"),
        (game("h8 a1 i8 a15 j8 o1")[-1], "wins in 2"),
        (game("h8 g8 i8 a15 j8 o1 k8")[-1], ("the only move that does not lose", "every move loses")),
    ],
)
def test_a_hint_says_why(state, reason):
    assert hint(state, np.random.default_rng(0))[1].startswith(reason)
