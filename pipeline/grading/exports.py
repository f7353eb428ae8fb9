"""Whose files are which, in the export of a course system. The format is chosen once, for the export as a whole.

canvas        smithann_LATE_1234_567890_bot.py: name, user id and the file's id; or anon_x7Kp2_567890_bot.py
moodle        Ann Smith_1234_assignsubmission_file_/bot.py, or the same without a folder
gradescope    submission_567890/bot.py, with the names in submission_metadata.yml
blackboard    HW 3_asmith_attempt_2026-10-01-14-03-22_bot.py, and a receipt that ends in .txt after the time
brightspace   1234-567 - Ann Smith - Oct 1, 2026 203 PM - bot.py, or a folder without the last part
folders       a folder or a file for each student
"""

import contextlib
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath

import dateutil.parser
import yaml

from mnk.agents.entrants import natural_order
from mnk.agents.external.files import local_needs
from mnk.agents.external.sources import package_of
from mnk.support.errors import InputError
from mnk.support.text import some
from pipeline.grading.archives import ARCHIVE, MAX_SUBMISSION_BYTES, Entry, entries_of, file_entry, without_wrapper

NAMES = {
    "moodle": r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)",
    "blackboard": r"(?P<head>.+_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))",
    "brightspace": r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>[^-]*\d{4}[^-]*?)(?: - (?P<file>.+))?",
    "canvas": (
        r"(?P<head>(?:(?P<late_anonymous>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
        r"|(?P<name>.+?)_(?P<late>(?i:LATE)_)?(?P<id>\d+))"
        r"_(?:(?P<file_id>\d{1,18})|(?=(?:text|link)\.html$)))_?(?P<file>(?<=_).+)"
    ),
}
FORMATS = ["canvas", "moodle", "gradescope", "blackboard", "brightspace", "folders"]
GRADESCOPE = "submission_metadata.yml"
NO_SUBMISSION = re.compile(r"\..*|readme.*|index\.html|.*\.(csv|xlsx|ya?ml|json)", re.IGNORECASE)
SUFFIX = r"(?=(?:\.tar)?\.\w+$|$)"
MAX_STUDENTS, MAX_RECEIPT_BYTES = 2000, 10**6
SURE_SHARE, LIKELY_SHARE = 0.9, 0.5  # of the names that fit a format

Tops = dict[str, list[Entry]]  # the files of an export, by the file or folder at its top
Matches = list[tuple[re.Match[str], list[Entry]]]
IsWanted = Callable[[str], bool]  # whether the assignment plays a file of that name


@dataclass(eq=False)
class Student:
    name: str
    id: str = ""
    is_late: bool | None = None
    files: dict[tuple[str, ...], Entry] = field(default_factory=dict)
    feedback_name: str = ""  # under which the course system takes their feedback back

    def add(self, entries: Iterable[Entry], name: str | None = None) -> None:
        """The files under one top of the export, with `name` in its place. They replace earlier ones."""
        for entry in (entry for entry in entries if entry.name):
            parts = (*filter(None, [name]), *entry.parts[1:]) or entry.parts
            self.files[parts] = entry.at(*parts)

    @property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for _, entry in sorted(self.files.items()):
            with contextlib.suppress(InputError):
                digest.update(entry.read() if entry.size <= MAX_SUBMISSION_BYTES else b"")
        return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Export:
    format: str
    students: list[Student]
    misfits: list[str]  # names that do not fit the format, and each stand for a student


def _readable(entries: Iterable[Entry], most_bytes: int) -> Iterator[str]:
    for entry in entries:
        with contextlib.suppress(InputError):
            yield entry.read().decode(errors="replace") if entry.size <= most_bytes else ""


def _names_before_canvas(files: list[Entry], is_wanted: IsWanted) -> Iterator[Entry]:
    """Canvas adds -1, -2 or a UUID to a name that the student has used before.

    A number may also be the student's own, so it is dropped only where their code or the assignment shows that.
    """
    numbered = [entry for entry in files if re.search(rf"-\d+{SUFFIX}", entry.name)]
    code = "\n".join(_readable(files, MAX_RECEIPT_BYTES)) if numbered else ""
    names = {entry.name for entry in files}
    for entry in files:
        name = re.sub(rf"-[0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}{SUFFIX}", "", entry.name)
        plain = re.sub(rf"(?<=.)-\d+{SUFFIX}", "", name)
        stem = re.escape(PurePosixPath(plain).stem)
        is_used = re.search(rf"(?<![\w-]){re.escape(plain)}\b|\b(import|from|class|require)\b.*\b{stem}\b(?!-)", code)
        is_asked_for = is_wanted(plain) and (plain in names or not is_wanted(name))
        is_archive = ARCHIVE.search(plain) and (plain in names or not ARCHIVE.search(name))
        if (is_used or is_asked_for or is_archive) and PurePosixPath(name).stem not in code:
            name = plain
        yield entry.at(name) if len(entry.parts) == 1 else entry


def _canvas(matches: Matches, is_wanted: IsWanted) -> Iterable[Student]:
    students: dict[str, Student] = {}
    for match, entries in sorted(matches, key=lambda found: int(found[0]["file_id"] or 0)):
        number = match["id"] or match["anonymous"]
        student = students.setdefault(number, Student(match["name"] or f"anon_{number}", number))
        student.is_late = bool(match["late"] or match["late_anonymous"])
        student.feedback_name = f"{match['head']}_feedback.html" if match["file_id"] else student.feedback_name
        student.add(entries, match["file"].strip(". ") and match["file"])
    for student in students.values():
        renamed = _names_before_canvas(list(student.files.values()), is_wanted)
        student.files = {entry.parts: entry for entry in renamed}
    return students.values()


def _moodle(matches: Matches, is_wanted: IsWanted) -> Iterable[Student]:
    students: dict[str, Student] = {}
    for match, entries in matches:
        feedback_name = f"{match['name'].replace('_', ' ')}_{match['id']}_assignsubmission_file_/feedback.html"
        student = students.setdefault(match["id"], Student(match["name"], match["id"], feedback_name=feedback_name))
        student.add(entries, match["file"].strip(". ") and match["file"])
    return students.values()


def _blackboard(matches: Matches, is_wanted: IsWanted) -> Iterable[Student]:
    """The last attempt counts. Its receipt has the user name, and the names that the student gave the files."""
    attempts: defaultdict[str, Matches] = defaultdict(list)
    for match, entries in matches:
        attempts[match["head"]].append((match, entries))
    title = os.path.commonprefix(list(attempts)).rpartition("_")[0]  # noqa: RUF071
    for head, found in attempts.items():
        last = max(match["time"] for match, _ in found)
        found = [(match, entries) for match, entries in found if match["time"] == last]
        receipts = [entries[0] for match, entries in found if not match["file"]]
        receipt = "".join(_readable(receipts, MAX_RECEIPT_BYTES))
        named = re.search(r"\(([^()\n]+)\)[ \r]*$", receipt.partition("\n")[0])
        user = named[1] if named and head.endswith(f"_{named[1]}") else head.removeprefix(f"{title}_")
        pairs = re.findall(r"Original filename: ([^/\\:\r\n]*\w[^/\\:\r\n]*)\s*Filename: ([^\r\n]+)", receipt)
        originals, student = {stored: original for original, stored in pairs}, Student(user, user)
        for match, entries in found:
            if match["file"]:
                student.add(entries, originals.get(match[0]) or (match["file"].strip(". ") and match["file"]))
        yield student


def _brightspace_time(text: str) -> datetime | None:
    """A time as Brightspace writes it, without the colon in the time of day."""
    with_colon = re.sub(r"(?i)(\d{4}.*\s)(\d{1,2})[_ ]?(\d\d)(\s*[ap]\.?m\.?)?$", r"\1\2:\3\4", text)
    try:
        return dateutil.parser.parse(with_colon, ignoretz=True)
    except (ValueError, OverflowError):
        return None


def _brightspace(matches: Matches, is_wanted: IsWanted) -> Iterable[Student]:
    """Files with a date that cannot be read stay apart, in a folder of that name."""
    students: dict[str, Student] = {}
    for match, entries in sorted(matches, key=lambda found: _brightspace_time(found[0]["time"]) or datetime.min):
        student = students.setdefault(match["id"], Student(match["name"], match["id"]))
        name = [match["file"]] if (match["file"] or "").strip(". ") else []
        folder = [] if _brightspace_time(match["time"]) else [match["time"]]
        student.add(entry.at(match[0], *folder, *name, *entry.parts[1:]) for entry in entries)
    return students.values()


READERS = {"canvas": _canvas, "moodle": _moodle, "blackboard": _blackboard, "brightspace": _brightspace}


def _gradescope(tops: Tops) -> Iterable[Student]:
    """Each member of a group gets its files, and a student's newest submission counts."""
    students: dict[str, Student] = {}
    try:
        records = yaml.load(tops[GRADESCOPE][0].read(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        for top in sorted(records, key=lambda top: (records[top].get(":created_at", ""), natural_order(top))):
            for person in records[top][":submitters"]:
                number = person.get(":sid") or person.get(":email", "")
                student = Student(" ".join((person.get(":name") or number or top).split()), number)
                student.add(tops.get(top, ()))
                students[number or f"{student.name} {top}"] = student
    except (yaml.YAMLError, TypeError, KeyError, AttributeError):
        raise InputError(f"{GRADESCOPE} is not as Gradescope writes it; export the submissions again") from None
    return students.values()


def _folders(tops: Tops) -> Iterable[Student]:
    students: dict[str, Student] = {}
    for top, entries in tops.items():
        name = top
        if len(entries[0].parts) == 1:
            name = ARCHIVE.sub("", top) if ARCHIVE.search(top) else PurePosixPath(top).stem
        students.setdefault(name, Student(name)).add(entries)
    return students.values()


def _tops(entries: list[Entry]) -> Tops:
    """The entries at the top of an export, without what belongs to the export itself, such as an index."""
    tops: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        tops[entry.parts[0]].append(entry)

    def is_a_students(top: str) -> bool:
        if top == GRADESCOPE or any(re.fullmatch(pattern, top) for pattern in NAMES.values()):
            return True
        return not (NO_SUBMISSION.fullmatch(top) if len(tops[top][0].parts) == 1 else top.startswith("."))

    return {top: found for top, found in tops.items() if is_a_students(top)}


def _matches(tops: Tops, format: str) -> Matches:
    return [(match, entries) for top, entries in tops.items() if (match := re.fullmatch(NAMES[format], top))]


def _could_be_canvas(matches: Matches) -> bool:
    """Many names have two numbers in them. Canvas also writes files, not folders, and gives each id one name."""
    people = {(match["id"], match["name"]) for match, _ in matches}
    return any(len(entries[0].parts) == 1 for _, entries in matches) and len(people) == len(dict(people))


def _recognised(tops: Tops) -> str:
    if GRADESCOPE in tops:
        return "gradescope"
    for format in NAMES:
        matches = _matches(tops, format)
        if len(matches) < max(LIKELY_SHARE * len(tops), 1) or (format == "canvas" and not _could_be_canvas(matches)):
            continue
        if len(matches) >= SURE_SHARE * len(tops) or len(matches) == len(tops) - 1 > 1:
            return format
        others = some(sorted(tops.keys() - {match[0] for match, _ in matches}), 3)
        raise InputError(
            f"{len(matches):,} of the {len(tops):,} names in the export look like {format}'s, but not {others}; "
            f"say which it is with --export {format} or --export folders"
        )
    return "folders"


def _unwrapped(path: Path) -> Tops:
    """The entries without a wrapper.

    In a zip, the folder that was packed is one. A folder with one student in it is not.
    """
    entries = entries_of(path)
    while inner := without_wrapper(entries):
        is_a_students = any(re.fullmatch(NAMES[format], entries[0].parts[0]) for format in ("moodle", "brightspace"))
        if is_a_students or (path.is_dir() and _recognised(_tops(inner)) == "folders"):
            break
        entries = inner
    return _tops(entries)


def read_export(path: Path, is_wanted: IsWanted, format: str | None = None) -> Export:
    if not path.is_dir() and path.suffix.lower() != ".zip":
        raise InputError(f'"{path}" is neither a zip nor a folder of submissions; for one, add --one before it')
    tops = _unwrapped(path)
    format, misfits = format or _recognised(tops), Tops()
    if format == "folders":
        students = list(_folders(tops))
    elif format == "gradescope" and GRADESCOPE in tops:
        students = list(_gradescope(tops))
    elif format in NAMES and (matches := _matches(tops, format)):
        misfits = {top: entries for top, entries in tops.items() if not re.fullmatch(NAMES[format], top)}
        students = [*READERS[format](matches, is_wanted), *_folders(misfits)]
    else:
        raise InputError(f'nothing in "{path}" is named as {format} does it; choose another --export')
    if not 0 < len(students) <= MAX_STUDENTS:
        raise InputError(
            f'"{path}" holds {len(students):,} submissions, and there must be 1 to {MAX_STUDENTS:,}; give the export'
        )
    students.sort(key=lambda student: (natural_order(student.name), student.id))
    return Export(format, students, sorted(misfits))


def read_one(path: Path) -> Student:
    """A folder, an archive, or a file with those beside it that it imports or names."""
    if path.is_dir():
        return Student(path.name, files={entry.parts: entry for entry in entries_of(path) if entry.name})
    if not path.is_file():
        raise InputError(f'there is no file or folder "{path}"; give its path from the working folder')
    paths, folder = {path}, path.parent
    if not ARCHIVE.search(path.name):
        package = package_of(path)
        code, data = local_needs(folder, [path], package)
        folder = Path(os.path.commonpath([path.parents[len(package)], *code]))
        headers = re.findall(r'#\s*include\s*"([^"/]+)"', "".join(_readable([file_entry(path, folder)], 10**6)))
        paths |= {*code, *data, *(path.with_name(header) for header in headers)}
    entries = [file_entry(other, folder) for other in sorted(paths) if other.is_relative_to(folder) and other.is_file()]
    name = ARCHIVE.sub("", path.name) if ARCHIVE.search(path.name) else path.stem
    return Student(name, files={entry.parts: entry for entry in entries if entry.name})
