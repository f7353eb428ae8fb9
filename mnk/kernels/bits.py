"""Bit tricks on one 64-bit word, for compiled code."""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from mnk.kernels.jit import inline
from mnk.rules.board import Board
from mnk.support.arrays import Word, Words

Ir: TypeAlias = Any  # what Numba and LLVM hand to an intrinsic: types, builders and values

ZERO, ONE = np.uint64(0), np.uint64(1)
signed: Word = np.int64  # the cast to a plain integer: Numba turns a variable of mixed signedness into a float
unsigned: Word = np.uint64  # as an index it also spares the test for counting from the end


@intrinsic
def popcount(typing: Ir, word: Ir) -> Ir:
    return types.int64(types.uint64), lambda _, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing: Ir, word: Ir) -> Ir:
    """The number of the lowest set bit; 64 if there is none."""
    return types.int64(types.uint64), lambda _, builder, signature, values: builder.cttz(values[0], ir.IntType(1)(0))


@intrinsic
def leading_zeros(typing: Ir, word: Ir) -> Ir:
    return types.int64(types.uint64), lambda _, builder, signature, values: builder.ctlz(values[0], ir.IntType(1)(0))


@intrinsic
def prefetch(typing: Ir, array: Ir, index: Ir) -> Ir:
    """Start to load an item of a flat array, so that the wait for memory overlaps other work."""

    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> None:
        item = builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        reading, keep_near, of_data = number(0), number(3), number(1)
        builder.call(function, [builder.bitcast(item, pointer), reading, keep_near, of_data])

    return types.void(array, types.uint64), emit


@inline
def nth_bit(bits: int, index: int) -> int:
    """The number of the set bit that has `index` set bits below it."""
    for _ in range(index):
        bits &= bits - 1
    return lowest_bit(bits)


@inline
def near_wins(marks: Word, starts: Word, step: Word, k: int) -> Word:
    """The cells of every line in one direction of which `marks` lacks at most one.

    `starts` has a bit at each line's first cell, and `step` is the distance between its cells. The free cells in
    the result fill a line.
    """
    lacks_none = marks & starts
    lacks_one = lacks_none | starts  # which is `starts`, in the type of `marks`: a word or `Lanes`
    for _ in range(k - 1):
        marks >>= step
        lacks_one = (lacks_one & marks) | lacks_none
        lacks_none &= marks
    cells = lacks_one
    for _ in range(k - 1):
        cells = (cells << step) | lacks_one
    return cells


@inline
def winning_cells(marks: Word, directions: Words, k: int) -> Word:
    """On a board that fits in a word. The free cells in the result are those on which `marks` would win."""
    cells = ZERO
    for direction in range(len(directions)):
        starts, step = directions[direction, 0], directions[direction, 1]
        if directions[direction, 2]:
            before = directions[direction, 2] & (marks << step)
            after = directions[direction, 3] & (marks >> (step * unsigned(k)))
            starts &= ~(before | after)
        cells |= near_wins(marks, starts, step, k)
    return cells


def word_directions(board: Board) -> Words:
    """For a board of up to 64 cells, a row for each direction: `starts`, `step`, and the lines that a mark just
    before or just after them spoils, which are none where an overline wins."""
    rows = []
    for step, starts in board.directions:
        is_spoilt = not all(board.variant.overline_wins) and board.k > 1
        before, after = (starts & starts << step, starts & starts >> step) if is_spoilt else (0, 0)
        rows.append((starts, step, before, after))
    return np.array(rows, np.uint64).reshape(-1, 4)
