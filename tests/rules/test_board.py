import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnk import Board
from mnk.rules.board import as_board
from tests.helpers import boards, states


def has_run(state, mark):
    """By looking along every direction from every cell, which shares nothing with the rules under test."""
    board = state.board
    marked = {cell for cell in board.cells if state[cell] == mark}
    steps = ((0, 1), (1, 0), (1, 1), (-1, 1))
    return any(all((r + i * dr, c + i * dc) in marked for i in range(board.k)) for r, c in marked for dr, dc in steps)


@given(boards(), st.randoms())
def test_a_game_ends_exactly_with_a_run_or_a_full_board_also_when_transposed(board, random):
    state, transposed = board.start(), Board(board.cols, board.rows, board.k).start()
    while not state.is_over:
        mark, (row, col) = state.to_move, random.choice(state.legal_moves)
        wins = (row, col) in state.winning_moves(mark)
        state, transposed = state.play((row, col)), transposed.play((col, row))
        assert state.winner == transposed.winner == (mark if has_run(state, mark) else None)
        assert wins == bool(state.winner) == bool(state.winning_line)
        assert state.last_move == (row, col)
    assert state.winner or "." not in str(state)
    assert state.legal_moves == ()


@given(states())
def test_a_position_survives_text_and_pickling(state):
    for copy in (state.board.parse(str(state)), pickle.loads(pickle.dumps(state))):
        assert (copy, hash(copy), copy.legal_moves) == (state, hash(state), state.legal_moves)
        assert [copy.winning_moves(mark) for mark in "XO"] == [state.winning_moves(mark) for mark in "XO"]
    assert "".join(".XO"[value] for value in state.to_numpy().ravel()) == str(state).replace("/", "")


def test_a_line_on_the_far_diagonal_of_an_oblong_board_wins():
    assert Board(4, 3, 3).parse("OO./..X/.X./X..").winner == "X"


@pytest.mark.parametrize(("k", "text", "gap"), [(5, "XXX.XX/OO.OO.", (0, 3)), (3, "XX.X/O.O.", (0, 2))])
def test_a_gap_in_a_run_longer_than_k_wins(k, text, gap):
    assert Board(2, text.index("/"), k).parse(text).winning_moves("X") == (gap,)


def test_a_full_board_is_a_draw():
    state = Board(2, 2, 3).parse("XO/X.").play((1, 1))
    assert (state.is_over, state.winner) == (True, None)


@pytest.mark.parametrize(
    "move", [(0, 0), (-1, 0), (3, 0), (0, 3), (1.0, 1), (True, 1), "11", None, 4, (1, 1, 1), {1, 2}]
)
def test_an_illegal_move_is_a_value_error(move):
    with pytest.raises(ValueError, match=r"taken|off the|pair"):
        Board(3, 3, 3).start().play((0, 0)).play(move)


def test_numpy_numbers_are_moves_and_sizes():
    assert Board(*np.array([9, 9, 5])).start().play(np.array([8, 8])).last_move == (8, 8)


def test_a_state_is_immutable():
    state = Board(3, 3, 3).start()
    state.play((1, 1))
    state.to_numpy()[:] = 1
    with pytest.raises(AttributeError):
        state.winner = "X"
    assert str(state) == ".../.../..."


@pytest.mark.parametrize("text", ["XX./.../...", "O../.../...", "XXX/OOO/...", "XO/..", "X?./.../...", ""])
def test_an_impossible_position_is_refused(text):
    with pytest.raises(ValueError, match="position"):
        Board(3, 3, 3).parse(text)


@pytest.mark.parametrize("name", ["4x3x3", " 4 X 3 x 3 ", "4×3×3"])
def test_board_names_put_rows_first(name):
    assert as_board(name) == Board(rows=4, cols=3, k=3)
