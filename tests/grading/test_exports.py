"""Whose files are which, and which of them plays."""

import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnk.support.errors import InputError
from pipeline.grading.assignment import read_assignment
from pipeline.grading.exports import read_export
from pipeline.grading.submissions import unpack
from tests.grading.helpers import ASSIGNMENT, LEFTMOST, RANDOM, hand_in, zipped
from tests.helpers import write

METADATA = """
submission_7:
  :submitters:
  - :name: Ann Smith
    :sid: '001'
  :created_at: 2026-10-02 10:00:00 Z
submission_12:
  :submitters:
  - :name: Ann Smith
    :sid: '001'
  - :name: Abé Müller
    :sid: '002'
  :created_at: 2026-10-01 10:00:00 Z
"""
EXPORTS = {
    "canvas": (
        {
            "smithann_LATE_11_950_bot-1.py": RANDOM,
            "smithann_11_900_bot.py": LEFTMOST,
            "müllerzoë_12_901_hw.zip": zipped({"hw/inner.zip": zipped({"src/agent.py": LEFTMOST})}),
        },
        [("müllerzoë", "12", False), ("smithann", "11", True)],
    ),
    "moodle": (
        {
            "Ann Smith_11_assignsubmission_file_/bot.py": RANDOM,
            unicodedata.normalize("NFD", "Abé Müller_12_assignsubmission_file_bot.py"): LEFTMOST,
            "__MACOSX/._bot.py": "",
        },
        [("Abé Müller", "12", False), ("Ann Smith", "11", False)],
    ),
    "gradescope": (
        {
            "assignment_5_export/submission_metadata.yml": METADATA,
            "assignment_5_export/submission_7/bot.py": RANDOM,
            "assignment_5_export/submission_12/bot.py": LEFTMOST,
        },
        [("Abé Müller", "002", False), ("Ann Smith", "001", False)],
    ),
    "repositories": (
        {
            "class/hw-ann/src/bot.py": RANDOM,
            "class/hw-ann/tests/test_bot.py": "from bot import get_move",
            "class/hw-ann/.git/hooks/bot.py": LEFTMOST,
            "class/hw-abe/bot.py": LEFTMOST,
            "class/README.md": "",
        },
        [("hw-abe", "", False), ("hw-ann", "", False)],
    ),
}


def students_in(files):
    hand_in(files)
    return read_export(Path("export.zip"))


def unpacked(student):
    return unpack(student, read_assignment(Path("assignment.yaml")), Path("work").absolute())


@pytest.mark.parametrize("system", EXPORTS)
def test_each_student_is_found_with_their_newest_agent(system):
    files, expected = EXPORTS[system]
    students = students_in(files)
    assert [(student.name, student.id, student.is_late) for student in students] == expected
    assert [(own.folder / own.file).read_text() for own in map(unpacked, students)] == [LEFTMOST, RANDOM]


def test_a_folder_is_read_without_its_links_and_without_the_grades():
    write({"subs/ann/bot.py": RANDOM, "subs/bo/notes.txt": "", "subs/grades/grades.csv": ""})
    Path("subs/bo/bot.py").symlink_to(Path("subs/ann/bot.py").absolute())
    Path("subs/grades/.mnk-grade").touch()
    ann, bo = read_export(Path("subs").absolute())
    assert [[entry.parts for entry in student.entries] for student in (ann, bo)] == [[("bot.py",)], [("notes.txt",)]]


@given(st.lists(st.sampled_from(["..", ".", "", "C:", "a", " ..", "\\..", "~"]), max_size=6))
def test_no_name_leads_out_of_a_submissions_folder(parts):
    name = "/".join([*parts, "notes.txt"])
    submission = unpacked(*students_in({"ann_1_2_hw.zip": zipped({"bot.py": RANDOM, name: "x"})}))
    assert len(list(submission.folder.rglob("notes.txt"))) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"bot.py": RANDOM})})})}), "more than 3 deep"),
        (zipped({f"{number}.txt": "" for number in range(5001)}), "5,000 files"),
        (zipped({"bot.py": RANDOM, "zeros": bytes(10**8)}), "100 MB"),
        (zipped({"report.pdf": ""}), r"no file matches \*.py; it has report.pdf"),
        (zipped({"bot.py": "def move(): ..."}), "no file defines get_move"),
        (b"not a zip", "not a zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_submission_that_cannot_be_used_says_why_and_is_not_unpacked(content, cause):
    with pytest.raises(InputError, match=cause):
        unpacked(*students_in({"ann_1_2_hw.zip": content}))
    assert not Path("work").exists()


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("oponents: [ai2]", "opponents"),
        ("tournament_games: 3", "use 4"),
        ("programs: {'*.c': {build: cc}}", "needs a command"),
        ("marks: [0, 1]", "marks"),
        ("seed: [", "assignment.yaml"),
    ],
)
def test_a_wrong_assignment_names_its_mend(line, mend):
    write({"assignment.yaml": f"{ASSIGNMENT}{line}\n"})
    with pytest.raises(InputError, match=mend):
        read_assignment(Path("assignment.yaml"))
