"""What threats decide before any search. Every conclusion here is exact, so the solver may rely on it.

A gap is a cell that completes a line. A fork is a move that makes two gaps.
"""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import signed
from mnk.kernels.jit import helper, inline
from mnk.kernels.tracks import is_forbidden, wins
from mnk.search.position import Position
from mnk.search.urgencies import DRAWN, FORCED, FREE, LOST, NARROWED, WON
from mnk.support.arrays import Bytes, Indices


class Notes(NamedTuple):
    partners: Indices  # [cell, 2 * (side is not the mover) + which]: up to two gaps that a move there would make
    allowed: Bytes  # [cell]: valid after NARROWED


def new_notes(position: Position) -> Notes:
    size = len(position.taken)
    return Notes(np.zeros((size, 4), np.int16), np.zeros(size, np.uint8))


@inline
def _free_ends(position: Position, line: int) -> tuple[int, int]:
    low = high = -1
    for cell in position.cells[line]:
        if not position.taken[cell]:
            high = signed(cell)
            low = high if low < 0 else low
    return low, high


@inline
def _note(partners: Indices, column: int, cell: int, gap: int) -> bool:
    """Note that `cell` makes `gap`; True if that shows it to be a fork."""
    if partners[cell, column] < 0 or partners[cell, column] == gap:
        partners[cell, column] = gap
        return False
    partners[cell, column + 1] = gap
    return True


@inline
def _allow_defences(notes: Notes) -> int:
    """Allow the moves that spoil every fork of the opponent, or force a reply. Returns their number."""
    partners, allowed = notes
    first = second = third = -1
    seen = False
    for cell in range(len(allowed)):
        if partners[cell, 3] >= 0:
            spoilers = (cell, signed(partners[cell, 2]), signed(partners[cell, 3]))
            if not seen:
                first, second, third = spoilers
            seen = True
            first = first if first == spoilers[0] or first == spoilers[1] or first == spoilers[2] else -1
            second = second if second == spoilers[0] or second == spoilers[1] or second == spoilers[2] else -1
            third = third if third == spoilers[0] or third == spoilers[1] or third == spoilers[2] else -1
    count = 0
    for cell in range(len(allowed)):
        allowed[cell] = (partners[cell, 0] >= 0) | (cell == first) | (cell == second) | (cell == third)
        count += allowed[cell]
    return count


@inline
def survey(position: Position, side: int, notes: Notes) -> tuple[int, int]:
    """Under the free rule: the verdict for `side` to move, and for WON, LOST and FORCED the cell to play."""
    mine, theirs, k = position.counts[side], position.counts[side ^ 1], position.k
    partners = notes.partners
    is_alive = is_noted = False
    gaps, gap, my_fork, their_fork = 0, -1, -1, -1
    for line in range(len(mine)):
        is_open = (mine[line] == 0) | (theirs[line] == 0)
        is_alive |= is_open
        count = mine[line] + theirs[line]
        if not (is_open & (count + 2 >= k)):
            continue
        low, high = _free_ends(position, line)
        if low == high:
            if theirs[line] == 0:
                return WON, low
            gaps, gap = gaps + (low != gap), low
            continue
        if not is_noted:
            partners[:] = -1
            is_noted = True
        for column in (0, 2):
            if (mine[line] if column else theirs[line]) == 0:
                forks_low, forks_high = _note(partners, column, low, high), _note(partners, column, high, low)
                if forks_low or forks_high:
                    fork = low if forks_low else high
                    my_fork, their_fork = (my_fork, fork) if column else (fork, their_fork)
    if gaps:
        return LOST if gaps > 1 else FORCED, gap
    if my_fork >= 0:
        return WON, my_fork
    if their_fork >= 0:
        return NARROWED if _allow_defences(notes) else LOST, their_fork
    return FREE if is_alive else DRAWN, -1


@inline
def is_legal(position: Position, side: int, cell: int) -> bool:
    under, tracks = cell + position.tracks.cols, position.tracks
    if position.taken[cell] or (tracks.has_gravity and under < len(position.taken) and not position.taken[under]):
        return False
    return not is_forbidden(tracks, position.marks, side ^ position.starter, cell)


@helper
def _survey_by_rule(position: Position, side: int, allowed: Bytes) -> tuple[int, int]:
    """Forks prove nothing under the other rules, so this looks one move ahead, and narrows to the legal moves."""
    legal, gaps, gap = 0, 0, -1
    for cell in range(len(allowed)):
        allowed[cell] = is_legal(position, side, cell)
        legal += allowed[cell]
    for line in range(position.counts.shape[1]):
        for owner in range(2):
            if position.counts[owner, line] + 1 == position.k and not position.counts[owner ^ 1, line]:
                cell = _free_ends(position, line)[0]
                if allowed[cell] and wins(position.tracks, position.marks, owner ^ position.starter, cell):
                    if owner == side:
                        return WON, cell
                    gaps, gap = gaps + (cell != gap), cell
    if gaps:
        return LOST if gaps > 1 else FORCED, gap
    return NARROWED if legal else DRAWN, -1


@inline
def survey_any_rule(position: Position, side: int, notes: Notes) -> tuple[int, int]:
    return survey(position, side, notes) if position.is_free else _survey_by_rule(position, side, notes.allowed)
