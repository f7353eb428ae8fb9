"""A course system's list of students, and that list with the grades filled in, in the form that the system imports."""

import io
import re
import unicodedata
import zipfile
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mnk.support.errors import InputError
from mnk.support.tables import Row, csv_text, plain_cell, read_rows
from mnk.support.text import read_text, spreadsheet_text
from pipeline.grading.assignment import Assignment
from pipeline.grading.exports import Export, Student

MAX_BYTES = 1 << 24
POINTS_ROW = "Points Possible"
OTHER_IDS = ("sis user id", "sis login id", "email address", "id number", "email", "username")
CANVAS_COLUMNS = ("student", "lastname", "firstname", "id", *OTHER_IDS[:2], "integration id", "root account", "section")


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    id: str
    other_ids: tuple[str, ...]
    row: Row


def _name_keys(name: str) -> set[str]:
    """What "Smith, Ann" shares with "Ann Smith" and with Canvas's "smithann"."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", name).casefold())
    return {"".join(words), " ".join(sorted(words))} if words else set()


def _id_key(text: str) -> str | float:
    """A spreadsheet drops a number's leading zeros."""
    return text.strip().lstrip("0") if text.strip().isdecimal() else plain_cell(text)


def _system_of(heads: set[str]) -> str:
    """The course system that writes a roster with these columns, or nothing for a plain list."""
    if {"identifier", "grade"} <= heads:
        return "moodle"
    return "canvas" if {"id", "section"} <= heads and heads & {"student", "lastname"} else ""


class Roster:
    def __init__(self, path: Path, export: Export, assignment: Assignment) -> None:
        if not assignment.total_points:
            raise InputError("--roster needs grades; add points to the assignment, as in points: {accuracy: 100}")
        self._assignment = assignment
        try:
            self._rows = read_rows(read_text(path, MAX_BYTES))
        except InputError as error:
            raise InputError(f'the roster "{path}": {error}') from None
        self._heads = {head.strip().lower(): head for row in self._rows for head in row}
        self.system = _system_of(set(self._heads))
        people = (self._person(row) for row in self._rows)
        self.people = [person for person in people if (person.name or person.id) and person.name != POINTS_ROW]
        if not self.people:
            raise InputError(
                f"the roster \"{path}\" lists nobody; give Canvas's gradebook export, Moodle's grading worksheet in "
                "English, or a CSV file with a column id or student"
            )
        self._students = self._match(export)
        matched = set(self._students.values())
        self.strangers = [student for student in export.students if student not in matched]
        self.missing = [
            Student(person.name or person.id, person.id) for person in self.people if person not in self._students
        ]
        if not matched and len(export.students) > 1:
            raise InputError(f'no submission is from anyone on the roster "{path}"; give this class\'s, with its ids')
        self.column = self._canvas_column() if self.system == "canvas" else self._heads.get("grade", "grade")

    @property
    def notes(self) -> list[str]:
        notes, assignment = [], self._assignment
        if self.strangers:
            names = ", ".join(
                f"{student.name} ({student.id})" if student.id else student.name for student in self.strangers
            )
            notes.append(f"not on the roster, and so not in the upload: {names}")
        if self.system == "canvas" and self.column not in self._heads.values():
            notes.append(
                f'the roster has no column "{self.column}", so Canvas will add it; the key name chooses another'
            )
        if self._full_marks != assignment.total_points:
            notes.append(f"the upload's grades are scaled to the roster's {self._full_marks:g} points")
        return notes

    def _cell(self, row: Row, head: str) -> str:
        return row.get(self._heads.get(head, ""), "").strip()

    def _person(self, row: Row) -> Person:
        name = self._cell(row, "student") or self._cell(row, "full name") or self._cell(row, "name")
        name = name or " ".join(filter(None, [self._cell(row, "lastname"), self._cell(row, "firstname")]))
        number = re.sub(r"\D", "", self._cell(row, "identifier")) if self.system == "moodle" else self._cell(row, "id")
        return Person(name, number, tuple(self._cell(row, head) for head in OTHER_IDS), row)

    def _match(self, export: Export) -> dict[Person, Student]:
        """Match students to people by id, never by a guess.

        A name counts only where the two have no ids of one kind.
        """
        is_same_system = self.system == export.format
        by_id, by_name = defaultdict(set), defaultdict(set)
        for person in self.people:
            ids = [] if is_same_system else list(person.other_ids)
            if is_same_system or not self.system or export.format == "folders":  # one system's ids are not another's
                ids.append(person.id)
            for number in filter(None, ids):
                by_id[_id_key(number)].add(person)
            for key in _name_keys(person.name):
                by_name[key].add(person)
        pairs = []
        for student in export.students:
            found = by_id.get(_id_key(student.id or student.name), set())
            if not found:
                namesakes = {person for key in _name_keys(student.name) for person in by_name.get(key, ())}
                ids_compare = student.id and (is_same_system or not self.system)
                found = {person for person in namesakes if not (ids_compare and person.id)}
            if len(found) == 1:
                pairs.append((next(iter(found)), student))
        claims = Counter(person for person, _ in pairs)
        return {person: student for person, student in pairs if claims[person] == 1}

    def _canvas_column(self) -> str:
        """Canvas writes an assignment's id after its name."""
        name = self._assignment.name
        same = [
            head for head in self._heads.values() if re.fullmatch(rf"(?i){re.escape(name)}( \(\d+\))?", head.strip())
        ]
        if len(same) > 1:
            raise InputError(
                f'the roster has several columns "{name}"; write the whole head of one, as in name: {same[0]}'
            )
        return same[0] if same else name

    @property
    def _full_marks(self) -> float:
        """The full marks in the course system, which may count otherwise than the assignment's points."""
        if self.system == "moodle":
            cells = [self._cell(row, "maximum grade") for row in self._rows]
        else:
            cells = [row.get(self.column, "") for row in self._rows if self._person(row).name == POINTS_ROW]
        found = plain_cell(cells[0]) if cells else ""
        return found if isinstance(found, float) and found > 0 else self._assignment.total_points

    def upload(self, grades: Mapping[Student, str]) -> str:
        """Whoever has no grade keeps what the roster has."""
        column, full_marks = self.column, self._full_marks
        heads = [head for key, head in self._heads.items() if self.system != "canvas" or key in CANVAS_COLUMNS]
        rows = [{heads[0]: f"    {POINTS_ROW}", column: f"{full_marks:g}"}] if self.system == "canvas" else []
        for person in self.people:
            grade = grades[self._students[person]] if person in self._students else ""
            if isinstance(cell := plain_cell(grade), float):
                grade = f"{round(cell * full_marks / self._assignment.total_points, 2):g}"
            row = {head: person.row.get(head, "") for head in heads}
            row = {head: spreadsheet_text(text) if text != "-" else text for head, text in row.items()}
            rows.append(row | {column: grade or person.row.get(column, "")})
        return csv_text(rows, heads)


def zipped(files: Mapping[str, str]) -> bytes:
    """The files as a zip. The same files always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text.encode(errors="replace"), zipfile.ZIP_DEFLATED)
    return content.getvalue()
