"""Writes what grading found: the gradebook, the pages, and the files that a course system takes back."""

from collections import Counter

from mnk.support.text import file_stem
from pipeline.grading import gradebook
from pipeline.grading.class_page import class_page, names_for_the_class
from pipeline.grading.feedback_page import feedback_page
from pipeline.grading.folder import CLASS_PAGE, FEEDBACK, FEEDBACK_ZIP, SHEET, UPLOAD, GradesFolder
from pipeline.grading.records import Record
from pipeline.grading.roster import Roster, zipped
from pipeline.grading.tournament import Tournament
from pipeline.report.publish import render


def unique_names(records: list[Record]) -> dict[Record, str]:
    counts = Counter(record.student.name for record in records)
    return {
        record: f"{student.name} ({student.id})" if counts[student.name] > 1 else student.name
        for record, student in ((record, record.student) for record in records)
    }


def publish(
    folder: GradesFolder, records: list[Record], tournament: Tournament, assignment_file: str, roster: Roster | None
) -> None:
    """The upload takes its grades from the gradebook, so that one which the teacher overruled there counts."""
    rows = [gradebook.grade_row(record, tournament) for record in records]
    rows = folder.write_table(SHEET, rows, ("student", "id"))
    board, shown = tournament.assignment.board, names_for_the_class(records, folder.secret, folder.shows_names)
    pages, for_upload, stems = {}, {}, list[str]()
    for record, name in unique_names([record for record in records if not record.is_missing]).items():
        title = f"{name} on {board}"
        if record in tournament.standings and shown[record] != record.student.name:
            title += f", shown to the class as {shown[record]}"
        stems.append(file_stem(name, stems))
        page = render("report.html", title, feedback_page(record, tournament, assignment_file))
        pages[f"{FEEDBACK}/{stems[-1]}.html"] = for_upload[record.student.feedback_name or f"{stems[-1]}.html"] = page
    title = f"The class's tournament on {board}"
    folder.write(pages | {CLASS_PAGE: render("report.html", title, class_page(tournament, shown))})
    folder.remove_others(FEEDBACK, pages)
    if roster:
        grades = {record.student: row["grade"] for record, row in zip(records, rows, strict=False)}
        folder.write({UPLOAD: roster.upload(grades), FEEDBACK_ZIP: zipped(for_upload)})
    else:
        folder.remove([UPLOAD, FEEDBACK_ZIP])  # which would be out of date
