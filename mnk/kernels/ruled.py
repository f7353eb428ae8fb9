"""Levels 0 to 2 under any rule, one game at a time.

A cell that fills a line is only a candidate here: the rule is asked, at each move, whether it is legal and wins.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mnk.kernels.bits import signed, unsigned
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import below, game_counter
from mnk.kernels.threats import TAKEN, Players, Table, clear, first_mover, forget, new_table, place, write_end
from mnk.kernels.tracks import is_forbidden, wins
from mnk.rules.board import Board
from mnk.rules.games import DRAW, LENGTH, MOVES
from mnk.support.arrays import Counts, Log, Word, Words


@inline
def _begin(table: Table) -> int:
    """Empty the board, and return the length of `free`. With gravity that lists the lowest free cell of each column."""
    clear(table)
    if not table.tracks.has_gravity:
        return len(table.free)
    for col in range(table.tracks.cols):
        table.free[col] = len(table.free) - table.tracks.cols + col
    return table.tracks.cols


@inline
def _is_legal(table: Table, side: int, cell: int) -> bool:
    under = cell + table.tracks.cols
    if table.tracks.has_gravity:
        return under >= len(table.flags) or table.flags[under] == TAKEN
    return not is_forbidden(table.tracks, table.marks, side, cell)


@inline
def _draw_threat(table: Table, counter: Word, side: int, owner: int, known: int) -> tuple[Word, int]:
    """A random one of `owner`'s threats that would win and that `side` may play, or -1."""
    chosen, found = -1, 0
    for index in range(known):
        cell = signed(table.threats[owner, index])
        if wins(table.tracks, table.marks, owner, cell) and _is_legal(table, side, cell):
            found += 1
            counter, rank = below(counter, found)
            chosen = chosen if rank else cell
    return counter, chosen


@inline
def _draw_legal(table: Table, counter: Word, side: int, listed: int, may_win: bool) -> tuple[Word, int, int]:
    """A random legal cell, or -1, and the new length of `free`, whose stale entries are renewed only when drawn."""
    free, tracks, untried = table.free, table.tracks, listed
    while untried:
        counter, index = below(counter, untried)
        cell = signed(free[index])
        while tracks.has_gravity and table.flags[cell] == TAKEN and cell >= tracks.cols:
            free[index] = cell = cell - tracks.cols
        is_taken = table.flags[cell] == TAKEN
        if not is_taken and _is_legal(table, side, cell) and (may_win or not wins(tracks, table.marks, side, cell)):
            return counter, listed, cell
        untried -= 1
        free[index], free[untried] = free[untried], cell
        if is_taken:
            listed -= 1
            free[untried] = free[listed]
    return counter, listed, -1


@kernel
def _play(table: Table, players: Players, start: int, stop: int, ends: Counts, log: Log) -> None:
    key, first, level_a, level_b = players
    for number in range(start, stop):
        counter = game_counter(unsigned(number), key)
        mover = first_mover(first, counter, number)
        opening = log[number - start, LENGTH] if len(log) else 0
        listed, mine, theirs, outcome, length = _begin(table), 0, 0, DRAW, 0
        while outcome == DRAW:
            side = length & 1
            level = level_b if mover ^ side else level_a
            cell = signed(log[number - start, MOVES + length]) if length < opening else -1
            for owner in (side, side ^ 1):
                if cell < 0 and level > (owner ^ side):
                    counter, cell = _draw_threat(table, counter, side, owner, mine if owner == side else theirs)
            if cell < 0:
                counter, listed, cell = _draw_legal(table, counter, side, listed, True)
                if cell < 0:
                    break
            if len(log):
                log[number - start, MOVES + length] = cell
            length += 1
            flags = table.flags[cell]
            if (flags & (1 << side) or table.tracks.k == 1) and wins(table.tracks, table.marks, side, cell):
                outcome = mover ^ side
            if flags & (1 << side):
                mine = forget(table.threats[side], mine, cell)
            if flags & (2 >> side):
                theirs = forget(table.threats[side ^ 1], theirs, cell)
            mine, theirs = theirs, place(table, side, np.uint16(cell), mine)
        write_end(ends, log, number - start, mover, outcome, length)


@kernel
def _draw_openings(table: Table, key: Words, first_pair: int, attempts: int, openings: Log) -> bool:
    moves = openings.shape[1]
    for pair in range(len(openings)):
        counter, cell = game_counter(unsigned(first_pair + pair), key), -1
        for _ in range(attempts):
            listed = _begin(table)
            for ply in range(moves + 1):  # the one more shows that a legal move is left
                counter, listed, cell = _draw_legal(table, counter, ply & 1, listed, ply == moves)
                if cell < 0 or ply == moves:
                    break
                openings[pair, ply] = cell
                place(table, ply & 1, np.uint16(cell), 0)
            if cell >= 0:
                break
        if cell < 0:
            return False
    return True


def player(board: Board) -> Callable[..., None]:
    """As in mnk.kernels.scalar."""
    return partial(_play, new_table(board))


def opening_drawer(board: Board) -> Callable[..., bool]:
    return partial(_draw_openings, new_table(board))
