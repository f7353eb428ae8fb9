"""The door: a config whose keys are each right becomes `Settings`, or is refused with the cause and the mend."""

import importlib.util
import json
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mnk.agents.base import Agent
from mnk.agents.entrants import isolated
from mnk.agents.external.files import absolute
from mnk.agents.registry import BUILT_IN
from mnk.arena.openings import read_book, with_distinct_openings
from mnk.arena.scenario import Balanced, Book, Scenario
from mnk.players.base import Limits
from mnk.rules.board import Board
from mnk.support import values
from mnk.support.errors import InputError
from pipeline.config.keys import Config, EngineKeys, Plain, SprtKeys, as_plain
from pipeline.config.lineup import Entrants, Lineup, lineup
from pipeline.config.readers import MAX_SCENARIOS
from pipeline.config.references import Secrets, masked, masked_agents
from pipeline.stats.sprt import Sprt

DEFAULT_MAX_TIME = 600.0
DEFAULT_RESULTS = "outputs"


class Start(NamedTuple):
    """What was decided for a scenario before its first game."""

    varies: bool | None = True  # whether the seed varies its games; None in a run from before there was a trial
    has_distinct_openings: bool = False


def scenario_of(config: Config, board: Board, a: Agent, b: Agent, book: Book | None, start: Start) -> Scenario:
    limits = Limits(config.move_timeout, config.memory_limit)
    openings = Balanced() if config.openings == "balanced" else book
    terms = config.first, config.seed, config.given_opening_moves, limits, openings
    scenario = Scenario(board, a, b, *terms, varies=bool(start.varies))
    return replace(with_distinct_openings(scenario), first="random") if start.has_distinct_openings else scenario


@dataclass(frozen=True)
class Settings:
    config: Config  # resolved: given as an experiment, it makes these settings again
    lineup: Lineup
    books: dict[Board, Book]
    notes: tuple[str, ...]  # about keys that have no effect
    starts: dict[tuple[Board, str, str], Start] = field(default_factory=dict)  # by board and the agents' names
    secrets: Secrets = field(default_factory=dict, repr=False)
    environment: dict[str, str] = field(
        default_factory=dict, repr=False
    )  # that users' agents get, from Hydra's env_set

    @property
    def shared_config(self) -> Plain:
        """The config as it is stored and shown."""
        plain, secrets = as_plain(self.config), self.secrets
        return plain | {
            "agents": masked_agents(plain["agents"], secrets),
            **{key: masked(plain[key], secrets) for key in ("entrants", "vars")},
        }

    @property
    def identities(self) -> dict[str, Plain]:
        """The agents' identities, as they are stored."""
        identities = {name: json.loads(json.dumps(agent.identity())) for name, agent in self.agents.items()}
        return masked_agents(identities, self.secrets)

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {agent.name: agent for matchup in self.lineup.matchups for agent in matchup}

    @property
    def max_time(self) -> float | None:
        assert not isinstance(self.config.max_time, str)
        return self.config.max_time

    @property
    def limits(self) -> Limits:
        return Limits(self.config.move_timeout, self.config.memory_limit)

    def isolated(self, results: Path) -> "Settings":
        """The settings with each user's agent kept from its rivals' folders and from the `results`."""
        entrants, sandbox = self.lineup.entrants, self.config.sandbox
        confined = {"auto": entrants.picked, True: list(self.agents), False: []}[sandbox]
        agents = isolated(
            self.agents, entrants.own_folders, set(confined), map(absolute, (str(results), DEFAULT_RESULTS))
        )
        agents = {name: agent.with_environment(self.environment) for name, agent in agents.items()}
        matchups = tuple((agents[a.name], agents[b.name]) for a, b in self.lineup.matchups)
        return replace(self, lineup=replace(self.lineup, matchups=matchups))

    def start_of(self, board: Board, a: Agent, b: Agent) -> Start:
        return self.starts.get((board, a.name, b.name), Start())

    def scenarios(self) -> list[Scenario]:
        return [
            scenario_of(self.config, board, a, b, self.books.get(board), self.start_of(board, a, b))
            for board in self.config.boards
            for a, b in self.lineup.matchups
        ]


def _check_sprt(keys: SprtKeys, games: int | None) -> list[str]:
    if keys.elo0 is None and keys.elo1 is None:
        is_changed = (keys.alpha, keys.beta) != (Sprt.alpha, Sprt.beta)
        return ["sprt.alpha and sprt.beta have no effect without sprt.elo0 and sprt.elo1"] if is_changed else []
    if keys.elo0 is None or keys.elo1 is None:
        raise InputError("a sequential test needs both bounds, as in sprt.elo0=0 sprt.elo1=10")
    if keys.elo0 >= keys.elo1:
        order = f"sprt.elo1 ({keys.elo1:g}) must be above sprt.elo0 ({keys.elo0:g})"
        raise InputError(f"{order}, as in sprt.elo0=0 sprt.elo1=10")
    return ["games overrules the sequential test; for a verdict, add games=null"] if games else []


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
    if config.first not in ("random", "auto"):
        notes.append(f"first has no effect with {cause}: each side starts one game of every pair")
    if config.openings and config.openings != "balanced":
        if config.given_opening_moves:
            raise InputError("a book of openings has its own moves; leave out opening_moves")
        path = absolute(config.openings)
        books, config = {board: read_book(path, board) for board in config.boards}, replace(config, openings=str(path))
    return replace(config, first="random"), books


def make_settings(config: Config, entrants: Entrants) -> Settings:
    playing = lineup(config, entrants)
    if (scenarios := len(config.boards) * len(playing.matchups)) > MAX_SCENARIOS:
        raise InputError(f"{scenarios:,} scenarios pass the limit of {MAX_SCENARIOS:,}; split the run")
    notes, books = [*playing.notes, *_check_sprt(config.sprt, config.games)], dict[Board, Book]()
    if config.given_opening_moves or config.openings:
        config, books = _in_pairs(config, notes)
    elif config.first == "auto":
        config = replace(config, first="alternate" if playing.is_tournament else "random")
    agents = {agent.name: agent for matchup in playing.matchups for agent in matchup}
    written_out = tuple(f"{a.name}-vs-{b.name}" for a, b in playing.matchups)
    if config.max_time == "auto":
        config = replace(config, max_time=None if config.games else DEFAULT_MAX_TIME)
    resolved = replace(
        config,
        matchups=(config.matchups or ("all",)) if entrants.keys else written_out,  # an entrant's name may be anything
        players=tuple(name for name in playing.players if name in (*agents, *BUILT_IN)) or None,
        agents={name: agent.config() for name, agent in agents.items() if name not in entrants.keys},
        anchor=playing.anchor,
        engine=_engine(config.engine),
    )
    return Settings(resolved, playing, books, tuple(notes))
