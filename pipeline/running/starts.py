"""Deciding, once for a job, which scenarios need openings for their games to be evidence."""

from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from mnk.agents.base import Agent
from mnk.arena.openings import distinct_openings, would_repeat
from mnk.arena.trials import uses_chance
from mnk.rules.board import Board
from mnk.support.machine import usable_cores
from mnk.support.text import counted, some
from pipeline.config.lineup import Matchup
from pipeline.config.settings import Settings, Start


def _with_chance(settings: Settings, board: Board, matchups: list[Matchup], working_folder: Path | None) -> set[str]:
    """The names of the agents that are known to use chance. Only those are tried on which something depends."""

    def on_trial(agent: Agent) -> bool:
        if agent.name in settings.lineup.entrants.hanging:
            return False
        return uses_chance(agent.working_in(working_folder) if working_folder else agent, board, settings.limits)

    known = {agent.name for agent in settings.agents.values() if agent.uses_chance}
    tried = {agent.name: agent for pair in matchups if not {pair[0].name, pair[1].name} & known for agent in pair}
    if not tried or not would_repeat(settings.config.first, settings.config.games):
        return known
    with ThreadPool(min(usable_cores(), len(tried))) as threads:
        found = threads.map(on_trial, tried.values(), 1)
    return known | {name for name, has_chance in zip(tried, found, strict=True) if has_chance}


def _note(settings: Settings, board: Board, names: list[str]) -> str:
    lines, games = distinct_openings(board, settings.config.seed), settings.config.games or 0
    return (
        f"the seed does not vary the games of {some(names, 4)} on {board}, so they are played in pairs from "
        f"{counted(len(lines), 'different opening')} of {counted(len(lines[0]), 'random move')}"
        + f", which makes {games + 1:,} games"
        * (games % 2)
    )


def with_starts(settings: Settings, working_folder: Path | None) -> Settings:
    """With a start for every scenario. Those of a stored run keep theirs."""
    config, starts, notes = settings.config, dict(settings.starts), list(settings.notes)
    if config.given_opening_moves or config.openings:
        return settings
    may_open = config.opening_moves == "auto" and config.first not in ("a", "b")
    for board in config.boards:
        new = [(a, b) for a, b in settings.lineup.matchups if (board, a.name, b.name) not in starts]
        with_chance = _with_chance(settings, board, new, working_folder)
        fixed = [(a, b) for a, b in new if not {a.name, b.name} & with_chance]
        opens = bool(
            fixed and may_open and would_repeat(config.first, config.games) and distinct_openings(board, config.seed)[0]
        )
        # In a tournament all play from the same positions, or their points could not be compared.
        had_openings = any(start.has_distinct_openings for (own, _, _), start in starts.items() if own == board)
        all_open = config.anchor is not None and (opens or had_openings)
        for a, b in new:
            varies = bool({a.name, b.name} & with_chance)
            starts[board, a.name, b.name] = Start(varies, all_open or (opens and not varies))
        if opens:
            notes.append(_note(settings, board, list(dict.fromkeys(agent.name for pair in fixed for agent in pair))))
    return replace(settings, starts=starts, notes=tuple(notes))
