"""Whose files are which, and which of them plays."""

import io
import json
import tarfile
import unicodedata
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mnk.support.errors import InputError
from pipeline.commands.grade import main
from pipeline.grading.assignment import read_assignment
from pipeline.grading.exports import FORMATS, read_export, read_one
from pipeline.grading.selection import Undecided, select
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
RECEIPT = """Name: Abe Low (s_abe)
Files:
\tOriginal filename: my bot.py
\tFilename: HW_3_s_abe_attempt_2026-10-01-14-03-22_my20bot.py
"""
EXPORTS = [
    (
        "canvas",
        {
            "smithann_LATE_11_950_bot-1.py": RANDOM,
            "smithann_11_900_bot.py": LEFTMOST,
            "müllerzoë_12_901_hw.zip": zipped({"hw/inner.zip": zipped({"src/agent.py": LEFTMOST})}),
        },
        [("müllerzoë", "12", False), ("smithann", "11", True)],
    ),
    (
        "canvas",
        {"anon_Ab3xY_900_bot.py": LEFTMOST, "LATE_anon_z9Q2k_901_bot.py": RANDOM},
        [("anon_Ab3xY", "Ab3xY", False), ("anon_z9Q2k", "z9Q2k", True)],
    ),
    (
        "moodle",
        {
            "Ann Smith_11_assignsubmission_file_/bot.py": RANDOM,
            unicodedata.normalize("NFD", "Abé Müller_12_assignsubmission_file_bot.py"): LEFTMOST,
            "__MACOSX/._bot.py": "",
        },
        [("Abé Müller", "12", None), ("Ann Smith", "11", None)],
    ),
    (
        "gradescope",
        {
            "assignment_5_export/submission_metadata.yml": METADATA,
            "assignment_5_export/submission_7/bot.py": RANDOM,
            "assignment_5_export/submission_12/bot.py": LEFTMOST,
        },
        [("Abé Müller", "002", None), ("Ann Smith", "001", None)],
    ),
    (
        "blackboard",
        {
            "HW_3_s_abe_attempt_2026-10-01-14-03-22.txt": RECEIPT,
            "HW_3_s_abe_attempt_2026-10-01-14-03-22_my20bot.py": LEFTMOST,
            "HW_3_asmith_attempt_2026-10-01-09-00-00_old.py": LEFTMOST,
            "HW_3_zed_attempt_2026-10-02-09-00-00_bot.py": RANDOM,
            "HW_3_zed_attempt_2026-10-01-09-00-00_old.py": LEFTMOST,
        },
        [("asmith", "asmith", None), ("s_abe", "s_abe", None), ("zed", "zed", None)],
    ),
    (
        "brightspace",
        {
            "12345-67890 - Ann Smith-Lee - Oct 1, 2026 1103 AM - bot.py": LEFTMOST,
            "12345-67890 - Ann Smith-Lee - Oct 1, 2026 103 PM - bot.py": RANDOM,
            "12346-67890 - Abe Low - Sep 30, 2026 203 PM/a - b.py": LEFTMOST,
            "index.html": "",
        },
        [("Abe Low", "12346", None), ("Ann Smith-Lee", "12345", None)],
    ),
    (
        "folders",
        {
            "class/hw-ann/src/bot.py": RANDOM,
            "class/hw-ann/tests/test_bot.py": "from bot import get_move",
            "class/hw-ann/.git/hooks/bot.py": LEFTMOST,
            "class/hw-abe/bot.py": LEFTMOST,
            "class/README.md": "",
        },
        [("hw-abe", "", None), ("hw-ann", "", None)],
    ),
    (
        "folders",
        {"hw_3_1001_ann/bot.py": LEFTMOST, "hw_3_1002_bo/bot.py": RANDOM},
        [("hw_3_1001_ann", "", None), ("hw_3_1002_bo", "", None)],
    ),
    (
        "folders",
        {"alice_2026_10_01.py": LEFTMOST, "bob_2026_10_02.py": RANDOM},
        [("alice_2026_10_01", "", None), ("bob_2026_10_02", "", None)],
    ),
]


def assignment():
    return read_assignment(Path("assignment.yaml"))


def export_of(files, more="", format=None):
    hand_in(files, ASSIGNMENT + more)
    return read_export(Path("export.zip"), assignment().may_play, format)


def selected(files, more=""):
    """Of one student, who handed in these files on Canvas."""
    named = {f"ann_1_{number}_{name}": content for number, (name, content) in enumerate(files.items(), 10)}
    return select(*export_of(named, more).students, assignment())


@pytest.mark.parametrize(("format", "files", "expected"), EXPORTS)
def test_each_student_is_found_with_their_newest_agent(format, files, expected):
    export = export_of(files)
    assert export.format == format
    assert [(student.name, student.id, student.is_late) for student in export.students] == expected
    played = [own.contents[own.main].decode() for own in (select(student, assignment()) for student in export.students)]
    assert played == [*[LEFTMOST] * (len(expected) - 1), RANDOM]


def packed(format, students):
    """As each course system names a class's files."""
    files = {}
    for number, (name, own) in enumerate(students.items(), 101):
        for index, (file, content) in enumerate(own.items()):
            files[
                {
                    "canvas": f"{name}_{number}_{number * 100 + index}_{file}",
                    "moodle": f"{name}_{number}_assignsubmission_file_/{file}",
                    "gradescope": f"submission_{number}/{file}",
                    "blackboard": f"HW 3_{name}_attempt_2026-10-01-14-03-22_{file}",
                    "brightspace": f"{number}-77 - {name} - Oct 1, 2026 203 PM - {file}",
                    "folders": f"class/{name}/{file}",
                }[format]
            ] = content
        if format == "blackboard":
            files[f"HW 3_{name}_attempt_2026-10-01-14-03-22.txt"] = f"Name: Some One ({name})\n"
    if format == "gradescope":
        people = enumerate(students, 101)
        records = {f"submission_{n}": {":submitters": [{":name": name, ":sid": str(n)}]} for n, name in people}
        files["submission_metadata.yml"] = json.dumps(records)
    return files


NAMES = st.from_regex(r"[a-zé]{1,4}([-_.' ][a-z]{1,3}){0,2}[0-9]{0,2}", fullmatch=True)
STEMS = st.from_regex(r"[a-z]{1,3}([-_ ][0-9]{1,3}){0,3}", fullmatch=True)


@settings(max_examples=60)
@given(
    st.sampled_from(FORMATS), st.dictionaries(NAMES, st.lists(STEMS, min_size=1, max_size=3), min_size=2, max_size=4)
)
def test_in_any_format_each_student_has_exactly_their_own_files_as_with_one(format, stems):
    students = {
        name: {f"{own[0]}.py": f"{LEFTMOST}# {number}\n", **{f"{stem}.txt": str(number) for stem in own[1:]}}
        for number, (name, own) in enumerate(stems.items())
    }
    export = export_of(packed(format, students))
    assert (export.format, {student.name for student in export.students}) == (format, students.keys())
    for student in export.students:
        Path("one.zip").write_bytes(zipped(students[student.name]))
        in_class = select(student, assignment())
        assert {"/".join(parts): text.decode() for parts, text in in_class.contents.items()} == students[student.name]
        assert in_class == select(read_one(Path("one.zip")), assignment())


def test_an_export_that_half_fits_is_refused_until_the_teacher_chooses():
    files = {"ann_1_2_bot.py": RANDOM, "bo_2_3_bot.py": RANDOM, "cy.py": RANDOM, "di.py": RANDOM}
    with pytest.raises(InputError, match="--export canvas or --export folders"):
        export_of(files)
    export = export_of(files, format="canvas")
    assert ([student.name for student in export.students], export.misfits) == (["ann", "bo", "cy", "di"], [*files][2:])


@pytest.mark.parametrize(
    ("files", "more", "names"),
    [
        ({"bot.py": f"{RANDOM}open(f'layer-{{1}}.txt')", "layer-1.txt": "", "layer-2.txt": ""}, "", None),
        ({"bot.py": f"{RANDOM}__import__('connect-4')\nimport connect", "connect-4.py": ""}, "", None),
        ({"bot-2.py": f"import helper\n{RANDOM}", "helper-2.py": ""}, "file: bot.py", ["bot.py", "helper.py"]),
        ({"bot-0a1b2c3d-1111-2222-3333-444455556666.py": RANDOM}, "", ["bot.py"]),
        ({"bot.py": RANDOM, "model.zip": zipped({"weights": ""})}, "", None),
    ],
)
def test_files_keep_the_names_that_the_student_gave_them(files, more, names):
    assert [parts[0] for parts in selected(files, more).contents] == (names or list(files))


def test_two_agents_are_named_and_the_teacher_chooses():
    files = {"first.py": RANDOM, "latest.py": LEFTMOST}
    with pytest.raises(Undecided, match=r'first.py, latest.py .* file: \["ann/first.py", "\*.py"\]'):
        selected(files)
    assert selected(files, 'file: [ann/latest.py, "*.py"]').file == "latest.py"
    assert selected({"bot.py": RANDOM, "copy of bot.py": RANDOM}).file == "bot.py"


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            (member := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def test_of_numbered_versions_the_active_or_the_highest_is_played():
    versions = {"9/bot.py": RANDOM, "10/bot.py": LEFTMOST}
    assert selected({"hw.tar.gz": tarred(versions)}).file == "10/bot.py"
    versions["user_assignment_settings.json"] = '{"active_version": 9}'
    assert selected({"hw.zip": zipped(versions)}).file == "9/bot.py"


def test_the_starter_is_laid_in_and_never_taken_for_the_students_work():
    write({"given/utils.py": "ours = 1\n", "given/example.py": RANDOM})
    found = selected({"bot.py": LEFTMOST, "example.py": RANDOM.replace("\n", "\r\n"), "utils.py": ""}, "starter: given")
    assert (found.file, found.contents["utils.py",], "utils.py" in found.remarks[0]) == ("bot.py", b"ours = 1\n", True)
    with pytest.raises(InputError, match="only the course's own files"):
        selected({"example.py": RANDOM}, "starter: given\nfile: example.py")
    write({"given/game/agents/mine.py": "def get_move(board, player): ..."})
    found = selected({"mine.py": LEFTMOST}, "starter: given")
    assert found.main == ("game", "agents", "mine.py")
    assert set(found.contents) == {found.main, ("utils.py",), ("example.py",)}
    write({"given/adapter.py": "from player import best\ndef get_move(board, player): return best(board)"})
    assert selected({"player.py": "best = max"}, "starter: given\nfile: adapter.py").file == "adapter.py"


def test_a_folder_is_read_without_its_links_and_without_the_grades_and_an_empty_one_has_a_row():
    write({"subs/ann/bot.py": RANDOM, "subs/bo/notes.txt": "", "subs/grades/grades.csv": "", "subs/cy/.DS_Store": ""})
    Path("subs/bo/bot.py").symlink_to(Path("subs/ann/bot.py").absolute())
    Path("subs/grades/.mnk-grade").touch()
    students = read_export(Path("subs").absolute(), bool).students
    assert [list(student.files) for student in students] == [[("bot.py",)], [("notes.txt",)], []]


def test_one_file_comes_with_what_it_imports_and_names():
    write({"player.py": f"import c4\n{RANDOM}", "c4.py": "BOOK = 'book.txt'", "book.txt": "", "other.py": LEFTMOST})
    assert sorted(read_one(Path("player.py").absolute()).files) == [("book.txt",), ("c4.py",), ("player.py",)]


@given(st.lists(st.sampled_from(["..", ".", "", "C:", "a", " ..", "\\..", "~"]), max_size=6))
def test_no_name_leads_out_of_a_submissions_folder(parts):
    contents = selected({"hw.zip": zipped({"bot.py": RANDOM, "/".join([*parts, "notes.txt"]): "x"})}).contents
    places = [Path("work").joinpath(*parts).resolve() for parts in contents]
    assert len(places) == 2 and all(place.is_relative_to(Path("work").resolve()) for place in places)


def with_header(content, offset, value):
    """A zip in whose list of files one byte of the first entry is changed."""
    place = content.index(b"PK\x01\x02") + offset
    return content[:place] + bytes([value]) + content[place + 1 :]


def damaged_lzma():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("bot.py", RANDOM)
    return content.getvalue()[:45] + bytes([255] * 20) + content.getvalue()[65:]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"bot.py": RANDOM})})})}), "more than 3 deep"),
        (zipped({f"{number}.txt": "" for number in range(5001)}), "5,000 files"),
        (zipped({"bot.py": RANDOM, "zeros": bytes(10**8)}), "100 MB"),
        (zipped({"bot.pyc": ""}), r"no file matches \*.py; it has bot.pyc"),
        (zipped({"bot.py": "def move(): ..."}), "no file defines get_move"),
        (b"not a zip", "not a zip"),
        (with_header(zipped({"bot.py": RANDOM}), 8, 1), "password"),
        (with_header(zipped({"bot.py": RANDOM}), 10, 9), "Deflate64"),
        (damaged_lzma(), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_submission_that_cannot_be_used_says_why(content, cause):
    with pytest.raises(InputError, match=cause):
        selected({"hw.zip": content})


def test_the_list_runs_and_writes_nothing(capsys):
    hand_in({"ann_1_2_bot.py": f"open('ran', 'w')\n{RANDOM}", "bo_2_3_report.pdf": ""})
    assert main(["assignment.yaml", "export.zip", "--list"]) == 0
    out = capsys.readouterr().out
    assert all(words in out for words in ("canvas, with 2 students", "played: bot.py", "report.pdf"))
    assert sorted(path.name for path in Path().iterdir()) == ["assignment.yaml", "export.zip"]


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("oponents: [ai2]", "opponents"),
        ("tournament_games: 3", "use 4"),
        ("programs: {'*.c': {build: cc}}", "needs a command"),
        ("""programs: {'*.c': {command: "./bot it's"}}""", "quote"),
        ("marks: [0, 1]", "marks"),
        ("seed: [", "assignment.yaml"),
        ("Games: 6", "twice"),
        ("starter: nowhere", "no folder"),
        ("depth: 9", "from 1 to 8"),
    ],
)
def test_a_wrong_assignment_names_its_mend(line, mend):
    write({"assignment.yaml": f"{ASSIGNMENT}{line}\n"})
    with pytest.raises(InputError, match=mend):
        assignment()


def test_an_assignment_is_read_as_people_write_it():
    lines = """board: connect4
points: {score_ai2: 60%, accuracy: 40 %}
move_timeout: 2 seconds
file: [bot.py, agent.py]
programs: {"*.c": {build: [cc, -o, my bot, "{file}"], command: [./my bot]}}"""
    write({"assignment.yaml": lines})
    read = assignment()
    assert (list(read.points.values()), read.limits.move_timeout, read.files) == ([60, 40], 2, ("bot.py", "agent.py"))
    assert read.programs["*.c"].build == "cc -o 'my bot' {file}"
