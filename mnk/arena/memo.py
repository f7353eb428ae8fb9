"""On a board as small as tic-tac-toe's, the referee meets every position again and again, and remembers them."""

from __future__ import annotations

import functools
from collections.abc import Callable

from mnk.rules.board import Board
from mnk.rules.state import Move, State

MAX_CELLS = 9  # some 16,000 states, which is 10 MB


class Remembered(State):
    """A state that keeps its successors. There is one for each position and last move."""

    __slots__ = ("_family", "_recalled", "_successors")

    def __init__(self, state: State, family: dict[tuple[State, Move | None], Remembered]) -> None:
        for name in State.__slots__:
            setattr(self, name, getattr(state, name))
        self._family = family
        self._successors: dict[Move, Remembered] = {}
        self._recalled: dict[object, tuple[Move, ...]] = {}

    def play(self, move: Move) -> State:
        try:
            after = self._successors[move]
            if after._last_move is move:  # and not merely equal, as (1.0, True) would be
                return after
        except (KeyError, TypeError):
            pass
        move = self._board.cells[self._board.number(move)]
        if move not in self._successors:
            plain = State.play(self, move)
            self._successors[move] = self._family.setdefault((plain, move), Remembered(plain, self._family))
        return self._successors[move]

    def recall(self, moves_of: Callable[[State], tuple[Move, ...]]) -> tuple[Move, ...]:
        try:
            return self._recalled[moves_of]
        except KeyError:
            return self._recalled.setdefault(moves_of, moves_of(self))


@functools.lru_cache(maxsize=32)
def start_of(board: Board) -> State:
    return board.start() if board.size > MAX_CELLS else Remembered(board.start(), {})
