"""The report's charts. Each public function gives a `Drawing`, of no figures if there is nothing to draw.

A chart is as narrow as a phone, so that its text stays readable there; on a wide screen two stand side by side.
"""

import functools
import io
import math
from collections.abc import Callable, Sequence
from typing import ParamSpec

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from mnk.support.arrays import Floats, Numbers
from mnk.support.text import counted, percent
from pipeline.analysis.curves import Curve
from pipeline.analysis.results import BoardRatings, ScenarioResult
from pipeline.report.document import Drawing, Figure
from pipeline.report.words import OUTCOME_HEADS, goal
from pipeline.stats.intervals import intervals, relative_error

COLOURS = ("#2166ac", "#e08214", "#9aa3ab")  # A, B, draw; they differ to the colour-blind too
BAR_ORDER = (0, 2, 1)
WIDTH, DPI = 4.6, 160  # inches: at 358 px, text of 10 points is 11 px high
ROW_HEIGHT = 0.44
MAX_ROWS, MAX_RATED = 20, 40  # as many as fit on a sheet of paper
MAX_NAMED_LINES = 10
LEAST_POINTS = 4  # fewer show no trend
MAX_LABEL, MAX_NAME = 52, 18  # characters, across the chart and beside it
STYLE = {"font.size": 10, "axes.spines.top": False, "axes.spines.right": False, "text.parse_math": False}
STYLE |= {"pdf.fonttype": 42}  # publishers refuse the default kind of font
Arguments = ParamSpec("Arguments")
Data = list[dict[str, object]]


def deferred(draw: Callable[Arguments, list[Figure]]) -> Callable[Arguments, Drawing]:
    return functools.wraps(draw)(lambda *arguments, **keys: Drawing(functools.partial(draw, *arguments, **keys)))


def _scenario(row: ScenarioResult) -> dict[str, object]:
    return {"board": str(row.board), "matchup": row.matchup} | ({"job": row.job.tag} if row.job.tag else {})


def _outcome_data(rows: Sequence[ScenarioResult]) -> Data:
    return [
        _scenario(row)
        | {
            "outcome": head,
            "share": row.estimates[outcome],
            "low": row.intervals[0][outcome],
            "high": row.intervals[1][outcome],
        }
        | {"exact": "" if row.exact is None else row.exact[outcome]}
        for row in rows
        for outcome, head in enumerate(OUTCOME_HEADS)
    ]


def _line_data(lines: Sequence[tuple[str, Floats]], column: str) -> Data:
    return [
        {"scenario": label, "games": int(games), column: value} for label, points in lines for games, value in points
    ]


def new_canvas(height: float) -> tuple[Canvas, Axes]:
    canvas = Canvas(figsize=(WIDTH, height), layout="constrained")
    return canvas, canvas.subplots()


def finish(canvas: Canvas, name: str, caption: str, data: Data) -> Figure:
    image = io.BytesIO()
    canvas.savefig(image, format="png", dpi=DPI, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
    return Figure(name, caption, image.getvalue(), canvas, data)


def numbered(name: str, number: int) -> str:
    return f"{name}-{number}" if number > 1 else name


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - (most + 1) // 2 :]}"


def _row_canvas(rows: Sequence[ScenarioResult], has_legend: bool) -> tuple[Canvas, Axes]:
    """Row `y` has its name above it, and the room from y to y + 0.5 to draw in."""
    canvas, axes = new_canvas((1.0 if has_legend else 0.7) + ROW_HEIGHT * len(rows))
    for y, row in enumerate(rows):
        axes.text(
            0.005, y - 0.06, shortened(row.label, MAX_LABEL), transform=axes.get_yaxis_transform(), in_layout=False
        )
    axes.set(ylim=(len(rows) - 0.4, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    if has_legend:
        keys = [Patch(color=COLOURS[outcome], label=OUTCOME_HEADS[outcome]) for outcome in BAR_ORDER]
        canvas.legend(handles=keys, loc="outside upper center", ncols=3, frameon=False)
    return canvas, axes


def _bars(rows: Sequence[ScenarioResult]) -> Figure:
    canvas, axes = _row_canvas(rows, has_legend=True)
    edges = np.cumsum([[0, *row.estimates[list(BAR_ORDER)]] for row in rows], axis=1)
    for place, outcome in enumerate(BAR_ORDER):
        spans = list(enumerate(edges[:, place : place + 2]))
        boxes = [[(left, y), (right, y), (right, y + 0.5), (left, y + 0.5)] for y, (left, right) in spans]
        axes.add_collection(PolyCollection(boxes, facecolors=COLOURS[outcome]))
        for y, (left, right) in (span for span in spans if span[1][1] - span[1][0] > 0.13):
            ink, text = "white" if outcome == 0 else "black", percent(rows[y].estimates[outcome], 0.01)
            axes.text((left + right) / 2, y + 0.27, text, ha="center", va="center", color=ink, in_layout=False)
    axes.set(xlim=(0, 1), xlabel="share of games")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(canvas, "outcomes", "Outcomes of each scenario.", _outcome_data(rows))


def _against_truth(rows: Sequence[ScenarioResult]) -> list[Figure]:
    points = [
        (
            outcome,
            y + 0.08 + 0.17 * place,
            *(ends[outcome] / row.exact[outcome] - 1 for ends in (row.estimates, *row.intervals)),
        )
        for y, row in enumerate(rows)
        for place, outcome in enumerate(BAR_ORDER)
        if row.exact is not None and row.exact[outcome] > 0 and 0 < row.estimates[outcome] < 1
    ]
    if not points:
        return []
    canvas, axes = _row_canvas(rows, has_legend=True)
    kinds, heights, estimates, lows, highs = zip(*points, strict=True)
    axes.vlines([0] * len(rows), range(len(rows)), np.arange(len(rows)) + 0.5, color="black", linewidth=1)
    axes.hlines(heights, lows, highs, colors=[COLOURS[kind] for kind in kinds])
    axes.scatter(estimates, heights, 10, [COLOURS[kind] for kind in kinds])
    axes.set_xlabel("relative to the exact value")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return [
        finish(
            canvas,
            "exact",
            "Each estimate and its interval beside the exact value, which is the upright line.",
            _outcome_data(rows),
        )
    ]


@deferred
def outcomes(rows: Sequence[ScenarioResult]) -> list[Figure]:
    return (
        [_bars(rows), *_against_truth([row for row in rows if row.exact is not None])] if len(rows) <= MAX_ROWS else []
    )


@deferred
def lengths(rows: Sequence[ScenarioResult]) -> list[Figure]:
    if len(rows) > MAX_ROWS or len({length for row in rows for length in np.flatnonzero(row.tally.lengths)}) < 2:
        return []
    canvas, axes = _row_canvas(rows, has_legend=False)
    outlines, ends = [], []
    for y, row in enumerate(rows):
        counts = row.tally.lengths
        seen = np.flatnonzero(counts >= counts.max() / 1000)
        moves = np.arange(seen[0], seen[-1] + 1)
        across = np.repeat(moves, 4) + np.tile([-0.45, -0.45, 0.45, 0.45], len(moves))
        up = np.repeat(counts[moves] / counts.max(), 4) * np.tile([0, 1, 1, 0], len(moves))
        outlines.append(np.column_stack([across, y + 0.52 - 0.5 * up]))
        ends += [seen[0], seen[-1]]
    axes.add_collection(PolyCollection(outlines, facecolors=COLOURS[0], edgecolors=COLOURS[0], linewidths=0.3))
    axes.set(xlim=(min(ends) - 1, max(ends) + 1), xlabel="moves in the game")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    data = [
        _scenario(row) | {"moves": moves, "games": row.tally.lengths[moves]}
        for row in rows
        for moves in np.flatnonzero(row.tally.lengths)
    ]
    return [finish(canvas, "lengths", "How long the games were. Each row is scaled to its commonest length.", data)]


def _line_canvas(lines: Sequence[tuple[str, Floats]]) -> tuple[Canvas, Axes]:
    """Each line is a label and its points. Many are drawn alike, without names."""
    is_named = len(lines) <= MAX_NAMED_LINES
    canvas, axes = new_canvas(3 + 0.21 * len(lines) if is_named else 3)
    if is_named:
        drawn = [axes.plot(*points.T, linewidth=1.3)[0] for _, points in lines]
        canvas.legend(
            drawn, [shortened(label, MAX_LABEL - 8) for label, _ in lines], loc="outside lower left", frameon=False
        )
    else:
        axes.add_collection(
            LineCollection([points for _, points in lines], colors=COLOURS[0], alpha=0.25, linewidths=1)
        )
        axes.autoscale_view()
    return canvas, axes


def _mark_level(axes: Axes, level: float, name: str) -> None:
    axes.axhline(level, color="black", linestyle="--", linewidth=1)
    axes.text(0.01, level, name, transform=axes.get_yaxis_transform(), va="bottom")


def _error_path(row: ScenarioResult) -> Floats:
    """Points of games and the largest relative error among the outcomes that the run saw."""
    points = {point.games: point.evidence for point in row.ledger.checkpoints} | {row.games: row.evidence}
    counts = np.array(list(points.values()))
    estimates = counts / counts.sum(axis=1, keepdims=True)
    errors = relative_error(estimates, *intervals(counts, row.rule.precision.confidence))[:, row.evidence > 0]
    return np.column_stack([list(points), errors.max(axis=1)])[errors.max(axis=1) <= 3]


def _short_count(count: float) -> str:
    size, unit = next(
        ((size, unit) for size, unit in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(count) >= size),
        (1, ""),
    )
    return f"{count / size:zg}{unit}"


@deferred
def errors(rows: Sequence[ScenarioResult]) -> list[Figure]:
    lines = [(row.label, path) for row in rows if len(path := _error_path(row)) >= LEAST_POINTS]
    if not lines:
        return []
    canvas, axes = _line_canvas(lines)
    axes.set(xscale="log", yscale="log", xlabel="games", ylabel="relative error, at most")
    _mark_level(axes, rows[0].rule.precision.relative, f"goal: {goal(rows[0].rule.precision.relative)}")
    # Plain numbers: Matplotlib's powers of ten are typeset as formulas, which takes most of a second.
    for axis, label in ((axes.xaxis, _short_count), (axes.yaxis, goal)):
        axis.set_major_formatter(FuncFormatter(lambda value, _, label=label: label(value)))
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axis.set_minor_formatter(NullFormatter())
    caption = (
        "The largest relative error among the outcomes seen. Once an outcome has been seen often, four times the games "
        "halve its error; that of a rare one moves in jumps."
    )
    if left_out := len(rows) - len(lines):
        caption += (
            f" Left out for having too few checkpoints with an error under 300%: {counted(left_out, 'scenario')}."
        )
    return [finish(canvas, "error", caption, _line_data(lines, "relative_error"))]


@deferred
def ratios(rows: Sequence[ScenarioResult]) -> list[Figure]:
    paths = [
        (row, [(point.games, point.ratio) for point in row.ledger.checkpoints if point.ratio is not None])
        for row in rows
    ]
    if not (lines := [(row.label, np.array([(0, 0), *path])) for row, path in paths if path]):
        return []
    canvas, axes = _line_canvas(lines)
    for test in dict.fromkeys(row.rule.sprt for row in rows if row.rule.sprt):
        for bound, name in zip(test.bounds, ("accept H0", "accept H1"), strict=True):
            _mark_level(axes, bound, name)
    axes.set(xlabel="games", ylabel="log-likelihood ratio")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _short_count(value)))
    axes.margins(y=0.12)
    caption = "The evidence at each checkpoint. The test stops at the first beyond a dashed line."
    return [finish(canvas, "sprt", caption, _line_data(lines, "llr"))]


def _within_sight(figures: Numbers) -> Numbers:
    """An interval without an end is drawn past all that have one."""
    finite = figures[np.isfinite(figures)]
    margin = np.ptp(finite) / 4
    return figures.clip(finite.min() - margin, finite.max() + margin)


@deferred
def ratings(group: BoardRatings, number: int) -> list[Figure]:
    ranked = sorted(group.ratings.items(), key=lambda item: -item[1].elo)[:MAX_RATED]
    canvas, axes = new_canvas(0.7 + 0.22 * len(ranked))
    axes.axvline(0, color=COLOURS[2], linewidth=1)
    _, lows, highs = _within_sight(np.array([(rating.elo, rating.low, rating.high) for _, rating in ranked])).T
    axes.hlines(range(len(ranked)), lows, highs, color=COLOURS[0])
    axes.plot([rating.elo for _, rating in ranked], range(len(ranked)), "o", color=COLOURS[0], markersize=4)
    axes.set_yticks(range(len(ranked)), [shortened(name, MAX_NAME) for name, _ in ranked])
    axes.set(ylim=(len(ranked) - 0.5, -0.5), xlabel="Elo")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    caption = f"Ratings on {group.label}, with intervals for the lead over {group.anchor}."
    if len(group.ratings) > MAX_RATED:
        caption += f" Only the best {MAX_RATED} of {len(group.ratings)} are shown."
    data: Data = [{"agent": name, "elo": rating.elo, "low": rating.low, "high": rating.high} for name, rating in ranked]
    return [finish(canvas, numbered("ratings", number), caption, data)]


def _curve_data(curves: Sequence[Curve]) -> Data:
    return [
        {"curve": found.title, found.setting: point.label, "elo" if found.is_rating else "score": point.value}
        | {"low": point.low, "high": point.high}
        for found in curves
        for point in found.points
    ]


def _lay_out_settings(axes: Axes, found: Curve) -> Numbers:
    """Returns where each point of the curve stands."""
    places = np.array(found.places or range(len(found.points)))
    if found.places:
        is_even = np.ptp(np.diff(places)) < 1e-9 * np.ptp(places)
        axes.set_xscale("log" if places[0] > 0 and places[-1] > 30 * places[0] and not is_even else "linear")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _short_count(value)))
        axes.xaxis.set_minor_formatter(NullFormatter())
        if len(places) <= 6 and (is_even or axes.get_xscale() == "log"):
            axes.set_xticks(places)
    else:
        every = math.ceil(len(places) / 12)
        labels = [shortened(point.label, MAX_NAME) for point in found.points]
        axes.set_xticks(places[::every], labels[::every], rotation=40, ha="right")
    axes.set_xlabel(shortened(found.setting, MAX_LABEL))
    return places


@deferred
def self_play(curves: Sequence[Curve]) -> list[Figure]:
    """Figures of agents against themselves. Curves over the same values share one."""
    groups: dict[object, list[Curve]] = {}
    for found in curves:
        groups.setdefault((found.setting, *(point.label for point in found.points)), []).append(found)
    parts = [
        group[start : start + MAX_NAMED_LINES]
        for group in groups.values()
        for start in range(0, len(group), MAX_NAMED_LINES)
    ]
    figures = []
    for number, part in enumerate(parts, 1):
        canvas, axes = new_canvas(3 + 0.21 * len(part))
        places = _lay_out_settings(axes, part[0])
        for found, marker in zip(part, "os^Dv<>pPX", strict=False):
            values, lows, highs = np.array([(point.value, point.low, point.high) for point in found.points]).T
            (line,) = axes.plot(
                places, values, marker=marker, markersize=4, linewidth=1, label=shortened(found.title, MAX_LABEL - 8)
            )
            axes.vlines(places, lows, highs, color=line.get_color())
        axes.axhline(0.5, color=COLOURS[2], linewidth=1, zorder=0)
        axes.set_ylabel("first mover's score")
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        canvas.legend(loc="outside lower left", frameon=False)
        caption = "The first mover's score when an agent plays itself, with intervals. The grey line is no advantage."
        figures.append(finish(canvas, numbered("self-play", number), caption, _curve_data(part)))
    return figures


@deferred
def curve(found: Curve, number: int) -> list[Figure]:
    values, lows, highs = _within_sight(np.array([(point.value, point.low, point.high) for point in found.points])).T
    canvas, axes = new_canvas(3.4)
    places = _lay_out_settings(axes, found)
    if found.places:
        axes.plot(places, values, color=COLOURS[0], linewidth=1)
    axes.vlines(places, lows, highs, color=COLOURS[0])
    axes.plot(places, values, "o", color=COLOURS[0], markersize=4)
    axes.plot(places[found.rivals], values[found.rivals], "o", color=COLOURS[1], markersize=6)
    axes.plot(places[found.best], values[found.best], "*", color=COLOURS[1], markersize=14)
    axes.set_ylabel("Elo" if found.is_rating else "score")
    if not found.is_rating:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    caption = f"{found.title}, with intervals. The star is the best."
    if found.rivals:
        caption += " The large dots cannot be told from it."
    return [finish(canvas, numbered("curve", number), caption, _curve_data([found]))]
