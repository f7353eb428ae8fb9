"""A scenario: everything that decides a series of games."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mnk.agents.base import Agent
from mnk.players.base import Limits
from mnk.rules.board import Board
from mnk.support.arrays import Words

STREAM_VERSION = 1  # raise it when a kernel or the referee gives other games; an agent has a `revision` for that
MAX_SEED = 2**63 - 1
MAX_GAMES = 10**15  # counts stay exact as floats


@dataclass(frozen=True)
class Book:
    """Openings that every matchup gets in this order, again and again if need be."""

    digest: str
    lines: tuple[tuple[int, ...], ...] = field(compare=False, repr=False)

    def identity(self) -> dict[str, object]:
        return {"book": self.digest}


@dataclass(frozen=True)
class Balanced:
    """Openings made from the seed and the board, and chosen by a search of `expert`."""

    def identity(self) -> dict[str, object]:
        return {"balanced": 1}  # the revision of the method


@dataclass(frozen=True)
class Distinct:
    """Random openings that all differ, made from the seed and the board, for agents without chance."""

    def identity(self) -> dict[str, object]:
        return {"distinct": 1}  # the revision of the method


@dataclass(frozen=True)
class Scenario:
    board: Board
    a: Agent
    b: Agent
    first: str = "random"
    seed: int = 0
    opening_moves: int = 0
    limits: Limits = field(default_factory=Limits)
    openings: Book | Balanced | Distinct | None = None  # None: random ones, if there are `opening_moves`
    # Whether the random numbers follow from the mark and the pair of games alone, whoever the agents are.
    has_common_dice: bool = False
    varies: bool = True  # whether the seed varies its games; if not, the different ones are counted

    @property
    def agents(self) -> tuple[Agent, Agent]:
        return self.a, self.b

    @property
    def is_paired(self) -> bool:
        return self.opening_moves > 0 or self.openings is not None

    @property
    def is_compiled(self) -> bool:
        return self.a.level is not None and self.b.level is not None

    @property
    def concurrency(self) -> int:
        """How many of its games may be under way at once, if an agent waits; otherwise 0."""
        return min(filter(None, (self.a.concurrency, self.b.concurrency)), default=0)

    @property
    def is_reproducible(self) -> bool:
        return self.a.is_reproducible and self.b.is_reproducible

    @cached_property
    def id(self) -> str:
        agents = [[agent.name, agent.identity()] for agent in self.agents]
        facts = [str(self.board), agents, self.first, self.opening_moves, self.seed]
        facts += [self.openings.identity()] if self.openings else []
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]

    @cached_property
    def keys(self) -> Words:
        """Three independent 128-bit keys: for play, for openings, and for the referee's first movers."""
        sequence = np.random.SeedSequence(self.seed, spawn_key=() if self.has_common_dice else (int(self.id, 16),))
        return sequence.generate_state(6, np.uint64).astype(np.uint64).reshape(3, 2)
