"""Levels 0 to 2 under the free rule on any board, one game at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mnk.kernels.bits import unsigned
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import below, game_counter
from mnk.kernels.threats import TAKEN, Players, Table, clear, first_mover, forget, new_table, place, write_end
from mnk.rules.board import Board
from mnk.rules.games import DRAW, LENGTH, MOVES
from mnk.support.arrays import Counts, Log, Word, Words


@inline
def _draw_free(table: Table, counter: Word, listed: int) -> tuple[Word, int, Word]:
    """Take a random free cell off the list. Cells taken by other means leave it only when drawn."""
    while True:
        counter, index = below(counter, listed)
        listed -= 1
        cell = table.free[unsigned(index)]
        table.free[unsigned(index)] = table.free[unsigned(listed)]
        if not table.flags[cell] & TAKEN:
            return counter, listed, cell


@kernel
def _play(table: Table, players: Players, start: int, stop: int, ends: Counts, log: Log) -> None:
    key, first, level_a, level_b = players
    size = len(table.free)
    plies = size if len(log) or table.starts.any() else 0  # with no line to win, only the moves could differ
    for number in range(start, stop):
        counter = game_counter(unsigned(number), key)
        mover = first_mover(first, counter, number)
        level = level_b if mover else level_a
        opening = log[number - start, LENGTH] if len(log) else 0
        clear(table)
        listed, mine, theirs, outcome, length = size, 0, 0, DRAW, size
        for ply in range(plies):
            side = ply & 1
            if ply < opening:
                cell = np.uint16(log[number - start, MOVES + ply])
            elif mine and level:
                counter, index = below(counter, mine)
                cell = table.threats[side, index]
            elif theirs and level == 2:
                counter, index = below(counter, theirs)
                cell = table.threats[side ^ 1, index]
            else:
                counter, listed, cell = _draw_free(table, counter, listed)
            if len(log):
                log[number - start, MOVES + ply] = cell
            flags = table.flags[cell]
            if flags & (1 << side) or table.tracks.k == 1:
                outcome, length = mover ^ side, ply + 1
                break
            if flags:
                theirs = forget(table.threats[side ^ 1], theirs, cell)
            mine, theirs = theirs, place(table, side, cell, mine)
            level ^= level_a ^ level_b
        write_end(ends, log, number - start, mover, outcome, length)


@kernel
def _draw_openings(table: Table, key: Words, first_pair: int, attempts: int, openings: Log) -> bool:
    for pair in range(len(openings)):
        counter = game_counter(unsigned(first_pair + pair), key)
        ply = 0
        for _ in range(attempts):
            clear(table)
            listed, ply, mine, theirs = len(table.free), 0, 0, 0
            while ply < openings.shape[1] and listed:
                counter, listed, cell = _draw_free(table, counter, listed)
                if not table.flags[cell] & (1 << (ply & 1)):
                    openings[pair, ply] = cell
                    mine, theirs = theirs, place(table, ply & 1, cell, mine)
                    ply += 1
            if ply == openings.shape[1]:
                break
        if ply < openings.shape[1]:
            return False
    return True


def player(board: Board) -> Callable[..., None]:
    """The kernel for `board`, called like the lockstep one. Moves that are in `log` already are an opening."""
    return partial(_play, new_table(board))


def opening_drawer(board: Board) -> Callable[..., bool]:
    """A function of (key, first pair, attempts, openings) that fills each row with random moves that win nothing.

    A cell that would win is passed over for the rest of that opening. The result is False if every attempt at some
    row ran out of cells.
    """
    return partial(_draw_openings, new_table(board))
