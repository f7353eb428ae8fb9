"""Positions as lists of moves."""

from pathlib import Path

import pytest

from mnk.arena.openings import read_book
from mnk.rules.board import as_board
from mnk.rules.game_files import read_game

CONNECT4, GOMOKU = as_board("connect4"), as_board("15x15x5")
AFTER_4453 = "......./......./......./......./...O.../..OXX.."


@pytest.mark.parametrize(
    "text",
    ["4453", " 4 4 5 3\r\n", "4,4,5,3", "1. 4 4 2. 5 3", "d1 d2 e1 c1", "1.D6 d5 2.e6 c6", "0,2, 0,1, 1,2, -1,2"],
)
def test_one_game_of_connect_four_in_every_notation(text):
    assert str(CONNECT4.parse(text)) == AFTER_4453
    Path("moves.txt").write_text(text, encoding="utf-8-sig")
    assert str(read_game(Path("moves.txt"), CONNECT4).states[-1]) == AFTER_4453
    assert read_book(Path("moves.txt"), CONNECT4).lines == ((38, 31, 39, 37),)


def test_without_gravity_rows_count_from_the_top():
    assert GOMOKU.parse("1. a1 o15 2. b1") == GOMOKU.start().play((0, 0)).play((14, 14)).play((0, 1))


def test_on_a_wide_board_columns_are_words():
    assert str(as_board("1x12x3-gravity").parse("12 1 10")) == "O........X.X"


def test_in_a_book_numbers_that_are_legal_as_offsets_stay_offsets():
    Path("book.txt").write_text("3,2")
    assert read_book(Path("book.txt"), CONNECT4).lines == ((41,),)
    assert CONNECT4.parse("3,2") == CONNECT4.parse("32")


@pytest.mark.parametrize(
    ("board", "text", "cause"),
    [
        (CONNECT4, "4444444", "move 7 .*full"),
        (CONNECT4, "448", "move 3 .*1 to 7"),
        (CONNECT4, "12121212", "move 8"),
        (GOMOKU, "h8 i9 h8", "move 3 .*taken"),
    ],
)
def test_a_wrong_move_is_named_with_its_number(board, text, cause):
    with pytest.raises(ValueError, match=cause):
        board.parse(text)


@pytest.mark.parametrize("text", ["d1 d3", "d6 d4"])
def test_with_gravity_a_wrong_move_is_named_by_its_column(text):
    with pytest.raises(ValueError, match=r"move 2 \(in column 4\) has nothing under it"):
        CONNECT4.parse(text)
