import io
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from mnk import Board
from mnk.play.cli import main
from mnk.rules.drawing import draw_board
from tests.helpers import needs_posix

GAME = ["--board", "3x3x3", "--opponent", "ai2", "--first", "human", "--seed", "1"]
EVERY_CELL = [f"{row} {col}" for row in (1, 2, 3) for col in (1, 2, 3)]


@pytest.fixture
def play(monkeypatch, capsys):
    def play(arguments, *lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        assert main(arguments) == 0
        return capsys.readouterr().out

    return play


@pytest.mark.parametrize("line", ["2,3", "(2, 3)", "  2   3 ", "2\t3\r", "[2;3]", "\ufeff2 3", "２，３", "2 , 3"])  # noqa: RUF001
def test_ways_to_type_a_move(play, line):
    assert play(GAME, line) == play(GAME, "2 3")
    assert "2  .  .  X" in play(GAME, line).replace("(O)", " . ")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("0", "not a move"),
        ("-1", "not a move"),
        ("0 1", "Row 0 is off"),
        ("1 -1", "Column -1 is off"),
        ("4 1", "off the board"),
        ("2 2", "taken"),
        ("a b", "not a move"),
        ("", "Nothing"),
        ("23", "not a move"),
        ("1.5 2", "not a move"),
        ("1 2 3", "not a move"),
    ],
)
def test_a_bad_move_gets_its_reason_and_costs_no_turn(play, line, reason):
    out = play(GAME, "2 2", line)
    assert reason in out
    assert (out.count("ai2 plays"), out.count("Your move")) == (1, 3)


def test_it_asks_for_what_is_missing_until_the_answers_make_sense(play):
    out = play(["--seed", "0"], "0", "4", "x", "5", "3", "ai9", "bob", "perfect", " AI1 ")
    assert all(
        reason in out
        for reason in ("number of rows", "number of columns", "levels are 0, 1 and 2", '"bob"', "use mcts")
    )
    assert re.search(r"a  b  c  d  e\n(\d .*\n){4}\n", out)


def test_results_score_and_playing_again(play):
    assert play(["--board", "1x1x1", *GAME[2:]], "1 1", "what", "Y", "1 1", "no").count("You win") == 2
    assert "Score: you 2, ai2 0" in play(["--board", "1x1x1", *GAME[2:]], "1 1", "y", "1 1", "n")
    assert "You lose" in play(["--board", "1x1x1", "--opponent", "ai0", "--first", "computer"], "n")
    assert "Draw" in play(["--board", "1x2x2", *GAME[2:]], "1 1", "n")


def test_the_first_player_is_drawn_at_random(play):
    starts = {"You move first" in play([*GAME[:4], "--seed", str(seed)]) for seed in range(12)}
    assert starts == {True, False}


def test_undo_hint_help_and_quit(play):
    out = play(GAME, "undo", "1 1", "UNDO", "help", "1 1", "quit", "2 2")
    assert "nothing to undo" in out
    assert "suggest a move" in out
    assert ("taken" in out, out.count("ai2 plays")) == (False, 2)
    assert "Hint: b1" in play(["--board", "1x3x2", *GAME[2:]], "hint")
    hinted = play(GAME, "hint", *EVERY_CELL)
    assert re.findall("ai2 plays.*", hinted) == re.findall("ai2 plays.*", play(GAME, *EVERY_CELL))


def test_columns_line_up_and_the_last_move_and_the_line_stand_out():
    lines = draw_board(Board(15, 15, 5).start().play((0, 14)).play((14, 9))).splitlines()
    assert (lines[1].index("X"), lines[15].index("(O)") + 1) == (lines[0].index("o"), lines[0].index("j"))
    assert "[X][X][X]" in draw_board(Board(3, 3, 3).parse("XXX/OO./..."))


def test_a_users_agent_plays_and_its_fault_is_told(play, agents):
    assert "mine plays a1" in play([*GAME[:2], "--opponent", "bots.py:first_free", "--first", "computer"])
    out = play([*GAME[:2], "--opponent", "bots.py:raises", "--first", "computer"])
    assert "forfeits: ZeroDivisionError" in out
    assert "You win" in out


@pytest.mark.parametrize(
    "words", [["--board", "3x3"], ["--board", "5x5x4", "--opponent", "perfect"], ["--first", "me"]]
)
def test_bad_flags_are_refused(words, capsys):
    assert main(words) == 2
    assert capsys.readouterr().err.startswith("error: ")


def test_it_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mnk.play", *GAME], input="1 1\n", capture_output=True, text=True
    )
    assert "ai2 plays" in done.stdout
    assert not re.search(r"\| +(ray|numba|hydra|pandas|pygame)$", done.stderr, re.MULTILINE)


@needs_posix
@pytest.mark.parametrize("no_color", ["", "1"])
def test_on_a_terminal_colour_is_optional_and_ctrl_c_is_quiet(no_color):
    ours, theirs = os.openpty()
    environment = {**os.environ, "NO_COLOR": no_color, "TERM": "xterm"}
    command = [sys.executable, "-m", "mnk.play", *GAME[:4], "--first", "computer"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as game:
        screen = b""
        while b"Your move" not in screen:
            screen += os.read(ours, 4096)
        game.send_signal(signal.SIGINT)
        os.write(ours, b"\n")
    assert game.returncode == 130
    assert (b"\x1b[1;34m" in screen) == (not no_color)
    assert b"Traceback" not in os.read(ours, 4096)


PEOPLE = ["--opponent", "human", "--board"]


def test_a_saved_game_goes_on_with_its_rule_and_opponent_and_overwrites_nothing(play):
    before = play(["--board", "connect4", "--opponent", "ai2", "--first", "human"], "4", "d", "save mine")
    after = play(["--load", "mine.sgf"], "undo", "undo", "undo")
    assert re.findall(r"(?m)^6 .*", before)[-1] == re.findall(r"(?m)^6 .*", after)[0]
    assert all(words in after for words in ("stones fall", "You are X", "nothing to undo"))
    assert "exists" in play(GAME, "save mine")


def test_undo_and_redo_work_after_the_end_and_analyse_finds_the_mistake(play):
    out = play([*PEOPLE, "3x3x3"], "a1", "b1", "a2", "b2", "a3", "analyse", "undo", "redo", "n")
    assert out.count("Score: X 1, O 0, drawn 0") == 2
    assert "2. O (human) b1: MISTAKE: turns a draw into a loss. Better: b2" in out
    assert "O wins" in play([*PEOPLE, "3x3x3"], "a1", "b1", "a2", "b2", "a3", "undo", "c3", "b3")


def test_renju_shows_and_refuses_forbidden_cells(play):
    out = play([*PEOPLE, "15x15x5-renju"], "f8", "a1", "g8", "a3", "h6", "a5", "h7", "a7", "h8")
    assert " X  X  # " in out
    assert "H8 is forbidden to X: it makes two threes" in out


def test_a_position_is_played_from(play):
    assert "(wins at once)" in play([*GAME, "--position", "XX./OO./..."], "hint")


@pytest.mark.parametrize("content", ["", "(;SZ[3];B[aa]", "(;SZ[3];B[aa];W[aa])", "(;SZ[3];W[aa])", "(;SZ[99])"])
def test_a_bad_file_is_refused(content, capsys):
    Path("bad.sgf").write_text(content)
    assert main(["--load", "bad.sgf"]) == 2
    assert "bad.sgf" in capsys.readouterr().err


def test_after_a_review_a_move_can_be_tried_again_on_its_side(play):
    out = play([*GAME, "--position", "a1 b2"], "retry 1", "b1", "retry x", "retry 4", "analyse")
    assert all(words in out for words in ("There is no move 1.", "whole number", "Your move as O", "Who stood better"))


def test_enter_takes_a_middle_level_and_a_board_may_be_named(play):
    out = play(["--first", "human"], "Connect Four", "", "d1", "quit")
    assert "level4 plays column" in out
    assert re.search(r"(?m)^6 .{9} X ", out)
