"""Charts of one figure over many boards."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.ticker import PercentFormatter

from mnk.rules.games import DRAW, A, B
from mnk.support.arrays import Floats
from mnk.support.text import percent
from pipeline.analysis.results import ScenarioResult, rounded
from pipeline.report.charts import MAX_LABEL, Data, deferred, finish, new_canvas, numbered, shortened
from pipeline.report.document import Figure

MIN_BOARDS, MAX_PANELS, MAX_SHAPES = 6, 6, 40
LEAST_RANGE = 0.02  # around a half


@dataclass(frozen=True)
class _Measure:
    name: str  # of its files
    title: str
    caption: str
    share: Callable[[ScenarioResult], float]
    is_around_half: bool


def _first_movers_score(row: ScenarioResult) -> float:
    """The mean over who starts, in which the difference between the agents cancels out."""
    by_first = row.tally.by_first
    starters = [side for side in (A, B) if by_first[side].any()]
    return float(
        np.mean([(by_first[side, side] + by_first[side, DRAW] / 2) / by_first[side].sum() for side in starters])
    )


WINS = _Measure(
    "boards", "A's wins", "The percentage of games that A wins", lambda row: row.tally.wins_a / row.games, False
)
FIRST = _Measure(
    "first",
    "First mover's score",
    "What moving first is worth: the first mover's percentage of the points, where 50 means nothing,",
    _first_movers_score,
    True,
)


def has_maps(rows: Sequence[ScenarioResult]) -> bool:
    return len({row.board for row in rows if row.has_estimates}) >= MIN_BOARDS


@deferred
def wins(rows: Sequence[ScenarioResult]) -> list[Figure]:
    return _maps(rows, WINS)


@deferred
def first_mover(rows: Sequence[ScenarioResult]) -> list[Figure]:
    """Where both sides started some games, or where they are one agent."""
    return _maps([row for row in rows if row.a == row.b or row.tally.by_first.any(axis=1).all()], FIRST)


def _maps(rows: Sequence[ScenarioResult], measure: _Measure) -> list[Figure]:
    """A map for each matchup, and for each of its agents' settings."""
    if not has_maps(rows):
        return []
    panels: dict[str, dict[str, list[ScenarioResult]]] = {}
    for row in (row for row in rows if row.has_estimates):
        settings = row.job.settings_of(row.a).items(), row.job.settings_of(row.b).items()
        words = rounded(", ".join(dict.fromkeys(f"{key}={value}" for side in settings for key, value in side)))
        panels.setdefault(row.matchup, {}).setdefault(words, []).append(row)
    named = [
        (f"{matchup} ({words})" if len(versions) > 1 else matchup, found)
        for matchup, versions in panels.items()
        for words, found in versions.items()
    ]
    cut = f" The first {MAX_PANELS} of {len(named)} maps are shown." if len(named) > MAX_PANELS else ""
    return [
        _map(found, measure, label, number, cut if number == MAX_PANELS else "")
        for number, (label, found) in enumerate(named[:MAX_PANELS], 1)
    ]


def _heading(rows: Sequence[ScenarioResult]) -> str:
    """What a map shows from left to right."""
    if len({row.board.rule for row in rows}) > 1:
        return "rule"
    return "k" if len({row.board.k for row in rows}) > 1 else "columns"


def _place(row: ScenarioResult, across: str) -> tuple[tuple[int, ...], int | str]:
    board = row.board
    if across == "rule":
        return (board.rows, board.cols, board.k), board.rule
    return ((board.rows,), board.cols) if across == "columns" else ((board.rows, board.cols), board.k)


def _write_shares(axes: Axes, image: AxesImage, shares: Floats) -> None:
    for y, x in np.argwhere(~np.isnan(shares)):
        text, is_dark = percent(shares[y, x], 0.1)[:-1], sum(image.to_rgba(shares[y, x])[:3]) < 1.6
        if len(text) > 4:
            text = ">99.9" if shares[y, x] > 0.5 else "<0.1"
        axes.text(x, y, text, ha="center", va="center", color="white" if is_dark else "black", in_layout=False)


def _paint_shares(axes: Axes, shares: Floats, is_around_half: bool) -> AxesImage:
    if not is_around_half:
        return axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    reach = max(np.nanmax(np.abs(shares - 0.5)), LEAST_RANGE)
    return axes.imshow(shares, cmap="RdBu", vmin=0.5 - reach, vmax=0.5 + reach, aspect="auto")


def _map(rows: Sequence[ScenarioResult], measure: _Measure, label: str, number: int, more: str) -> Figure:
    heading = _heading(rows)
    places = [_place(row, heading) for row in rows]
    down, across = (sorted(set(axis)) for axis in zip(*places, strict=True))
    points, games = np.zeros((2, len(down), len(across)))
    cells = [(down.index(shape), across.index(column)) for shape, column in places]
    for row, cell in zip(rows, cells, strict=True):
        points[cell] += measure.share(row) * row.games
        games[cell] += row.games
    shares = np.divide(points, games, out=np.full(points.shape, np.nan), where=games > 0)

    canvas, axes = new_canvas(1.2 + 0.22 * min(max(len(down), 4), MAX_SHAPES))
    image = _paint_shares(axes, shares, measure.is_around_half)
    tall, wide = math.ceil(len(down) / MAX_SHAPES), math.ceil(len(across) / 12)
    axes.set_yticks(range(0, len(down), tall), ["x".join(map(str, shape)) for shape in down[::tall]])
    axes.set_xticks(range(0, len(across), wide), map(str, across[::wide]))
    axes.set(xlabel=heading, ylabel="rows" if heading == "columns" else "board")
    axes.set_title(f"{measure.title}\n{shortened(label, MAX_LABEL - 12)}", size=11)
    if tall == 1 and len(across) <= 8:
        _write_shares(axes, image, shares)
    else:
        canvas.colorbar(image, format=PercentFormatter(1), shrink=min(1, 3 / canvas.get_figheight()))

    caption = f"{measure.caption} on each board in {label}.{more}"
    if len(set(cells)) < len(cells):
        caption += " Jobs that share a board are pooled."
    boards = {str(row.board): cell for row, cell in zip(rows, cells, strict=True)}
    data: Data = [{"board": board, "share": shares[cell], "games": int(games[cell])} for board, cell in boards.items()]
    return finish(canvas, numbered(measure.name, number), caption, data)
