"""The figures of a graded class: the standings, grades.csv, and results.json for Gradescope."""

import json
import math
import os
from dataclasses import dataclass, field, replace

from mnk.rules.games import DRAW, A, B
from mnk.support import sharing
from mnk.support.tables import Row
from mnk.support.text import spreadsheet_text
from pipeline.grading.assignment import Assignment
from pipeline.grading.course import Course, Graded
from pipeline.grading.tasks import COUNTED

MEMORY_STEP = 50  # MB; it is rounded up to this, so that equal programs get equal rows


@dataclass
class Standing:
    graded: Graded
    results: dict[int, tuple[int, int, int]] = field(
        default_factory=dict
    )  # wins, draws and losses, by the rival's place in the class
    rank: int = 0

    @property
    def totals(self) -> list[int]:
        return [sum(result[index] for result in self.results.values()) for index in range(3)]

    @property
    def points(self) -> float:
        wins, draws, _ = self.totals
        return wins + draws / 2


def _result(course: Course, one: Graded, other: Graded) -> tuple[int, int, int]:
    if not (played := course.games_between(one, other)):
        games = course.assignment.tournament_games
        return (0, 0, games) if one.result["is_withdrawn"] else (games, 0, 0)
    outcomes, is_a = played[0]["outcomes"], played[1]
    return outcomes[A if is_a else B], outcomes[DRAW], outcomes[B if is_a else A]


def standings(course: Course, graded: list[Graded]) -> dict[int, Standing]:
    """By their place in the class, the best first. Equals share a rank."""
    table = {place: Standing(own) for place, own in enumerate(graded) if own.status == "ok"}
    if not course.assignment.tournament_games or len(table) < 2:
        return {}
    for place, line in table.items():
        line.results = {other: _result(course, line.graded, graded[other]) for other in table if other != place}
    points = {place: line.points for place, line in table.items()}
    for place, line in table.items():
        line.rank = 1 + sum(other > points[place] for other in points.values())
    return dict(sorted(table.items(), key=lambda item: item[1].rank))


def shares(assignment: Assignment, graded: Graded) -> dict[str, float | None]:
    """From 0 to 1, by column. None for an accuracy that could not be measured."""
    if graded.status != "ok":
        return dict.fromkeys(assignment.graded_columns, 0.0)
    scores = {f"score_{name}": (own[A] + own[DRAW] / 2) / sum(own) for name, own in graded.result["outcomes"].items()}
    return scores | {"accuracy": graded.result["accuracy"]}


def earned(assignment: Assignment, graded: Graded) -> dict[str, float]:
    """The points for each part. An accuracy that could not be measured counts as the other parts do on average."""
    found = shares(assignment, graded)
    known = {name: share for name in assignment.points if (share := found[name]) is not None}
    usual = sum(assignment.points[name] * known[name] for name in known) / (
        sum(map(assignment.points.__getitem__, known)) or 1
    )
    return {name: worth * known.get(name, usual) for name, worth in assignment.points.items()}


def grade_of(assignment: Assignment, graded: Graded) -> float | None:
    return round(sum(earned(assignment, graded).values()), 2) if assignment.points else None


def peak_megabytes(graded: Graded) -> int | None:
    return math.ceil(graded.result.get("peak_memory", 0) / 1e6 / MEMORY_STEP) * MEMORY_STEP or None


def note_of(graded: Graded) -> str:
    """Without the place where the submission was unpacked."""
    withdrawn = "withdrawn after three time-outs" if graded.result.get("is_withdrawn") else ""
    return without_paths(graded.result.get("cause", withdrawn), graded)


def without_paths(text: str, graded: Graded) -> str:
    own = [f"{graded.submission.folder}{os.sep}", str(graded.submission.folder)] if graded.submission else []
    for path in own:
        text = text.replace(path, "")
    return sharing.without_paths(text)


def grade_rows(assignment: Assignment, graded: list[Graded], table: dict[int, Standing]) -> list[Row]:
    rows = []
    for place, own in enumerate(graded):
        cells = {
            "student": spreadsheet_text(own.student.name),
            "id": spreadsheet_text(own.student.id),
            "late": own.student.is_late,
            "status": own.status,
            **{column: None if share is None else round(share, 4) for column, share in shares(assignment, own).items()},
            **{column: own.result.get("counts", {}).get(column) for column in COUNTED},
            "peak_memory": peak_megabytes(own),
            "rank": table[place].rank if place in table else None,
            "grade": grade_of(assignment, own),
            "note": spreadsheet_text(note_of(own)),
            "accuracy_set": own.result.get("accuracy_set"),
        }
        rows.append({column: "" if cell is None else str(cell) for column, cell in cells.items()})
    return rows


def gradescope_results(assignment: Assignment, graded: Graded) -> str:
    """Without `points`, each part is worth one."""
    assignment = (
        assignment if assignment.points else replace(assignment, points=dict.fromkeys(assignment.graded_columns, 1.0))
    )
    found, tests = shares(assignment, graded), []
    for name, points in earned(assignment, graded).items():
        output = "It could not be measured." if (share := found[name]) is None else f"{share:.1%}"
        tests.append({"name": name, "score": round(points, 2), "max_score": assignment.points[name], "output": output})
    lines = [
        f"Status: {graded.status}. {note_of(graded)}",
        graded.result.get("trace", ""),
        *graded.result.get("remarks", ()),
    ]
    lines += [f"{own['text']} (Counted from 0.)\n{own['trace']}" for own in graded.result.get("mistakes", ())[:1]]
    output = without_paths("\n".join(filter(None, map(str.strip, lines))), graded)
    return json.dumps({"score": grade_of(assignment, graded), "output": output, "tests": tests}, indent=1) + "\n"
