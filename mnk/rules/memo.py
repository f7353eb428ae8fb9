"""On a board as small as tic-tac-toe's, play meets every position again and again, and remembers them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from mnk.rules.board import Board, State
from mnk.rules.grid import Move

MAX_CELLS = 9  # some 16,000 states, which is 10 MB


class Remembered(State):
    """A state that keeps its successors. There is one for each position and last move."""

    __slots__ = ("_family", "_recalled", "_successors")

    def __init__(self, state: State, family: dict[tuple[State, int], Remembered]) -> None:
        moves = state._allowed, state._legal_moves, state._last_move, state._winner
        super().__init__(state._board, state._x, state._o, state._x_gaps, state._o_gaps, *moves)
        self._family = family
        self._successors: dict[int, Remembered] = {}
        self._recalled: dict[object, tuple[Move, ...]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain state, without the family."""
        return self._board.position, (*self.marks, self._last_move, self._winner)

    def play_cell(self, number: int) -> State:
        try:
            return self._successors[number]
        except KeyError:
            plain = State.play_cell(self, number)
        self._successors[number] = self._family.setdefault((plain, number), Remembered(plain, self._family))
        return self._successors[number]

    def recall(self, moves_of: Callable[[State], tuple[Move, ...]]) -> tuple[Move, ...]:
        try:
            return self._recalled[moves_of]
        except KeyError:
            return self._recalled.setdefault(moves_of, moves_of(self))


@functools.lru_cache(maxsize=32)
def start_of(board: Board) -> State:
    """The empty board. Equal boards share one, and so the tables that its `board` has built."""
    return board.start() if board.size > MAX_CELLS else Remembered(board.start(), {})


def every_position(board: Board) -> dict[State, tuple[int, ...]]:
    """All that play can reach, the emptiest first, each with one way to it."""
    found: dict[State, tuple[int, ...]] = {}
    layer: dict[State, tuple[int, ...]] = {start_of(board): ()}
    while layer:
        found |= layer
        following: dict[State, tuple[int, ...]] = {}
        for state, line in layer.items():
            for move in state.legal_moves:
                following.setdefault(state.play(move), (*line, board.numbers[move]))
        layer = following
    return found
