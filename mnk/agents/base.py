"""What every kind of agent offers."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from mnk.rules.board import Board, Move, State
from mnk.support import values
from mnk.support.errors import InputError, suggest

if TYPE_CHECKING:
    import numpy as np

Player = Callable[[State, "np.random.Generator"], Move]  # it may also have a method new_game()
DEFAULT_MOVE_TIMEOUT = 30.0  # seconds; a student's minimax without pruning needs ten for its first move


def setting(default: int, low: int, high: int) -> Any:
    """Declare a whole-number setting, which users reach as `agents.NAME.<field>`."""
    return dataclasses.field(default=default, metadata={"limits": (low, high)})


def refuse_unknown(name: str, given: Mapping[str, Any], known: list[str]) -> None:
    for key in given:
        if key not in known:
            mend = suggest(key, known) if known else "it has none"
            raise InputError(f'agent "{name}" has no setting "{key}"; {mend}')


@dataclass(frozen=True)
class Agent:
    """A frozen, picklable description of a player."""

    name: str

    kind: ClassVar[str]
    level: ClassVar[int | None] = None  # its number in the compiled playouts and the exact odds, if they know it
    is_external: ClassVar[bool] = False  # a user's code, which runs in a supervised process

    @classmethod
    def from_config(cls, name: str, config: Mapping[str, Any]) -> Agent:
        limits = {field.name: field.metadata["limits"] for field in dataclasses.fields(cls) if field.metadata}
        refuse_unknown(name, config, list(limits))
        return cls(name, **{key: values.whole(f"agents.{name}.{key}", config[key], *limits[key]) for key in config})

    def config(self) -> dict[str, Any]:
        """What to put under `agents.NAME` to get this agent."""
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.metadata}
        return {"kind": self.kind, **settings}

    def identity(self) -> dict[str, Any]:
        """All that decides its moves."""
        return self.config()

    def within(self, move_timeout: float) -> Agent:
        """Itself, with any clock of its own set to keep that limit."""
        return self

    def check(self, board: Board) -> None:
        """Raise InputError if it cannot play on `board`."""

    def player(self, board: Board) -> Player:
        """Its `choose(state, rng) -> (row, column)`, which may keep tables but not let them change a move."""
        raise NotImplementedError

    def player_for_people(self, board: Board) -> Player:
        return self.player(board)

    def warm_up(self) -> None:
        """Compile or load its compiled code."""
        import numpy as np

        board = Board(3, 3, 3)
        self.player(board)(board.start(), np.random.default_rng(0))
