"""The two classic assignments, in their own words."""

from pathlib import Path

import pytest

from mnk import Board
from mnk.play import classic, prompts
from mnk.players.base import Limits
from mnk.support.text import decoded
from tests.helpers import write


def typing(monkeypatch, *lines):
    answers = iter(lines)
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (["2"], "ai2"),
        (["AI Level 2"], "ai2"),
        (["level 0"], "ai0"),
        (["level2"], "level2"),
        (["Level 3"], "level3"),
        (["level 2", "ai2"], "ai2"),
        (["level 1", "level1"], "level1"),
        (["3", "1"], "ai1"),
    ],
)
def test_the_opponent_is_the_one_that_was_meant(monkeypatch, lines, name):
    typing(monkeypatch, *lines)
    assert prompts.ask_opponent(Board(3, 3, 3), Limits()).name == name


def test_a_line_that_does_not_fit_is_asked_again(monkeypatch):
    typing(monkeypatch, "3", "3", "5", "3")
    assert prompts.ask_board() == Board(3, 3, 3)


def test_the_runner_plays_the_file_beside_it():
    assert classic.opponent_in(Path()).name == "minimax"
    write({"tictactoe.py": "def minimax(board):\n    return 0, 0\n"})
    assert classic.opponent_in(Path()).main_file == Path("tictactoe.py").absolute()


@pytest.mark.parametrize("text", ["−", "€", "a→b", "0,−1", "é"])
def test_short_utf_8_is_read_as_that(text):
    assert decoded(text.encode()) == text
