"""What every kind of agent offers."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from mnk.rules.board import Board, Chooser
from mnk.support import values
from mnk.support.errors import InputError, suggest

Keys: TypeAlias = dict[str, Any]  # what stands under `agents.NAME`, as plain data
DEFAULT_MOVE_TIMEOUT = 30.0  # seconds; a student's minimax without pruning needs ten for its first move


def setting(default: int, low: int, high: int, added_after_release: bool = False) -> Any:
    """Declare a whole-number setting, which users reach as `agents.NAME.<field>`.

    One that `added_after_release` than the agent's first release is no part of the identity while it is at its default.
    """
    read = functools.partial(values.whole, low=low, high=high)
    return dataclasses.field(
        default=default, metadata={"read": read, "least": low, "added_after_release": added_after_release}
    )


def time_setting() -> Any:
    """Declare a later setting in seconds, which is 0 unless it is given."""
    read = functools.partial(values.seconds, may_be_zero=True)
    return dataclasses.field(default=0.0, metadata={"read": read, "least": 0.0, "added_after_release": True})


def refuse_unknown(name: str, given: Keys, known: list[str]) -> None:
    for key in given:
        if key not in known:
            mend = suggest(key, known) if known else "it has none"
            raise InputError(f'agent "{name}" has no setting "{key}"; {mend}')


@dataclass(frozen=True)
class Agent:
    """A frozen, picklable description of a player."""

    name: str

    kind: ClassVar[str]
    summary: ClassVar[str] = ""  # how a built-in agent plays, in words that follow its name
    revision: ClassVar[int] = 1  # raise it when a seed gives other games: runs with this agent are then not extended
    level: ClassVar[int | None] = None  # its number in the compiled playouts and the exact odds, if they know it
    is_external: ClassVar[bool] = False  # a user's code, whose faults forfeit a game
    sees_only_stones: ClassVar[bool] = False  # it is told neither the last move nor when a game begins

    @classmethod
    def from_config(cls, name: str, config: Keys) -> Agent:
        readers = {field.name: field.metadata["read"] for field in dataclasses.fields(cls) if field.metadata}
        refuse_unknown(name, config, list(readers))
        return cls(name, **{key: readers[key](f"agents.{name}.{key}", config[key]) for key in config})

    def config(self) -> Keys:
        """What to put under `agents.NAME` to get this agent."""
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.metadata}
        return {"kind": self.kind, **settings}

    def identity(self) -> Keys:
        """All that decides its moves."""
        later = {
            field.name: field.default for field in dataclasses.fields(self) if field.metadata.get("added_after_release")
        }
        facts = self.config() | {"revision": self.revision}
        return {key: value for key, value in facts.items() if value != (later | {"revision": 1}).get(key)}

    @property
    def word(self) -> str:
        """How a saved game names it. A user's agent has its name alone, since its path and settings are private."""
        if self.is_external:
            return self.name
        fields = [field for field in dataclasses.fields(self) if field.metadata]
        changed = [f"{field.name}={value}" for field in fields if (value := getattr(self, field.name)) != field.default]
        return f"{self.kind}:{','.join(changed)}" if changed else self.kind

    @property
    def is_tried_first(self) -> bool:
        """Whether its interface is so loose that it is refused if its first answers all fail."""
        return False

    @property
    def uses_chance(self) -> bool | None:
        """Whether the seed varies its moves; None if only a trial can tell. Every built-in agent draws among ties."""
        return None if self.is_external else True

    @property
    def concurrency(self) -> int:
        """How many of its games or questions may be under way at once, without a core for each; 0 if it needs one."""
        return 0

    @property
    def may_be_unavailable(self) -> bool:
        """Whether the state of its `rng` is worth saving before each move, for a retry."""
        return False

    @property
    def is_reproducible(self) -> bool:
        """Whether a seed is known to decide its moves."""
        return not self.is_external

    def on_clock(self, seconds: float) -> Agent:
        """Itself, set to make its next move within that time if it can."""
        return self

    def within(self, move_timeout: float) -> Agent:
        """Itself, with any clock of its own set to keep that limit."""
        return self

    def move_timeout(self, usual: float) -> float:
        """The limit for its moves, once it is `within` the usual one."""
        return usual

    def working_in(self, folder: Path) -> Agent:
        """Itself, with that as the working folder of any process of its own."""
        return self

    def with_environment(self, variables: Mapping[str, str]) -> Agent:
        """Itself, with these variables set in any process of its own."""
        return self

    def isolated(self, own_folder: str, hidden: tuple[str, ...], is_confined: bool) -> Agent:
        """Itself, working in a copy of `own_folder` if it has one, and given nothing from the `hidden` paths."""
        return self

    def check(self, board: Board) -> None:
        """Raise InputError if it cannot play on `board`."""

    def chooser(self, board: Board) -> Chooser:
        """The agent's `choose(state, rng) -> (row, column)`. It may keep tables, but they must not change a move."""
        raise NotImplementedError

    def problems(self, chooser: Chooser) -> list[str]:
        """What its course or its contest would refuse, once that chooser of its own has played."""
        return []

    def advice(self, board: Board, gave_illegal_moves: bool) -> str:
        """What to tell the author of an agent whose first answers all fail."""
        return ""

    def for_people(self) -> Agent:
        """Itself, as it plays against a person."""
        return self

    def warm_up(self) -> None:
        """Compile or load its compiled code."""
        import numpy as np

        lows = {field.name: field.metadata["least"] for field in dataclasses.fields(self) if field.metadata}
        small = Board(4, 4, 4)
        dataclasses.replace(self, **lows).chooser(small)(small.start().play((1, 1)), np.random.default_rng(0))
