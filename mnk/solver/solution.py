"""What is known about a position: its value, how soon the game ends, or else a guess."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from mnk.rules.grid import Move


@dataclass(frozen=True)
class Solution:
    side: str  # whose view it takes
    value: int | None = None  # 1, 0 or -1 for that side; None if it is not proved
    move: Move | None = None  # one that keeps the value, or with a guess the one that `expert` prefers
    nodes: int = field(default=0, compare=False)
    distance: int | None = None  # the moves of both sides until the game is won; None for a draw, or if not proved
    within: int | None = None  # the distance, or else the least bound on it that is proved
    line: tuple[Move, ...] = ()  # of such a game
    moves: Mapping[Move, Solution] = field(default_factory=dict, hash=False)  # each for the side that makes it
    guess: float | None = None  # the score that `expert` expects, where no value is proved

    @property
    def is_exact(self) -> bool:
        return self.value == 0 or self.distance is not None

    @property
    def score(self) -> float:
        """The value from 0 to 1, with a draw as a half."""
        if self.value is not None:
            return (self.value + 1) / 2
        return 0.5 if self.guess is None else self.guess

    def score_for(self, side: str) -> float:
        return self.score if side == self.side else 1 - self.score

    @property
    def winners_moves(self) -> int | None:
        """`within`, counting only the winner's moves."""
        return (self.within + 1) // 2 if self.within else None

    @property
    def rank(self) -> tuple[float, int]:
        """A key that is higher for a better move: one that wins sooner, or loses later."""
        return self.score, -(self.value or 0) * (self.within or 10**6)

    def is_settled(self, with_distance: bool) -> bool:
        if self.value and with_distance:
            return len(self.line) == self.distance
        return self.value is not None

    def reached_by(self, move: Move) -> Solution:
        """This solution as seen before `move`, by the side that makes it."""
        return replace(
            self,
            side="O" if self.side == "X" else "X",
            value=None if self.value is None else -self.value,
            move=move,
            distance=None if self.distance is None else self.distance + 1,
            within=None if self.within is None else self.within + 1,
            line=(move, *self.line) if len(self.line) == self.distance else (),
            guess=None if self.guess is None else 1 - self.guess,
        )
