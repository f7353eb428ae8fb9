"""The page for each student, and the page for the class, which holds no grade, path or traceback."""

import hashlib
from collections import Counter
from dataclasses import replace

from mnk.rules.drawing import counting_note
from mnk.rules.games import DRAW, A, B, FaultKind, Game
from mnk.support.text import percent
from pipeline.grading import gradebook
from pipeline.grading.assignment import Assignment
from pipeline.grading.course import Course, Graded
from pipeline.grading.gradebook import Standing, without_paths
from pipeline.report.document import Block, Cell, Code, Heading, Notice, Opens, Paragraph, Replay, Table
from pipeline.report.replays import replay_of

SHOWN_MISTAKES, SHOWN_ERRORS = 3, 3
YOU = "Your agent"
COUNT_HEADS = {
    "missed_wins": "Missed wins",
    "missed_blocks": "Missed blocks",
    "illegal_moves": "Illegal moves",
    "timeouts": "Time-outs",
    "crashes": "Errors",
}


def _scores(assignment: Assignment, graded: Graded) -> Table:
    points, rows = gradebook.earned(assignment, graded), list[list[Cell]]()
    for column, share in gradebook.shares(assignment, graded).items():
        name = column.removeprefix("score_")
        outcomes = graded.result["outcomes"].get(name) if column != "accuracy" else None
        games = (
            f"{outcomes[A]} won, {outcomes[DRAW]} drawn, {outcomes[B]} lost"
            if outcomes
            else "right moves, where some move is wrong"
        )
        rows.append(
            [f"Against {name}" if outcomes else "Accuracy", "unknown" if share is None else percent(share, 0.01), games]
        )
        rows[-1] += [f"{points[column]:.1f} of {assignment.points[column]:g}" if column in points else "–"] * bool(
            points
        )
    return Table(["Part", "Score", "What it rests on", *["Points"] * bool(points)], rows, (0, 2))


def _mistakes(assignment: Assignment, graded: Graded) -> list[Block]:
    board, shown = assignment.board, graded.result["mistakes"][:SHOWN_MISTAKES]
    if not shown:
        return [Heading("Mistakes"), Paragraph("The audit found none.")]
    key = "X is dark and O light. A red cross is your agent's move, and a green ring is a right one."
    blocks: list[Block] = [Heading("Your simplest mistakes"), Paragraph(f"{key} {counting_note(board)}")]
    for mistake in shown:
        marks = {"first_label": 0, "wrong": mistake["wrong"], "right": mistake["right"], "opens_at_end": True}
        blocks.append(Replay(without_paths(mistake["text"], graded), board, mistake["moves"], **marks))
    return blocks


def _games_and_errors(assignment: Assignment, graded: Graded) -> list[Block]:
    lost = [(name, Game(**game)) for name, game in graded.result["lost"] if game["fault"] != FaultKind.WITHDRAWN]
    blocks: list[Block] = []
    for name, game in sorted(lost, key=lambda own: own[1].forfeited)[:1]:
        replay = replay_of(
            assignment.board,
            replace(game, cause=without_paths(game.cause, graded)),
            (YOU, name),
            graded.result["openings"][name],
        )
        blocks += [
            Heading("A game that it lost"),
            Paragraph("Step through it with the buttons or the arrow keys."),
            replace(replay, first_label=0),
        ]
    errors = {f"Against {name}: {game.cause}": game.trace for name, game in lost if game.forfeited}
    errors |= {
        own["text"]: own["trace"]
        for own in graded.result["mistakes"]
        if own["trace"] and own["trace"] not in errors.values()
    }
    blocks += [Heading("Its errors")] if errors else []
    for cause, trace in list(errors.items())[:SHOWN_ERRORS]:
        blocks += [
            Paragraph(without_paths(cause, graded)),
            *([Code(without_paths(trace, graded).rstrip())] if trace else []),
        ]
    return blocks


def feedback_page(assignment: Assignment, graded: Graded, standing: Standing | None, rivals: int) -> list[Block]:
    grade, facts = gradebook.grade_of(assignment, graded), list[str]()
    if grade is not None:
        facts.append(f"Grade: {grade:g} of {sum(assignment.points.values()):g}.")
    if standing:
        facts.append(f"Rank in the tournament: {standing.rank} of {rivals}. Points: {standing.points:g}.")
    if graded.submission:
        facts.append(
            f"The file that was played is {graded.submission.file}{', which came late' * graded.student.is_late}."
        )
    blocks: list[Block] = [Paragraph(" ".join(facts))]
    if graded.status != "ok":
        title = "Your agent does not load" if graded.submission else "Nothing in your submission could be played"
        trace = without_paths(graded.result.get("trace", ""), graded).rstrip()
        return [*blocks, Notice(title, [gradebook.note_of(graded)]), *([Code(trace)] if trace else [])]
    if graded.result["is_withdrawn"]:
        limit = assignment.limits.move_timeout
        text = f"It took over {limit:g} s for a move three times, and lost its other games without playing."
        blocks.append(Notice("Your agent was withdrawn", [text]))
    counts = [f"{graded.result['counts'][column]:,}" for column in COUNT_HEADS]
    memory = f"up to {gradebook.peak_megabytes(graded) or gradebook.MEMORY_STEP} MB"
    blocks += [
        Heading("Scores"),
        _scores(assignment, graded),
        *_mistakes(assignment, graded),
        *_games_and_errors(assignment, graded),
    ]
    blocks += [
        Heading("Counts"),
        Table(["In", *COUNT_HEADS.values(), "Memory"], [["its games and the audit", *counts, memory]]),
    ]
    return blocks + [Paragraph(without_paths(remark, graded)) for remark in graded.result["remarks"]]


def names_for_the_class(graded: list[Graded], salt: str, shows_names: bool) -> list[str]:
    """An alias stays the same when others join or leave, and cannot be worked out from a name without the `salt`.

    It also tells namesakes apart, and stands for a name that is only an id, since the class must not see those.
    """
    namesakes, shown = Counter(own.student.name for own in graded), []
    for student in (own.student for own in graded):
        alias = f"Agent {hashlib.sha256(f'{salt} {student.name} {student.id}'.encode()).hexdigest()[:5].upper()}"
        if not shows_names or student.name == student.id:
            shown.append(alias)
        else:
            shown.append(f"{student.name} ({alias})" if namesakes[student.name] > 1 else student.name)
    return shown


def _cross_table(course: Course, table: dict[int, Standing], names: list[str]) -> Table:
    board, games = course.assignment.board, dict[str, list[Replay]]()
    numbers = {place: number for number, place in enumerate(table, 1)}

    def cell(place: int, other: int) -> Cell | Opens:
        if place == other:
            return "–"
        wins, draws, _ = table[place].results[other]
        text, key = f"{wins + draws / 2:g}", "-".join(map(str, sorted([numbers[place], numbers[other]])))
        if not (played := course.games_between(table[place].graded, table[other].graded)):
            return text
        if key not in games:
            sides = (names[place], names[other]) if played[1] else (names[other], names[place])
            games[key] = [
                replay_of(board, Game(number, first, outcome, moves, forfeited), sides, played[0]["opening"])
                for number, (first, outcome, forfeited, moves) in enumerate(played[0]["games"])
            ]
        return Opens(text, key)

    rows = [[f"{numbers[place]}. {names[place]}", *(cell(place, other) for other in table)] for place in table]
    return Table(["Points of", *map(str, numbers.values())], rows, is_grid=True, games=games)


def class_page(course: Course, table: dict[int, Standing], names: list[str]) -> list[Block]:
    if not table:
        return [Paragraph("There was no tournament. It needs tournament_games, and two agents that play.")]
    table = dict(
        sorted(table.items(), key=lambda item: (item[1].rank, names[item[0]]))
    )  # no trace of the true names' order
    rows: list[list[Cell]] = [
        [names[place], str(line.rank), f"{line.points:g}", *map(str, line.totals)] for place, line in table.items()
    ]
    rules = f"Each pair of agents played {course.assignment.tournament_games} games, and each started half of them."
    return [
        Heading("Standings"),
        Paragraph(f"{rules} A win is a point and a draw half."),
        Table(["Agent", "Rank", "Points", "Wins", "Draws", "Losses"], rows),
        Heading("Cross table"),
        Paragraph("A row's points against the agent with a column's number. Choose a cell to see the games."),
        _cross_table(course, table, names),
    ]
