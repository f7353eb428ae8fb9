"""mnk-grade."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mnk.players.sandbox import walls
from mnk.support.command import DONE, Parser, command
from mnk.support.errors import InputError, printable
from mnk.support.text import file_stem, percent
from pipeline.grading import gradebook, pages
from pipeline.grading.assignment import read_assignment
from pipeline.grading.course import Course, Graded
from pipeline.grading.exports import read_export, read_one
from pipeline.grading.folder import CLASS_PAGE, FEEDBACK, SHEET, WORK, GradesFolder, GradingJob, folder_for
from pipeline.report.document import Table
from pipeline.report.publish import render
from pipeline.report.terminal import TerminalListener, print_table
from pipeline.store.folder import locked


def _parser() -> Parser:
    parser = Parser(prog="mnk-grade", description="Grade a class's submissions, or check one of them.")
    parser.add_argument("assignment", type=Path, metavar="ASSIGNMENT.yaml")
    parser.add_argument(
        "submissions", type=Path, nargs="?", metavar="SUBMISSIONS", help="the export: a zip or a folder"
    )
    parser.add_argument("--one", type=Path, metavar="PATH", help="in place of an export: one student's file or folder")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: grades, or grades-2 if that holds others")
    switch = argparse.BooleanOptionalAction
    parser.add_argument("--aliases", action=switch, help="in place of names on the class's page; the folder remembers")
    parser.add_argument("--sandbox", action=switch, help="keep submissions from your files and network")
    return parser


def _unique_names(graded: list[Graded]) -> list[str]:
    names = [own.student.name for own in graded]
    return [
        f"{name} ({own.student.id})" if names.count(name) > 1 else name for name, own in zip(names, graded, strict=True)
    ]


def _write_pages(
    course: Course, graded: list[Graded], table: dict[int, gradebook.Standing], folder: GradesFolder
) -> None:
    assignment, names, stems = course.assignment, _unique_names(graded), list[str]()
    shown, files = pages.names_for_the_class(graded, folder.secret, folder.shows_names), {}
    for place, own in enumerate(graded):
        blocks = pages.feedback_page(assignment, own, table.get(place), len(table))
        title = f"{names[place]} on {assignment.board}"
        if place in table and shown[place] != own.student.name:
            title += f", shown to the class as {shown[place]}"
        stems.append(file_stem(names[place], stems))
        files[f"{FEEDBACK}/{stems[-1]}.html"] = render("report.html", title, blocks)
    blocks = pages.class_page(course, table, shown)
    folder.write(files | {CLASS_PAGE: render("report.html", f"The class's tournament on {assignment.board}", blocks)})
    folder.remove_others(FEEDBACK, files)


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
    if options.sandbox is None:  # one submission is the user's own, and is confined only to be as in the class
        options.sandbox = not (options.one and walls.why_unavailable())
    if options.sandbox:
        walls.check_available("--no-sandbox")
    assignment, source = (
        replace(assignment, is_confined=options.sandbox),
        (options.one or options.submissions).expanduser().resolve(),
    )
    students = [read_one(source)] if options.one else read_export(source)
    job = GradingJob.of(not options.one, options.assignment.expanduser(), students)
    folder = folder_for(job, options.out and options.out.expanduser(), listener.note)
    out = folder.path.resolve()
    if source.is_relative_to(out / WORK) or source == out:
        raise InputError(f'"{out}" cannot hold both the submissions and the grades; choose another --out')
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f'cannot write to "{out}" ({error.strerror}); choose another --out') from None
    with locked(out):
        folder.take(job, None if options.aliases is None else not options.aliases)
        course = Course(assignment, out, source, listener)
        try:
            graded = course.grade(students)
        except KeyboardInterrupt:
            print("\nWhat was played is kept. The same command goes on from there.", end="", file=sys.stderr)
            raise
        table = gradebook.standings(course, graded)
        folder.begin(job)
        folder.write_table(SHEET, gradebook.grade_rows(assignment, graded, table), ("student", "id"))
        _write_pages(course, graded, table, folder)
        if options.one:
            folder.write({"results.json": gradebook.gradescope_results(assignment, graded[0])})
        course.tidy(graded)
    _show(course, graded, table)
    print(f"\nGrades: {folder.path / SHEET}\nFeedback: {folder.path / FEEDBACK}")
    print(
        f"For Gradescope: {folder.path / 'results.json'}"
        if options.one
        else f"For the class: {folder.path / CLASS_PAGE}"
    )
    return DONE
