"""From a course system's roster to the files that it imports."""

import csv
import zipfile
from pathlib import Path

import pytest

from pipeline.commands.grade import main
from tests.grading.helpers import ASSIGNMENT, LEFTMOST, RANDOM, grade, hand_in
from tests.helpers import write

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Project 1 (7),Project 2 (8),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,10.00,100.00,(read only)
"Smith, Ann",11,s1,as,A,9,,90
"Müller, Zoë",12,s2,zm,A,9,55,90
"""
MOODLE = """Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade)
Participant 11,Ann Smith,Submitted,,10.00,-
Participant 12,Zoë Müller,No submission,,10.00,-
"""
ON_CANVAS = {"smithann_11_900_bot.py": RANDOM, "stranger_13_901_bot.py": LEFTMOST}
NAMED = f"{ASSIGNMENT}name: Project 2\n"


def upload():
    with Path("grades/upload.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_canvas_gets_its_own_columns_whatever_a_spreadsheet_did_and_with_the_teachers_changes(capsys):
    write({"roster.csv": CANVAS})
    rows = grade(ON_CANVAS, "--roster", "roster.csv", assignment=NAMED)
    assert (rows["Müller, Zoë"]["status"], rows["Müller, Zoë"]["grade"]) == ("missing", "")
    assert "stranger (13)" in capsys.readouterr().err
    heads, points, ann, zoe = first = upload()
    assert heads == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Project 2 (8)"]
    assert (points[0].strip(), points[-1], zoe[-1]) == ("Points Possible", "100", "55")
    assert float(ann[-1]) == float(rows["smithann"]["grade"])
    assert "smithann_11_900_feedback.html" in zipfile.ZipFile("grades/feedback.zip").namelist()

    saved = "\r\n".join(";".join(row).replace(".00", ",00") for row in csv.reader(CANVAS.splitlines()))
    Path("roster.csv").write_bytes(saved.encode("cp1252"))
    assert grade(ON_CANVAS, "--roster", "roster.csv", assignment=NAMED) == rows and upload() == first

    sheet = Path("grades/grades.csv")
    sheet.write_bytes(sheet.read_bytes().replace(f",{rows['smithann']['grade']},".encode(), b",99,"))
    grade(ON_CANVAS, "--roster", "roster.csv", assignment=NAMED)
    assert upload()[2][-1] == "99"
    grade(ON_CANVAS, assignment=NAMED)
    assert not Path("grades/upload.csv").exists()


def test_moodle_gets_its_worksheet_back_on_its_own_scale():
    write({"roster.csv": MOODLE})
    rows = grade({"Ann Smith_11_assignsubmission_file/bot.py": RANDOM}, "--roster", "roster.csv")
    heads, ann, zoe = upload()
    assert (",".join(heads), ",".join(zoe)) == tuple(MOODLE.splitlines()[::2])
    assert float(ann[3]) == pytest.approx(float(rows["Ann Smith"]["grade"]) / 10, abs=0.006)
    assert zipfile.ZipFile("grades/feedback.zip").namelist() == ["Ann Smith_11_assignsubmission_file_/feedback.html"]


def test_a_plain_list_is_matched_by_name_only_where_that_is_certain():
    write({"roster.csv": 'student\n"Smith, Ann"\nBo Lee\nBo Lee\n'})
    grade({"Ann Smith/bot.py": RANDOM, "Bo Lee/bot.py": LEFTMOST}, "--roster", "roster.csv")
    assert [bool(row[1]) for row in upload()[1:]] == [True, False, False]


def test_a_folder_named_by_an_id_is_that_persons_and_another_systems_id_is_not(capsys):
    write({"roster.csv": MOODLE})
    grade({"11/bot.py": RANDOM, "13/bot.py": LEFTMOST}, "--roster", "roster.csv")
    assert [bool(row[3]) for row in upload()[1:]] == [True, False]
    hand_in({"stranger_11_900_bot.py": RANDOM, "other_12_901_bot.py": LEFTMOST})
    assert main(["assignment.yaml", "export.zip", "--roster", "roster.csv", "--out", "other"]) == 2
    assert "no submission is from" in capsys.readouterr().err


def test_within_one_system_the_id_decides_and_a_namesake_gets_nobodys_grade():
    write({"roster.csv": MOODLE})
    folders = ("Ann Jones_11_assignsubmission_file", "Zoë Müller_13_assignsubmission_file")
    grade({f"{folder}/bot.py": RANDOM for folder in folders}, "--roster", "roster.csv")
    assert [bool(row[3]) for row in upload()[1:]] == [True, False]


@pytest.mark.parametrize(("roster", "words"), [("a,b\n1,2\n", "lists nobody"), ("id\n77\n", "no submission is from")])
def test_a_wrong_roster_is_refused_before_anything_is_graded(roster, words, capsys):
    hand_in(ON_CANVAS)
    write({"roster.csv": roster})
    assert main(["assignment.yaml", "export.zip", "--roster", "roster.csv"]) == 2
    assert words in capsys.readouterr().err and not Path("grades").exists()
