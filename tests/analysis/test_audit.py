from pathlib import Path

import pytest

from mnk import tictactoe
from mnk.cli.audit import main

SOURCE = Path(tictactoe.__file__).read_text()
STUDENTS = {
    "both sides maximise": ("max if player(board) == X else min", "max", "The right move is"),
    "O maximises at the root": ("min\n    return best(sorted", "max\n    return best(sorted", "O must minimise"),
    "result changes its argument": ("[list(cells) for cells in board]", "list(board)", "changes its argument"),
    "an empty row hides a win": ("first != EMPTY and first", "first", "hides the win"),
    "an unfinished function": (
        "    if terminal(board):\n        return None",
        "    raise NotImplementedError",
        "NotImplementedError",
    ),
    "a syntax error": ("def winner(", "def winner((", "SyntaxError"),
}


@pytest.fixture
def audit(capsys):
    return lambda *words: (main(words), capsys.readouterr().out)


def test_a_right_file_passes(audit):
    Path("tictactoe.py").write_text(SOURCE)
    status, out = audit("tictactoe.py")
    assert (status, "never gave up" in out, "all the ones" in out) == (0, True, True)


@pytest.mark.parametrize("fault", STUDENTS)
def test_a_students_fault_gets_a_finding_that_helps(audit, fault):
    right, wrong, finding = STUDENTS[fault]
    Path("tictactoe.py").write_text(SOURCE.replace(right, wrong))
    status, out = audit("tictactoe.py")
    assert status == 1
    assert finding in out


def test_the_shortest_mistake_is_shown_with_the_right_move(audit, agents):
    status, out = audit("bots.py:first_free", "--board", "3x3x3")
    assert status == 1
    assert all(
        words in out for words in ("Position: X../.../...", "plays (0, 1)", "draw into a loss", "right move is (1, 1)")
    )


def test_a_hang_is_a_finding(audit):
    Path("bot.py").write_text("def choose(state, rng):\n    while True: pass")
    status, out = audit("bot.py:choose", "--move-timeout", "0.3")
    assert (status, "timeout" in out) == (1, True)


def test_a_rare_random_mistake_is_found_and_perfect_play_is_not_blamed(audit):
    assert audit("ai2")[0] == 1
    assert audit("perfect", "--board", "4x3x3")[0] == 0


def test_a_larger_board_is_sampled(audit):
    status, out = audit("ai2", "--board", "5x5x4", "--positions", "3")
    assert (status, "a sample" in out) == (1, True)


@pytest.mark.parametrize("words", [["gone.py"], ["perfect", "--board", "15x15x5"], ["gone/*.py"]])
def test_what_cannot_be_audited_is_bad_input(audit, words):
    assert audit(*words) == (2, "")
