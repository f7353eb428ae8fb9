"""Plain alpha-beta for any rule and board, on the same questions as mnk.solver.gravity.

It leaves out only moves that lose to a win or a fork at once, so it needs nothing of what the free rule promises.
"""

import numpy as np

from mnk.kernels.bits import ONE, leading_zeros, signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.rules.board import Board, State
from mnk.search.patterns import FORK
from mnk.search.shapes import (
    CELLS,
    MOVE_ROOM,
    code_of,
    first_with,
    hash_after,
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
from mnk.search.urgencies import DRAWN, FORCED, LOST, WON
from mnk.solver.goals import GoalSearch
from mnk.solver.scores import win_score
from mnk.solver.sharing import Threads, is_marked, set_mark
from mnk.support.arrays import Record, Records, Words

# An entry is the top of a hash, then six bits for the logarithm of the work it took, and a bit for the answer.
DATA, DATA_BITS = unsigned(127), unsigned(7)
MAX_ENTRIES = 1 << 23  # a slice of this search is over long before it could use more


@inline
def _take_best(shapes: Record, marks: Words, index: int, end: int) -> int:
    """Bring up the most eager of the moves from `index` on, if possible one that is not marked. Returns its cell."""
    best = index
    for other in range(index + 1, end):
        is_put_off = len(marks) > 0 and is_marked(marks, hash_after(shapes, shapes.moves[best] & (CELLS - 1)))
        if is_put_off or shapes.moves[other] > shapes.moves[best]:
            best = other
    shapes.moves[index], shapes.moves[best] = shapes.moves[best], shapes.moves[index]
    return signed(shapes.moves[index] & (CELLS - 1))


@helper
def _reaches(shapes: Record, table: Words, marks: Words, top: int, goal: int, width: int) -> tuple[bool, int]:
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
    key, slot = shapes.hash ^ (unsigned(goal * CELLS * 2 + width) << DATA_BITS), shapes.hash & unsigned(len(table) - 2)
    for way in range(2 if top else 0):
        entry = table[slot + unsigned(way)]
        if entry ^ key <= DATA:
            return entry & ONE != 0, cell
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
    tried_end = min(end, top + width) if goal > 0 else end
    for index in range(top, tried_end):
        # A move that is put off must still get its turn.
        cell = _take_best(shapes, marks if index > top and tried_end == end else marks[:0], index, end)
        if is_allowed(shapes, cell):
            play(shapes, cell)
            if len(marks):
                set_mark(marks, shapes.hash, True)
            is_reached = not _reaches(shapes, table, marks, end, 1 - goal, width)[0]
            if len(marks):
                set_mark(marks, shapes.hash, False)
            undo(shapes)
            if shapes.nodes >= shapes.limit:
                return False, cell
            if is_reached:
                break
    work = unsigned(64 - leading_zeros(unsigned(shapes.nodes - began))) << ONE
    way = unsigned(work < table[slot] & DATA & ~ONE)  # the first way keeps what took the most work
    table[slot + way] = (key & ~DATA) | work | unsigned(is_reached)
    return is_reached, cell


@kernel
def _ask(record: Records, table: Words, marks: Words, goal: int, width: int) -> tuple[bool, int]:
    return _reaches(record[0], table, marks, signed(0), goal, width)


class Negamax(GoalSearch):
    slice_nodes = 20_000

    def __init__(self, board: Board, megabytes: float, threads: Threads) -> None:
        super().__init__(threads)
        entries = min(1 << (int(megabytes * 2**20 / 8).bit_length() - 1), MAX_ENTRIES)
        self._board, self.table = board, np.zeros(entries, np.uint64)

    def _new_record(self) -> Records:
        return new_shapes(self._board)

    def _search(self, record: Records, state: State, goal: int, width: int | None) -> tuple[bool, int]:
        load(record, state)
        return _ask(record, self.table, self._threads.marks, goal, width or CELLS)
