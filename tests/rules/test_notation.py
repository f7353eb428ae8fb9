"""Positions as lists of moves."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnk.arena.openings import read_book
from mnk.rules.board import as_board, show_move
from mnk.rules.game_files import read_game

CONNECT4, GOMOKU = as_board("connect4"), as_board("15x15x5")
AFTER_4453 = "......./......./......./......./...O.../..OXX.."


@pytest.mark.parametrize(
    "text",
    [
        "4453",
        " 4 4 5 3\r\n",
        "4,4,5,3",
        "1. 4 4 2. 5 3",
        "d1 d2 e1 c1",
        "1.D6 d5 2.e6 c6",
        "0,2, 0,1, 1,2, -1,2",
        "4, 4, 5, 3.",
        "4.4.5.3",
        "1) 4 2) 4 3) 5 4) 3",
        "1) 4 4 2) 5 3",
        "4453.",
        "4-4-5-3",
    ],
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
        (GOMOKU, "h8 i9 jj7 k6", 'word 3, "jj7"'),
        (GOMOKU, "h8 9 j7", 'word 2, "9"'),
        (GOMOKU, "Dear all, " * 500, '^word 1, "dear", .{,60}$'),
        (GOMOKU, "7,7 6,6", 'two readings: .*"g7 f6".*"o15 n14"'),
        (CONNECT4, "1.4.2.4", 'two readings: .*"4 4".*"1 4 2 4"'),
        (CONNECT4, "1. 4 4 7. 5 3", '"7." is no move number'),
        (CONNECT4, "http://127.0.0.1:8765/#board=3x3x3&moves=a1", "on 3x3x3"),
    ],
)
def test_a_wrong_move_is_named_with_its_number(board, text, cause):
    with pytest.raises(ValueError, match=cause):
        board.parse(text)


@pytest.mark.parametrize("text", ["d1 d3", "d6 d4"])
def test_with_gravity_a_wrong_move_is_named_by_its_column(text):
    with pytest.raises(ValueError, match=r"move 2 \(in column 4\) has nothing under it"):
        CONNECT4.parse(text)


@pytest.mark.parametrize("text", ["h8, i9, j7.", "1) h8 2) i9 3) j7", "h8-i9-j7", "H 8 I 9 J 7", "(8,8) (9,9) (7,10)"])
def test_one_game_of_gomoku_in_every_notation(text):
    assert GOMOKU.game(text) == GOMOKU.game("h8 i9 j7")


@pytest.mark.parametrize("moves", ["4+4+5+3", "4453"])
def test_a_link_is_read(moves):
    assert str(CONNECT4.parse(f"http://127.0.0.1:8765/#board=6x7x4-gravity&moves={moves}&side=X")) == AFTER_4453


@given(
    st.sampled_from(["connect4", "3x3x3", "15x15x5", "30x30x5", "4x12x4-gravity", "3x30x3-gravity"]).map(as_board),
    st.randoms(use_true_random=False),
    st.sampled_from([" ", ", ", "\r\n", "-", "; "]),
    st.sampled_from(["", "{}. ", "{}) ", "{}: "]),
    st.sampled_from([1, 2]),
    st.sampled_from(["", "."]),
)
def test_any_game_reads_back_as_itself(board, random, separator, label, moves_a_number, end):
    states, words = [board.start()], []
    while not states[-1].is_over and (not words or random.random() < 0.9):
        move, (number, within) = random.choice(states[-1].legal_moves), divmod(states[-1].ply, moves_a_number)
        words.append(("" if within else label.format(number + 1)) + show_move(board, move))
        states.append(states[-1].play(move))
    text = (" " if label and separator == "-" else separator).join(words) + end
    try:
        assert board.game(text) == states
    except ValueError as error:  # rows and columns with other punctuation than ours may also be offsets
        assert "two readings" in str(error) and board.cols > 26 and separator in ", ; -"
