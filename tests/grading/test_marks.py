"""A mark measures the program, and says how sure it is."""

from pathlib import Path

import numpy as np

from benchmarks.coverage import cover_grades
from benchmarks.mutants import SEARCHES
from pipeline.commands.grade import main
from tests.grading.helpers import ASSIGNMENT, LEFTMOST, RANDOM, grade, hand_in
from tests.helpers import write

MINIMAX, NEGAMAX = (path.read_text() for path in SEARCHES[:2])
BLIND = MINIMAX.replace("(1, 1), (-1, 1))", "(1, 1))")
SEARCHING = """
board: 3x4x3-gravity
call: get_move(board, player, k, True)
depth: 4
reference: solution.py
tournament_games: 0
points: {sees_ahead: 60, tactics: 30, score_ai2: 10}
"""
PERFECT = """
import functools
@functools.cache
def value(state):
    return -bool(state.winner) if state.is_over else max(-value(state.play(move)) for move in state.legal_moves)
def best(state):
    return max(state.legal_moves, key=lambda move: -value(state.play(move)))
"""
PLAIN = f"{PERFECT}def choose(state, rng):\n    return best(state)\n"
REMEMBERING = f"""{PERFECT}def choose(state, rng):
    global mine
    mine = state if state.ply < 2 else mine.play(state.last_move)
    mine = mine.play(move := best(mine))
    return move
"""


def test_right_searches_get_full_marks_for_tactics_and_a_copy_of_the_reference_for_all():
    write({"solution.py": NEGAMAX})
    files = {"copy_1_1_a.py": f"{NEGAMAX}# mine", "other_2_2_b.py": MINIMAX, "blind_3_3_c.py": BLIND}
    rows = grade(files, assignment=SEARCHING)
    assert [(rows[name]["tactics"], rows[name]["sees_ahead"]) for name in ("copy", "other")] == [("1.0", "4")] * 2
    assert float(rows["copy"]["grade"]) == 100 and float(rows["blind"]["grade_high"]) < 50
    assert float(rows["other"]["grade"]) - float(rows["other"]["grade_low"]) <= 3
    page = Path("grades/feedback/blind.html").read_text(encoding="utf-8")
    assert page.index("rise to the right") < page.index("<table") and "--position" in page


def test_a_reference_that_fails_stops_the_grading(capsys):
    write({"solution.py": BLIND})
    hand_in({"ann_1_1_a.py": MINIMAX}, SEARCHING)
    assert main(["assignment.yaml", "export.zip"]) == 2
    assert "the reference fails" in capsys.readouterr().err and not Path("grades/grades.csv").exists()


def test_by_default_the_games_bring_the_margin_to_three_points(capsys):
    row = grade({"ann_1_1_bot.py": RANDOM}, assignment=ASSIGNMENT.replace("games: 10\n", ""))["ann"]
    assert 2 < float(row["grade_high"]) - float(row["grade"]) <= 3 >= float(row["grade"]) - float(row["grade_low"])
    assert "which will take about" in capsys.readouterr().err


def test_a_grades_interval_covers():
    assert min(float(share.rstrip("%")) for share in cover_grades(np.random.default_rng(1), 150)) >= 92


def test_an_agent_that_keeps_its_own_board_gets_the_marks_of_one_that_does_not():
    files = {"plain_1_1_bot.py": PLAIN, "remembers_2_2_bot.py": REMEMBERING}
    rows = grade(files, assignment="board: 3x3x3\ngames: 20\npoints: {score_ai2: 50, accuracy: 50}")
    assert [rows["plain"][key] for key in ("grade", "rank")] == [rows["remembers"][key] for key in ("grade", "rank")]
    assert (rows["remembers"]["accuracy_set"], rows["remembers"]["crashes"]) == ("own-games", "0")


def test_the_tournament_takes_many_openings_and_shows_ranks_that_it_cannot_tell_apart():
    bots = [f"def get_move(board, player):\n    return min(c for c in range(4) if not board[0][c]) # {n}" for n in "ab"]
    bots += [LEFTMOST.replace("board[0].index(0)", "3 - board[0][::-1].index(0)"), RANDOM]
    rows = grade({f"s{number}_{number}_1_bot.py": bot for number, bot in enumerate(bots)})
    assert rows["s0"] | {"id": "1"} == rows["s1"] and int(rows["s0"]["rank_low"]) < int(rows["s0"]["rank_high"])
    page = Path("grades/class.html").read_text(encoding="utf-8")
    assert len({text[:5] for text in page.split('"moves":[')[1:]}) >= 3
