"""A run's validated settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from mnk.agents.base import Agent
from mnk.arena.scenario import MAX_GAMES, Scenario
from mnk.rules.board import Board
from pipeline.stats.precision import Precision
from pipeline.stats.sprt import Sprt
from pipeline.stats.stopping import StoppingRule


@dataclass(frozen=True)
class EngineSettings:
    kind: str
    workers: int | None
    address: str | None


@dataclass(frozen=True)
class Settings:
    boards: tuple[Board, ...]
    matchups: tuple[tuple[Agent, Agent], ...]
    anchor: str | None  # set for a tournament
    first: str
    opening_moves: int
    seed: int
    rule: StoppingRule
    max_time: float | None
    move_timeout: float
    exact: bool | str
    record: int
    batch_size: int | None
    engine: EngineSettings
    notes: tuple[str, ...]  # about keys that have no effect

    @property
    def agents(self) -> dict[str, Agent]:
        return {agent.name: agent for matchup in self.matchups for agent in matchup}

    def scenarios(self) -> list[Scenario]:
        return [
            Scenario(board, a, b, self.first, self.seed, self.opening_moves, self.move_timeout)
            for board in self.boards
            for a, b in self.matchups
        ]

    def as_config(self) -> dict[str, Any]:
        """The resolved config: given as an experiment, it makes these settings again."""
        return {
            "boards": [str(board) for board in self.boards],
            "matchups": [f"{a.name}-vs-{b.name}" for a, b in self.matchups],
            "agents": {name: agent.config() for name, agent in self.agents.items()},
            "anchor": self.anchor,
            "first": self.first,
            "opening_moves": self.opening_moves,
            "seed": self.seed,
            "games": self.rule.games,
            "sprt": asdict(self.rule.sprt) if self.rule.sprt else {"elo0": None, "elo1": None},
            "precision": asdict(self.rule.precision),
            "max_time": self.max_time,
            "move_timeout": self.move_timeout,
            "exact": self.exact,
            "record": "all" if self.record == MAX_GAMES else self.record,
            "batch_size": self.batch_size,
            "engine": asdict(self.engine),
        }


def stored_rule(config: Mapping[str, Any]) -> StoppingRule:
    """The rule of a config that `as_config` wrote."""
    sprt = None if config["sprt"]["elo0"] is None else Sprt(**config["sprt"])
    return StoppingRule(config["games"], sprt, Precision(**config["precision"]))
