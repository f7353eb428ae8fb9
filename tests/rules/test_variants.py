import itertools

import pytest
from hypothesis import given, settings

from mnk import Board
from mnk.rules.board import as_board
from mnk.rules.notation import readings
from tests.helpers import any_boards, states
from tests.reference import RENJU

RENJU_BOARD = Board(15, 15, 5, "renju")


def renju(x, o=""):
    """X is to move. O's stones are made up to the same number, far from X's."""
    x, o = (next(readings(RENJU_BOARD, cells, False))[1]() if cells else [] for cells in (x, o))
    o += [(14, col) for col in range(0, 15, 2)][: len(x) - len(o)]
    return RENJU_BOARD.position(RENJU_BOARD.bits(x), RENJU_BOARD.bits(o))


@pytest.mark.parametrize("name", ["connect4", " Connect 4", "6X7x4-Gravity", "6x7x4 gravity"])
def test_names_of_connect_four(name):
    assert as_board(name) == Board(6, 7, 4, rule="gravity") != Board(6, 7, 4)
    assert (str(as_board(name)), as_board(name).rule) == ("6x7x4-gravity", "gravity")


@pytest.mark.parametrize(
    ("board", "position", "cause"),
    [
        ("3x3x3-gravty", None, 'did you mean "gravity"'),
        ("9x9x4-renju", None, "K = 5"),
        ("3x3x3-gravity", ".../X../.O.", "floats"),
        ("3x3x3-gravity", ".../X../O..", "no order of turns"),
        ("2x12x5-renju", "XXXXXX....../O.O.O.O.O...", "overline"),
    ],
)
def test_what_a_rule_cannot_have_is_refused_with_the_cause(board, position, cause):
    with pytest.raises(ValueError, match=cause):
        as_board(board).parse(position)


@pytest.mark.parametrize(("rule", "winner"), [("free", "X"), ("gravity", "X"), ("exactly", None)])
def test_a_run_longer_than_k(rule, winner):
    state = Board(2, 7, 3, rule).parse("O....../XX.X.OO")
    assert state.play((1, 2)).winner == winner
    assert ((1, 2) in state.winning_moves("X")) == bool(winner)


@pytest.mark.parametrize(
    ("x", "is_allowed"),
    [
        ("f8 g8 h6 h7", False),  # two threes
        ("e8 f8 g8 h5 h6 h7", False),  # two fours
        ("d8 e8 f8 g8 h6 h7 f6 g7", True),  # two threes, but also a five
        ("e8 g8 i8 k8", False),  # two fours on one line
        ("e8 f8 g8 i8 j8", False),  # an overline
        ("e8 f8 g8 h6 h7", True),  # a four and a three
    ],
)
def test_renju_on_h8(x, is_allowed):
    assert ((7, 7) in renju(x).legal_moves) == is_allowed


@pytest.mark.parametrize(("x", "o", "forbidden"), RENJU)
def test_renju_forbids_what_other_programs_do(x, o, forbidden):
    assert renju(x, o).forbidden_moves == tuple(sorted(forbidden))


def test_in_renju_o_wins_with_an_overline():
    assert Board(2, 12, 5, "renju").parse("OOO.OO....../X.X.X.X.X.X.").play((0, 3)).winner == "O"


def wins_by_counting(state, move, mark):
    board = state.board
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        run = 1
        for way in (1, -1):
            cells = ((move[0] + way * step * down, move[1] + way * step * right) for step in itertools.count(1))
            run += len(list(itertools.takewhile(lambda cell: cell in board.numbers and state[cell] == mark, cells)))
        may_be_longer = board.rule in ("free", "gravity") or (board.rule, mark) == ("renju", "O")
        if run == board.k or (run > board.k and may_be_longer):
            return True
    return False


@settings(max_examples=200)
@given(states(any_boards()))
def test_wins_are_those_found_by_counting_and_a_position_survives_text(state):
    for mark in "XO":
        assert state.winning_moves(mark) == tuple(m for m in state.legal_moves if wins_by_counting(state, m, mark))
    for move in state.legal_moves:
        assert bool(state.play(move).winner) == (move in state.winning_moves(state.to_move))
    assert state.board.parse(str(state)).legal_moves == state.legal_moves
