"""The section that explains, from the run's own numbers, how accurate its estimates are and why."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mnk.support.text import counted, percent
from pipeline.analysis.results import ScenarioResult
from pipeline.report import charts
from pipeline.report.document import Block, Cell, Code, Heading, Paragraph, Table
from pipeline.report.words import OUTCOME_HEADS, goal, outcome_name
from pipeline.stats.intervals import covers, relative_error, z_score

MAX_WORKED_EXAMPLES = 3
LEAST_COUNT = 10  # of an outcome; with fewer, its relative error says nothing


@dataclass(frozen=True)
class Rarest:
    """A scenario's rarest outcome among those seen, in independent trials."""

    outcome: int
    count: float
    trials: float
    needed: int | None
    error: float


def _rarest(row: ScenarioResult) -> Rarest:
    counts, trials = row.evidence, float(row.evidence.sum())
    outcome = int(np.where(counts > 0, counts, np.inf).argmin())
    error = relative_error(counts / trials, *row.intervals)[outcome]
    count = float(counts[outcome])
    return Rarest(outcome, count, trials, row.rule.precision.count_needed(count / trials), float(error))


def _number(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def _error(share: float) -> str:
    if share > 1:
        return "over 100%"
    return f"{share:.2%}" if share > 1e-4 else percent(share)


def _status(row: ScenarioResult) -> list[str]:
    """How each outcome meets the goal."""
    criteria = dict(zip(("relative", "absolute", "floor"), row.rule.precision.criteria(row.evidence), strict=True))
    return [next((name for name, is_met in criteria.items() if is_met[outcome]), "") for outcome in range(3)]


def _goal_met(row: ScenarioResult) -> str:
    status = _status(row)
    if not all(status):
        return "no"
    others = [name for name in ("absolute", "floor") if name in status]
    return f"by the {' and '.join(others)}".replace("absolute", "absolute goal") if others else "yes"


def _actual_errors(row: ScenarioResult) -> Cell:
    assert row.exact is not None
    pairs = zip(row.estimates, row.exact, strict=True)
    return " / ".join(f"{estimate / truth - 1:+z.2%}" if truth > 0 else percent(estimate) for estimate, truth in pairs)


def _deciding(row: ScenarioResult) -> int:
    """The rarest outcome that misses the goal, or else the rarest of all."""
    return min(
        range(3), key=lambda outcome: (bool(_status(row)[outcome]), row.evidence[outcome], -row.intervals[1][outcome])
    )


def _cells(row: ScenarioResult) -> list[Cell]:
    outcome, precision = _deciding(row), row.rule.precision
    count, bound = float(row.evidence[outcome]), percent(row.intervals[1][outcome])
    floor = f"the floor is {goal(precision.floor)}" if precision.floor else "there is no floor"
    if not count or _status(row)[outcome] == "floor":
        return [OUTCOME_HEADS[outcome], _number(count), "–", (f"its chance is under {bound}", floor)]
    if count < LEAST_COUNT and not _status(row)[outcome]:
        return [OUTCOME_HEADS[outcome], f"{row.tally.outcomes[outcome]:,}", "–", "too few games"]
    needed = precision.count_needed(count / row.evidence.sum())
    error = relative_error(row.evidence / row.evidence.sum(), *row.intervals)[outcome]
    return [OUTCOME_HEADS[outcome], _number(count), f"{needed:,}" if needed else "out of reach", _error(float(error))]


def _table(rows: Sequence[ScenarioResult]) -> Table:
    has_exact = any(row.exact is not None for row in rows)
    cells = []
    for row in rows:
        actual = ["–" if row.exact is None else _actual_errors(row)] if has_exact else []
        cells.append([row.label, *_cells(row), _goal_met(row), *actual])
    heads = ["Scenario", "Deciding outcome", "Its count", "Count needed", "Error at most", "Goal met"]
    return Table([*heads, *(["Actual error (A / B / draw)"] if has_exact else [])], cells, (0, 1))


def _worked_example(row: ScenarioResult) -> Paragraph:
    precision, rarest, status = row.rule.precision, _rarest(row), _status(row)
    z, share = z_score(precision.confidence), rarest.count / rarest.trials
    unit = "pairs of games" if row.is_paired else "games"
    text = f"{row.label}: "
    if share < 1 and rarest.count < LEAST_COUNT:
        seen = counted(row.tally.outcomes[rarest.outcome], "time")
        text += f"{outcome_name(row, rarest.outcome)} was seen {seen}. That is too few games for a relative error. "
    elif share < 1:
        in_pairs = (
            f", which counts as {_number(rarest.count)} of {_number(rarest.trials)} pairs" if row.is_paired else ""
        )
        text += (
            f"the rarest outcome seen was {outcome_name(row, rarest.outcome)}, "
            f"{counted(row.tally.outcomes[rarest.outcome], 'time')} in {counted(row.games, 'game')} "
            f"({percent(share)}){in_pairs}. The formula gives {z:.2f} × √((1 − "
            f"{share:.4g}) / {_number(rarest.count)}) = {_error(z * math.sqrt((1 - share) / rarest.count))}, and the "
            f"exact interval puts the error at {_error(rarest.error)} at most. "
        )
        if rarest.needed:
            text += f"An error of {goal(precision.relative)} takes a count of {rarest.needed:,}, "
            more = f"which would take about {rarest.needed / share:,.0f} {unit}. "
            text += "so that goal is met. " if status[rarest.outcome] == "relative" else more
        else:
            text += f"No run is long enough for an error of {goal(precision.relative)}. "
        if row.exact is not None and (truth := row.exact[rarest.outcome]):
            text += f"The exact value is {percent(truth)}, so the actual error is {_error(abs(share / truth - 1))}. "
    for outcome in np.flatnonzero(row.evidence == 0).tolist():
        text += (
            f"There was never {outcome_name(row, outcome)} in {counted(row.games, 'game')}. No relative error "
            f"can be claimed for that, only a bound: its chance is under {percent(row.intervals[1][outcome])}. "
        )
    if "absolute" in status:
        text += f"Here the absolute goal sufficed: an interval within ±{goal(precision.absolute or 0)}."
    return Paragraph(text.strip())


def _stopping(rows: Sequence[ScenarioResult]) -> Paragraph:
    precision = rows[0].rule.precision
    if not any(row.stop_reason == "precision" for row in rows):
        return Paragraph("This run was not stopped by that goal; the table says where it was met all the same.")
    ways = [f"its estimate was within {goal(precision.relative)} of every value in its interval"]
    if precision.absolute:
        ways.append(f"its interval was within ±{goal(precision.absolute)} (the absolute goal)")
    if precision.floor:
        ways.append(f"its whole interval lay under {goal(precision.floor)} (the floor, for what hardly ever happens)")
    return Paragraph(
        f"Play went on until, for each outcome, {', or '.join(ways)}. This was checked only at fixed numbers of "
        "games, each a quarter more than the last, so a count usually ends somewhat above the count needed."
    )


def _method(rows: Sequence[ScenarioResult]) -> list[Block]:
    precision = rows[0].rule.precision
    z = z_score(precision.confidence)
    blocks: list[Block] = [
        Paragraph(
            "Each game is an independent random trial, so an outcome's share of the games estimates its probability. "
            "What limits the accuracy is how often the outcome was seen. For an outcome of probability p that was seen "
            "r times,"
        ),
        Code(f"relative error ≈ z × √((1 − p) / r),   with z = {z:.2f}"),
        Paragraph(
            f"Here z is chosen so that all three intervals of a scenario hold together with "
            f"{goal(precision.confidence)} confidence: each gets a third of the risk. The rarest outcome has the "
            f"largest error, so it decides how many games are needed. For {goal(precision.relative)}, it must be seen "
            f"about (1 − p) × (z / {precision.relative:g})² times, which is {(z / precision.relative) ** 2:,.0f} for a "
            "very rare one. The table uses the exact binomial (Clopper–Pearson) interval, which asks for a little more."
        ),
        _stopping(rows),
    ]
    if len({row.rule.precision for row in rows}) > 1:
        blocks.append(Paragraph("The jobs have different goals. Those are the first one's; each row uses its own."))
    return blocks


def _miss(row: ScenarioResult) -> str:
    assert row.exact is not None
    low, high = row.intervals
    outcome = int(np.argmax(np.maximum(low - row.exact, row.exact - high)))
    width, truth = (high[outcome] - low[outcome]) / 10, row.exact[outcome]
    error = _error(abs(row.estimates[outcome] / truth - 1)) if truth else "any size"
    return (
        f" In {row.label}, the exact chance of {outcome_name(row, outcome)} is {percent(truth, width)}, outside "
        f"{percent(low[outcome], width)} to {percent(high[outcome], width)}: an error of {error}."
    )


def _exact_check(rows: Sequence[ScenarioResult]) -> list[Block]:
    known = [row for row in rows if row.exact is not None]
    missed = [row for row in known if row.exact is not None and not covers(*row.intervals, row.exact)]
    text = (
        "The exact values come from adding up the probabilities of all positions, and played no part in the "
        f"simulation. In {len(known) - len(missed)} of {counted(len(known), 'scenario')} with them, all three lie "
        "inside their intervals."
    )
    if missed:
        text += "".join(map(_miss, missed[:MAX_WORKED_EXAMPLES]))
        text += f" By chance alone, about one scenario in {1 / (1 - rows[0].rule.precision.confidence):,.0f} misses."
    return [Paragraph(text)] if known else []


def _measured(rows: Sequence[ScenarioResult]) -> list[ScenarioResult]:
    """The hardest first."""
    found = [row for row in rows if row.has_estimates and not row.repeats]
    return sorted(found, key=lambda row: _rarest(row).count / row.evidence.sum())


def in_short(rows: Sequence[ScenarioResult]) -> list[Block]:
    """Why the accuracy was reached, for the first page of a run that played until its goal."""
    if not rows or any(row.stop_reason != "precision" or _goal_met(row) != "yes" for row in rows):
        return []
    hardest, precision = _measured(rows)[0], rows[0].rule.precision
    rarest, z = _rarest(hardest), z_score(precision.confidence)
    text = (
        f"Games are independent trials, so an outcome that was seen r times has a relative error of at most about "
        f"{z:.2f} / √r, with {goal(precision.confidence)} confidence. An error of {goal(precision.relative)} thus "
        f"takes a count of about {(z / precision.relative) ** 2:,.0f}, and each scenario was played until even its "
        f"rarest outcome was known that well. The rarest of all was {outcome_name(hardest, rarest.outcome)} in "
        f"{hardest.label}, seen {counted(hardest.tally.outcomes[rarest.outcome], 'time')} in "
        f"{counted(hardest.games, 'game')}. No estimate has an error of more than "
        f"{_error(max(_rarest(row).error for row in rows))}."
    )
    return [Heading("Why the accuracy was reached"), Paragraph(text), *_exact_check(rows)]


def section(all_rows: Sequence[ScenarioResult], fold: Callable[[str, Table], Block], is_summed_up: bool) -> list[Block]:
    """`is_summed_up` if the report has begun with `in_short`."""
    if not (rows := [row for row in all_rows if row.has_estimates and not row.repeats]):
        return []
    return [
        Heading("The accuracy in detail" if is_summed_up else "How accurate the estimates are"),
        *_method(rows),
        fold("Accuracy", _table(rows)),
        *([] if is_summed_up else _exact_check(rows)),
        Heading("The hardest cases, worked through" if len(rows) > 1 else "Worked through", 3),
        *map(_worked_example, _measured(rows)[:MAX_WORKED_EXAMPLES]),
        charts.errors(rows),
    ]
