"""Compiled games in which one side or both play perfectly, and the other plays a level."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mnk.kernels.bits import nth_bit, popcount, signed
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import below, game_counter
from mnk.kernels.threats import Players, first_mover, write_end
from mnk.rules.board import Board
from mnk.rules.games import DRAW, LENGTH, MOVES, PERFECT_LEVEL
from mnk.solver.tablebase import Tablebase, best_moves, legal_cells, tablebase
from mnk.support.arrays import Counts, Log


@inline
def _candidates(table: Tablebase, level: int, mine: int, theirs: int) -> int:
    if level == PERFECT_LEVEL:
        return best_moves(table, mine, theirs, level < 0)  # False, but a constant would be compiled apart
    free = legal_cells(table.full, table.fall, mine | theirs)
    wins, blocks = table.gaps[mine] & free, table.gaps[theirs] & free
    return wins if wins and level else blocks if blocks and level == 2 else free


@kernel
def _play(table: Tablebase, players: Players, start: int, stop: int, ends: Counts, log: Log) -> None:
    key, first, level_a, level_b = players
    size = popcount(table.full)
    for number in range(start, stop):
        counter = game_counter(np.uint64(number), key)
        mover = first_mover(first, counter, number)
        opening = log[number - start, LENGTH] if len(log) else 0
        mine, theirs, outcome, length = 0, 0, DRAW, size
        for ply in range(size):
            if ply < opening:
                cell = signed(log[number - start, MOVES + ply])
            else:
                moves = _candidates(table, level_b if mover ^ (ply & 1) else level_a, mine, theirs)
                counter, index = below(counter, popcount(moves))
                cell = nth_bit(moves, index)
            if len(log):
                log[number - start, MOVES + ply] = cell
            if (table.gaps[mine] >> cell) & 1:
                outcome, length = mover ^ (ply & 1), ply + 1
                break
            mine, theirs = theirs, mine | (1 << cell)
        write_end(ends, log, number - start, mover, outcome, length)


def player(board: Board) -> Callable[..., None]:
    """The kernel for `board`, called like the scalar one."""
    return partial(_play, tablebase(board))
