"""Numbers and findings in words, shared by the terminal and the report."""

import math

from mnk.rules.games import DRAW, Game
from mnk.support.text import counted, percent, some
from pipeline.analysis.curves import Curve
from pipeline.analysis.results import ScenarioResult
from pipeline.report.replays import result_in_words
from pipeline.stats.scores import elo_of
from pipeline.stats.stopping import StoppingRule

OUTCOME_HEADS = ("A wins", "B wins", "Draw")


def goal(share: float) -> str:
    return f"{100 * share:.10g}%"


def duration(seconds: float) -> str:
    units = ((86400 * 365, "years"), (86400, "days"), (3600, "h"), (60, "min"), (0.5, "s"), (5e-4, "ms"))
    size, name = next(((size, name) for size, name in units if seconds >= 2 * size), (5e-7, "µs"))
    amount = seconds / (size if size > 1 else 2 * size)
    return f"{amount:,.0f} {name}" if amount >= 9.95 else f"{amount:.2g} {name}"


def elo(lead: float) -> str:
    return f"{round(lead):+,}".replace("+0", "0")


def elo_range(low: float, high: float) -> str:
    if math.isfinite(low) and math.isfinite(high):
        return f"{elo(low)} to {elo(high)}"
    if math.isfinite(low):
        return f"over {elo(low)}"
    return f"under {elo(high)}" if math.isfinite(high) else "unknown"


def outcome_name(row: ScenarioResult, outcome: int) -> str:
    return "a draw" if outcome == DRAW else f"a win for {side_name(row, outcome)}"


def side_name(row: ScenarioResult, side: int) -> str:
    return (row.a, row.b)[side] + (f" ({'AB'[side]})" if row.a == row.b else "")


def side_names(row: ScenarioResult) -> tuple[str, str]:
    return side_name(row, 0), side_name(row, 1)


def movers(row: ScenarioResult, game: Game) -> tuple[str, str]:
    """Who played X, and who played O."""
    return side_name(row, game.first), side_name(row, 1 - game.first)


def game_result(row: ScenarioResult, game: Game) -> str:
    return result_in_words(game, side_names(row))


def interval_lines(share: float, low: float, high: float) -> tuple[str, str]:
    width = high - low
    if share in (0, 1):
        return percent(share), f"over {percent(low, width)}" if share else f"under {percent(high, width)}"
    return percent(share, width), f"{percent(low, width)[:-1]}–{percent(high, width)[:-1]}"


def estimate_lines(row: ScenarioResult, outcome: int) -> tuple[str, ...]:
    """The estimate, its interval, and the exact value if it is known."""
    if not row.has_estimates:
        return ("–",)
    low, high = (float(ends[outcome]) for ends in row.intervals)
    exact = () if row.exact is None else (f"exact {percent(round(row.exact[outcome], 13), high - low)}",)
    return *interval_lines(float(row.estimates[outcome]), low, high), *exact


def time_needed(core_seconds: float, workers: int, is_least: bool) -> str:
    cores = "one core" if workers == 1 else f"{workers:,} cores"
    return f"{'at least' if is_least else 'about'} {duration(core_seconds / workers)} on {cores}"


def time_advice(rule: StoppingRule, seconds: float) -> str:
    if rule.games:
        less = "ask for fewer games"
    elif rule.sprt:
        less = "move sprt.elo0 and sprt.elo1 further apart"
    else:
        less = "ask for less with precision.absolute, precision.relative or games"
    return f"Allow it with max_time={math.ceil(1.5 * seconds)}, add workers with engine=cluster, or {less}."


def lead_sentence(row: ScenarioResult) -> str:
    if not (score := row.score):
        return ""
    width, level = score.high - score.low, goal(row.rule.precision.confidence)
    bounds = elo_range(elo_of(score.low), elo_of(score.high))
    lead = (
        f"{bounds} Elo at {level}" if score.mean in (0, 1) else f"{elo(elo_of(score.mean))} Elo ({bounds} at {level})"
    )
    games = counted(row.games, "game")
    return f"{row.a} scored {percent(score.mean, width)} against {row.b} in {games}: a lead of {lead}."


def verdict_sentence(row: ScenarioResult) -> str:
    test = row.rule.sprt
    assert test
    low, high = (f"{f'{lead:+g}' if lead else 0} Elo" for lead in (test.elo0, test.elo1))
    if row.verdict == "H1":
        plain = f"{row.a} is stronger than {row.b}" if test.elo0 >= 0 else f"{row.a} passes against {row.b}"
        return (
            f"H1 accepted: {plain}. {lead_sentence(row)} "
            f"That fits the hypothesis of {high} far better than that of {low}. "
            f"An agent with only the smaller lead would get this verdict about {goal(test.alpha)} of the time or less."
        )
    if row.verdict == "H0":
        return (
            f"H0 accepted: {row.a} does not lead {row.b} by {high}. {lead_sentence(row)} "
            f"That fits {low} or less far better. "
            f"An agent with the larger lead would get this verdict about {goal(test.beta)} of the time or less."
        )
    return f"no verdict on whether {row.a} leads {row.b} by {low} or by {high}. {lead_sentence(row)}".strip()


def curve_sentence(curve: Curve) -> str:
    if curve.is_self_play:
        return f"{curve.title}: the first mover's share of the points, where 50% means that starting is worth nothing."
    rivals = [curve.points[index].label for index in curve.rivals]
    rest = f"These cannot be told from it: {some(rivals, 12)}." if rivals else "Every other one is clearly weaker."
    if curve.places and curve.best in (0, len(curve.points) - 1):
        rest += f" That is the {'highest' if curve.best else 'lowest'} one tried, so a better one may lie beyond it."
    if curve.is_confirmed:
        rest += " Its figure is from new games, because the best of many trials was also lucky."
    rest += "" if curve.is_rating else " A score is the share of the points, with a draw as half a win."
    return f"{curve.title}: the best {curve.setting} is {curve.points[curve.best].label}. {rest}"
