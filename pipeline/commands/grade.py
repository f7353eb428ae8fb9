"""mnk-grade."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mnk.agents.faults import Fault
from mnk.analysis.one_move import ask_and_judge
from mnk.players.sandbox import walls
from mnk.support import values
from mnk.support.command import DONE, FAILED, Parser, command, note
from mnk.support.errors import InputError, printable
from mnk.support.text import counted, percent, some
from pipeline.grading import gradebook
from pipeline.grading.assignment import Assignment, read_assignment
from pipeline.grading.course import Course
from pipeline.grading.exports import FORMATS, Export, Student, read_export, read_one
from pipeline.grading.folder import CLASS_PAGE, FEEDBACK, FEEDBACK_ZIP, SHEET, UPLOAD, WORK, GradingJob, folder_for
from pipeline.grading.publishing import publish, unique_names
from pipeline.grading.records import Record
from pipeline.grading.roster import Roster
from pipeline.grading.runner import Runner
from pipeline.grading.selection import select
from pipeline.grading.tournament import Tournament
from pipeline.grading.unpacking import Unpacked
from pipeline.report.document import Cell, Table
from pipeline.report.terminal import TerminalListener, print_table
from pipeline.store.folder import locked_output

MOST_LISTED_FILES = 20


def _parser() -> Parser:
    parser = Parser(prog="mnk-grade", description="Grade a class's submissions, or check one of them.")
    add, switch = parser.add_argument, argparse.BooleanOptionalAction
    add("assignment", type=_path, metavar="ASSIGNMENT.yaml")
    add("submissions", type=_path, nargs="?", metavar="SUBMISSIONS", help="the export: a zip or a folder")
    add("--one", type=_path, metavar="PATH", help="in place of an export: one student's file or folder")
    add("--out", type=_path, metavar="DIR", help="default: grades, or grades-2 if that holds others")
    add("--export", metavar="FORMAT", help=f"{', '.join(FORMATS)}; default: the one that its names fit")
    add("--list", action="store_true", help="only show each student's files, and the one that would be played")
    add("--roster", type=_path, metavar="FILE", help="the course system's list, which upload.csv fills in")
    add("--position", metavar="MOVES", help="with --one: only ask for this move, with print and breakpoint() at hand")
    add("--aliases", action=switch, help="in place of names on the class's page; the folder remembers")
    add("--sandbox", action=switch, help="keep submissions from your files and network")
    return parser


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _read_submissions(options: argparse.Namespace, assignment: Assignment) -> Export:
    if options.one:
        return Export("folders", [read_one(options.one.resolve())], [])
    format = options.export and values.choice("--export", options.export, FORMATS)
    export = read_export(options.submissions.resolve(), assignment.may_play, format)
    print(f"The export is read as {export.format}, with {counted(len(export.students), 'student')}.\n", flush=True)
    if export.misfits:
        note(f"each of these is not named as {export.format} does it, and has a row: {some(export.misfits, 5)}")
    return export


def _list(students: list[Student], assignment: Assignment) -> None:
    for student in students:
        names = ["/".join(parts) for parts in student.files]
        try:
            selection = select(student, assignment)
            played = "; ".join([f"played: {selection.file}", *selection.remarks])
        except InputError as error:
            played = f"nothing is played: {error}"
        who = f"{student.name} ({student.id})" if student.id not in ("", student.name) else student.name
        print(printable(f"{who}\n  files: {some(sorted(names), MOST_LISTED_FILES) or 'none'}\n  {played}"))


def _ask_position(student: Student, assignment: Assignment, position: str) -> bool:
    """The file is the user's own, and runs with their rights."""
    assignment = replace(assignment, is_confined=False)
    with tempfile.TemporaryDirectory() as work:
        unpacked = Unpacked(select(student, assignment), assignment, Path(work))
        if isinstance(submission := unpacked.build(()) or unpacked.submission(()), Fault):
            raise InputError(f"it does not load: {submission}")
        return ask_and_judge(submission.agent, assignment.auditor, position)


def _row(record: Record, name: str, tournament: Tournament) -> list[Cell]:
    row: list[Cell] = [name, record.status]
    for column, figure in gradebook.figures(record).items():
        if figure is None:
            row.append("–")
        else:
            row.append(str(figure) if column == "sees_ahead" else percent(figure, 0.1))
    standing, grade = tournament.standings.get(record), record.grade
    row.append(str(standing.rank) if standing else "–")
    return [*row, f"{grade.mean:.1f}", f"±{grade.margin:.1f}"] if grade else [*row, "–", ""]


def _show(records: list[Record], tournament: Tournament) -> None:
    shared, names = gradebook.shared_failures(records), unique_names(records)
    for sentence in shared:
        print(printable(sentence), end="\n\n")
    heads = [column.removeprefix("score_") for column in tournament.assignment.graded_columns]
    rows = [_row(record, name, tournament) for record, name in names.items()]
    print_table(Table(["Student", "Status", *heads, "Rank", "Grade", "Margin"], rows, (0, 1)))
    explained = {record for group in shared.values() for record in group}
    for record, name in names.items():
        if record.note and record not in explained:
            print(printable(f"{name}: {record.note}"))


def _settled(assignment: Assignment, options: argparse.Namespace) -> Assignment:
    """The assignment as this command runs it.

    One submission is the user's own, and is confined only to be as in the class. A student has no reference.
    """
    is_confined = options.sandbox
    if is_confined is None:
        is_confined = not (options.one and walls.why_unavailable())
    if is_confined:
        walls.check_available("--no-sandbox")
    if (reference := assignment.reference) and not reference.exists():
        if not options.one:
            raise InputError(f'reference: there is no "{reference}"; give its path from the assignment\'s folder')
        note("the reference is not here, so scores and accuracy count as they are; with it the grade may be higher")
        reference = None
    return replace(assignment, is_confined=is_confined, reference=reference)


def _grade(export: Export, assignment: Assignment, roster: Roster | None, options: argparse.Namespace) -> None:
    listener, source = TerminalListener(), (options.one or options.submissions).resolve()
    job = GradingJob.of(not options.one, options.assignment, export.students)
    folder = folder_for(job, options.out, listener.note)
    out = folder.path.resolve()
    if source.is_relative_to(out / WORK) or source == out:
        raise InputError(f'"{out}" cannot hold both the submissions and the grades; choose another --out')
    with locked_output(out):
        folder.take(job, None if options.aliases is None else not options.aliases)
        (out / WORK).mkdir(exist_ok=True)
        with Runner(out / WORK, listener) as runner:
            course = Course(assignment, out / WORK, [Path.cwd(), out, source], runner, listener)
            try:
                records, tournament = course.grade(export.students)
            except KeyboardInterrupt:
                print("\nWhat was played is kept. The same command goes on from there.", end="", file=sys.stderr)
                raise
            for student in roster.missing if roster else ():
                records.append(Record(assignment, student, has_grade=False, is_missing=True))
            folder.begin(job)
            publish(folder, records, tournament, options.assignment.name, roster)
            if options.one:
                folder.write({"results.json": gradebook.gradescope_results(records[0])})
            course.tidy()
    _show(records, tournament)
    places = {"Grades": SHEET, "Feedback": FEEDBACK}
    places |= {"For Gradescope": "results.json"} if options.one else {"For the class": CLASS_PAGE}
    places |= {"Grades to upload": UPLOAD, "Feedback to upload": FEEDBACK_ZIP} if roster else {}
    print("", *(f"{what}: {folder.path / name}" for what, name in places.items()), sep="\n")


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    if bool(options.submissions) == bool(options.one):
        raise InputError("give either the submissions or --one, as in mnk-grade assignment.yaml submissions.zip")
    if options.position is not None and (options.sandbox or not options.one):
        raise InputError("--position runs one file with your own rights; give it with --one, and without --sandbox")
    assignment = read_assignment(options.assignment)
    export = _read_submissions(options, assignment)
    if options.position is not None:
        return DONE if _ask_position(export.students[0], assignment, options.position) else FAILED
    roster = Roster(options.roster, export, assignment) if options.roster else None
    for text in roster.notes if roster else ():
        note(text)
    if options.list:
        _list([*export.students, *(roster.missing if roster else ())], assignment)
    else:
        _grade(export, _settled(assignment, options), roster, options)
    return DONE
