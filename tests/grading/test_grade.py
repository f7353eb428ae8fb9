"""mnk-grade, from the export to the gradebook."""

import json
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest

from pipeline.commands.grade import main
from pipeline.grading import tasks
from tests.grading.helpers import ASSIGNMENT, LEFTMOST, RANDOM, grade, hand_in, rows_of
from tests.helpers import Command, documented, needs_posix, needs_ray, needs_sandbox, wait_for, write

CLASS = {"ann_1_1_bot.py": RANDOM, "bo_2_2_bot.py": LEFTMOST, "cy_3_3_mine.py": f"{RANDOM}# my own\n"}
C_BOT = documented("c")
WITH_C = ASSIGNMENT + "programs: {'*.c': {build: 'cc -o bot {file}', command: ./bot}}\n"
needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


@pytest.fixture
def matches(monkeypatch):
    """Grows by one for each match that is played."""
    played, play = [], tasks.play_batch
    monkeypatch.setattr(tasks, "play_batch", lambda *words, **keys: played.append(1) or play(*words, **keys))
    return played


def page_of(name):
    return Path("grades", f"{name}.html").read_text(encoding="utf-8")


def test_equal_programs_get_equal_rows_and_a_students_own_check_gives_the_same():
    rows = grade(CLASS)
    assert rows["ann"] | {"id": "3", "file": "mine.py"} == rows["cy"] != rows["bo"] | {"id": "3"}
    shares = [float(rows["ann"][column]) for column in ("score_ai0", "score_ai2", "accuracy")]
    assert float(rows["ann"]["grade"]) == pytest.approx(30 * shares[0] + 50 * shares[1] + 20 * shares[2], abs=0.01)
    assert shares[0] > shares[1] and int(rows["ann"]["missed_wins"]) > 0

    Path("mine.py").write_text(RANDOM)
    assert main(["assignment.yaml", "--one", "mine.py", "--out", "check"]) == 0
    assert rows_of("check")["mine"] == rows["cy"] | dict.fromkeys(["id", "late", "rank", "rank_low", "rank_high"], "")
    results = json.loads(Path("check/results.json").read_text())
    assert (results["score"], results["output_format"]) == (float(rows["ann"]["grade"]), "text")
    assert [part["max_score"] for part in results["tests"]] == [30, 50, 20]


def test_only_what_is_new_is_played_and_the_result_is_a_fresh_runs(matches):
    grade(CLASS)
    assert len(matches) == 3 * 2 + 3
    grade(CLASS)
    assert len(matches) == 9
    later = {"ann_1_1_bot.py": RANDOM, "bo_2_2_bot.py": LEFTMOST, "di_LATE_4_4_bot.py": f"{LEFTMOST}# late\n"}
    rows = grade(later, "--no-aliases")
    assert len(matches) == 9 + 2 + 2
    assert rows == grade(later, "--no-aliases", out="fresh") and rows["di"]["late"] == "True"
    assert page_of("class") == Path("fresh/class.html").read_text(encoding="utf-8")
    assert sorted(path.stem for path in Path("grades/feedback").iterdir()) == ["ann", "bo", "di"]


def test_a_students_errors_are_on_their_page_alone():
    broken = {
        "pdf_4_4_report.pdf": "",
        "syntax_5_5_bot.py": "def get_move(board, player)\n",
        "=<i>raises_6_6_bot.py": "def get_move(board, player):\n    return 1 // (board[2].count(0) > 2) - 1\n",
    }
    rows = grade(CLASS | broken, "--aliases")
    assert [rows[name]["status"] for name in ("pdf", "syntax", "'=<i>raises")] == [
        "nothing usable",
        "does not load",
        "ok",
    ]
    assert "report.pdf" in rows["pdf"]["note"] and int(rows["'=<i>raises"]["crashes"]) > 0
    assert "SyntaxError" in page_of("feedback/syntax") and "ZeroDivisionError" in page_of("feedback/=_i_raises")
    assert not re.search(r"Error|Grade|raises|\bann\b", page_of("class"))
    assert re.search(r"Agent \w{5}", page_of("feedback/ann"))[0] in page_of("class")
    for path in Path("grades").glob("**/*.html"):
        assert str(Path.cwd()) not in path.read_text(encoding="utf-8") and "<i>" not in path.read_text(encoding="utf-8")


def test_an_agent_that_keeps_hanging_is_withdrawn_and_loses_its_games():
    hanging = {"ann_1_1_bot.py": LEFTMOST, "bo_2_2_bot.py": "def get_move(board, player):\n    while True: pass\n"}
    rows = grade(hanging, assignment=ASSIGNMENT.replace("move_timeout: 5", "move_timeout: 0.3"))
    assert [(row["rank"], "withdrawn" in row["note"]) for row in rows.values()] == [("1", False), ("2", True)]
    assert (float(rows["bo"]["grade"]), rows["bo"]["status"]) == (0, "does not play")


@needs_compiler
def test_a_program_is_built_and_a_compilers_error_is_in_the_feedback():
    rows = grade({"ann_1_1_my bot.c": C_BOT, "bo_2_2_bot.c": C_BOT.replace("return 0;", "oops")}, assignment=WITH_C)
    assert (rows["ann"]["status"], rows["ann"]["crashes"], rows["bo"]["status"]) == ("ok", "0", "does not load")
    assert "oops" in page_of("feedback/bo")


@needs_sandbox
@needs_compiler
def test_no_submission_reads_another_or_the_results_in_play_or_in_its_build():
    grade(CLASS)
    theirs = [*Path("grades/work").glob("*/bot.py"), Path("grades/grades.csv"), Path("export.zip")]
    readers = {f"r{n}_9{n}_9_bot.py": f"open({str(path.absolute())!r})\n{RANDOM}" for n, path in enumerate(theirs)}
    readers["writer_7_7_bot.py"] = f"open({str(Path('grades/grades.csv').absolute())!r}, 'a')\n{RANDOM}"
    readers["builder_8_8_bot.c"] = f'#include "{theirs[0].absolute()}"\n{C_BOT}'
    rows = grade(CLASS | readers, assignment=WITH_C)
    assert sum(bool(re.search("Permission|Read-only", row["note"])) for row in rows.values()) == len(readers) == 6


def test_a_folder_with_other_files_is_not_written_over(capsys):
    hand_in(CLASS)
    Path("grades").mkdir()
    Path("grades/grades.csv").write_text("last year's")
    assert main(["assignment.yaml", "export.zip"]) == 2
    assert "another --out" in capsys.readouterr().err and Path("grades/grades.csv").read_text() == "last year's"


@needs_posix
@needs_ray
def test_on_ray_ctrl_c_keeps_what_was_played(matches):
    slow = "import time\ntime.sleep(0.5)\n"
    many = {f"s{number}_{number}_1_bot.py": f"{slow}{RANDOM}# {number}\n" for number in range(4)}
    hand_in(many)
    store = Path("grades/work/results.sqlite")
    with Command(Path(sys.executable).with_name("mnk-grade"), "assignment.yaml", "export.zip") as command:
        wait_for(lambda: store.exists() and b"trials" in store.read_bytes(), 120)
        command.process.send_signal(signal.SIGINT)
        assert command.finish() == 130 and "Traceback" not in command.err
        wait_for(lambda: not command.family())
    rows = grade(many)
    assert len(matches) < 4 * 2 + 6
    assert len({row["grade"] for row in rows.values()}) == 1


def test_submissions_that_lack_one_library_are_named_once_and_graded_when_it_is_there(capsys, monkeypatch, tmp_path):
    needy = {f"s{number}_{number}_1_bot.py": f"import rare_library\n{RANDOM}# {number}" for number in range(3)}
    rows = grade(needy | {"raises_9_9_bot.py": "def get_move(board, player):\n    return 1 / 0"}, "--no-sandbox")
    out = capsys.readouterr().out
    assert (out.count("No module named"), out.index("Install rare_library") < out.index("Student")) == (1, True)
    assert (rows["raises"]["status"], "ZeroDivisionError" in rows["raises"]["note"]) == ("does not play", True)
    assert all(row["note"] and float(row["grade"]) == 0 for row in rows.values())
    write({"site-packages/rare_library.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert {row["status"] for row in grade(needy, "--no-sandbox").values()} == {"ok"}


def test_a_missing_compiler_stops_the_grading(capsys):
    hand_in({"ann_1_1_bot.c": C_BOT}, WITH_C.replace("cc -o", "no-such-cc -o"))
    assert main(["assignment.yaml", "export.zip"]) == 2
    assert "no-such-cc" in capsys.readouterr().err and not Path("grades/grades.csv").exists()


def test_damaged_work_is_made_again():
    rows, folders = grade(CLASS), [path.parent for path in Path("grades/work").glob("*/bot.py")]
    (folders[0] / "bot.py").write_text("")
    shutil.rmtree(folders[1])
    Path("grades/work/results.sqlite").write_text("cut")
    Path("grades/.mnk-grade").write_text("")
    assert grade(CLASS) == rows


def test_two_agents_give_a_row_without_a_grade():
    row = grade({"ann_1_1_first.py": RANDOM, "ann_1_2_latest.py": LEFTMOST})["ann"]
    assert (row["grade"], "first.py, latest.py" in row["note"]) == ("", True)


@needs_sandbox
def test_a_submission_has_the_rules_but_not_the_solver():
    rules = f"import mnk\nassert mnk.Board(3, 3, 3).start().legal_moves\n{RANDOM}"
    borrows = f"import mnk\nmnk.solve('2x2x2')\n{RANDOM}"
    hides = f"try:\n    from mnk import solve\nexcept Exception:\n    pass\n{RANDOM}"
    rows = grade({"rules_1_1_bot.py": rules, "borrows_2_2_bot.py": borrows, "hides_3_3_bot.py": hides})
    assert [rows[name]["status"] for name in ("rules", "borrows", "hides")] == ["ok", "does not load", "ok"]
    assert ["mnk.solve" in rows[name]["note"] for name in ("rules", "borrows", "hides")] == [False, True, True]


def test_a_notebook_plays_with_the_courses_files_and_without_its_trial_runs():
    cells = [
        "%matplotlib inline\nfrom utils import first_free",
        "def get_move(board, player):\n return first_free(board)",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": source} for source in [*cells, "print(1 / 0)"]]}
    write({"given/utils.py": "def first_free(board): return board[0].index(0)"})
    files = {"ann_1_1_hw.ipynb": json.dumps(notebook), "bo_2_2_bot.py": LEFTMOST}
    rows = grade(files, assignment=f'{ASSIGNMENT}starter: given\nfile: ["*.ipynb", "*.py"]')
    assert rows["ann"]["status"] == "ok" and rows["ann"]["grade"] == rows["bo"]["grade"]


def test_one_move_is_asked_with_the_terminal_at_hand(capsys):
    write(
        {"assignment.yaml": ASSIGNMENT, "bot.py": LEFTMOST.replace("    return", "    print('thinking')\n    return")}
    )
    assert main(["assignment.yaml", "--one", "bot.py", "--position", "3434"]) == 1
    out = capsys.readouterr().out
    assert "thinking" in out and "column 2" in out and not Path("grades").exists()
