"""A position for the searches that count lines, on any board: the marks, and each side's count in every line."""

import functools
from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import signed
from mnk.kernels.jit import inline, kernel
from mnk.kernels.tracks import LONGEST, Tracks, flip, tracks_of
from mnk.rules.board import Board, State
from mnk.support.arrays import Bytes, Indices, Planes, Words


class Position(NamedTuple):
    """Side 0 is the one to move where the search begins."""

    k: int
    cells: Indices  # [line, place in it], ascending
    bounds: Indices  # a cell's lines are through[bounds[cell] : bounds[cell + 1]]
    through: Indices
    taken: Bytes  # [cell]
    counts: Bytes  # [side, line]
    is_free: bool  # under that rule the counts say all, and the rest is not kept up
    starter: int  # side 0's mark: 0 for X
    tracks: Tracks
    marks: Words


@functools.lru_cache(maxsize=64)
def geometry(board: Board) -> tuple[int, Indices, Indices, Indices]:
    """The first four fields of a `Position`."""
    k = min(board.k, LONGEST)
    cells = np.array(board.lines, np.uint16).reshape(-1, k, 2) @ np.array([board.cols, 1], np.uint16)
    order = np.argsort(cells.ravel(), kind="stable")
    bounds = np.searchsorted(cells.ravel()[order], np.arange(board.size + 1))
    return k, cells, bounds.astype(np.uint32), (order // k).astype(np.uint32)


def empty_position(board: Board, starter: int = 0) -> Position:
    lines, tracks = geometry(board), tracks_of(board)
    taken, counts = np.zeros(board.size, np.uint8), np.zeros((2, len(lines[1])), np.uint8)
    return Position(*lines, taken, counts, board.is_free, starter, tracks, np.zeros((2, len(tracks.cell)), np.uint64))


def position_of(state: State) -> Position:
    position = empty_position(state.board, state.ply % 2)
    _fill(position, state.to_numpy().ravel(), 1 if state.to_move == "X" else -1)
    return position


@inline
def place(position: Position, side: int, cell: int) -> None:
    position.taken[cell] = 1
    for index in range(position.bounds[cell], position.bounds[cell + 1]):
        position.counts[side, position.through[index]] += 1
    if not position.is_free:
        flip(position.tracks, position.marks, side ^ position.starter, cell)


@inline
def take_back(position: Position, side: int, cell: int) -> None:
    position.taken[cell] = 0
    for index in range(position.bounds[cell], position.bounds[cell + 1]):
        position.counts[side, position.through[index]] -= 1
    if not position.is_free:
        flip(position.tracks, position.marks, side ^ position.starter, cell)


@kernel
def _fill(position: Position, marks: Planes, mover: int) -> None:
    for cell in range(len(marks)):
        if marks[cell]:
            place(position, signed(marks[cell] != mover), cell)
