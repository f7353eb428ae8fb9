"""Whose files are which, in the export of a course system.

Canvas       smithann_LATE_1234_567890_bot-1.py: name, user id, the file's id, and a number for a repeated name
Moodle       Ann Smith_1234_assignsubmission_file_/bot.py, or the same without a folder
Gradescope   submission_567890/bot.py, with the names in submission_metadata.yml
any other    a folder or a file for each student
"""

import contextlib
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import yaml

from mnk.agents.entrants import natural_order
from mnk.support.errors import InputError
from pipeline.grading.archives import MAX_SUBMISSION_BYTES, Entry, entries_of, read_entry, without_wrapper

CANVAS = re.compile(
    r"(?P<name>.+?)_(?P<late>LATE_)?(?P<id>\d+)_(?:(?P<age>\d{1,18})_(?P<file>.+)|(?:text|link)\.html)", re.IGNORECASE
)
MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)")
GRADESCOPE = "submission_metadata.yml"
NO_SUBMISSION = re.compile(
    r"\..*|readme.*|index\.html|.*\.(csv|xlsx|ya?ml|json)", re.IGNORECASE
)  # beside the students' own
MAX_STUDENTS = 2000


@dataclass
class Student:
    name: str
    id: str = ""
    is_late: bool = False
    entries: list[Entry] = field(default_factory=list)

    @property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for entry in sorted(self.entries, key=lambda entry: entry.parts):
            with contextlib.suppress(InputError):
                digest.update(read_entry(entry) if entry.size <= MAX_SUBMISSION_BYTES else b"")
        return digest.hexdigest()[:16]


def _gradescope(entries: list[Entry], metadata: Entry) -> Iterator[Student]:
    """Each member of a group gets its files. The oldest submissions come first."""
    try:
        records = yaml.load(read_entry(metadata), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for folder in sorted(
            records, key=lambda folder: (records[folder].get(":created_at", ""), natural_order(folder))
        ):
            own = [
                replace(entry, parts=entry.parts[1:] or entry.parts) for entry in entries if entry.parts[0] == folder
            ]
            for person in records[folder][":submitters"]:
                number = person.get(":sid") or person.get(":email", "")
                yield Student(" ".join((person.get(":name") or number or folder).split()), number, entries=own)
    except (yaml.YAMLError, TypeError, KeyError, AttributeError):
        raise InputError(f"{GRADESCOPE} is not as Gradescope writes it; export the submissions again") from None


def _owner(entry: Entry) -> tuple[Student, Entry] | None:
    """The student, and the file by the name that they gave it."""
    top, rest = entry.parts[0], entry.parts[1:]
    if match := MOODLE.fullmatch(top):
        return Student(match["name"], match["id"]), replace(
            entry, parts=(*filter(None, [match["file"]]), *rest) or (top,)
        )
    if match := CANVAS.fullmatch(top):
        name = re.sub(r"-\d+(?=\.\w+$|$)", "", match["file"] or top).lstrip(".") or "file"
        return Student(match["name"], match["id"], bool(match["late"])), replace(
            entry, parts=(name, *rest), age=(int(match["age"] or 0),)
        )
    if rest:
        return None if top.startswith(".") else (Student(top), replace(entry, parts=rest))
    return None if NO_SUBMISSION.fullmatch(top) else (Student(PurePosixPath(top).stem), entry)


def _by_names(entries: list[Entry]) -> list[Student]:
    """Of two files with one name the newer counts, and so does the lateness of the newest file."""
    students: dict[str, Student] = {}
    for found, entry in sorted(filter(None, map(_owner, entries)), key=lambda owned: owned[1].age):
        student = students.setdefault(found.id or found.name, found)
        student.entries = [*(own for own in student.entries if own.parts != entry.parts), entry]
        student.is_late = found.is_late
    return list(students.values())


def _is_an_export(entries: list[Entry]) -> bool:
    return any(
        top == GRADESCOPE or MOODLE.fullmatch(top) or CANVAS.fullmatch(top) for top in {e.parts[0] for e in entries}
    )


def read_export(path: Path) -> list[Student]:
    if not path.is_dir() and path.suffix.lower() != ".zip":
        raise InputError(
            f'"{path}" is neither a zip nor a folder of submissions; for one submission, add --one before it'
        )
    entries = entries_of(path)
    while not _is_an_export(entries) and (inner := without_wrapper(entries)) is not entries:
        # A folder with one student in it is no wrapper. In a zip, the folder that was packed is.
        if path.is_dir() and not _is_an_export(inner):
            break
        entries = inner
    if metadata := next((entry for entry in entries if entry.parts == (GRADESCOPE,)), None):
        students = list({student.id or student.name: student for student in _gradescope(entries, metadata)}.values())
    else:
        students = _by_names(entries)
    if not 0 < len(students) <= MAX_STUDENTS:
        raise InputError(
            f'"{path}" holds {len(students):,} submissions, and there must be 1 to {MAX_STUDENTS:,}; give the export'
        )
    return sorted(students, key=lambda student: (natural_order(student.name), student.id))


def read_one(path: Path) -> Student:
    name = path.absolute().resolve().name if path.is_dir() else path.stem
    return Student(name, entries=entries_of(path))
