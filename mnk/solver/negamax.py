"""Plain alpha-beta for any rule and board, on the same questions as mnk.solver.gravity.

It leaves out only moves that lose to a win or a fork at once, so it needs nothing of what the free rule promises.
"""

import numpy as np

from mnk.kernels.bits import signed, unsigned
from mnk.kernels.jit import helper, kernel
from mnk.rules.board import Board, State
from mnk.search.patterns import FORK
from mnk.search.shapes import (
    CELLS,
    DRAWN,
    FORCED,
    LOST,
    MOVE_ROOM,
    WON,
    code_of,
    first_with,
    is_allowed,
    list_defences,
    list_free,
    load,
    new_shapes,
    play,
    undo,
    urgency,
)
from mnk.search.threats import forks_decide
from mnk.support.arrays import Record, Records

ENTRY = np.dtype([("check", "u8"), ("work", "u4"), ("reaches", "u4")])
MAX_ENTRIES = 1 << 23  # a slice of this search is over long before it could use more


@helper
def _reaches(shapes: Record, table: Records, top: int, goal: int) -> tuple[bool, int]:
    verdict, cell = urgency(shapes)
    if verdict == WON or verdict == LOST or verdict == DRAWN:
        return verdict == WON or (verdict == DRAWN and goal == 0), cell
    side, has_forks = shapes.side, forks_decide(shapes) and verdict != FORCED
    if has_forks and shapes.counts[side, FORK]:
        return True, first_with(shapes, side, FORK)
    key, slot = shapes.hash ^ unsigned(goal), (shapes.hash >> 8) & unsigned(len(table) - 2)
    for way in range(2 if top else 0):
        if table[slot + unsigned(way)].check == key:
            return table[slot + unsigned(way)].reaches != 0, cell
    if top + 2 * CELLS > MOVE_ROOM:
        shapes.limit = 0  # too deep to go on, which ends the search as if its nodes had run out
        return False, cell
    shapes.moves[top], end = cell, top + 1
    if verdict != FORCED:
        end = list_defences(shapes, top) if has_forks and shapes.counts[side ^ 1, FORK] else list_free(shapes, top)
    can_win = 0
    for other in range(shapes.size):
        can_win |= code_of(shapes, side ^ 1 ^ goal, other)
    for index in range(top, end):
        cell = signed(shapes.moves[index])
        eagerness = (
            shapes.eagerness[code_of(shapes, side, cell), 0] + shapes.eagerness[code_of(shapes, side ^ 1, cell), 1]
        )
        shapes.moves[index] = eagerness * CELLS + cell
    if top and not can_win:  # no line is left for the side that needs one
        return goal == 0, cell
    began, is_reached = shapes.nodes, False
    for index in range(top, end):
        for other in range(index + 1, end):
            if shapes.moves[other] > shapes.moves[index]:
                shapes.moves[index], shapes.moves[other] = shapes.moves[other], shapes.moves[index]
        cell = signed(shapes.moves[index] & (CELLS - 1))
        if is_allowed(shapes, cell):
            play(shapes, cell)
            is_reached = not _reaches(shapes, table, end, 1 - goal)[0]
            undo(shapes)
            if shapes.nodes >= shapes.limit:
                return False, cell
            if is_reached:
                break
    work = min(shapes.nodes - began, 1 << 31)
    entry = table[slot + unsigned(work < table[slot].work)]  # the first way keeps what took the most work
    entry.check, entry.work, entry.reaches = key, work, is_reached
    return is_reached, cell


@kernel
def _ask(record: Records, table: Records, goal: int, nodes: int) -> tuple[bool, int]:
    record[0].limit = nodes
    return _reaches(record[0], table, signed(0), goal)


class Negamax:
    def __init__(self, board: Board, megabytes: float) -> None:
        entries = min(1 << (int(megabytes * 2**20 / ENTRY.itemsize).bit_length() - 1), MAX_ENTRIES)
        self._record, self._table, self.nodes = new_shapes(board), np.zeros(entries, ENTRY), 0

    def reaches(self, state: State, goal: int, nodes: int) -> tuple[bool | None, int]:
        load(self._record, state)
        is_reached, cell = _ask(self._record, self._table, goal, nodes)
        shapes = self._record[0]
        self.nodes += int(shapes["nodes"])
        return None if shapes["nodes"] >= shapes["limit"] else is_reached, cell
