"""Deciding, once for a job, which scenarios need openings for their games to be evidence."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from mnk.agents.base import Agent
from mnk.arena.openings import distinct_openings, would_repeat
from mnk.arena.trials import needs_whole_games, uses_chance
from mnk.players.base import Limits
from mnk.rules.board import Board
from mnk.support.text import counted, some
from mnk.support.threads import in_threads
from pipeline.config.lineup import Matchup
from pipeline.config.settings import Settings, Start

Trial = Callable[[Agent, Board, Limits], bool]


def _passing(trial: Trial, agents: Iterable[Agent], settings: Settings, board: Board, folder: Path | None) -> set[str]:
    """The names of the agents for which a trial says yes."""
    tried = {agent.name: agent for agent in agents if agent.name not in settings.lineup.entrants.hanging}

    def passes(agent: Agent) -> bool:
        return trial(agent.working_in(folder) if folder else agent, board, settings.limits)

    return set(itertools.compress(tried, in_threads(passes, tried.values())))


def _with_chance(settings: Settings, board: Board, matchups: list[Matchup], working_folder: Path | None) -> set[str]:
    """The names of the agents that are known to use chance. Only those are tried on which something depends."""
    known = {agent.name for agent in settings.agents.values() if agent.uses_chance}
    tried = [agent for pair in matchups if not {pair[0].name, pair[1].name} & known for agent in pair]
    if not tried or not would_repeat(settings.config.first, settings.config.games):
        return known
    return known | _passing(uses_chance, tried, settings, board, working_folder)


def _note(settings: Settings, board: Board, names: list[str]) -> str:
    lines, games = distinct_openings(board, settings.config.seed), settings.config.games or 0
    note = (
        f"the seed does not vary the games of {some(names, 4)} on {board}, so they are played in pairs from "
        f"{counted(len(lines), 'different opening')} of {counted(len(lines[0]), 'random move')}"
    )
    return f"{note}, which makes {games + 1:,} games" if games % 2 else note


def _includes(matchup: Matchup, names: set[str]) -> bool:
    return any(agent.name in names for agent in matchup)


def _wanting_openings(settings: Settings, board: Board, new: list[Matchup], fixed: list[Matchup]) -> list[Matchup]:
    """Which of the `new` matchups should play from openings. The seed does not vary the games of the `fixed` ones."""
    config = settings.config
    may_open = config.opening_moves == "auto" and config.first not in ("a", "b")
    would_be_alike = bool(fixed) and would_repeat(config.first, config.games)
    opens = may_open and would_be_alike and bool(distinct_openings(board, config.seed)[0])
    # In a tournament all play from the same positions, or their points could not be compared.
    had_openings = any(start.has_distinct_openings for key, start in settings.starts.items() if key[0] == board)
    if config.anchor is not None and (opens or had_openings):
        return new
    return fixed if opens else []


def with_starts(settings: Settings, working_folder: Path | None) -> Settings:
    """The settings with a start for every scenario. The scenarios of a stored run keep theirs."""
    config, starts, notes = settings.config, dict(settings.starts), list(settings.notes)
    if config.given_opening_moves or config.openings:
        return settings
    for board in config.boards:
        new = [(a, b) for a, b in settings.lineup.matchups if (board, a.name, b.name) not in starts]
        with_chance = _with_chance(settings, board, new, working_folder)
        fixed = [matchup for matchup in new if not _includes(matchup, with_chance)]
        wanting = _wanting_openings(settings, board, new, fixed)
        remembering = _passing(needs_whole_games, itertools.chain(*wanting), settings, board, working_folder)
        opened = {(a.name, b.name) for a, b in wanting if not _includes((a, b), remembering)}
        for a, b in new:
            starts[board, a.name, b.name] = Start(_includes((a, b), with_chance), (a.name, b.name) in opened)
        if names := [agent.name for a, b in fixed if (a.name, b.name) in opened for agent in (a, b)]:
            notes.append(_note(settings, board, list(dict.fromkeys(names))))
        if remembering:
            notes.append(f"{some(sorted(remembering), 4)} must see a game from its start, and so gets no openings")
    return replace(settings, starts=starts, notes=tuple(notes))
