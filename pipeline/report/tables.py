"""The report's tables of results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mnk.rules.games import DRAW, A, B
from pipeline.report.document import Cell, Table
from pipeline.report.words import OUTCOME_HEADS, duration, estimate_lines, goal, interval_lines
from pipeline.stats.intervals import intervals

if TYPE_CHECKING:
    from pipeline.analysis.results import BoardRatings, ScenarioResult


def outcomes(rows: Sequence[ScenarioResult]) -> Table:
    def cells(row: ScenarioResult) -> list[Cell]:
        scenario = (str(row.board), row.matchup, *([] if row.job is None else [f"job {row.job}"]))
        stop = (row.stop_reason, *filter(None, [row.verdict]))
        return [scenario, f"{row.games:,}", *(estimate_lines(row, outcome) for outcome in (A, B, DRAW)), stop]

    return Table(["Board, A-vs-B", "Games", *OUTCOME_HEADS, "Stopped by"], [cells(row) for row in rows])


def outcomes_caption(rows: Sequence[ScenarioResult]) -> str:
    levels = " or ".join(dict.fromkeys(goal(row.rule.precision.confidence) for row in rows))
    pairs = " They count pairs of games." if any(row.is_paired for row in rows) else ""
    return f"Under each estimate is its interval; a row's three hold together at {levels}.{pairs}"


def jobs(rows: Sequence[ScenarioResult]) -> Table:
    return Table(["Job", "Overrides"], list({row.job: [str(row.job), row.overrides] for row in rows}.values()), 2)


def by_first_mover(rows: Sequence[ScenarioResult]) -> Table:
    def shares(row: ScenarioResult, first: int) -> list[Cell]:
        counts = row.tally.by_first[first]
        if not counts.any():
            return ["–"] * 3
        ranges = zip(counts / counts.sum(), *intervals(counts, row.rule.precision.confidence), strict=True)
        return [interval_lines(share, low, high, row.tally.repeats) for share, low, high in ranges]

    heads = [f"{starter} first: {head}" for starter in "AB" for head in ("A wins", "B wins", "draw")]
    return Table(["Scenario", *heads], [[row.label, *shares(row, A), *shares(row, B)] for row in rows])


def lengths_and_times(rows: Sequence[ScenarioResult]) -> Table:
    def cells(row: ScenarioResult) -> list[Cell]:
        seen = row.tally.lengths.nonzero()[0]
        exact = [] if row.exact_mean_moves is None else [f"exact {row.exact_mean_moves:.2f}"]
        times = ["–" if seconds is None else duration(seconds) for seconds in row.seconds_per_move]
        return [row.label, (f"{row.tally.mean_moves:.2f}", *exact), f"{seen[0]}–{seen[-1]}", *times]

    heads = ["Scenario", "Mean moves", "Shortest–longest", "A's time a move", "B's time a move"]
    return Table(heads, [cells(row) for row in rows])


def ratings(groups: Sequence[BoardRatings]) -> Table:
    rows = []
    for group in groups:
        for name, rating in sorted(group.ratings.items(), key=lambda item: -item[1].elo):
            interval = "anchor" if name == group.anchor else f"{rating.low:+.0f} to {rating.high:+.0f}"
            rows.append([group.label, name, f"{rating.elo:+.0f}", interval])
    return Table(["Board", "Agent", "Elo", "Interval"], rows, 2)


def cross_table(group: BoardRatings) -> Table:
    """Each agent's score against each other one, over both ways of naming the pair."""
    scored: dict[tuple[str, str], tuple[float, int]] = {}
    for row in group.rows:
        for side, key in enumerate([(row.a, row.b), (row.b, row.a)]):
            points, games = scored.get(key, (0.0, 0))
            scored[key] = (points + row.tally.outcomes[side] + row.tally.draws / 2, games + row.games)
    ranked = sorted(group.ratings, key=lambda name: -group.ratings[name].elo)
    names = list(dict.fromkeys([*ranked, *(name for name, _ in scored)]))

    def cell(name: str, opponent: str) -> Cell:
        points, games = scored.get((name, opponent), (0.0, 0))
        return (f"{points / games:.1%}", f"{games:,} games") if games and name != opponent else "–"

    return Table(["Score of", *names], [[name, *(cell(name, opponent) for opponent in names)] for name in names])
