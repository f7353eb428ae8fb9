"""No command destroys work."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnk
from mnk.support.outputs import OutputFolder
from mnk.support.sharing import without_paths
from mnk.support.tables import csv_text, merged, read_rows
from pipeline.commands import audit, grade, replay, report, solve
from tests.grading.helpers import ASSIGNMENT, LEFTMOST, RANDOM, hand_in, rows_of
from tests.helpers import needs_sandbox, write

CELLS = st.text('ab1 ,;"\né', max_size=4)
CLASS = {"ann/bot.py": RANDOM, "bo/bot.py": LEFTMOST, "cy/bot.py": f"{RANDOM}#"}
FIRST = "def choose(state, rng):\n    return state.legal_moves[{}]\n"


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4))
def test_a_merge_has_the_new_values_and_all_that_a_person_added(cells):
    written = [{"id": str(number), "grade": old} for number, (old, _, _) in enumerate(cells)]
    new = [{"id": str(number), "grade": now} for number, (_, now, _) in enumerate(cells)]
    added = [{"remark": remark} for _, _, remark in cells]
    found = read_rows(csv_text([*map(dict.__or__, written, added), {"id": "guest"}][::-1]).lstrip("\ufeff"))
    rows, is_whole = merged(written, found, new, ["id"])
    assert is_whole and rows == [*map(dict.__or__, new, added), {"id": "guest", "grade": "", "remark": ""}]


def test_a_correction_stays_until_its_value_changes_and_is_then_kept_aside():
    notes = []
    OutputFolder(Path(), notes.append).write_table("t.csv", [{"id": "1", "grade": "5"}], ["id"])
    Path("t.csv").write_text("id;grade\n1;7\n")
    OutputFolder(Path(), notes.append).write_table("t.csv", [{"id": "1", "grade": "5"}], ["id"])
    assert (Path("t.csv").read_text(), notes) == ("id,grade\n1,7\n", [])
    OutputFolder(Path(), notes.append).write_table("t.csv", [{"id": "1", "grade": "6"}], ["id"])
    assert (Path("t.csv").read_text(), Path("t (kept 1).csv").read_text()) == ("id,grade\n1,6\n", "id,grade\n1,7\n")


def test_an_edited_report_is_kept_and_no_export_lands_on_another_file(run):
    run("boards=3x3x3", "matchups=ai2-vs-ai1", "games=20", "record=all")
    page = Path("run0/report.html").read_bytes()
    write({"run0/report.md": "my own words", "mine.sgf": "(;FF[4])"})
    assert report.main(["run0"]) == 0 and Path("run0/report.md").read_text() == "my own words"
    assert replay.main(["run0", "--html", "run0/report.html"]) == replay.main(["run0", "--export", "mine.sgf"]) == 2
    assert (Path("run0/report.html").read_bytes(), Path("mine.sgf").read_text()) == (page, "(;FF[4])")
    assert [replay.main(["run0", "--export", "all.sgf", *more]) for more in ([], [], ["--game", "3"])] == [0, 0, 2]


def test_a_table_of_solved_boards_only_grows_and_a_proof_is_not_replaced():
    assert solve.main(["3x3x3", "4x3x3", "--distance", "--out", "t.csv"]) == 0
    pd.read_csv("t.csv").assign(mine=["a", "b"]).to_csv("t.csv", index=False)
    assert solve.main(["2x27x1", "4x3x3", "--out", "t.csv"]) == 0
    table = pd.read_csv("t.csv", index_col="board")
    assert (table.value.to_dict(), table.distance["4x3x3"]) == ({"3x3x3": 0, "4x3x3": 1, "2x27x1": 1}, 7)
    assert table.mine["4x3x3"] == "b"
    assert [solve.main([board, "--proof", "p.jsonl"]) for board in ("4x3x3", "4x3x3", "3x3x3")] == [0, 0, 2]


@needs_sandbox
def test_another_homework_or_one_late_student_leaves_the_gradebook_alone(monkeypatch):
    hand_in(CLASS, ASSIGNMENT.replace("games: 10", "games: 2"))
    assert grade.main(["assignment.yaml", "export.zip"]) == 0
    assert "ann" not in Path("grades/class.html").read_text().replace("cannot", "")
    pd.read_csv("grades/grades.csv").assign(bonus=[1, 2, 3]).to_csv("grades/grades.csv", index=False)
    write({"grades/feedback/hints.html": "mine", "late/di/bot.py": RANDOM})
    assert (
        grade.main(["assignment.yaml", "export.zip", "--no-aliases"])
        == grade.main(["assignment.yaml", "export.zip"])
        == 0
    )
    assert [row["bonus"] for row in rows_of("grades").values()] == ["1", "2", "3"]
    assert Path("grades/feedback/hints.html").exists() and ">ann<" in Path("grades/class.html").read_text()

    first = Path("grades/grades.csv").read_bytes()
    assert grade.main(["assignment.yaml", "late", "--out", "grades"]) == 2
    assert grade.main(["assignment.yaml", "late"]) == 0
    hand_in({name: f"{code}# homework 2" for name, code in CLASS.items()}, ASSIGNMENT.replace("games: 10", "games: 2"))
    assert grade.main(["assignment.yaml", "export.zip"]) == 0
    assert Path("grades/grades.csv").read_bytes() == first
    assert (list(rows_of("grades-2")), list(rows_of("grades-3"))) == (["di"], ["ann", "bo", "cy"])


def test_both_versions_of_an_audited_agent_have_a_row_and_a_cut_row_is_written_again():
    for index in (0, -1):
        write({"b/bot.py": FIRST.format(index)})
        audit.main(["b/bot.py", "--out", "day1"])
    whole = Path("day1/grades.csv").read_text()
    Path("day1/grades.csv").write_text(whole[:-20])
    Path("day1/feedback/b.md").unlink()
    audit.main(["b/bot.py", "--out", "day1"])
    sheet = pd.read_csv("day1/grades.csv")
    assert (list(sheet.agent), list(sheet.accuracy_set)) == (["b", "b (version 1)"], ["3x3x3-v1"] * 2)
    assert sorted(path.stem for path in Path("day1/feedback").iterdir()) == ["b", "b (version 1)"]


def test_the_shipped_set_gives_the_accuracy_that_it_always_gave():
    found = mnk.audit("ai0", "connect4")
    assert (round(found.accuracy, 3), found.accuracy_set) == (0.406, "6x7x4-gravity-v1")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('File "{here}/subs/ann/bot.py", line 3', 'File "subs/ann/bot.py", line 3'),
        ("agents.a={above}/other/bot.py:choose", "agents.a=../other/bot.py:choose"),
        ("in /usr/lib/python3/random.py", "in .../random.py"),
        ("position X../.O./..., and 1/2/3", "position X../.O./..., and 1/2/3"),
    ],
)
def test_no_path_above_the_working_folder_is_shown(text, shown):
    assert without_paths(text.format(here=Path.cwd(), above=Path.cwd().parent)) == shown
