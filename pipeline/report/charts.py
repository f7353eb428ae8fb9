"""The report's charts. Each function returns its figures, or none if there is nothing to draw."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from pipeline.analysis.results import ScenarioResult
from pipeline.report.document import Figure
from pipeline.report.words import OUTCOME_HEADS, goal
from pipeline.stats.intervals import intervals, relative_error

COLOURS = ("#2166ac", "#e08214", "#9aa3ab")  # A, B, draw; they differ to the colour-blind too
BAR_ORDER = (0, 2, 1)
WIDTH, DPI = 9.0, 110
ROWS_A_FIGURE, MAX_CHARTED_ROWS = 50, 200
MAX_NAMED_LINES = 10
MAX_ROOMY_ROWS = 20  # tall enough to hold their numbers
MIN_HEAT_BOARDS, MAX_HEAT_PANELS, MAX_HEAT_NUMBERS = 6, 6, 400


def _canvas(height: float) -> Canvas:
    return Canvas(figsize=(WIDTH, height), layout="constrained")


def _finish(canvas: Canvas, name: str, caption: str) -> Figure:
    for axes in canvas.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    image = io.BytesIO()
    canvas.savefig(image, format="png", dpi=DPI, metadata={"Software": None})
    return Figure(name, caption, image.getvalue())


def _pages(rows: Sequence[ScenarioResult], name: str) -> list[tuple[str, Sequence[ScenarioResult]]]:
    """Rows in figures of a readable height. Past a limit, the tables and the heat map must do."""
    starts = range(0, len(rows) if len(rows) <= MAX_CHARTED_ROWS else 0, ROWS_A_FIGURE)
    return [
        (f"{name}-{start // ROWS_A_FIGURE + 1}" if start else name, rows[start : start + ROWS_A_FIGURE])
        for start in starts
    ]


def _rows_height(rows: Sequence[ScenarioResult]) -> float:
    return len(rows) * (0.36 if len(rows) <= MAX_ROOMY_ROWS else 0.22)


def _label_rows(axes: Any, rows: Sequence[ScenarioResult]) -> None:
    axes.set_yticks(range(len(rows)), [row.label for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)


def _draw_bars(axes: Any, rows: Sequence[ScenarioResult]) -> None:
    edges = np.cumsum([[0, *row.estimates[list(BAR_ORDER)]] for row in rows], axis=1)
    for place, outcome in enumerate(BAR_ORDER):
        spans = enumerate(edges[:, place : place + 2])
        boxes = [
            [(left, y - 0.38), (right, y - 0.38), (right, y + 0.38), (left, y + 0.38)] for y, (left, right) in spans
        ]
        axes.add_collection(PolyCollection(boxes, facecolors=COLOURS[outcome]))
        for y, row in enumerate(rows if len(rows) <= MAX_ROOMY_ROWS else ()):
            if row.estimates[outcome] > 0.09:
                middle, ink = edges[y, place : place + 2].mean(), "white" if outcome == 0 else "black"
                axes.text(middle, y, f"{row.estimates[outcome]:.1%}", ha="center", va="center", color=ink, size=7.5)
    _label_rows(axes, rows)
    axes.set(xlim=(0, 1), xlabel="share of games")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_against_truth(axes: Any, rows: Sequence[ScenarioResult]) -> None:
    axes.axvline(0, color="black", linewidth=1)
    for place, outcome in enumerate(BAR_ORDER):
        points = [
            (
                y + (place - 1) * 0.25,
                *(values[outcome] / row.exact[outcome] - 1 for values in (row.estimates, *row.intervals)),
            )
            for y, row in enumerate(rows)
            if row.exact is not None and row.exact[outcome] > 0 and row.estimates[outcome] > 0
        ]
        if points:
            heights, estimates, lows, highs = zip(*points, strict=True)
            axes.hlines(heights, lows, highs, color=COLOURS[outcome])
            axes.plot(estimates, heights, "o", color=COLOURS[outcome], markersize=3)
    axes.set_xlabel("relative to the exact value")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def outcomes(all_rows: Sequence[ScenarioResult]) -> list[Figure]:
    figures = []
    for name, rows in _pages(all_rows, "outcomes"):
        has_exact = any(row.exact is not None for row in rows)
        canvas = _canvas(1.1 + _rows_height(rows))
        panels = canvas.subplots(1, 1 + has_exact, sharey=True, squeeze=False, width_ratios=[3, 2][: 1 + has_exact])[0]
        _draw_bars(panels[0], rows)
        caption = "Outcomes of each scenario."
        if has_exact:
            _draw_against_truth(panels[1], rows)
            caption += " On the right, each estimate and its interval beside the exact value, which is the black line."
        keys = [Patch(color=COLOURS[outcome], label=OUTCOME_HEADS[outcome]) for outcome in BAR_ORDER]
        canvas.legend(handles=keys, loc="outside upper center", ncols=3, frameon=False)
        figures.append(_finish(canvas, name, caption))
    return figures


def _draw_lines(canvas: Canvas, axes: Any, lines: Sequence[tuple[str, np.ndarray]]) -> None:
    """Each line is a label and its points. Many are drawn alike, without names."""
    if len(lines) > MAX_NAMED_LINES:
        axes.add_collection(
            LineCollection([points for _, points in lines], colors=COLOURS[0], alpha=0.25, linewidths=1)
        )
        axes.autoscale_view()
        return
    drawn = [axes.plot(*points.T, marker="o", markersize=2.5, linewidth=1.2)[0] for _, points in lines]
    canvas.legend(drawn, [label for label, _ in lines], loc="outside right upper", frameon=False, fontsize=8)


def _error_path(row: ScenarioResult) -> np.ndarray:
    """Points of games and the largest relative error among the outcomes that the run saw."""
    points = {point.games: point.evidence for point in row.ledger.checkpoints} | {row.games: row.evidence}
    counts = np.array(list(points.values()))
    estimates = counts / counts.sum(axis=1, keepdims=True)
    errors = relative_error(estimates, *intervals(counts, row.rule.precision.confidence))[:, row.evidence > 0].max(
        axis=1
    )
    return np.column_stack([list(points), errors])[errors <= max(3, errors[-1])]


def errors(rows: Sequence[ScenarioResult]) -> list[Figure]:
    canvas = _canvas(4)
    axes = canvas.subplots()
    axes.set(xscale="log", yscale="log", xlabel="games", ylabel="relative error, at most")
    _draw_lines(canvas, axes, [(row.label, _error_path(row)) for row in rows])
    relative = rows[0].rule.precision.relative
    axes.axhline(relative, color="black", linestyle="--", linewidth=1)
    axes.text(0.01, relative, f"goal: {goal(relative)}", transform=axes.get_yaxis_transform(), va="bottom", size=8)
    # Plain numbers: Matplotlib's powers of ten are typeset as formulas, which takes most of a second.
    for axis, label in ((axes.xaxis, _short_count), (axes.yaxis, goal)):
        axis.set_major_formatter(FuncFormatter(lambda value, _, label=label: label(value)))
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axis.set_minor_formatter(NullFormatter())
    caption = "The error of the rarest outcome seen falls as games are added: four times the games, half the error."
    return [_finish(canvas, "error", caption)]


def _short_count(count: float) -> str:
    return f"{count:,.0f}" if count < 1e7 else f"{count:.0e}".replace("e+0", "e").replace("e+", "e")


def ratios(rows: Sequence[ScenarioResult]) -> list[Figure]:
    canvas = _canvas(3.6)
    axes = canvas.subplots()
    paths = [
        [(point.games, point.ratio) for point in row.ledger.checkpoints if point.ratio is not None] for row in rows
    ]
    _draw_lines(canvas, axes, [(row.label, np.array([(0, 0), *path])) for row, path in zip(rows, paths, strict=True)])
    for test in dict.fromkeys(row.rule.sprt for row in rows if row.rule.sprt):
        for bound, name in zip(test.bounds, ("accept H0", "accept H1"), strict=True):
            axes.axhline(bound, color="black", linestyle="--", linewidth=1)
            axes.text(0.01, bound, name, transform=axes.get_yaxis_transform(), va="bottom", size=8)
    axes.set(xlabel="games", ylabel="log-likelihood ratio")
    axes.margins(y=0.1)
    return [
        _finish(canvas, "sprt", "The evidence at each checkpoint. The test stops at the first beyond a dashed line.")
    ]


def lengths(all_rows: Sequence[ScenarioResult]) -> list[Figure]:
    figures = []
    for name, rows in _pages(all_rows, "lengths"):
        canvas = _canvas(0.8 + _rows_height(rows))
        axes = canvas.subplots()
        outlines, ends = [], []
        for y, row in enumerate(rows):
            counts = row.tally.lengths
            seen = np.flatnonzero(counts >= counts.max() / 1000)
            moves = np.arange(seen[0], seen[-1] + 1)
            across = np.repeat(moves, 4) + np.tile([-0.45, -0.45, 0.45, 0.45], len(moves))
            up = np.repeat(counts[moves] / counts.max(), 4) * np.tile([0, 1, 1, 0], len(moves))
            outlines.append(np.column_stack([across, y + 0.45 - 0.85 * up]))
            ends += [seen[0], seen[-1]]
        axes.add_collection(PolyCollection(outlines, facecolors=COLOURS[0], edgecolors=COLOURS[0], linewidths=0.3))
        _label_rows(axes, rows)
        axes.set(xlim=(min(ends) - 1, max(ends) + 1), xlabel="moves in the game")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figures.append(_finish(canvas, name, "How long the games were. Each row is scaled to its commonest length."))
    return figures


def heat_map(rows: Sequence[ScenarioResult]) -> list[Figure]:
    """A's share of wins over the boards, a panel for each matchup."""
    boards = sorted({row.board for row in rows}, key=lambda board: (board.size, board.rows, board.k))
    if len(boards) < MIN_HEAT_BOARDS:
        return []
    one_k = len({board.k for board in boards}) == 1
    places = {board: ((board.rows,), board.cols) if one_k else ((board.rows, board.cols), board.k) for board in boards}
    down, across = (sorted(set(axis)) for axis in zip(*places.values(), strict=True))
    matchups = list(dict.fromkeys(row.matchup for row in rows))
    shown = matchups[:MAX_HEAT_PANELS]
    columns = min(len(shown), 3 if len(across) <= 8 else 1)
    lines = math.ceil(len(shown) / columns)
    canvas = _canvas(min(lines * (1.1 + 0.26 * len(down)), 30))
    for index, matchup in enumerate(shown):
        wins, games = np.zeros((2, len(down), len(across)))
        for row in (row for row in rows if row.matchup == matchup):
            cell = down.index(places[row.board][0]), across.index(places[row.board][1])
            wins[cell] += row.tally.wins_a
            games[cell] += row.games
        shares = np.divide(wins, games, out=np.full(wins.shape, np.nan), where=games > 0)
        axes = canvas.add_subplot(lines, columns, index + 1)
        image = axes.imshow(shares, cmap="viridis", vmin=0, vmax=1, aspect="auto")
        every = math.ceil(len(down) * lines / 110)
        axes.set_yticks(range(0, len(down), every), ["x".join(map(str, shape)) for shape in down[::every]])
        axes.set_xticks(range(len(across)), map(str, across))
        axes.set(xlabel="columns" if one_k else "k", ylabel="rows" if one_k else "rows x columns")
        axes.set_title(matchup, size=10)
        for y, x in np.argwhere(games > 0) if len(rows) <= MAX_HEAT_NUMBERS and len(across) <= 24 else ():
            ink = "white" if shares[y, x] < 0.6 else "black"
            axes.text(x, y, f"{100 * shares[y, x]:.0f}", ha="center", va="center", color=ink, size=7.5, in_layout=False)
    canvas.colorbar(image, ax=canvas.axes, format=PercentFormatter(1), shrink=min(1, 4 / canvas.get_figheight()))
    caption = "The percentage of games that A wins on each board."
    caption += f" The first {len(shown)} of {len(matchups)} matchups are shown." if shown != matchups else ""
    caption += " Jobs that share a board and a matchup are pooled." if rows[0].job is not None else ""
    return [_finish(canvas, "boards", caption)]
