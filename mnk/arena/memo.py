"""On a board as small as tic-tac-toe's, the referee meets every position again and again, and remembers them."""

import functools
from collections.abc import Callable
from typing import TypeVar

from mnk.rules.board import Board, State

MAX_CELLS = 9
MAX_REMEMBERED = 50_000  # more than the positions times their last moves
Value = TypeVar("Value")


def remembered(board: Board, function: Callable[[State], Value]) -> Callable[[State], Value]:
    """`function`, computed once for each state object. Hashing a state by its value would cost what this saves."""
    if board.size > MAX_CELLS:
        return function
    known: dict[int, tuple[Value, State]] = {}  # holding the state keeps its id from being used again

    def look_up(state: State) -> Value:
        try:
            return known[id(state)][0]
        except KeyError:
            if len(known) > MAX_REMEMBERED:
                known.clear()
            return known.setdefault(id(state), (function(state), state))[0]

    return look_up


@functools.lru_cache(maxsize=32)
def stepper(board: Board) -> tuple[State, Callable[[State, int], State]]:
    """The start, and `State.play_cell` for the states that follow from it."""
    if board.size > MAX_CELLS:
        return board.start(), State.play_cell
    start = board.start()
    states: dict[tuple[State, int], State] = {}
    successors: dict[int, dict[int, State]] = {id(start): {}}

    def step(state: State, cell: int) -> State:
        try:
            return successors[id(state)][cell]
        except KeyError:
            pass
        after = state.play_cell(cell)
        after = successors[id(state)][cell] = states.setdefault((after, cell), after)
        successors.setdefault(id(after), {})
        return after

    return start, step
