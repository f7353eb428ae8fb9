"""The folder of a gradebook. It belongs to one assignment and one class, and no other replaces what it holds."""

import hashlib
import itertools
import os
import secrets
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from mnk.support.errors import InputError
from mnk.support.files import write_whole
from mnk.support.outputs import OutputFolder
from mnk.support.text import spreadsheet_text
from pipeline.grading.archives import MARKER
from pipeline.grading.exports import Student

DEFAULT = "grades"
SHEET, FEEDBACK, CLASS_PAGE, WORK, EARLIER = "grades.csv", "feedback", "class.html", "work", "earlier"
UPLOAD, FEEDBACK_ZIP = "upload.csv", "feedback.zip"


@dataclass(frozen=True)
class GradingJob:
    is_class: bool
    assignment: str  # its path
    digest: str  # of the assignment
    students: dict[str, str]  # a digest of the files of each, by name and id

    @classmethod
    def of(cls, is_class: bool, assignment: Path, students: list[Student]) -> "GradingJob":
        digests = {_who(*map(spreadsheet_text, (student.name, student.id))): student.digest for student in students}
        return cls(is_class, os.path.relpath(assignment), hashlib.sha256(assignment.read_bytes()).hexdigest(), digests)

    def why_another(self, earlier: "GradingJob") -> str | None:
        """Why the grades of `earlier` are none that this job brings up to date."""
        if earlier.is_class and not self.is_class:
            return "a class"
        if earlier.assignment and earlier.assignment != self.assignment and earlier.digest != self.digest:
            return f"another assignment ({earlier.assignment})"
        if 2 * len(earlier.students.keys() & self.students.keys()) < len(earlier.students):
            return "other students"
        return None

    def has_other_files(self, earlier: "GradingJob") -> bool:
        """Whether most of a class handed in something else, as for the next homework."""
        changed = sum(bool(digest) and self.students.get(who) != digest for who, digest in earlier.students.items())
        return self.is_class and 2 * changed > len(earlier.students)


def _who(name: str, number: str) -> str:
    return f"{name}\n{number}"


class GradesFolder(OutputFolder):
    """The folder of a grading.

    Its marker holds whether it is a class's, the secret behind the aliases, and whether names are shown.
    """

    def __init__(self, path: Path, note: Callable[[str], None]) -> None:
        super().__init__(path, note)
        self.is_ours = (path / MARKER).is_file()
        words = (path / MARKER).read_text(errors="replace").split() if self.is_ours else []
        self._kind, self.secret, *choices = [*words, "", ""]  # a full disk may have left it empty
        self.shows_names = "names" in choices

    @property
    def earlier(self) -> GradingJob:
        """The job that the folder was last used for. If it has no record of that, only the students are known."""
        if self.job:
            return GradingJob(**self.job)
        students = {_who(row.get("student", ""), row.get("id", "")): "" for row in self.rows(SHEET, ("student", "id"))}
        return GradingJob(self._kind == "class", "", "", students)

    def obstacle(self, job: GradingJob) -> str | None:
        if self.is_ours:
            return (other := job.why_another(self.earlier)) and f"the grades of {other}"
        is_taken = any((self.path / name).exists() for name in (SHEET, FEEDBACK, CLASS_PAGE, WORK))
        return "files that mnk-grade did not write" if is_taken else None

    def take(self, job: GradingJob, shows_names: bool | None) -> None:
        """`shows_names` is remembered."""
        self.secret = self.secret or secrets.token_hex(16)
        self.shows_names = self.shows_names if shows_names is None else shows_names
        words = ["class" if job.is_class else "one", self.secret, *(["names"] if self.shows_names else [])]
        write_whole(self.path / MARKER, " ".join(words))

    def begin(self, job: GradingJob) -> None:
        """Call this before writing. Grades that the job would not give again are first copied aside."""
        earlier = self.earlier
        is_lost = (
            not earlier.assignment or earlier.students.keys() - job.students.keys() or job.has_other_files(earlier)
        )
        if is_lost and (self.path / SHEET).exists():
            places = (self.path / EARLIER / str(number) for number in itertools.count(1))
            place = next(place for place in places if not place.exists())
            shutil.copytree(self.path, place, ignore=shutil.ignore_patterns(".*", WORK, EARLIER))
            self._note(f'the grades that "{self.path.name}" held are kept in "{place}"')
        self.set_job(asdict(job))


def folder_for(job: GradingJob, chosen: Path | None, note: Callable[[str], None]) -> GradesFolder:
    """The `chosen` one, or InputError. Without one, the first of grades, grades-2, ... that loses nothing."""
    folder = GradesFolder(chosen or Path(DEFAULT), note)
    for number in itertools.count(2):
        if chosen or not folder.is_ours or not (folder.obstacle(job) or job.has_other_files(folder.earlier)):
            break
        folder = GradesFolder(Path(f"{DEFAULT}-{number}"), note)
    if obstacle := folder.obstacle(job):
        raise InputError(f'"{folder.path}" holds {obstacle}, which would be replaced; choose another --out')
    if not chosen and folder.path.name != DEFAULT:
        note(f'"{DEFAULT}" holds other work, so these grades go to "{folder.path}"')
    return folder
