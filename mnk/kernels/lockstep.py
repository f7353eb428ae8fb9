"""Levels 0 to 2 on small boards, `LANES` games at a time, with no branch for any one game.

The boards are sliced: a row of lanes holds one cell of every game, so one AND or OR acts on all the games. Game `i`
takes bit `i % 64` of the random words of stream `i // 64`, at places that depend on no other game.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import ONE, ZERO, lowest_bit, signed
from mnk.kernels.jit import inline, kernel
from mnk.kernels.lanes import (
    LANES,
    WORDS,
    Vector,
    all_lanes,
    any_lane,
    count_lanes,
    load,
    new_rows,
    store,
    word,
    word_numbers,
)
from mnk.kernels.lottery import Lottery, draw, new_lottery
from mnk.kernels.stream import GAMMA, game_counter
from mnk.kernels.threats import Players
from mnk.rules.board import Board
from mnk.rules.games import ALTERNATE, COIN, DRAW, FIRST, LENGTH, MOVES, OUTCOME, A, B
from mnk.support.arrays import Counts, Log, Words

_ODD_GAMES = np.uint64(0xAAAA_AAAA_AAAA_AAAA)
_PLY_GAP = np.uint64((int(GAMMA) << 16) % 2**64)  # random words set aside for each move


class Slices(NamedTuple):
    k: int
    fall: int  # with gravity, the distance from a cell to the one under it; else 0
    lines: Counts  # [line]: its first cell, and the distance between its cells
    free: Words  # [cell]: it may be played; this and the rest are working space
    marks: Words  # [side, cell]
    wins: Words  # [side, cell]: the cell would complete a line, if it is free
    lottery: Lottery


@inline
def _clear(slices: Slices) -> None:
    for cell in range(len(slices.free)):
        store(slices.free, cell, all_lanes(not slices.fall or cell + slices.fall >= len(slices.free)))
        for side in range(2):
            store(slices.marks[side], cell, all_lanes(False))
            store(slices.wins[side], cell, all_lanes(slices.k == 1))


@inline
def _list_candidates(slices: Slices, side: int, takes_wins: Vector, blocks: Vector) -> None:
    free, mine, theirs = slices.free, slices.wins[side], slices.wins[side ^ 1]
    can_win = can_block = all_lanes(False)
    for cell in range(len(free)):
        can_win |= load(free, cell) & load(mine, cell)
        can_block |= load(free, cell) & load(theirs, cell)
    winning = can_win & takes_wins
    blocking = can_block & blocks & ~winning
    for cell in range(len(free)):
        wanted = (load(mine, cell) & winning) | (load(theirs, cell) & blocking) | ~(winning | blocking)
        store(slices.lottery.tree, cell, load(free, cell) & wanted)


@inline
def _place(slices: Slices, side: int) -> Vector:
    """Mark the chosen cells, and return the lanes in which they win."""
    marks, wins, won = slices.marks[side], slices.wins[side], all_lanes(False)
    for cell in range(len(slices.free)):
        chosen = load(slices.lottery.tree, cell)
        won |= chosen & load(wins, cell)
        store(slices.free, cell, load(slices.free, cell) ^ chosen)
        store(marks, cell, load(marks, cell) | chosen)
    for cell in range(slices.fall, len(slices.free) if slices.fall else 0):
        store(slices.free, cell - slices.fall, load(slices.free, cell - slices.fall) | load(slices.lottery.tree, cell))
    return won


@inline
def _find_wins(slices: Slices, side: int) -> None:
    marks, wins = slices.marks[side], slices.wins[side]
    for line in range(len(slices.lines)):
        cell, step = slices.lines[line, 0], slices.lines[line, 1]
        first, last = cell, cell + step * (slices.k - 1)
        lacks_none, lacks_one = load(marks, cell), all_lanes(True)
        while cell != last:
            cell += step
            lacks_one = (lacks_one & load(marks, cell)) | lacks_none
            lacks_none &= load(marks, cell)
        while cell >= first:
            store(wins, cell, load(wins, cell) | lacks_one)
            cell -= step


@inline
def _lanes_in_range(scratch: Words, start: int, stop: int) -> Vector:
    for number in range(WORDS):
        low, high = max(start - 64 * number, 0), min(stop - 64 * number, 64)
        scratch[0, number] = ~ZERO >> np.uint64(64 - high + low) << np.uint64(low) if low < high else ZERO
    return load(scratch, 0)


@inline
def _write_moves(slices: Slices, log: Log, top: int, ply: int, playing: Vector, won: Vector, b_first: Vector) -> None:
    """`top` is the row of `log` that lane 0 stands for."""
    for number in range(WORDS):
        active, winners, starters = word(playing, number), word(won, number), word(b_first, number)
        for cell in range(len(slices.free)):
            movers = slices.lottery.tree[cell, number] & active
            while movers:
                lane = lowest_bit(movers)
                movers &= movers - ONE
                row, first = top + 64 * number + lane, signed((starters >> lane) & ONE)
                log[row, FIRST], log[row, LENGTH], log[row, MOVES + ply] = first, ply + 1, cell
                log[row, OUTCOME] = first ^ (ply & 1) if (winners >> lane) & ONE else DRAW


@kernel
def _play(slices: Slices, players: Players, start: int, stop: int, ends: Counts, log: Log) -> None:
    key, first, level_a, level_b = players
    size = len(slices.free)
    for base in range(start & -64, stop, LANES):
        counter = game_counter(word_numbers() + (base >> 6), key)
        b_first = counter if first == COIN else all_lanes(first == B) | (_ODD_GAMES if first == ALTERNATE else ZERO)
        playing = _lanes_in_range(slices.free, start - base, stop - base)
        _clear(slices)
        for ply in range(size):
            side = ply & 1
            b_moves = ~b_first if side else b_first
            takes_wins = (b_moves & all_lanes(level_b > 0)) | (~b_moves & all_lanes(level_a > 0))
            blocks = (b_moves & all_lanes(level_b > 1)) | (~b_moves & all_lanes(level_a > 1))
            _list_candidates(slices, side, takes_wins, blocks)
            draw(slices.lottery, counter, playing)
            counter += _PLY_GAP
            won = _place(slices, side) & playing
            if len(log):
                _write_moves(slices, log, base - start, ply, playing, won, b_first)
            ends[ply + 1, A, side] += count_lanes(won & ~b_first)
            ends[ply + 1, B, side ^ 1] += count_lanes(won & b_first)
            playing ^= won
            if not any_lane(playing):
                break
            if ply // 2 + 2 >= slices.k and ply + 1 < size:
                _find_wins(slices, side)
        ends[size, A, DRAW] += count_lanes(playing & ~b_first)
        ends[size, B, DRAW] += count_lanes(playing & b_first)


def suits(board: Board) -> bool:
    """Whether it knows the rule, and was measured faster: each move costs it a pass over every cell and line."""
    if not all(board.variant.overline_wins):
        return False
    return board.size <= 160 or (board.size <= 400 and (board.k <= 2 or 2 * len(board.lines) < board.size))


def player(board: Board) -> Callable[..., None]:
    """The kernel for `board`, to be called with (players, start, stop, ends, log)."""
    numbered = [sorted(map(board.number, line)) for line in board.lines if board.k > 1]
    lines = np.array([(line[0], line[1] - line[0]) for line in numbered], np.int64).reshape(-1, 2)
    rows = new_rows(board.size), new_rows(2, board.size), new_rows(2, board.size)
    return partial(
        _play, Slices(board.k, board.cols * board.variant.has_gravity, lines, *rows, new_lottery(board.size))
    )
