"""Wins by an unbroken chain of threats. Every reply that could matter is tried, so a win found here is proved.

The attacker plays fours and open threes. Against a four there is one reply; against a three, the moves that spoil
every fork, and the defender's own fours. Gravity breaks that reasoning, and is not searched here.
"""

import numpy as np

from mnk.kernels.bits import signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.search.patterns import FORK, FOUR_AND_THREE, MAKES_FOUR, MAKES_THREE, THREATS, TWO_THREES, WINS
from mnk.search.shapes import (
    CELLS,
    MOVE_ROOM,
    code_of,
    first_with,
    hash_after,
    is_allowed,
    list_defences,
    list_free,
    list_threats,
    play,
    threat_of,
    undo,
    urgency,
)
from mnk.search.urgencies import DRAWN, FORCED, LOST, WON
from mnk.search.weights import BIT, CENTRE
from mnk.support.arrays import Record, Records

SETTLED = 1 << 28  # as a proof number: it cannot be done
# With so few cells left, Renju may leave X no legal move at all, which draws where a fork would have won.
RENJU_ENDING = 12
PROOF = np.dtype([("check", "u8"), ("to_win", "i4"), ("to_lose", "i4")])  # how much work is left, for the mover


@inline
def forks_decide(shapes: Record) -> bool:
    return not (shapes.has_gravity or (shapes.has_forbidden_cells and shapes.size - shapes.ply <= RENJU_ENDING))


@inline
def closeness(shapes: Record, cell: int, other: int) -> int:
    return shapes.closeness[unsigned(CENTRE + shapes.spot[unsigned(cell)] - shapes.spot[unsigned(other)])]


@inline
def count_fours(shapes: Record, side: int) -> int:
    return shapes.counts[side, MAKES_FOUR] + shapes.counts[side, FOUR_AND_THREE] + shapes.counts[side, FORK]


@helper
def win_by_fours(shapes: Record, top: int, last: int, fours: int) -> int:
    """The plies in which the side to move wins with up to `fours` fours, each near the `last`; 0 if none is found."""
    side = shapes.side
    if shapes.counts[side ^ 1, WINS]:  # the block made a four, which must be blocked by a four in turn
        shapes.moves[top] = first_with(shapes, side ^ 1, WINS)
        is_four = threat_of(shapes, side, shapes.moves[top]) >= MAKES_FOUR
        end, last = top + (is_four and shapes.counts[side ^ 1, WINS] == 1), -1
    elif shapes.counts[side, FORK]:
        return 3
    else:
        end = list_threats(shapes, top, MAKES_FOUR, THREATS)
    for index in range(top, end if fours and shapes.nodes < shapes.limit else top):
        cell, plies = signed(shapes.moves[index]), 0
        if (last >= 0 and not closeness(shapes, cell, last)) or not is_allowed(shapes, cell):
            continue
        play(shapes, cell)
        verdict, block = urgency(shapes)
        if verdict == LOST:
            plies = 3
        elif verdict == FORCED and count_fours(shapes, side):
            play(shapes, block)
            plies = win_by_fours(shapes, end, cell, fours - 1)
            plies += 2 * (plies > 0)
            undo(shapes)
        undo(shapes)
        if plies:
            return plies
    return 0


@inline
def _entry(table: Records, key: int) -> Record:
    return table[(key >> 8) & unsigned(len(table) - 1)]


@inline
def _numbers(shapes: Record, table: Records, cell: int, is_attacking: bool) -> tuple[int, int]:
    """Those of the position after `cell`, for the side that is then to move. Promising attacks start low."""
    key = hash_after(shapes, cell)
    entry = _entry(table, key)
    if entry.check == key ^ shapes.salt:
        return signed(entry.to_win), signed(entry.to_lose)
    if not is_attacking:
        return 1, 2
    threat = threat_of(shapes, shapes.side, cell)
    if threat == TWO_THREES or threat >= FOUR_AND_THREE:
        return 1, 1
    return 1, max(12 - shapes.eagerness[code_of(shapes, shapes.side, cell), 0] // BIT, 3)


@inline
def _list_moves(shapes: Record, top: int, is_attacking: bool, is_root: bool) -> tuple[int, int]:
    """The verdict if there is one, and the end of the moves. A defender that is not threatened has WON."""
    verdict, cell = urgency(shapes)
    side, shapes.moves[top] = shapes.side, cell
    if verdict == DRAWN or not forks_decide(shapes) or top + 3 * CELLS > MOVE_ROOM:
        return LOST if is_attacking else WON, top
    if verdict == WON or verdict == LOST or verdict == FORCED:
        return verdict, top + 1
    if shapes.counts[side, FORK]:
        shapes.moves[top] = first_with(shapes, side, FORK)
        return WON, top + 1
    if shapes.counts[side ^ 1, FORK]:
        return verdict, list_defences(shapes, top)
    if is_attacking:
        return verdict, list_threats(shapes, top, MAKES_THREE, THREATS)
    return (verdict, list_free(shapes, top)) if is_root else (WON, top)


@helper
def _prove(
    shapes: Record, table: Records, attacker: int, top: int, win_limit: int, lose_limit: int
) -> tuple[int, int, int]:
    """Depth-first proof-number search (Nagai 2002) until a number reaches its limit. Returns both, and a cell."""
    is_attacking = shapes.side == attacker
    verdict, listed = _list_moves(shapes, top, is_attacking, top == 0)
    to_win, to_lose, best = (0, SETTLED, signed(shapes.moves[top])) if verdict == WON else (SETTLED, 0, -1)
    end = top
    for index in range(top, top if verdict == WON or verdict == LOST else listed):
        cell = signed(shapes.moves[index])
        if is_allowed(shapes, cell):  # three items a move: it, and its two numbers, which the table may forget
            shapes.moves[end], end = cell, end + 1
    count = end - top
    for index in range(top, end):
        numbers = _numbers(shapes, table, signed(shapes.moves[index]), is_attacking)
        shapes.moves[index + count], shapes.moves[index + 2 * count] = numbers
    while count:
        to_win, second, hardest, unsettled, chosen = SETTLED, SETTLED, 0, 0, top
        for index in range(top, end):
            child_to_win, child_to_lose = shapes.moves[index + count], shapes.moves[index + 2 * count]
            hardest, unsettled = max(hardest, child_to_win), unsettled + (child_to_win > 0)
            second = min(second, max(to_win, child_to_lose))
            if child_to_lose < to_win:
                to_win, chosen = signed(child_to_lose), index
        # Not the sum, which would count a position that several orders of moves reach many times over.
        to_lose, best = min(hardest + max(unsettled - 1, 0), SETTLED), signed(shapes.moves[chosen])
        if to_win >= win_limit or to_lose >= lose_limit or shapes.nodes >= shapes.limit:
            break
        play(shapes, best)
        limits = lose_limit - unsettled + 1, min(win_limit, second + second // 4 + 2)
        numbers = _prove(shapes, table, attacker, end + 2 * count, limits[0], limits[1])[:2]
        shapes.moves[chosen + count], shapes.moves[chosen + 2 * count] = numbers
        undo(shapes)
    if top:
        entry = _entry(table, shapes.hash)
        entry.check, entry.to_win, entry.to_lose = shapes.hash ^ shapes.salt, to_win, to_lose
    return to_win, to_lose, best


@inline
def winning_cell(shapes: Record, table: Records) -> int:
    """The first move of a win by threats for the side to move, or -1 if none is found within the limit."""
    to_win, _, best = _prove(shapes, table, shapes.side, signed(0), signed(SETTLED), signed(SETTLED))
    return -1 if to_win else best


@kernel
def prove(record: Records, table: Records, attacker: int, nodes: int) -> tuple[int, int]:
    """1 if `attacker` wins by threats, -1 if it does not, or 0 if `nodes` were too few; and the mover's best cell.

    A defender that is to move gets every legal move. A later call with the same table and salt goes on from here.
    """
    shapes = record[0]
    shapes.limit = shapes.nodes + nodes
    to_win, to_lose, best = _prove(shapes, table, attacker, signed(0), signed(SETTLED), signed(SETTLED))
    result = 1 if not to_win else -1 if not to_lose else 0
    return result if shapes.side == attacker else -result, best
