"""The page for the class, which holds no grade, path or traceback."""

import hashlib
from collections import Counter
from dataclasses import replace

from pipeline.grading.records import Record
from pipeline.grading.tournament import Tournament
from pipeline.report.document import Block, Cell, Heading, Opens, Paragraph, Replay, Table
from pipeline.report.replays import replay_of

Names = dict[Record, str]


def names_for_the_class(records: list[Record], salt: str, shows_names: bool) -> Names:
    """An alias stays the same when others join or leave, and cannot be worked out from a name without the `salt`.

    It also tells namesakes apart, and stands for a name that is only an id, since the class must not see those.
    """
    namesakes, shown = Counter(record.student.name for record in records), {}
    for record in records:
        student = record.student
        alias = f"Agent {hashlib.sha256(f'{salt} {student.name} {student.id}'.encode()).hexdigest()[:5].upper()}"
        if not shows_names or student.name == student.id:
            shown[record] = alias
        else:
            shown[record] = f"{student.name} ({alias})" if namesakes[student.name] > 1 else student.name
    return shown


def _cross_table(tournament: Tournament, records: list[Record], names: Names) -> Table:
    board, games = tournament.assignment.board, dict[str, list[Replay]]()
    numbers = {record: number for number, record in enumerate(records)}

    def cell(one: Record, other: Record) -> Cell | Opens:
        if one is other:
            return ""
        text = "–".join(map(str, tournament.result(one, other)))
        if not (found := tournament.games_between(one, other)):
            return text
        played, a, b = found
        if (key := "-".join(map(str, sorted([numbers[a], numbers[b]])))) not in games:
            replays = (replay_of(board, game, (names[a], names[b]), played.opening) for game in played.shown)
            games[key] = [replace(replay, first_label=0) for replay in replays]
        return Opens(text, key)

    rows = [[names[one], *(cell(one, other) for other in records)] for one in records]
    return Table(["Agent", *(names[record] for record in records)], rows, is_grid=True, games=games)


def class_page(tournament: Tournament, names: Names) -> list[Block]:
    if not (table := tournament.standings):
        return [Paragraph("There was no tournament. It needs tournament_games, and two agents that play.")]
    records = sorted(table, key=lambda record: (table[record].rank, names[record]))  # no trace of the true names' order
    rows: list[list[Cell]] = []
    for record in records:
        line, (best, worst) = table[record], tournament.rank_ranges[record]
        counts = map(str, (line.wins, line.draws, line.losses))
        rows.append([names[record], str(line.rank), f"{best} to {worst}", f"{line.points:g}", *counts])
    rules = (
        f"Each pair of agents played {tournament.assignment.tournament_games} games, and each started half of them. "
        'A win is a point and a draw half. "Could be" gives the ranks that these games cannot tell from its own.'
    )
    return [
        Heading("Standings"),
        Paragraph(rules),
        Table(["Agent", "Rank", "Could be", "Points", "Wins", "Draws", "Losses"], rows),
        Heading("Cross table"),
        Paragraph(
            "A row's wins, draws and losses against a column's agent. Choose a cell to see the games. "
            "Square stones were placed at random before the agents began."
        ),
        _cross_table(tournament, records, names),
    ]
