"""Numbers and findings in words, shared by the terminal and the report."""

from __future__ import annotations

import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from mnk.rules.board import unwinnable_note
from mnk.rules.games import DRAW, Game
from pipeline.stats.sprt import expected_score

if TYPE_CHECKING:
    from pipeline.analysis.results import Results, ScenarioResult
    from pipeline.stats.stopping import StoppingRule

MAX_NOTICES_OF_A_KIND = 8
OUTCOME_HEADS = ("A wins", "B wins", "Draw")


def percent(share: float, width: float | None = None) -> str:
    """A share as a percentage: to three digits, or to as many as an interval of `width` can tell apart."""
    if share in (0, 1):
        return f"{share:.0%}"
    scale = width or min(share, 1 - share) / 10
    return f"{share:.{min(max(-math.floor(math.log10(scale)) - 1, 0), 12)}%}"


def goal(share: float) -> str:
    return f"{100 * share:.10g}%"


def duration(seconds: float) -> str:
    units = ((86400 * 365, "years"), (86400, "days"), (3600, "h"), (60, "min"), (0.5, "s"), (5e-4, "ms"), (5e-7, "µs"))
    size, name = next(((size, name) for size, name in units if seconds >= 2 * size), (5e-10, "ns"))
    amount = seconds / (size if size > 1 else 2 * size)
    return f"{amount:,.0f} {name}" if amount >= 10 else f"{amount:.2g} {name}"


def resume_command(path: Path) -> str:
    return f"mnk-sweep {shlex.quote(f'resume={path}')}"


def outcome_name(row: ScenarioResult, outcome: int) -> str:
    return "a draw" if outcome == DRAW else f"a win for {side_name(row, outcome)}"


def side_name(row: ScenarioResult, side: int) -> str:
    return (row.a, row.b)[side] + (f" ({'AB'[side]})" if row.a == row.b else "")


def movers(row: ScenarioResult, game: Game) -> tuple[str, str]:
    """Who played X, and who played O."""
    return side_name(row, game.first), side_name(row, 1 - game.first)


def game_result(row: ScenarioResult, game: Game) -> str:
    if game.outcome == DRAW:
        return "Draw."
    winner, loser = side_name(row, game.outcome), side_name(row, 1 - game.outcome)
    if game.forfeited:
        return f"{loser} forfeits{f' ({game.cause})' if game.cause else ''}, so {winner} wins."
    return f"{winner} wins."


def interval_lines(share: float, low: float, high: float, repeats: bool) -> tuple[str, str]:
    width = high - low
    if repeats:
        return percent(share), "same game"
    if share in (0, 1):
        return percent(share), f"over {percent(low, width)}" if share else f"under {percent(high, width)}"
    return percent(share, width), f"{percent(low, width)[:-1]}–{percent(high, width)[:-1]}"


def estimate_lines(row: ScenarioResult, outcome: int) -> tuple[str, ...]:
    """The estimate, its interval, and the exact value if it is known."""
    if not row.games:
        return ("–",)
    low, high = (float(ends[outcome]) for ends in row.intervals)
    exact = () if row.exact is None else (f"exact {percent(round(row.exact[outcome], 14), high - low)}",)
    return *interval_lines(float(row.estimates[outcome]), low, high, row.tally.repeats), *exact


def time_advice(rule: StoppingRule, seconds: float) -> str:
    if rule.games:
        less = "ask for fewer games"
    elif rule.sprt:
        less = "move sprt.elo0 and sprt.elo1 further apart"
    else:
        less = "ask for less with precision.absolute, precision.relative or games"
    return f"Allow it with max_time={math.ceil(1.5 * seconds)}, add workers with engine=cluster, or {less}."


def verdict_sentence(row: ScenarioResult) -> str:
    test = row.rule.sprt
    assert test
    low, high = (f"{elo:+g} Elo (a score of {expected_score(elo):.1%})" for elo in (test.elo0, test.elo1))
    if row.verdict == "H1":
        plain = f"{row.a} is stronger than {row.b}" if test.elo0 >= 0 else f"{row.a} passes against {row.b}"
        return (
            f"H1 accepted: {plain}. The games fit a lead of {high} far better than one of {low}. "
            f"An agent with only the smaller lead would get this verdict about {goal(test.alpha)} of the time or less."
        )
    if row.verdict == "H0":
        return (
            f"H0 accepted: {row.a} does not lead {row.b} by {high}. The games fit a lead of {low} or less far better. "
            f"An agent with the larger lead would get this verdict about {goal(test.beta)} of the time or less."
        )
    return f"no verdict on whether {row.a} leads {row.b} by {low} or by {high}."


def _first_cause(row: ScenarioResult) -> str:
    game = next((game for game in row.tally.examples if game.forfeited), None)
    return f" The first was game {game.number}: {game_result(row, game)}" if game else ""


def _row_notices(row: ScenarioResult) -> dict[str, str]:
    notices = {}
    if row.is_suspect:
        notices["suspect"] = "an estimate is further from the exact value than chance allows. This is probably a bug."
    if row.stop_reason == "failed":
        notices["failed"] = f"failed, because all {row.games} games were forfeited.{_first_cause(row)}"
    elif any(row.tally.forfeits):
        notices["forfeits"] = f"{sum(row.tally.forfeits):,} of {row.games:,} games were forfeited.{_first_cause(row)}"
    if row.tally.repeats:
        notices["repeats"] = (
            f"every game was the same whenever the same side started, so the agents look deterministic and "
            f"{row.games:,} games say no more than {row.evidence.sum():.0f}. Vary them with opening_moves=2."
        )
    if row.rule.sprt:
        notices["verdict"] = verdict_sentence(row)
    return notices


def _unfinished_notices(results: Results) -> list[str]:
    unfinished = [row for row in results.rows if not row.ledger.stop_reason]
    if not unfinished:
        return []
    is_timed_out = all(row.stop_reason == "max_time" for row in unfinished)
    text = (
        f"Partial results: {'max_time ran out' if is_timed_out else 'the run was interrupted'} before "
        f"{len(unfinished):,} of {len(results.rows):,} scenarios reached their goal."
    )
    work = sum(sum(row.tally.seconds) * (row.ledger.games_needed() / row.games - 1) for row in unfinished if row.games)
    if is_timed_out and work:
        text += f" The rest takes about {duration(work)} of one core. {time_advice(unfinished[0].rule, work)}"
    return [text, f"To go on: {resume_command(results.path)}"]


def notices(results: Results) -> list[str]:
    """What a reader must know before trusting the table, the gravest first."""
    kinds: dict[str, list[str]] = {kind: [] for kind in ("suspect", "failed", "forfeits", "repeats", "verdict")}
    for row in results.rows:
        for kind, text in _row_notices(row).items():
            kinds[kind].append(f"{row.label}: {text}")
    boards = dict.fromkeys(row.board for row in results.rows)
    kinds["unwinnable"] = [unwinnable_note(board) for board in boards if not board.is_winnable]
    found = _unfinished_notices(results)
    for texts in kinds.values():
        found += texts[:MAX_NOTICES_OF_A_KIND]
        if len(texts) > MAX_NOTICES_OF_A_KIND:
            found[-1] += f" ({len(texts) - MAX_NOTICES_OF_A_KIND:,} more like this are in summary.csv.)"
    return found
