"""What a report says, in order: the answer, then what qualifies it, and then the details."""

from collections.abc import Sequence

from mnk.agents.registry import KINDS
from mnk.support.text import command_line, counted, some
from pipeline.analysis.curves import Curve, curves
from pipeline.analysis.pooling import comparisons
from pipeline.analysis.results import BoardRatings, Results, ScenarioResult
from pipeline.config.arguments import hydra_text
from pipeline.config.keys import Config, as_plain, defaults, flat_keys
from pipeline.report import accuracy, charts, examples, maps, tables
from pipeline.report.document import Block, Code, Folded, Heading, Links, Paragraph, Table
from pipeline.report.notices import notices
from pipeline.report.words import curve_sentence, elo, elo_range, goal, verdict_sentence

MAX_ROWS = 1000
MAX_DETAILED_ROWS = 100  # past this, the tables of details would bury the rest
MAX_OPEN_ROWS = 30
MAX_GROUPS, MAX_CROSS_AGENTS = 20, 120
ALWAYS_GIVEN = ("boards", "matchups", "seed")
NO_EFFECT_ON_COUNTS = ("engine", "batch_size", "max_time")
FIRST_MOVE = {
    "random": "A fair coin decides who starts each game.",
    "alternate": "A and B take turns to start.",
    "a": "A starts every game.",
    "b": "B starts every game.",
}


def title(results: Results) -> str:
    names = list(dict.fromkeys(name for row in results.rows for name in (row.a, row.b)))
    names += sorted({name for job in results.jobs for name in job.manifest.entrants.absent})
    boards = list(dict.fromkeys(str(row.board) for row in results.rows))
    separator = " against " if len(names) == 2 else ", "
    who = separator.join(names) if len(names) < 5 else f"{len(names)} agents"
    where = ", ".join(boards) if len(boards) < 4 else f"{len(boards)} boards"
    folder = results.path.absolute()
    run = "/".join(folder.parts[-2:]) if folder.name[:1].isdigit() else folder.name
    return f"{run}: {who} on {where}" + ("" if results.is_complete else " (partial)")


def reproducing_command(config: Config) -> str:
    usual = flat_keys(defaults()) | {"players": None if config.entrants else as_plain(config.players)}
    usual["first"] = (
        "alternate" if config.entrants and not (config.given_opening_moves or config.openings) else "random"
    )
    words = [
        f"{key}={hydra_text(value)}"
        for key, value in flat_keys(as_plain(config)).items()
        if not key.startswith(NO_EFFECT_ON_COUNTS)
        and (key in ALWAYS_GIVEN or key not in usual or value != usual[key])
        and key != f"agents.{value}.kind"
    ]
    return command_line(["mnk-sweep", *words])


def _how_games_start(row: ScenarioResult) -> str:
    config = row.config
    if not row.is_paired:
        return FIRST_MOVE[config.first]
    given = "balanced opening" if config.openings == "balanced" else "opening from a book"
    start = given if config.openings else counted(row.entry.opening_moves, "random move")
    return f"Games come in pairs that begin with the same {start}, with sides swapped."


def _introduction(results: Results) -> list[Block]:
    rows = results.rows
    names, starts = {name for row in rows for name in (row.a, row.b)}, {_how_games_start(row) for row in rows}
    rules = {row.board.rule: row.board.variant.summary for row in rows if not row.board.is_free}
    agents = "; ".join(
        f"{name} {kind.summary}" for name, kind in KINDS.items() if name in names and kind.level is not None
    )
    start = starts.pop() if len(starts) == 1 else "The scenarios differ in how games start, as summary.csv shows."
    text = (
        f"{counted(sum(row.games for row in rows), 'game')} in {counted(len(rows), 'scenario')}. "
        "The board MxNxK has M rows and N columns, and K marks in a row win. "
        + "".join(f"With {name}, {summary}. " for name, summary in rules.items())
        + f"A is the agent named first. {start}"
    )
    return [Paragraph(text), *([Paragraph(f"{agents}.")] if agents else [])]


def _cut(things: Sequence[object], most: int, noun: str, where: str, lead: str = "Only") -> list[Block]:
    if len(things) <= most:
        return []
    return [Paragraph(f"{lead} the first {most:,} of {len(things):,} {noun} are shown; {where}.")]


def _folded_if_long(name: str, table: Table) -> Block:
    return Folded(f"{name} ({len(table.rows):,} rows)", [table]) if len(table.rows) > MAX_OPEN_ROWS else table


def _curves(found: list[Curve]) -> list[Block]:
    blocks: list[Block] = [Heading("Curves" if len(found) > 1 else "Curve")]
    blocks.append(charts.self_play([curve for curve in found if curve.is_self_play]))
    for number, curve in enumerate(found[:MAX_GROUPS], 1):
        blocks += [
            Paragraph(curve_sentence(curve)),
            *([] if curve.is_self_play else [charts.curve(curve, number)]),
            _folded_if_long("Table", tables.curve(curve)),
        ]
    return blocks + _cut(found, MAX_GROUPS, "curves", "summary.csv has every score") if found else []


def _comparison(results: Results) -> list[Block]:
    if not results.run_names:
        return []
    if not (found := comparisons(results)):
        return [Heading("Comparison"), Paragraph("These runs share no scenario with the same board and agents' names.")]
    text = (
        "A score is the share of the points, with a draw as half a win. Each difference is from the first run that has "
        f"the scenario, and its interval holds with {goal(results.rows[0].rule.precision.confidence)} confidence, so "
        "among many a few will stand out by chance."
    )
    return [Heading("Comparison"), tables.comparison(found[:MAX_ROWS]), Paragraph(text)]


def _standings(groups: list[BoardRatings]) -> list[Block]:
    blocks: list[Block] = []
    for group in groups[:MAX_GROUPS]:
        blocks += [Heading(f"Standings on {group.label}", 2 if len(groups) == 1 else 3), tables.standings(group)]
    heading = [Heading("Standings")] if len(groups) > 1 else []
    return [*heading, *blocks, *_cut(groups, MAX_GROUPS, "tables", "standings.csv has all")]


def _ratings(groups: list[BoardRatings]) -> list[Block]:
    if not groups:
        return []
    blocks: list[Block] = [
        Heading("Ratings"),
        Paragraph(
            "A win is a point and a draw half. Agents are ranked by points if all have had as many games, and else by "
            "rating. Ratings are logistic Elo, from a Bradley–Terry model with a first-move term: a lead of 100 "
            "means a score of 64%, one of 400 a score of 91%. Each interval holds with "
            f"{goal(groups[0].rows[0].rule.precision.confidence)} confidence, for the lead over the anchor. "
            "An agent that won or lost every game has a bound on one side only, and its figure grows with the games."
        ),
    ]
    shown = groups[:MAX_GROUPS]
    blocks += [charts.ratings(group, number) for number, group in enumerate(shown, 1) if len(group.ratings) > 1]
    for group in shown:
        advantage = group.advantage
        unrated = sorted({name for row in group.rows for name in (row.a, row.b)} - group.ratings.keys())
        text = f"Moving first is worth {elo(advantage.elo)} Elo ({elo_range(advantage.low, advantage.high)})."
        text += f" No games link {some(unrated, 20)} to the anchor, so they have no rating." if unrated else ""
        if group.rows[0].fixed_ratings:
            text += " The levels have their published ratings, so these can be compared with those of other runs."
        elif group.rows[0].config.rating:
            text += " The levels have no published ratings here, and were rated in this run."
        blocks.append(Paragraph(f"On {group.label}: {text}" if len(shown) > 1 else text))
    return blocks


def _cross_tables(groups: list[BoardRatings]) -> list[Block]:
    text = "A row's wins, draws and losses against a column, or past 999 games its share of the points. "
    blocks: list[Block] = [
        Heading("Cross table"),
        Paragraph(text.strip(), "A cell opens sample games of that pair."),
    ]
    for number, group in enumerate(groups[:MAX_GROUPS]):
        too_many = Paragraph("There are too many agents for a cross table; summary.csv has every matchup.")
        parts = [*tables.cross_tables(group)] if len(group.ratings) <= MAX_CROSS_AGENTS else [too_many]
        blocks.append(Folded(group.label, parts, is_open=not number))
    return blocks if groups else []


def _results(results: Results, is_answer: bool) -> list[Block]:
    rows, table = results.rows[:MAX_ROWS], tables.outcomes(results.rows[:MAX_ROWS])
    is_long, drawing = len(rows) > MAX_OPEN_ROWS, maps.wins(results.rows)
    return [
        Heading("Results"),
        *([drawing] if is_long else []),
        table if is_answer and not maps.has_maps(rows) else _folded_if_long("Every scenario", table),
        *_cut(results.rows, MAX_ROWS, "scenarios", "summary.csv has all"),
        Paragraph(tables.outcomes_caption(rows)),
        *([] if is_long else [drawing]),
    ]


def _details(all_rows: Sequence[ScenarioResult], is_summed_up: bool) -> list[Block]:
    played = [row for row in all_rows if row.has_estimates]
    rows = played[:MAX_DETAILED_ROWS]
    if not rows:
        return []
    blocks = [
        charts.outcomes(played),
        *_cut(played, MAX_DETAILED_ROWS, "scenarios", "summary.csv has all", "In the next three sections only"),
    ]
    if len(played) > charts.MAX_ROWS:
        blocks.append(
            Paragraph(f"With over {charts.MAX_ROWS} scenarios, the charts of outcomes and lengths are left out.")
        )
    blocks += accuracy.section(rows, _folded_if_long, is_summed_up)
    blocks += [
        Heading("Who moved first"),
        maps.first_mover(played),
        _folded_if_long("By first mover", tables.by_first_mover(rows)),
    ]
    blocks += [
        Heading("Game length"),
        charts.lengths(played),
        _folded_if_long("Lengths", tables.lengths_and_times(rows)),
    ]
    return blocks


def _job_links(results: Results) -> list[Block]:
    if not results.is_multirun:
        return []
    return [Links({f"The report of {job.tag}": f"{job.folder}/report.html" for job in results.jobs})]


def _reproduction(results: Results) -> list[Block]:
    commands = "\n".join(reproducing_command(job.manifest.keys) for job in results.jobs)
    versions = ", ".join(f"{name} {version}" for name, version in results.jobs[0].manifest.packages.items() if version)
    text = (
        "The counts do not depend on the machine or the number of workers, unless max_time cuts the run short or an "
        f"agent has a clock or randomness of its own. Played with {versions}."
    )
    jobs = [_folded_if_long("Jobs", tables.jobs(results.jobs))] if results.is_multirun else []
    return [Heading("Reproduce this run"), *jobs, *_job_links(results), Code(commands), Paragraph(text)]


def contents(results: Results) -> list[Block]:
    tested, groups = [row for row in results.rows if row.rule.sprt], results.tournaments
    verdicts = [Paragraph(f"{row.label}: {verdict_sentence(row)}") for row in tested[:MAX_OPEN_ROWS]]
    answer = (
        [Heading("Verdict"), *verdicts, *_cut(tested, MAX_OPEN_ROWS, "verdicts", "summary.csv has all")]
        if tested
        else []
    )
    found = curves(results)
    answer += [*_comparison(results), *_curves(found), *(_job_links(results) if found else ()), *_standings(groups)]
    outcomes = _results(results, is_answer=not answer)
    in_short = [] if answer or len(results.rows) > MAX_OPEN_ROWS else accuracy.in_short(results.rows)
    blocks = [
        *(answer or outcomes),
        *notices(results),
        *_introduction(results),
        *in_short,
        charts.ratios(tested),
        *_cross_tables(groups),
        *_ratings(groups),
    ]
    blocks += [*(outcomes if answer else ()), *_details(results.rows, bool(in_short))]
    return blocks + examples.forfeits(results.rows) + examples.samples(results.rows) + _reproduction(results)
