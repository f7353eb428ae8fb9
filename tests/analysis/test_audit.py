from pathlib import Path

import pandas as pd
import pytest

import mnk
from mnk import tictactoe
from mnk.agents.registry import parse_agent
from mnk.analysis.exam import every_position
from mnk.cli.audit import main
from tests.helpers import write
from tests.oracle import best_score, move_scores, sign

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
    assert audit("perfect", "--board", "3x4x3-gravity")[0] == 0


def test_a_larger_board_is_sampled(audit):
    status, out = audit("ai2", "--board", "5x5x4", "--positions", "3")
    assert (status, "a sample" in out) == (1, True)


@pytest.mark.parametrize("words", [["gone.py"], ["perfect", "--board", "15x15x5"], ["gone/*.py"]])
def test_what_cannot_be_audited_is_bad_input(audit, words):
    assert audit(*words) == (2, "")


@pytest.mark.parametrize("agent", ["bots.py:first_free", lambda state, rng: state.legal_moves[0]])
def test_the_mistake_rate_is_the_share_of_all_unfinished_positions(agents, agent):
    states = [state for state in every_position(mnk.Board(3, 3, 3)) if not state.is_over]
    wrong = sum(sign(move_scores(state)[state.legal_moves[0]]) != sign(best_score(state)) for state in states)
    assert (len(states), mnk.audit(agent, "3x3x3").mistake_rate) == (4520, wrong / 4520)


def test_illegal_moves_are_told_and_advice_on_minimax_is_for_a_minimax():
    off_by_one = mnk.audit(lambda state, rng: (state.legal_moves[0][0] + 1, state.legal_moves[0][1] + 1))
    assert "made an illegal move" in off_by_one.feedback
    perfect = parse_agent("perfect").chooser(mnk.Board(3, 3, 3))
    bad_as_o = mnk.audit(lambda state, rng: perfect(state, rng) if state.to_move == "X" else state.legal_moves[0])
    assert (bad_as_o.passed, "minimax" in bad_as_o.feedback) == (False, False)


@pytest.mark.parametrize("board", ["connect4", "15x15x5"])
def test_on_a_large_board_it_shows_a_proved_mistake_and_says_what_is_unknown(board):
    found = mnk.audit("ai1", board, time_limit=0.3)
    assert all(words in found.feedback for words in ("FAIL", "The right move is", "a sample", "unknown"))


def test_a_class_gets_a_grade_sheet_and_feedback(audit):
    hanging = SOURCE.replace("    if terminal(board):\n        return None", "    while True: pass")
    sources = {
        "José Ñ": SOURCE,
        "2 syntax": "def f(:",
        "=1+1": SOURCE.replace("else min", "else max"),
        "hangs": hanging,
    }
    write({f"subs/{name}/tictactoe.py": text for name, text in sources.items()})
    assert audit("subs/*/tictactoe.py", "--out", "grades", "--move-timeout", "1")[0] == 1
    sheet = pd.read_csv("grades/grades.csv", index_col="agent")
    assert list(sheet) == ["passed", "mistake_rate", "first_fault"]
    assert sheet.passed.to_dict() == {"José Ñ": True, "2 syntax": False, "'=1+1": False, "hangs": False}
    assert list(sheet.mistake_rate[["José Ñ", "2 syntax", "hangs"]]) == [0, 1, 1]
    assert ("SyntaxError" in sheet.first_fault["2 syntax"], "timeout" in sheet.first_fault["hangs"]) == (True, True)
    assert "PASS" in Path("grades/feedback/José Ñ.md").read_text(encoding="utf-8")
