"""Bit tricks on one 64-bit word, for compiled code."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from mnk.kernels.jit import inline
from mnk.rules.board import DIRECTIONS, Board

ZERO, ONE = np.uint64(0), np.uint64(1)
signed: Any = np.int64  # the cast to a plain integer: Numba turns a variable of mixed signedness into a float


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The number of the lowest set bit."""
    return types.int64(types.uint64), lambda _, builder, signature, values: builder.cttz(values[0], ir.IntType(1)(0))


@inline
def nth_bit(bits: int, index: int) -> int:
    """The number of the set bit that has `index` set bits below it."""
    for _ in range(index):
        bits &= bits - 1
    return lowest_bit(bits)


@inline
def near_wins(marks: Any, starts: Any, step: Any, k: int) -> Any:
    """The cells of every line in one direction of which `marks` lacks at most one.

    `starts` has a bit at each line's first cell, and `step` is the distance between its cells. The free cells in
    the result are the winning moves.
    """
    lacks_none, lacks_one = marks & starts, starts
    for _ in range(k - 1):
        marks >>= step
        lacks_one = lacks_one & marks | lacks_none
        lacks_none &= marks
    cells = lacks_one
    for _ in range(k - 1):
        cells = cells << step | lacks_one
    return cells


@inline
def near_wins_anywhere(marks: Any, directions: np.ndarray, k: int) -> Any:
    cells = ZERO
    for direction in range(len(directions)):
        cells |= near_wins(marks, directions[direction, 0], directions[direction, 1], k)
    return cells


def word_directions(board: Board) -> np.ndarray:
    """For a board of up to 64 cells, a row of `starts` and `step` for each direction that has lines."""
    rows = []
    for down, right in DIRECTIONS:
        starts = tuple(
            (row, col)
            for row, col in board.cells
            if row + (board.k - 1) * down < board.rows and 0 <= col + (board.k - 1) * right < board.cols
        )
        if starts:
            rows.append((board.bits(starts), down * board.cols + right))
    return np.array(rows, np.uint64).reshape(-1, 2)
