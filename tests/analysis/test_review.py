import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mnk
from mnk import Board
from mnk.analysis.hints import hint
from mnk.analysis.move_values import MoveValues, shared_analyser
from mnk.analysis.review import Kind, Review, review
from mnk.analysis.review_text import review_text
from mnk.analysis.wording import Wording
from mnk.rules.board import as_board
from mnk.solver import tablebase
from tests.oracle import sign

GOMOKU = Board(15, 15, 5)


def game(moves, board=GOMOKU):
    return board.game(moves)


@settings(max_examples=30)
@given(st.sampled_from(["3x3x3", "4x4x3", "4x4x4-gravity"]), st.randoms())
def test_the_marked_moves_are_those_that_gave_up_value(board, random):
    states = [as_board(board).start()]
    while not states[-1].is_over:
        states.append(states[-1].play(random.choice(states[-1].legal_moves)))
    for verdict in (note.verdict for note in review(states).notes if note.kind != Kind.BLUNDER):
        scores = tablebase.move_scores(verdict.state)
        assert bool(verdict.mistake) == (sign(scores[verdict.answer]) < sign(max(scores.values())))


def test_on_a_large_board_a_missed_win_is_marked_and_the_rest_is_unknown():
    found = review(game("h8 a1 i8 a2 j8 a3 k8 a4 o15 a5"), seconds=1)
    text = review_text(found, ["one", "two"])
    assert "9. X (one) o15: MISTAKE: turns a win into a loss. Better: g8" in text
    assert "  1-5. unknown" in text
    assert (found.outlooks[0].value, found.outlooks[8].score_for("X"), found.outlooks[9].score_for("X")) == (None, 1, 0)


def test_a_move_that_provably_loses_gets_experts_move_as_a_guess():
    states = game("h8 h7 i9 g7 j10 g8 k11 l12 g9 i7 f10")
    note = review(states, 5).notes[-1]
    assert (note.kind, mnk.solve(states[11]).value) == (Kind.LOSING, 1)
    assert note.line[0] != note.verdict.answer and "that is not proved" in Wording().better(note)


def test_a_review_opens_on_the_players_own_losing_move_and_calls_nothing_better_without_ground():
    found = review(game("44443256423351", Board("connect4")))
    assert (found.decisive("X"), found.notes[1].line) == (4, ())


def test_a_plain_blunder_is_named_in_a_lost_position_before_any_search():
    note = Review(game("442353552363", Board("connect4"))).notes[10]
    assert Wording(("ann", "bo")).why(note) == "ann did not block column 3."


def test_a_guess_marks_a_move_only_as_doubtful():
    found = review(game("h8 h7 i9 g7 a15"), seconds=0.01)
    assert (found.notes[-1].kind, found.outlooks[-1].value) == (Kind.DOUBTFUL, None)


@pytest.mark.parametrize(("board", "moves"), [("4x4x3", "a1 b2"), ("4x4x4-gravity", "2233"), ("4x4x3-exactly", "b2")])
def test_the_values_that_the_solver_fills_in_are_those_of_the_table(board, moves, monkeypatch):
    state = Board(board).parse(moves)
    exact = MoveValues(state).work_for(600).values
    monkeypatch.setattr(shared_analyser(state.board), "knows_all", False)
    found = MoveValues(state).work_for(600)
    assert found.is_done and all(found.values[move].rank == exact[move].rank for move in exact)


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
