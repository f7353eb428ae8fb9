"""The figures of a graded class: grades.csv, the causes that several share, and results.json for Gradescope."""

import json
import math
from collections import defaultdict
from dataclasses import replace

from mnk.analysis import feedback
from mnk.support.sharing import without_paths
from mnk.support.tables import Row
from mnk.support.text import some, spreadsheet_text
from pipeline.grading.records import COUNTED, Record, Status
from pipeline.grading.tournament import Tournament

MEMORY_STEP = 50  # MB; it is rounded up to this, so that equal programs get equal rows


def peak_megabytes(record: Record) -> int | None:
    return math.ceil(record.peak_memory / 1e6 / MEMORY_STEP) * MEMORY_STEP or None


def figures(record: Record) -> dict[str, float | None]:
    """A student's figures by column: shares, and for `sees_ahead` a number of moves."""
    shares = record.shares
    found = {name: round(shares[name].mean, 4) if name in shares else None for name in record.assignment.graded_columns}
    if "sees_ahead" in shares:
        found["sees_ahead"] = (record.audit.sees_ahead or 0) if record.audit else 0
    return found


def grade_row(record: Record, tournament: Tournament) -> Row:
    grade, is_ranked = record.grade, record in tournament.standings
    best_rank, worst_rank = tournament.rank_ranges[record] if is_ranked else (None, None)
    cells = {
        "student": spreadsheet_text(record.student.name),
        "id": spreadsheet_text(record.student.id),
        "late": record.student.is_late,
        "status": record.status,
        **figures(record),
        **(record.counts if record.audit and record.audit.loads else dict.fromkeys(COUNTED)),
        "peak_memory": peak_megabytes(record),
        "rank": tournament.standings[record].rank if is_ranked else None,
        "rank_low": best_rank,
        "rank_high": worst_rank,
        "grade": grade and grade.mean,
        "grade_low": grade and grade.low,
        "grade_high": grade and grade.high,
        "note": spreadsheet_text(record.note),
        "file": spreadsheet_text(record.file),
        "accuracy_set": record.audit and record.audit.accuracy_set,
    }
    return {column: "" if cell is None else str(cell) for column, cell in cells.items()}


def shared_failures(records: list[Record]) -> dict[str, list[Record]]:
    """The submissions that fail for one cause, under a sentence with that cause and its mend."""
    groups: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.status not in (Status.OK, Status.MISSING) and record.has_grade:
            groups[without_paths(record.cause or record.note).partition("; it has ")[0]].append(record)
    found = {}
    for cause, group in groups.items():
        libraries = group[0].submission.libraries if group[0].submission else {}
        absent = [name for name, place in libraries.items() if place is None and name in cause]
        mend = "If the assignment or this machine is at fault, mend that"
        if absent:
            mend = f"Install {absent[0]} beside mnk or, if it is a file of the course, put it in the folder for starter"
        if len(group) > 1:
            names = some([record.student.name for record in group], 5)
            sentence = f"{len(group):,} submissions fail for one cause ({names}): {cause}."
            found[f"{sentence} {mend}. The same command then grades them."] = group
    return found


def gradescope_results(record: Record) -> str:
    """The text of Gradescope's results.json. Without `points`, each part is worth one."""
    assignment, audit = record.assignment, record.audit
    if not assignment.points:
        assignment = replace(assignment, points=dict.fromkeys(assignment.graded_columns, 1.0))
    record, tests = replace(record, assignment=assignment), []
    for name, points in record.earned.items():
        output = f"{record.shares[name].mean:.1%}" if name in record.shares else "It could not be measured."
        score = round(points.mean, 2)
        tests.append({"name": name, "score": score, "max_score": assignment.points[name], "output": output})
    lines = [f"Status: {record.status}. {record.note}"]
    if audit and audit.loads:
        lines += [*audit.diagnosis, *audit.caveats]
        lines += [feedback.story("Its simplest mistake", assignment.board, example) for example in audit.examples[:1]]
    elif audit:
        lines.append(audit.examples[0].trace)
    results = {
        "score": record.grade.mean if record.grade else 0,
        "output": without_paths("\n".join(filter(None, map(str.strip, lines)))),
        "output_format": "text",
        "test_output_format": "text",
        "tests": tests,
    }
    return json.dumps(results, indent=1) + "\n"
