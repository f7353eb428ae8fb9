"""Steps on boards that fit in a word, several times faster than `boards.py`, and with the same results.

A position is two words, laid out as in mnk.rules.grid: `words[0]` has the stones of the side to move, and `words[1]`
the other side's. The loops over boards have no branches, so that the compiler takes several boards at once.
This code only notices that something is wrong. `boards.py` is then asked what.
"""

import functools
from typing import TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from mnk.kernels.bits import ONE, ZERO, Ir, popcount, unsigned
from mnk.kernels.boards import CHUNK, Outputs, new_stones, random_at
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import game_counter
from mnk.rules.board import Board
from mnk.rules.grid import DIRECTIONS
from mnk.support.arrays import Counts, Flags, Numbers, Planes, Word, Words

LONGEST_LINE = 8  # three shifts find it, each doubling the run
Line: TypeAlias = tuple[Word, Word, Word, Word]  # the cells at which one starts in a direction, and the shifts
Rules: TypeAlias = tuple[Word, Word, Word, tuple[Line, ...]]  # all cells, those that need no support, columns, lines


@functools.lru_cache(maxsize=64)
def rules_of(board: Board) -> Words | None:
    """`Rules` as an array, which a kernel takes soonest. None if the board or its rule is beyond this code."""
    if board.size > 64 or board.cols == 64 or board.k > LONGEST_LINE or not all(board.variant.overline_wins):
        return None
    growths = [min(max(board.k - length, 0), length) for length in (1, 2, 4)]
    lines = [(starts, *(step * growth % 64 for growth in growths)) for step, starts in board.directions]
    lines += [(0, 0, 0, 0)] * (len(DIRECTIONS) - len(lines))
    return np.array([(board.everywhere, board.start().allowed, board.cols, 0), *lines], np.uint64)


@inline
def _line_in(table: Words, row: int) -> Line:
    return table[row, 0], table[row, 1], table[row, 2], table[row, 3]


@inline
def _rules_in(table: Words) -> Rules:
    lines = _line_in(table, 1), _line_in(table, 2), _line_in(table, 3), _line_in(table, 4)
    return table[0, 0], table[0, 1], table[0, 2], lines


def _chunks(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
    """For the arguments (bytes, start, length): loops over their chunks, with the offset and the address of each."""
    number, data = ir.IntType(64), context.make_array(signature.args[0])(context, builder, values[0]).data
    with cgutils.for_range_slice(builder, number(0), values[2], number(CHUNK)) as (offset, _):
        address = builder.gep(data, [builder.add(values[1], offset)])
        yield offset, builder.bitcast(address, ir.VectorType(ir.IntType(8), CHUNK).as_pointer())


@intrinsic
def _read_bits(typing: Ir, source: Ir, start: Ir, length: Ir) -> Ir:
    """A bit for each byte, in whole chunks."""

    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> Ir:
        word = cgutils.alloca_once_value(builder, ir.IntType(64)(0))
        for offset, chunk in _chunks(context, builder, signature, values):
            flags = builder.trunc(builder.load(chunk, align=1), ir.VectorType(ir.IntType(1), CHUNK))
            bits = builder.zext(builder.bitcast(flags, ir.IntType(CHUNK)), ir.IntType(64))
            builder.store(builder.or_(builder.load(word), builder.shl(bits, offset)), word)
        return builder.load(word)

    return types.uint64(source, types.int64, types.int64), emit


@intrinsic
def _write_bits(typing: Ir, target: Ir, start: Ir, length: Ir, word: Ir) -> Ir:
    """A byte for each bit, in whole chunks."""

    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> None:
        for offset, chunk in _chunks(context, builder, signature, values):
            bits = builder.trunc(builder.lshr(values[3], offset), ir.IntType(CHUNK))
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), CHUNK))
            builder.store(builder.zext(flags, ir.VectorType(ir.IntType(8), CHUNK)), chunk, align=1)

    return types.void(target, types.int64, types.int64, types.uint64), emit


@inline
def _runs(marks: Word, line: Line) -> Word:
    marks &= marks >> line[1]
    marks &= marks >> line[2]
    return marks & (marks >> line[3]) & line[0]


@inline
def _has_line(rules: Rules, marks: Word) -> bool:
    lines = rules[3]
    return (_runs(marks, lines[0]) | _runs(marks, lines[1]) | _runs(marks, lines[2]) | _runs(marks, lines[3])) != 0


@inline
def _supported(rules: Rules, taken: Word) -> Word:
    return rules[1] | (taken >> rules[2])


@inline
def _legal(rules: Rules, taken: Word) -> Word:
    return _supported(rules, taken) & ~taken


@kernel
def _pack(table: Words, stones: Planes, words: Words) -> bool:
    rules = _rules_in(table)
    size, flaws = popcount(rules[0]), ZERO
    for row in range(words.shape[1]):
        words[0, row] = _read_bits(stones, 2 * row * size, size) & rules[0]
        words[1, row] = _read_bits(stones, (2 * row + 1) * size, size) & rules[0]
    for row in range(words.shape[1]):
        mine, theirs = words[0, row], words[1, row]
        flaws |= (mine & theirs) | ((mine | theirs) & ~_supported(rules, mine | theirs))
        flaws |= unsigned(popcount(theirs) - popcount(mine)) >> ONE
        flaws |= unsigned(_has_line(rules, mine) | _has_line(rules, theirs))
    return flaws == 0


def words_of(board: Board, rules: Words, stones: Planes) -> Words | None:
    """None unless every position is possible and has no winner."""
    padded, words = new_stones(board, len(stones)), np.empty((2, len(stones)), np.uint64)
    padded.reshape(stones.shape)[:] = stones
    return words if stones.view(np.uint8).max(initial=0) <= 1 and _pack(rules, padded, words) else None


@inline
def _play(rules: Rules, words: Words, cells: Counts, reward: Numbers, done: Flags) -> bool:
    illegal = ZERO
    for row in range(len(cells)):
        cell, legal = unsigned(cells[row]), _legal(rules, words[0, row] | words[1, row])
        illegal |= (cell >> unsigned(6)) | (~(legal >> (cell & unsigned(63))) & ONE)
    if illegal:
        return False
    for row in range(len(cells)):
        mine, theirs = words[0, row] | (ONE << unsigned(cells[row])), words[1, row]
        words[0, row], words[1, row], has_won = theirs, mine, _has_line(rules, mine)
        reward[row], done[row] = has_won, has_won | ((mine | theirs) == rules[0])
    return True


@inline
def _restart(size: int, words: Words, numbers: Counts, done: Flags, final: Planes) -> None:
    for row in range(len(done)):
        ended = ZERO - unsigned(done[row])
        _write_bits(final, 2 * row * size, size, words[0, row] & ended)
        _write_bits(final, (2 * row + 1) * size, size, words[1, row] & ended)
    for row in range(len(done)):
        kept = unsigned(done[row]) - ONE
        words[0, row], words[1, row] = words[0, row] & kept, words[1, row] & kept
        numbers[row] += len(done) * done[row]


@kernel
def step(table: Words, key: Words, words: Words, numbers: Counts, cells: Counts, outputs: Outputs) -> bool:
    """As `boards.step_all`, but games that end stay so if there is no room in `final`. False if a move is illegal."""
    stones, legal, random, final, reward, done = outputs
    rules = _rules_in(table)
    size, restarts = popcount(rules[0]), len(final) > 0
    if not _play(rules, words, cells, reward, done):
        return False
    if restarts:
        _restart(size, words, numbers, done, final)
    for row in range(len(cells)):
        mine, theirs, is_in_play = words[0, row], words[1, row], restarts | (not done[row])
        _write_bits(stones, 2 * row * size, size, mine)
        _write_bits(stones, (2 * row + 1) * size, size, theirs)
        _write_bits(legal, row * size, size, _legal(rules, mine | theirs) * unsigned(is_in_play))
    for row in range(len(cells)):
        counter, ply = game_counter(unsigned(numbers[row]), key), popcount(words[0, row] | words[1, row])
        random[row] = random_at(counter, ply)
    return True
