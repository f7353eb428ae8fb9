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
from mnk.solver.scores import win_score
from mnk.support.arrays import Record, Records

ENTRY = np.dtype([("check", "u8"), ("work", "u4"), ("reaches", "u4")])
MAX_ENTRIES = 1 << 23  # a slice of this search is over long before it could use more


@helper
def _reaches(shapes: Record, table: Records, top: int, goal: int, width: int) -> tuple[bool, int]:
    """The side that needs a win tries only its first `width` moves."""
    verdict, cell = urgency(shapes)
    size, ply = shapes.size, shapes.ply
    if verdict == WON or verdict == LOST or verdict == DRAWN:
        score = win_score(size, ply) if verdict == WON else -win_score(size, ply + 1) if verdict == LOST else 0
        return score >= goal, cell
    if goal > win_score(size, ply + 2) or (top and goal <= -win_score(size, ply + 1)):
        return goal <= 0, cell
    side, has_forks = shapes.side, forks_decide(shapes) and verdict != FORCED
    if has_forks and shapes.counts[side, FORK]:
        return True, first_with(shapes, side, FORK)
    if has_forks and not shapes.has_forbidden_cells and goal > max(win_score(size, ply + 4), 0):
        return False, cell
    key, slot = shapes.hash ^ unsigned(goal * CELLS * 2 + width), (shapes.hash >> 8) & unsigned(len(table) - 2)
    for way in range(2 if top else 0):
        if table[slot + unsigned(way)].check == key:
            return table[slot + unsigned(way)].reaches != 0, cell
    if top + 2 * CELLS > MOVE_ROOM:
        shapes.limit = 0  # too deep to go on, which ends the search as if its nodes had run out
        return False, cell
    shapes.moves[top], end = cell, top + 1
    if verdict != FORCED:
        must_stop_forks = has_forks and shapes.counts[side ^ 1, FORK] and goal > -win_score(size, ply + 3)
        end = list_defences(shapes, top) if must_stop_forks else list_free(shapes, top)
    can_win = 0
    for other in range(shapes.size):
        can_win |= code_of(shapes, side if goal > 0 else side ^ 1, other)
    for index in range(top, end):
        cell = signed(shapes.moves[index])
        eagerness = (
            shapes.eagerness[code_of(shapes, side, cell), 0] + shapes.eagerness[code_of(shapes, side ^ 1, cell), 1]
        )
        shapes.moves[index] = eagerness * CELLS + cell
    if top and not can_win:  # no line is left for the side that needs one
        return goal <= 0, cell
    began, is_reached = shapes.nodes, False
    for index in range(top, min(end, top + width) if goal > 0 else end):
        for other in range(index + 1, end):
            if shapes.moves[other] > shapes.moves[index]:
                shapes.moves[index], shapes.moves[other] = shapes.moves[other], shapes.moves[index]
        cell = signed(shapes.moves[index] & (CELLS - 1))
        if is_allowed(shapes, cell):
            play(shapes, cell)
            is_reached = not _reaches(shapes, table, end, 1 - goal, width)[0]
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
def _ask(record: Records, table: Records, goal: int, nodes: int, width: int) -> tuple[bool, int]:
    record[0].limit = nodes
    return _reaches(record[0], table, signed(0), goal, width)


class Negamax:
    def __init__(self, board: Board, megabytes: float) -> None:
        entries = min(1 << (int(megabytes * 2**20 / ENTRY.itemsize).bit_length() - 1), MAX_ENTRIES)
        self._record, self.table, self.nodes = new_shapes(board), np.zeros(entries, ENTRY), 0

    def reaches(self, state: State, goal: int, nodes: int, width: int = CELLS) -> tuple[bool | None, int]:
        """With a smaller `width`, only a win for the side that needs one is a proof."""
        load(self._record, state)
        is_reached, cell = _ask(self._record, self.table, goal, nodes, width)
        shapes = self._record[0]
        self.nodes += int(shapes["nodes"])
        return None if shapes["nodes"] >= shapes["limit"] else is_reached, cell
