"""The tables of results, for the terminal and the report."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mnk.rules.games import DRAW, A, B, FaultKind
from mnk.support.arrays import Counts
from mnk.support.text import megabytes, percent
from pipeline.analysis.curves import Curve
from pipeline.analysis.pooling import Comparison
from pipeline.analysis.results import BoardRatings, JobResult, ScenarioResult
from pipeline.analysis.standings import standings as standings_of
from pipeline.report.document import Cell, Opens, Replay, Table
from pipeline.report.examples import replay
from pipeline.report.words import OUTCOME_HEADS, duration, elo, elo_range, estimate_lines, goal, interval_lines
from pipeline.stats.intervals import intervals

CROSS_COLUMNS = 10  # as many as fit across a sheet of paper
CROSS_GAMES, MAX_SPELT_OUT = 3, 999  # games that a cell opens; games past which it gives a share of the points


def outcomes(rows: Sequence[ScenarioResult]) -> Table:
    def cells(row: ScenarioResult) -> list[Cell]:
        scenario = (str(row.board), row.matchup, *filter(None, [row.job.tag]))
        stop = (row.stop_reason, *filter(None, [row.verdict]))
        return [scenario, f"{row.games:,}", *(estimate_lines(row, outcome) for outcome in (A, B, DRAW)), stop]

    return Table(["Board, A-vs-B", "Games", *OUTCOME_HEADS, "Stopped by"], [cells(row) for row in rows])


def outcomes_caption(rows: Sequence[ScenarioResult]) -> str:
    levels = " or ".join(dict.fromkeys(goal(row.rule.precision.confidence) for row in rows))
    caption = f"Under each estimate is its interval; a row's three hold together at {levels}."
    if any(row.is_paired for row in rows):
        caption += " They count pairs of games."
    if any(row.stop_reason == "failed" for row in rows):
        caption += ' A scenario has "failed" if every game of it was forfeited.'
    with_unseen_outcome = [row for row in rows if row.stop_reason == "precision" and not row.tally.outcomes.all()]
    if floor := max((row.rule.precision.floor for row in with_unseen_outcome), default=0):
        caption += f" An outcome that is shown to be rarer than precision.floor ({goal(floor)}) needs no more games."
    return caption


def comparison(found: Sequence[Comparison]) -> Table:
    def score(row: ScenarioResult) -> Cell:
        assert row.score
        return *interval_lines(row.score.mean, row.score.low, row.score.high), f"{row.games:,} games in {row.job.tag}"

    def gap(one: Comparison) -> list[Cell]:
        if one.shares_games:
            return ["–", "the same games"]
        change, low, high = (100 * share for share in one.difference)
        digits = max(1, -math.floor(math.log10(high - low)) + 1)
        direction = "higher" if change > 0 else "lower"
        verdict = "cannot be told apart" if low <= 0 <= high else direction
        return [(f"{change:+.{digits}f}", f"{low:+.{digits}f} to {high:+.{digits}f}"), verdict]

    rows: list[list[Cell]] = [
        [(str(one.later.board), one.later.matchup), score(one.earlier), score(one.later), *gap(one)] for one in found
    ]
    return Table(["Board, A-vs-B", "A's score", "In the other run", "Difference in points", "Verdict"], rows, (0, 4))


def jobs(found: Sequence[JobResult]) -> Table:
    return Table(["Job", "Overrides"], [[str(job.number), job.overrides] for job in found], (0, 1))


def by_first_mover(rows: Sequence[ScenarioResult]) -> Table:
    def shares(row: ScenarioResult, first: int) -> list[Cell]:
        counts = row.rule.counted(row.tally)[first]
        if not (counts.any() and row.has_estimates):
            return ["–"] * 3
        ranges = zip(counts / counts.sum(), *intervals(counts, row.rule.precision.confidence), strict=True)
        return [interval_lines(share, low, high) for share, low, high in ranges]

    def score(row: ScenarioResult) -> Cell:
        found = row.first_movers_score
        return interval_lines(found.mean, found.low, found.high) if found else "–"

    starters = [side for side in (A, B) if any(row.tally.by_first[side].any() for row in rows)]
    heads = [f"{'AB'[side]} first: {head}" for side in starters for head in ("A wins", "B wins", "draw")]
    lines = [[row.label, score(row), *(cell for side in starters for cell in shares(row, side))] for row in rows]
    return Table(["Scenario", "First mover's score", *heads], lines)


def lengths_and_times(rows: Sequence[ScenarioResult]) -> Table:
    """Two compiled agents meet in one loop, which has no time for a single move."""
    is_timed = not all(row.is_compiled for row in rows)
    has_processes = any(any(row.tally.peak_memory) for row in rows)

    def cells(row: ScenarioResult) -> list[Cell]:
        seen = row.tally.lengths.nonzero()[0]
        exact = [] if row.exact_mean_moves is None else [f"exact {row.exact_mean_moves:.2f}"]
        found: list[Cell] = [row.label, (f"{row.tally.mean_moves:.2f}", *exact), f"{seen[0]}–{seen[-1]}"]
        if is_timed:
            found += [duration(seconds) if seconds and not row.is_compiled else "–" for seconds in row.seconds_per_move]
        if has_processes:
            found += [megabytes(size) if size else "–" for size in row.tally.peak_memory]
        return found

    heads = ["Scenario", "Mean moves", "Shortest–longest"]
    if is_timed:
        heads += ["A's time a move", "B's time a move"]
    if has_processes:
        heads += ["A's peak memory", "B's peak memory"]
    return Table(heads, [cells(row) for row in rows])


def standings(group: BoardRatings) -> Table:
    lines, rows = standings_of(group), list[list[Cell]]()
    has_causes = any(line.cause for line in lines)
    for line in lines:
        counts = [f"{count:,}" for count in (line.games, line.wins, line.draws, line.losses, line.forfeits)]
        rating = ["–", "–"] if not line.rating else [elo(line.rating.elo), elo_range(line.rating.low, line.rating.high)]
        rating[1] = "anchor" if line.agent == group.anchor else rating[1]
        points = f"{line.points:,.1f}".removesuffix(".0")
        rows.append([line.agent, str(line.rank or "–"), points, *counts, *rating])
        if has_causes:
            rows[-1].append(line.cause)
    heads = ["Agent", "Rank", "Points", "Games", "Wins", "Draws", "Losses", "Forfeits", "Elo", "Interval"]
    return Table([*heads, "Cause"] if has_causes else heads, rows, (0, len(heads)))


def curve(found: Curve) -> Table:
    def cells(index: int) -> list[Cell]:
        point = found.points[index]
        remark = (dict.fromkeys(found.rivals, "not told from the best") | {found.best: "the best"}).get(index, "")
        if found.is_self_play:
            return [point.label, *interval_lines(point.value, point.low, point.high)]
        if found.is_rating:
            return [point.label, elo(point.value), elo_range(point.low, point.high), remark]
        return [point.label, *interval_lines(point.value, point.low, point.high), remark]

    heads = [found.setting, "Elo" if found.is_rating else "Score", "Interval", "Verdict"]
    heads = [found.setting, "First mover's score", "Interval"] if found.is_self_play else heads
    return Table(heads, [cells(index) for index in range(len(found.points))], (0, 3))


def cross_tables(group: BoardRatings) -> list[Table]:
    """Each agent's wins, draws and losses against each other one, a few columns at a time."""
    results: defaultdict[tuple[str, str], Counts] = defaultdict(lambda: np.zeros(3, np.int64))
    samples: defaultdict[frozenset[str], list[Replay]] = defaultdict(list)
    for row in group.rows:
        results[row.a, row.b] += row.tally.outcomes[[A, DRAW, B]]
        results[row.b, row.a] += row.tally.outcomes[[B, DRAW, A]]
        played = [game for game in row.tally.examples if game.fault != FaultKind.WITHDRAWN]
        samples[frozenset((row.a, row.b))] += [replay(row, game) for game in played[:CROSS_GAMES]]
    names = [line.agent for line in standings_of(group) if line.games]

    def table(opponents: list[str]) -> Table:
        games: dict[str, list[Replay]] = {}

        def cell(name: str, opponent: str) -> Cell | Opens:
            wins, draws, losses = counts = results[name, opponent]
            if not counts.any() or name == opponent:
                return "–"
            text = (
                percent((wins + draws / 2) / counts.sum(), 0.01)
                if counts.sum() > MAX_SPELT_OUT
                else f"{wins}–{draws}–{losses}"
            )
            games[key := str(len(games))] = samples[frozenset((name, opponent))]
            return Opens(text, key) if games[key] else text

        rows = [[name, *(cell(name, other) for other in opponents)] for name in names]
        return Table(["Result of", *opponents], rows, is_grid=True, games=games)

    return [table(names[start : start + CROSS_COLUMNS]) for start in range(0, len(names), CROSS_COLUMNS)]
