"""The door: a config whose keys are each right becomes `Settings`, or is refused with the cause and the mend."""

import importlib.util
import os
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.files import absolute
from mnk.agents.registry import BUILT_IN
from mnk.arena.openings import read_book
from mnk.arena.scenario import Balanced, Book, Scenario
from mnk.players.base import Limits
from mnk.rules.board import Board
from mnk.support import values
from mnk.support.errors import InputError
from pipeline.config.keys import Config, EngineKeys, SprtKeys
from pipeline.config.lineup import Entrants, Lineup, lineup
from pipeline.config.readers import MAX_SCENARIOS
from pipeline.stats.precision import Precision
from pipeline.stats.sprt import Sprt
from pipeline.stats.stopping import StoppingRule

DEFAULT_MAX_TIME = 600.0
DEFAULT_RESULTS = "outputs"


@dataclass(frozen=True)
class Settings:
    config: Config  # resolved: given as an experiment, it makes these settings again
    lineup: Lineup
    books: dict[Board, Book]
    notes: tuple[str, ...]  # about keys that have no effect

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {agent.name: agent for matchup in self.lineup.matchups for agent in matchup}

    @property
    def max_time(self) -> float | None:
        assert not isinstance(self.config.max_time, str)
        return self.config.max_time

    @property
    def limits(self) -> Limits:
        return Limits(self.config.move_timeout, self.config.memory_limit, self.config.sandbox)

    def kept_apart(self, results: Path) -> "Settings":
        """With each user's agent kept from its rivals' folders and from the `results`."""
        own_folders = self.lineup.entrants.own_folders
        users = [agent for agent in self.agents.values() if isinstance(agent, ExternalAgent)]
        homes = [own_folders.get(agent.name) or str(agent.files.path(agent.files.home)) for agent in users]
        hidden = tuple(dict.fromkeys([str(absolute(str(results))), str(absolute(DEFAULT_RESULTS)), *homes]))
        agents = dict(self.agents)
        for name in (name for name in agents if name in own_folders or self.config.sandbox):
            agents[name] = agents[name].kept_apart(own_folders.get(name, ""), hidden)
        matchups = tuple((agents[a.name], agents[b.name]) for a, b in self.lineup.matchups)
        return replace(self, lineup=replace(self.lineup, matchups=matchups))

    def scenarios(self) -> list[Scenario]:
        config, balanced = self.config, Balanced() if self.config.openings == "balanced" else None
        terms = config.first, config.seed, config.opening_moves, self.limits
        return [
            Scenario(board, a, b, *terms, self.books.get(board, balanced))
            for board in config.boards
            for a, b in self.lineup.matchups
        ]


def stopping_rule(
    config: Config, book_size: int | None = None, looks_often: bool = True, evens_games: bool = True
) -> StoppingRule:
    sprt = None if config.sprt.elo0 is None else Sprt(**asdict(config.sprt))
    plays_all = bool(evens_games and config.games and config.anchor)
    return StoppingRule(config.games, sprt, Precision(**asdict(config.precision)), book_size, looks_often, plays_all)


def _check_sprt(keys: SprtKeys, games: int | None) -> list[str]:
    if keys.elo0 is None and keys.elo1 is None:
        is_changed = (keys.alpha, keys.beta) != (Sprt.alpha, Sprt.beta)
        return ["sprt.alpha and sprt.beta have no effect without sprt.elo0 and sprt.elo1"] * is_changed
    if keys.elo0 is None or keys.elo1 is None:
        raise InputError("a sequential test needs both bounds, as in sprt.elo0=0 sprt.elo1=10")
    if keys.elo0 >= keys.elo1:
        order = f"sprt.elo1 ({keys.elo1:g}) must be above sprt.elo0 ({keys.elo0:g})"
        raise InputError(f"{order}, as in sprt.elo0=0 sprt.elo1=10")
    return ["games overrules the sequential test; for a verdict, add games=null"] * bool(games)


def _engine(keys: EngineKeys) -> EngineKeys:
    if keys.kind != "inline" and not importlib.util.find_spec("ray"):
        raise InputError(f"engine={keys.kind} needs Ray, which is not installed here; use engine=inline")
    if keys.kind != "cluster":
        if keys.address:
            raise InputError(f"engine.address has no effect with engine={keys.kind}; use engine=cluster")
        if (keys.workers or 0) > (most := max(64, 4 * (os.cpu_count() or 1))):
            raise InputError(f"engine.workers must be a whole number from 1 to {most} here, not {keys.workers}")
        return keys
    address = keys.address or os.environ.get("RAY_ADDRESS", "")
    return replace(keys, address=values.address("engine.address (or RAY_ADDRESS)", address))


def _in_pairs(config: Config, notes: list[str]) -> tuple[Config, dict[Board, Book]]:
    cause, books = "openings" if config.openings else "opening_moves", {}
    if config.games and config.games % 2:
        raise InputError(f"with {cause}, games are played in pairs; use games={config.games + 1}")
    if config.first != "random":
        notes.append(f"first has no effect with {cause}: each side starts one game of every pair")
    if config.openings and config.openings != "balanced":
        if config.opening_moves:
            raise InputError("a book of openings has its own moves; leave out opening_moves")
        path = absolute(config.openings)
        books, config = {board: read_book(path, board) for board in config.boards}, replace(config, openings=str(path))
    batch_size = config.batch_size and max(config.batch_size // 2 * 2, 2)
    return replace(config, first="random", batch_size=batch_size), books


def make_settings(config: Config, entrants: Entrants) -> Settings:
    playing = lineup(config, entrants)
    if (scenarios := len(config.boards) * len(playing.matchups)) > MAX_SCENARIOS:
        raise InputError(f"{scenarios:,} scenarios pass the limit of {MAX_SCENARIOS:,}; split the run")
    notes, books = [*playing.notes, *_check_sprt(config.sprt, config.games)], dict[Board, Book]()
    if config.opening_moves or config.openings:
        config, books = _in_pairs(config, notes)
    agents = {agent.name: agent for matchup in playing.matchups for agent in matchup}
    written_out = tuple(f"{a.name}-vs-{b.name}" for a, b in playing.matchups)
    resolved = replace(
        config,
        matchups=config.matchups or ("all",) if entrants.keys else written_out,  # an entrant's name may be anything
        players=tuple(name for name in playing.players if name in (*agents, *BUILT_IN)) or None,
        agents={name: agent.config() for name, agent in agents.items() if name not in entrants.keys},
        anchor=playing.anchor,
        max_time=(None if config.games else DEFAULT_MAX_TIME) if config.max_time == "auto" else config.max_time,
        engine=_engine(config.engine),
    )
    return Settings(resolved, playing, books, tuple(notes))
