"""What a report says, in order."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from pipeline.analysis.results import Results, ScenarioResult
from pipeline.config.arguments import hydra_text
from pipeline.config.compose import flat_keys
from pipeline.config.experiments import CONF
from pipeline.report import accuracy, charts, examples, tables
from pipeline.report.document import Block, Code, Folded, Heading, Notice, Paragraph
from pipeline.report.words import goal, notices

MAX_ROWS = 1000
MAX_CROSS_TABLES = 20
ALWAYS_GIVEN = ("boards", "matchups", "seed")
NO_EFFECT_ON_COUNTS = ("engine", "batch_size", "max_time")
AGENT_NOTES = {
    "ai0": "takes a random free cell",
    "ai1": "wins if it can and otherwise plays at random",
    "ai2": "wins if it can, else blocks the opponent's win, else plays at random",
    "perfect": "takes a random move among those that keep the value of the game",
}
FIRST_MOVE = {
    "random": "A fair coin decides who starts each game.",
    "a": "A starts every game.",
    "b": "B starts every game.",
}


def reproducing_command(config: Mapping[str, Any]) -> str:
    defaults = flat_keys(yaml.safe_load((CONF / "config.yaml").read_bytes()))
    words = [
        f"{key}={hydra_text(value)}"
        for key, value in flat_keys(config).items()
        if not key.startswith(NO_EFFECT_ON_COUNTS)
        and (key in ALWAYS_GIVEN or key not in defaults or value != defaults[key])
        and key != f"agents.{value}.kind"
    ]
    return shlex.join(["mnk-sweep", *words])


def _introduction(rows: Sequence[ScenarioResult]) -> list[Block]:
    names = {name for row in rows for name in (row.a, row.b)}
    starts = dict.fromkeys(
        f"Games come in pairs that begin with the same {row.config['opening_moves']} random moves, with sides swapped."
        if row.is_paired
        else FIRST_MOVE[row.config["first"]]
        for row in rows
    )
    agents = "; ".join(f"{name} {text}" for name, text in AGENT_NOTES.items() if name in names)
    text = (
        f"{sum(row.games for row in rows):,} games in {len(rows):,} scenario{'s' * (len(rows) > 1)}. "
        "The board MxNxK has M rows and N columns, and K marks in a row win. A is the agent named first. "
        + (next(iter(starts)) if len(starts) == 1 else "The jobs differ in how games start.")
    )
    return [Paragraph(text), *([Paragraph(f"{agents}.")] if agents else [])]


def _ratings(results: Results) -> list[Block]:
    groups = results.shown_ratings
    if not groups:
        return []
    blocks: list[Block] = [
        Heading("Ratings"),
        Paragraph(
            "Logistic Elo, from a Bradley–Terry model with a first-move term and draws as half a point: a lead of 100 "
            "means a score of 64%, one of 400 a score of 91%. Each interval holds with "
            f"{goal(groups[0].rows[0].rule.precision.confidence)} confidence, for the lead over the anchor. "
            "An agent that won or lost every game has no true rating in sight: its figure grows with the games."
        ),
        tables.ratings(groups),
    ]
    for group in groups[:MAX_CROSS_TABLES]:
        advantage = group.advantage
        unrated = sorted({name for row in group.rows for name in (row.a, row.b)} - group.ratings.keys())
        text = f"Moving first is worth {advantage.elo:+.0f} Elo ({advantage.low:+.0f} to {advantage.high:+.0f})."
        text += f" No games link {', '.join(unrated)} to the anchor, so they have no rating." if unrated else ""
        title = f"Cross table of {group.label}"
        blocks.append(Folded(title, [tables.cross_table(group), Paragraph(text)], is_open=len(groups) <= 4))
    return blocks


def _reproduction(results: Results) -> list[Block]:
    commands = "\n".join(reproducing_command(stored["config"]) for stored in results.manifests)
    versions = ", ".join(f"{name} {version}" for name, version in results.manifests[0]["packages"].items() if version)
    text = (
        "The counts do not depend on the machine or the number of workers, unless max_time cuts the run short or an "
        f"agent has a clock or randomness of its own. Played with {versions}."
    )
    return [Heading("Reproduce this run"), Code(commands), Paragraph(text)]


def contents(results: Results) -> list[Block]:
    rows = results.rows[:MAX_ROWS]
    played, tested = [row for row in rows if row.games], [row for row in rows if row.rule.sprt]
    blocks: list[Block] = [*map(Notice, notices(results)), *_introduction(results.rows)]
    blocks += [*_ratings(results), Heading("Results")]
    if len(results.rows) > MAX_ROWS:
        blocks.append(Notice(f"The tables show the first {MAX_ROWS:,} scenarios; summary.csv has all."))
    if results.is_multirun:
        blocks.append(tables.jobs(results.rows))
    blocks += [*charts.heat_map(results.rows), tables.outcomes(rows), Paragraph(tables.outcomes_caption(rows))]
    blocks += _long("Outcome charts", charts.outcomes(played))
    if tested:
        blocks += [Heading("Sequential test"), *charts.ratios(tested)]
    blocks += accuracy.section(rows)
    if played:
        blocks += [Heading("Who moved first"), tables.by_first_mover(played), Heading("Game length and thinking time")]
        blocks += [*_long("Length charts", charts.lengths(played)), tables.lengths_and_times(played)]
        if any({row.a, row.b} <= AGENT_NOTES.keys() for row in played):
            blocks.append(
                Paragraph(
                    "The levels and perfect meet in one compiled loop, whose time is shared evenly over the moves."
                )
            )
    return blocks + examples.forfeits(rows) + examples.samples(rows) + _reproduction(results)


def _long(title: str, figures: Sequence[Block]) -> list[Block]:
    return [Folded(title, figures)] if len(figures) > 1 else list(figures)
