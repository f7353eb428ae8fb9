"""Levels 0 to 2 under the free rule on any board, one game at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mnk.kernels.bits import unsigned
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import below, game_counter
from mnk.kernels.threats import (
    TAKEN,
    Players,
    Table,
    clear,
    first_alive,
    first_mover,
    forget,
    new_table,
    place,
    write_end,
)
from mnk.rules.board import Board
from mnk.rules.games import DRAW, LENGTH, MOVES
from mnk.support.arrays import Counts, Log, Word, Words

LOOK_PLIES = 32  # between looks at whether any line is left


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


@inline
def _play_game(table: Table, counter: Word, levels: tuple[int, int], moves: Log, opening: int, is_logged: bool) -> int:
    """The length of a game that its last mover wins, or 0 for a draw. `levels` are those of X and O."""
    size, level = len(table.free), levels[0]
    listed, mine, theirs, alive = size, 0, 0, 0
    clear(table)
    for ply in range(size):
        side = ply & 1
        if is_logged and ply < opening:
            cell = np.uint16(moves[ply])
        elif not mine | theirs:
            counter, listed, cell = _draw_free(table, counter, listed)
        elif mine and level:
            if not is_logged:
                return ply + 1
            counter, index = below(counter, mine)
            cell = table.threats[unsigned(side), unsigned(index)]
        elif theirs and level == 2:
            counter, index = below(counter, theirs)
            cell = table.threats[unsigned(side ^ 1), unsigned(index)]
        else:
            counter, listed, cell = _draw_free(table, counter, listed)
        if is_logged:
            moves[ply] = cell
        if table.flags[cell] or table.tracks.k == 1:
            if table.flags[cell] & (1 << side) or table.tracks.k == 1:
                return ply + 1
            theirs = forget(table.threats[unsigned(side ^ 1)], theirs, cell)
        mine, theirs = theirs, place(table, side, cell, mine)
        if not is_logged:  # then the moves that cannot change the result need not be made
            if theirs > 1 and level and not mine:
                return ply + 3
            if ply % LOOK_PLIES == LOOK_PLIES - 1:
                alive = first_alive(table, alive)
                if alive < 0:
                    break
        level ^= levels[0] ^ levels[1]
    return 0


@kernel
def _play(table: Table, players: Players, start: int, stop: int, ends: Counts, log: Log) -> None:
    key, first, level_a, level_b = players
    has_lines = table.starts.any()
    for number in range(start, stop):
        counter, row = game_counter(unsigned(number), key), log[number - start]
        mover = first_mover(first, counter, number)
        levels, length = (level_b, level_a) if mover else (level_a, level_b), 0
        if len(log):
            length = _play_game(table, counter, levels, row[MOVES:], row[LENGTH], True)
        elif has_lines:
            length = _play_game(table, counter, levels, row[MOVES:], 0, False)
        outcome = mover ^ ((length - 1) & 1) if length else DRAW
        write_end(ends, log, number - start, mover, outcome, length or len(table.free))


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
