"""Deciding, once for a job, which scenarios need openings for their games to be evidence."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from mnk.agents.base import Agent
from mnk.arena.openings import distinct_openings, would_repeat
from mnk.arena.trials import needs_whole_games, uses_chance
from mnk.players.base import Limits
from mnk.rules.board import Board
from mnk.support.machine import usable_cores
from mnk.support.text import counted, some
from pipeline.config.lineup import Matchup
from pipeline.config.settings import Settings, Start

Trial = Callable[[Agent, Board, Limits], bool]


def _passing(trial: Trial, agents: Iterable[Agent], settings: Settings, board: Board, folder: Path | None) -> set[str]:
    """The names of those for which a trial says yes."""
    tried = {agent.name: agent for agent in agents if agent.name not in settings.lineup.entrants.hanging}

    def passes(agent: Agent) -> bool:
        return trial(agent.working_in(folder) if folder else agent, board, settings.limits)

    with ThreadPool(max(min(usable_cores(), len(tried)), 1)) as threads:
        return set(itertools.compress(tried, threads.map(passes, tried.values(), 1)))


def _with_chance(settings: Settings, board: Board, matchups: list[Matchup], working_folder: Path | None) -> set[str]:
    """The names of the agents that are known to use chance. Only those are tried on which something depends."""
    known = {agent.name for agent in settings.agents.values() if agent.uses_chance}
    tried = [agent for pair in matchups if not {pair[0].name, pair[1].name} & known for agent in pair]
    if not tried or not would_repeat(settings.config.first, settings.config.games):
        return known
    return known | _passing(uses_chance, tried, settings, board, working_folder)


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
        opened = new if all_open else fixed if opens else []
        players = [agent for pair in opened for agent in pair]
        remembering = _passing(needs_whole_games, players, settings, board, working_folder) if players else set()
        opened_names = {(a.name, b.name) for a, b in opened if not {a.name, b.name} & remembering}
        for a, b in new:
            starts[board, a.name, b.name] = Start(
                bool({a.name, b.name} & with_chance), (a.name, b.name) in opened_names
            )
        if names := [agent.name for a, b in fixed if (a.name, b.name) in opened_names for agent in (a, b)]:
            notes.append(_note(settings, board, list(dict.fromkeys(names))))
        if remembering:
            notes.append(f"{some(sorted(remembering), 4)} must see a game from its start, and so gets no openings")
    return replace(settings, starts=starts, notes=tuple(notes))
