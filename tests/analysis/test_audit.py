import itertools
import re
import time
from pathlib import Path

import pandas as pd
import pytest

import mnk
from mnk import tictactoe
from mnk.agents.registry import parse_agent
from mnk.analysis import fixed_sets
from mnk.analysis.fixed_sets import every_position
from mnk.analysis.judge import Judge
from mnk.analysis.margins import Z_95, wilson
from mnk.analysis.wording import Wording
from mnk.rules.board import as_board
from mnk.rules.games import states_after
from pipeline.commands.audit import main
from pipeline.grading.tasks import AuditTask
from tests.analysis.test_standings import SKILLED
from tests.helpers import write
from tests.oracle import best_score, move_scores, sign

SOURCE = Path(tictactoe.__file__).read_text()
CONNECT_FOUR = as_board("connect4")
STUDENTS = {
    "result takes any cell": ("raise ValueError", "ValueError", "should raise an exception"),
    "minimax moves on": (
        "    if terminal(board):\n        return None",
        "    if terminal(board):\n        return 0, 0",
        "should be None",
    ),
    "no initial state": ("def initial_state(", "def initial_state(needed", "initial_state() fails"),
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


def worst(state):
    return min(state.legal_moves, key=move_scores(state).get)


def test_a_rare_random_mistake_is_found_and_perfect_play_is_not_blamed(audit):
    def steady(state):
        return max(state.legal_moves, key=move_scores(state).get)

    found = mnk.audit(lambda state, rng: worst(state) if rng.random() < 0.003 else steady(state))
    assert (found.passed, found.mistake_rate < 0.005, "varies its moves" in found.feedback) == (False, True, True)
    assert audit("perfect", "--board", "3x4x3-gravity")[0] == 0


def test_a_mistake_that_depends_on_the_last_move_is_found_and_is_not_called_random():
    def choose(state, rng):
        if str(state) == "OX./XO./X.." and state.last_move == (0, 1):
            return worst(state)
        wishes = [move for move in [(1, 1), (0, 0)] if move in state.legal_moves]
        best = [
            move for move in [*wishes, *state.legal_moves] if sign(move_scores(state)[move]) == sign(best_score(state))
        ]
        return best[0] if state.ply < 4 else best[sum(state.last_move) % len(best)]

    found = mnk.audit(choose)
    assert (found.passed, "OX./XO./X.." in found.first_fault, "varies" in found.feedback) == (False, True, False)
    assert re.search(r"Moves: .*X \(0, 1\)\n", found.feedback)


class Remembering:
    """It plays from its own copy of the game, perfectly unless it has a `flaw`."""

    def __init__(self, flaw=None):
        self.flaw, self.own = flaw, None

    def choose(self, state, rng):
        self.own = state if state.ply < 2 else self.own.play(state.last_move)
        move = (
            worst(self.own) if str(self.own) == self.flaw else max(self.own.legal_moves, key=move_scores(self.own).get)
        )
        self.own = self.own.play(move)
        return move


@pytest.mark.parametrize("flaw", [None, "X../.O./..X"])
def test_an_agent_that_remembers_the_game_is_asked_in_order_and_told_what_was_left_out(flaw):
    found = mnk.audit(Remembering(flaw))
    assert (found.passed, flaw is None or flaw in found.first_fault) == (not flaw, True)
    assert (found.accuracy_set, "It remembers the game" in found.feedback) == ("own-games", True)
    assert flaw or found.accuracy == 1


def test_only_what_happened_is_reported_of_an_agent_that_hangs_late():
    write({"bot.py": "def choose(state, rng):\n    while state.ply > 5: pass\n    return state.legal_moves[0]"})
    found = mnk.audit("bot.py:choose", "4x4x4-gravity", move_timeout=0.1, positions=5)
    late = [len(example.moves) for example in found.examples if "timeout" in example.deed]
    assert (min(late) > 5, "timeout" in found.first_fault) == (True, True)


@pytest.mark.parametrize(
    ("board", "position", "move", "words"),
    [
        ("3x3x3", "XX./OO./...", (2, 2), "you could have won at (0, 2)"),
        ("3x3x3", "XX./.O./...", (2, 2), "you did not block (0, 2)"),
        ("3x3x3", "X../.O./..X", (0, 2), "this lets X make two threats, by playing (2, 0)"),
        ("4x5x4-gravity", "...../...../OO.../XXX..", (3, 4), "you did not block column 3"),
        ("3x3x3", "XO./.X./..O", (0, 2), "you could have made two threats, by playing (1, 0)"),
    ],
)
def test_a_mistake_has_a_reason_in_words(board, position, move, words):
    state = as_board(board).parse(position)
    assert Wording(first=0).reason(Judge(state.board).verdict(state, move, 10**8)) == words


def test_on_connect_four_the_side_that_is_broken_is_named_and_the_simplest_mistake_leads():
    careful = parse_agent("ai2").chooser(CONNECT_FOUR)
    broken = mnk.audit(
        lambda state, rng: careful(state, rng) if state.to_move == "X" else state.legal_moves[0], CONNECT_FOUR, 8
    )
    assert re.match(r"as O in .* you could have won in column \d \(counted from 0\)", broken.first_fault)
    assert "far worse as O" in broken.feedback
    assert re.search(r"did not block +0 +[1-9]", broken.feedback)
    mended = mnk.audit(careful, CONNECT_FOUR, 8)
    assert ("never missed a win or a block" in mended.feedback, "far worse" in mended.feedback) == (True, False)


def test_the_interval_of_all_or_no_right_answers_ends_exactly_at_the_edge():
    assert {(wilson(0, count, -Z_95), wilson(count, count, Z_95)) for count in range(1, 5000)} == {(0, 1)}


def test_accuracy_ranks_agents_as_their_games_do_and_its_labels_are_right():
    found = [mnk.audit(name, CONNECT_FOUR, 8) for name in ("ai0", "ai1", "ai2", "heuristic", "alphabeta")]
    assert [own.accuracy for own in found] == sorted({own.accuracy for own in found})
    assert all(own.accuracy_low < own.accuracy < own.accuracy_high for own in found)
    for position in fixed_sets.accuracy_set(CONNECT_FOUR, 8).positions[:40]:
        values = {move: -mnk.solve(position.state.play(move)).value for move in position.state.legal_moves}
        assert (position.move_values, min(values.values()) < position.value) == (values, True)


def test_the_clock_has_no_say_in_an_audit(monkeypatch):
    idle = mnk.audit("ai1", "5x5x4-gravity", 3, time_limit=0.01)
    monkeypatch.setattr(time, "monotonic", itertools.count(step=1000).__next__)
    assert mnk.audit("ai1", "5x5x4-gravity", 3, time_limit=0.01).feedback == idle.feedback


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
    found = mnk.audit("ai1", board, positions=8 if board == "connect4" else 1, time_limit=0.3)
    assert all(words in found.feedback for words in ("FAIL", "right move", "a sample", "unknown"))
    shown = found.examples[0]
    state = states_after(as_board(board), shown.moves)[-1]
    assert state.play_cell(shown.wrong).winning_moves(state.waiting)
    assert not state.play_cell(shown.right[0]).winning_moves(state.waiting)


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
    assert list(sheet)[:4] == ["passed", "mistake_rate", "first_fault", "accuracy"]
    assert sheet.passed.to_dict() == {"José Ñ": True, "2 syntax": False, "'=1+1": False, "hangs": False}
    assert list(sheet.mistake_rate[["José Ñ", "2 syntax", "hangs"]]) == [0, 1, 1]
    assert ("SyntaxError" in sheet.first_fault["2 syntax"], "timeout" in sheet.first_fault["hangs"]) == (True, True)
    assert "PASS" in Path("grades/feedback/José Ñ.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("place", ["subs/{}/bot.py", "subs/{}.py"])
def test_a_sheet_keeps_its_rows_and_only_what_is_new_is_audited(audit, monkeypatch, place):
    audited, run = [], AuditTask.run

    def stopping_at_cy(task):
        name = task.submission.agent.main_file.read_text().partition("# ")[2]
        if name == "cy" and "stopped" not in audited:
            raise Interruption
        audited.append(name)
        return run(task)

    class Interruption(KeyboardInterrupt, Exception):
        """It reaches the driver from the thread that plays."""

    monkeypatch.setattr(AuditTask, "run", stopping_at_cy)
    bot, words = "def choose(state, rng): return state.legal_moves[{}] # {}", ["--out", "grades", "--board", "2x3x2"]
    write({place.format(name): bot.format(0, name) for name in ("ann", "bob", "cy")})
    assert audit(f"{place.format('*')}:choose", *words)[0] == 130
    assert list(pd.read_csv("grades/grades.csv").agent) == ["ann", "bob"]
    audited[:] = ["stopped"]
    write({place.format("bob"): bot.format(-1, "bob")})
    audit(f"{place.format('*')}:choose", *words)
    write({place.format("di"): bot.format(0, "di")})
    audit(f"{place.format('di')}:choose", *words)
    audit(f"{place.format('ann')}:choose", *words, "--board", "2x2x2")
    assert sorted(audited) == ["ann", "bob", "cy", "di", "stopped"]
    sheet = pd.read_csv("grades/grades.csv")
    assert (list(sheet.agent), list(sheet.board)) == (
        ["ann", "bob", "bob (version 1)", "cy", "di", "ann"],
        ["2x3x2"] * 5 + ["2x2x2"],
    )
    assert len(list(Path("grades/feedback").iterdir())) == 6


def test_checkpoints_get_a_curve_of_accuracy(audit, charts):
    write({"bot.py": SKILLED, "nets/epoch=9.txt": "0", "nets/epoch=10.txt": "1"})
    audit("bot.py:Bot:weights=nets/epoch=*.txt", "--out", "grades")
    assert list(pd.read_csv("grades/grades.csv").sort_values("accuracy").agent) == ["epoch=9", "epoch=10"]
    assert Path("grades/accuracy.png").read_bytes().startswith(b"\x89PNG")
