"""A position for compiled search, on any board: the marks, and each side's count in every line."""

import functools
from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import signed
from mnk.kernels.jit import inline, kernel
from mnk.rules.board import MAX_SIDE, Board, State


class Position(NamedTuple):
    """Side 0 is the one to move where the search begins."""

    k: int
    cells: np.ndarray  # [line, place in it], ascending
    bounds: np.ndarray  # a cell's lines are through[bounds[cell] : bounds[cell + 1]]
    through: np.ndarray
    taken: np.ndarray  # [cell]
    counts: np.ndarray  # [side, line]


@functools.lru_cache(maxsize=64)
def _geometry(board: Board) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    k = min(board.k, MAX_SIDE + 1)
    cells = np.array(board.lines, np.uint16).reshape(-1, k, 2) @ np.array([board.cols, 1], np.uint16)
    order = np.argsort(cells.ravel(), kind="stable")
    bounds = np.searchsorted(cells.ravel()[order], np.arange(board.size + 1))
    return k, cells, bounds.astype(np.uint32), (order // k).astype(np.uint32)


def empty_position(board: Board) -> Position:
    geometry = _geometry(board)
    return Position(*geometry, np.zeros(board.size, np.uint8), np.zeros((2, len(geometry[1])), np.uint8))


def position_of(state: State) -> Position:
    position = empty_position(state.board)
    _fill(position, state.to_numpy().ravel(), 1 if state.to_move == "X" else -1)
    return position


@inline
def place(position: Position, side: int, cell: int) -> None:
    position.taken[cell] = 1
    for index in range(position.bounds[cell], position.bounds[cell + 1]):
        position.counts[side, position.through[index]] += 1


@inline
def take_back(position: Position, side: int, cell: int) -> None:
    position.taken[cell] = 0
    for index in range(position.bounds[cell], position.bounds[cell + 1]):
        position.counts[side, position.through[index]] -= 1


@kernel
def _fill(position: Position, marks: np.ndarray, mover: int) -> None:
    for cell in range(len(marks)):
        if marks[cell]:
            place(position, signed(marks[cell] != mover), cell)
