from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnk.rules.board import as_board
from mnk.rules.game_files import read_game, write_psq, write_sgf
from mnk.support.errors import InputError
from tests.helpers import any_boards


def read(content):
    Path("game").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_game(Path("game"))


@pytest.mark.parametrize(
    ("content", "side", "stones"),
    [
        ("(;AB[hh]AW[ii];AE[hh][ii];B[aa])", 15, 1),
        ("(;AB[hh]AW[ii];AB[aa]AW[bb];B[cc])", 15, 5),
        ("(;SiZe[20];Black[hh])", 20, 1),
        ("(;AB[hh:hi]AW[aa]PL[W])", 15, 3),
        ("From my mail [2 games]:\n(;GM[4]SZ[9];B[aa](;W[bb];B[cc])(;W[dd]))\nBye [x]", 9, 3),
        ("(;PB[Zoë];B[aa])".encode("utf-16"), 15, 1),
        ("(;PB[Zoë]\r\n;B[aa])".encode("cp1252"), 15, 1),
    ],
)
def test_a_file_is_read_as_the_format_says(content, side, stones):
    game = read(content)
    assert (game.states[-1].board.rows, game.states[-1].ply, game.names[0] in ("", "Zoë")) == (side, stones, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("(;SZ[9]AB[ss])", "off the 9x9"),
        ("(;SZ[3:4:5])", "SZ"),
        ("(;PL[W]AB[hh]AW[aa])", "W to move where the stones give B"),
        ("(;GM[1];B[hh])", "Go"),
        ("(;B[hh];W[])", "move 2 is a pass"),
        ("(;B[hh];W[tt])", "move 2 is a pass"),
        ("(;B[hh];W[hh])", "move 2 .* is taken"),
        ("(;" + "A" * 200_000 + ")", "whole game"),
        ("(;B[aa];W[aa]" + ";B[bb]" * 2_700_000 + ")", "whole game"),
    ],
    ids=lambda value: value[:20],
)
def test_what_it_cannot_mean_is_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@given(any_boards(), st.randoms(), st.booleans())
def test_what_we_write_is_read_back(board, random, is_sgf):
    states = [board.start()]
    while not states[-1].is_over and random.random() < 0.9:
        states.append(states[-1].play(random.choice(states[-1].legal_moves)))
    cells, names = [state.last_cell for state in states[1:]], ("a]\\b", "you")
    game = read(
        write_sgf(states[0], cells, dict(zip(("PB", "PW"), names, strict=True)))
        if is_sgf
        else write_psq(board, cells, names)
    )
    assert (game.states, game.names) == (states, names)


@pytest.mark.parametrize(
    ("content", "board", "names"),
    [
        ("(;SZ[19]RU[Renju];B[ss])", "19x19x5-renju", ("", "")),
        ("(;CA[GB2312]PB[李明];B[aa])".encode("gb2312"), "15x15x5", ("李明", "")),
        ("Piskvorky 15x15, 11:11, 0\n8,8,0\n-1\n", "15x15x5", ("", "")),
        ("Piskvorky 15x15, 11:11, 0\n8,8,0\none\ntwo\n-1\n2,Renju\n", "15x15x5-renju", ("one", "two")),
    ],
)
def test_what_other_programs_write_is_honoured(content, board, names):
    game = read(content)
    assert (str(game.states[-1].board), game.states[-1].ply, game.names) == (board, 1, names)


def test_a_file_that_names_another_game_opens_on_a_given_board():
    Path("game.sgf").write_text("(;GM[1]SZ[15];B[hh])")
    assert read_game(Path("game.sgf"), as_board("renju")).states[-1].ply == 1
