"""mnk-grade."""

import secrets
import sys
from collections.abc import Sequence
from pathlib import Path

from mnk.players import sandbox
from mnk.support.command import DONE, Parser, command
from mnk.support.errors import InputError, printable
from mnk.support.files import write_whole
from mnk.support.text import file_stem, percent
from pipeline.grading import gradebook, pages
from pipeline.grading.assignment import read_assignment
from pipeline.grading.course import WORK, Course, Graded
from pipeline.grading.exports import read_export, read_one
from pipeline.report.document import Table
from pipeline.report.publish import render
from pipeline.report.terminal import TerminalListener, print_table
from pipeline.store.folder import locked

MARKER = ".mnk-grade"  # in the output folder: whether it is a class's, and the secret from which aliases are made


def _parser() -> Parser:
    parser = Parser(prog="mnk-grade", description="Grade a class's submissions, or check one of them.")
    parser.add_argument("assignment", type=Path, metavar="ASSIGNMENT.yaml")
    parser.add_argument(
        "submissions", type=Path, nargs="?", metavar="SUBMISSIONS", help="the export: a zip or a folder"
    )
    parser.add_argument("--one", type=Path, metavar="PATH", help="in place of an export: one student's file or folder")
    parser.add_argument("--out", type=Path, default=Path("grades"), metavar="DIR", help="default: %(default)s")
    parser.add_argument("--aliases", action="store_true", help="show no names on the class's page")
    return parser


def _take_folder(out: Path, kind: str) -> str:
    """Refuse a folder whose files would be lost. Returns its secret."""
    marker = out / MARKER
    if marker.is_file():
        was, _, secret = marker.read_text().partition(" ")
        if was == "class" != kind:
            raise InputError(f'"{out}" holds the grades of a class; give --one another --out')
    elif any((out / name).exists() for name in ("grades.csv", "feedback", "class.html", WORK)):
        raise InputError(f'"{out}" holds files that mnk-grade did not write and would replace; choose another --out')
    else:
        secret = secrets.token_hex(16)
    try:
        (out / "feedback").mkdir(parents=True, exist_ok=True)
        write_whole(marker, f"{kind} {secret}")
    except OSError as error:
        raise InputError(f'cannot write to "{out}" ({error.strerror or error}); choose another --out') from None
    return secret


def _unique_names(graded: list[Graded]) -> list[str]:
    names = [own.student.name for own in graded]
    return [
        f"{name} ({own.student.id})" if names.count(name) > 1 else name for name, own in zip(names, graded, strict=True)
    ]


def _write_pages(
    course: Course, graded: list[Graded], table: dict[int, gradebook.Standing], out: Path, aliases: list[str]
) -> None:
    assignment, names, stems = course.assignment, _unique_names(graded), list[str]()
    for place, own in enumerate(graded):
        blocks = pages.feedback_page(assignment, own, table.get(place), len(table))
        title = f"{names[place]} on {assignment.board}" + (
            f", shown to the class as {aliases[place]}" if aliases else ""
        )
        stems.append(file_stem(names[place], stems))
        write_whole(out / "feedback" / f"{stems[-1]}.html", render("report.html", title, blocks))
    for path in (out / "feedback").glob("*.html"):
        if path.stem not in stems:
            path.unlink()
    blocks = pages.class_page(course, table, aliases or names)
    write_whole(out / "class.html", render("report.html", f"The class's tournament on {assignment.board}", blocks))


def _show(course: Course, graded: list[Graded], table: dict[int, gradebook.Standing]) -> None:
    assignment, rows = course.assignment, []
    for place, (name, own) in enumerate(zip(_unique_names(graded), graded, strict=True)):
        shares = ["–" if share is None else percent(share, 0.1) for share in gradebook.shares(assignment, own).values()]
        grade = gradebook.grade_of(assignment, own)
        rows.append(
            [
                name,
                own.status,
                *shares,
                str(table[place].rank) if place in table else "–",
                "–" if grade is None else f"{grade:.1f}",
            ]
        )
    heads = [column.removeprefix("score_") for column in assignment.graded_columns]
    print_table(Table(["Student", "Status", *heads, "Rank", "Grade"], rows, (0, 1)))
    for name, own in zip(_unique_names(graded), graded, strict=True):
        if note := gradebook.note_of(own):
            print(printable(f"{name}: {note}"))


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    if bool(options.submissions) == bool(options.one):
        raise InputError("give either the submissions or --one, as in mnk-grade assignment.yaml submissions.zip")
    assignment, listener = read_assignment(options.assignment.expanduser()), TerminalListener()
    source, out = ((path.expanduser().resolve()) for path in (options.one or options.submissions, options.out))
    if source.is_relative_to(out / WORK) or source == out:
        raise InputError(f'"{out}" cannot hold both the submissions and the grades; choose another --out')
    students = [read_one(source, out)] if options.one else read_export(source, out)
    secret = _take_folder(out, "one" if options.one else "class")
    if reason := sandbox.why_unavailable():
        listener.note(f"there is no sandbox here ({reason}), so submissions run with your rights")
    with locked(out):
        course = Course(assignment, out, source, listener)
        try:
            graded = course.grade(students)
        except KeyboardInterrupt:
            print("\nWhat was played is kept. The same command goes on from there.", end="", file=sys.stderr)
            raise
        table = gradebook.standings(course, graded)
        write_whole(out / "grades.csv", gradebook.grades_csv(assignment, graded, table))
        _write_pages(course, graded, table, out, pages.aliases(graded, secret) if options.aliases else [])
        if options.one:
            write_whole(out / "results.json", gradebook.gradescope_results(assignment, graded[0]))
        course.tidy(graded)
    _show(course, graded, table)
    more = (
        f"For Gradescope: {options.out / 'results.json'}"
        if options.one
        else f"For the class: {options.out / 'class.html'}"
    )
    print(f"\nGrades: {options.out / 'grades.csv'}\nFeedback: {options.out / 'feedback'}\n{more}")
    return DONE
