"""The page for one student: what their agent gets wrong first, then their marks, a lost game and its errors."""

from dataclasses import replace

from mnk.analysis import feedback
from mnk.analysis.auditing import Audit
from mnk.analysis.examples import Example
from mnk.rules.board import Board
from mnk.rules.drawing import counting_note
from mnk.support.text import command_line, counted, percent
from pipeline.grading import gradebook
from pipeline.grading.records import Record, Status
from pipeline.grading.tournament import Tournament
from pipeline.report.document import Block, Cell, Code, Heading, Notice, Paragraph, Replay, Table
from pipeline.report.replays import replay_of

SHOWN_ERRORS = 3
YOU = "Your agent"
COUNT_HEADS = {
    "missed_wins": "Missed wins",
    "missed_blocks": "Missed blocks",
    "illegal_moves": "Illegal moves",
    "timeouts": "Time-outs",
    "crashes": "Errors",
}
FAILURES = {
    Status.NOTHING_USABLE: "Nothing in your submission could be played",
    Status.DOES_NOT_LOAD: "Your agent does not load",
    Status.DOES_NOT_PLAY: "Your agent never made a legal move",
}
ASK_AGAIN = (
    "This command asks your agent about the first position again, with print and breakpoint() at hand. "
    "It writes the moves as people do, counted from 1."
)
KEY = (
    "X is dark and O is light. The numbers give the order of the moves, and the last stone has a thick ring. "
    "A red cross is your agent's move, a green ring is a right one, and a yellow band is the line at stake."
)


def _facts(record: Record, tournament: Tournament) -> Paragraph:
    facts = []
    if grade := record.grade:
        facts.append(f"Grade: {grade.mean:.1f} of {record.assignment.total_points:g}.")
        if grade.margin >= 0.05:
            facts.append(f"With other games and positions it would be about {grade.low:.1f} to {grade.high:.1f}.")
    if standing := tournament.standings.get(record):
        facts.append(f"Rank in the tournament: {standing.rank} of {len(tournament.records)}.")
        best, worst = tournament.rank_ranges[record]
        if best < worst:
            facts.append(f"Its games cannot tell the ranks from {best} to {worst} apart.")
    if record.file:
        late = ", which came late" if record.student.is_late else ""
        facts.append(f"The file that was played is {record.file}{late}.")
    return Paragraph(" ".join(facts))


def _part(record: Record, audit: Audit, column: str) -> list[Cell]:
    """One part of the grade: its name, its result and what that rests on."""
    share = percent(record.shares[column].mean, 0.01) if column in record.shares else "unknown"
    depth = record.assignment.auditor.depth
    if column == "tactics":
        asked, wrong = sum(count.asked for count in audit.by_depth), sum(count.wrong for count in audit.by_depth)
        return [
            "Tactics",
            share,
            f"{asked - wrong} right of {asked} positions that a search of depth {depth} gets right",
        ]
    if column == "sees_ahead":
        return ["Sees ahead", f"{audit.sees_ahead} of {depth}", "moves of both sides, without a mistake in the tactics"]
    if column == "accuracy":
        name, basis = "Accuracy", "moves as good as a perfect player's, in positions where some move is worse"
    else:
        played = record.matches[opponent := column.removeprefix("score_")]
        name, basis = f"Against {opponent}", f"{played.wins} won, {played.draws} drawn, {played.losses} lost"
    if record.reference and column in record.reference.shares:
        basis += f"; the course's own solution has {percent(record.reference.shares[column].mean, 0.01)}"
    return [name, share, basis]


def _marks(record: Record, audit: Audit) -> Table:
    points, rows = record.assignment.points, []
    for column in sorted(record.assignment.graded_columns, key=lambda column: -points.get(column, 0)):
        rows.append(row := _part(record, audit, column))
        if points:
            row.insert(2, f"{record.earned[column].mean:.1f} of {points[column]:g}" if column in points else "–")
    heads = ["Part", "Result", *(["Points"] if points else []), "What it rests on"]
    return Table(heads, rows, (0, len(heads) - 1))


def _position(board: Board, example: Example) -> Replay:
    text = f"As {example.mark}, your agent {example.deed} {example.mend}"
    if len(example.sequel) > 1:
        text += " Next shows why."
    marks = {"wrong": example.wrong, "right": example.right, "key_line": example.key_line, "sequel": example.sequel}
    return Replay(text, board, example.moves, first_label=0, opens_at_end=True, **marks)  # type: ignore[arg-type]


def _mistakes(record: Record, audit: Audit, ask_again: list[str]) -> list[Block]:
    board, depth = record.assignment.board, record.assignment.auditor.depth
    blocks: list[Block] = [Heading("Its simplest mistakes" if audit.examples else "Mistakes")]
    if not audit.examples and depth:
        blocks.append(Paragraph(f"It misses nothing within its depth of {counted(depth, 'move')}."))
    elif not audit.examples:
        blocks.append(Paragraph("None was found."))
    if audit.other_example:
        blocks.append(Paragraph("Here is one mistake from outside the tactics. It may take a deeper search to avoid."))
    if shown := audit.examples or tuple(filter(None, [audit.other_example])):
        position = feedback.position_word(board, shown[0].moves)
        blocks += [
            Paragraph(f"{KEY} {counting_note(board)}"),
            *(_position(board, example) for example in shown),
            Paragraph(ASK_AGAIN),
            Code(command_line([*ask_again, "--position", position])),
        ]
    return blocks


def _lost_game(record: Record) -> list[Block]:
    lost = [(name, played, game) for name, played in record.matches.items() for game in played.shown]
    if not lost:
        return []
    name, played, game = min(lost, key=lambda found: found[2].forfeited)
    text = "Step through it with the buttons or the arrow keys."
    if played.opening:
        text += " The square stones were placed at random before the agents began."
    replay = replay_of(record.assignment.board, game, (YOU, name), played.opening)
    return [Heading("A game that it lost"), Paragraph(text), replace(replay, first_label=0)]


def _errors(record: Record, audit: Audit) -> list[Block]:
    errors = {example.trace: f"It {example.deed}" for example in audit.examples if example.trace}
    for name, played in record.matches.items():
        errors |= {game.trace: f"Against {name}: {game.cause}" for game in played.shown if game.forfeited}
    blocks: list[Block] = [Heading("Its errors")] if errors else []
    for trace, cause in list(errors.items())[:SHOWN_ERRORS]:
        blocks += [Paragraph(cause), *([Code(trace.rstrip())] if trace else [])]
    return blocks


def feedback_page(record: Record, tournament: Tournament, assignment_file: str) -> list[Block]:
    audit, blocks = record.audit, list[Block]([_facts(record, tournament)])
    if not audit or record.status != Status.OK:
        traces = [example.trace.rstrip() for example in audit.examples[:1] if example.trace] if audit else []
        return [*blocks, Notice(FAILURES[record.status], [record.note]), *map(Code, traces)]
    if audit.diagnosis:
        blocks.append(Notice("Where to look for the bug", audit.diagnosis))
    if record.cause or record.remarks:
        blocks.append(Notice("Note", [f"{record.note[0].upper()}{record.note[1:]}."]))
    counts = [f"{record.counts[column]:,}" for column in COUNT_HEADS]
    memory = f"up to {gradebook.peak_megabytes(record) or gradebook.MEMORY_STEP} MB"
    return [
        *blocks,
        Heading("Marks"),
        _marks(record, audit),
        *_mistakes(record, audit, ["mnk-grade", assignment_file, "--one", record.file.rpartition("/")[2]]),
        *_lost_game(record),
        *_errors(record, audit),
        Heading("Counts"),
        Table(["In", *COUNT_HEADS.values(), "Memory"], [["all its positions and games", *counts, memory]]),
        *map(Paragraph, audit.caveats),
    ]
