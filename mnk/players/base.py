"""What the referee asks of a player. Any method may raise `Fault`, and a question also `Unavailable`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mnk.agents.base import DEFAULT_MOVE_TIMEOUT
from mnk.agents.faults import Fault
from mnk.players.randomness import Place, Seed
from mnk.rules.board import Board, State
from mnk.rules.view import View
from mnk.support.arrays import Counts

LOAD_TIMEOUTS, MIN_LOAD_SECONDS = 4, 10.0  # loading a model may take longer than a move


@dataclass(frozen=True)
class Limits:
    """What a user's agent is held to."""

    move_timeout: float = DEFAULT_MOVE_TIMEOUT
    memory: int | None = None  # bytes, for its process and that one's children together; the sandbox has a default

    @property
    def load_timeout(self) -> float:
        return max(LOAD_TIMEOUTS * self.move_timeout, MIN_LOAD_SECONDS)


def is_legal(state: State, cell: int) -> bool:
    return cell >= 0 and state.allowed >> cell & 1 == 1


class Remark(NamedTuple):
    """What came with a move."""

    note: str
    cost: float
    place: Place | None  # of the agent's generator afterwards, if it is one that may wait


class Player:
    remark: Remark | None = None  # on its last answer
    is_batched = False  # whether it has `ask_many`; known once it is loaded
    _last_turn: tuple[State, int] | None = None  # the position and its answer, unless that failed

    def take_turn(self, state: State, seed: Seed | None, is_retry: bool = False) -> int:
        self.remark = self._last_turn = None
        cell = self.ask_again() if is_retry else self.ask(state, seed)
        self._last_turn = state, cell
        return cell

    def is_next_turn(self, state: State) -> bool:
        """Whether its last answer and one reply lead there."""
        if not self._last_turn:
            return False
        earlier, cell = self._last_turn
        for played in (cell, state.last_cell):
            if not is_legal(earlier, played):
                return False
            earlier = earlier.play_cell(played)
        return earlier == state

    def load(self, board: Board) -> None:
        """Get ready to play on `board`, unless it is."""
        raise NotImplementedError

    def new_game(self, moves: Sequence[int] | None) -> None:
        """The next position is from another game, with these cells played so far, if their order is known."""

    def ask(self, state: State, seed: Seed | None) -> int:
        """The number of a cell. After a game's first position, each is its own move and the reply further on."""
        raise NotImplementedError

    def ask_again(self) -> int:
        """Put the last question again, with the same random numbers, after the agent was `Unavailable`."""
        raise NotImplementedError

    def resume(self, seed: Seed, place: Place) -> None:
        """Have its generator go on from there, in a game whose first moves were kept from an earlier run."""

    def explained(self, fault: Fault) -> Fault:
        """The fault with whatever else would help the agent's author."""
        return fault

    def problems(self) -> list[str]:
        """What the agent's course or contest would refuse, though it plays here."""
        return []

    def ask_many(self, view: View, globals_seed: int | None) -> Counts:
        """The number of a cell for each of many unrelated positions."""
        raise NotImplementedError
