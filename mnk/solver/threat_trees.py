"""Spells out a win by threats as the tree of a proof, and works out its zones on the way. For the free rule only.

Zones are one number for each cell: the least i for which the cell is in Zi. docs/proofs.md has the rules.
"""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import ONE, ZERO, lowest_bit, popcount, signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.rules.board import Board
from mnk.rules.symmetry import SYMMETRIES
from mnk.rules.win_trees import END, PASS, STANDS_IN, WINDOW
from mnk.search.patterns import WINS
from mnk.search.shapes import first_with, pass_turn, play, undo
from mnk.search.threats import winning_cell
from mnk.support.arrays import Bytes, Counts, Indices, Record, Records

MOST_WORDS = 1 << 25
WORDS, FINISHED, SALT = range(3)  # in `Sheet.progress`
SEEN = np.dtype([("check", "u8"), ("number", "i8")])


class Sheet(NamedTuple):
    """Where a tree is written. Its arrays take memory only as they are filled."""

    words: Indices
    zones: Bytes  # [depth, cell]
    unanswered: Bytes  # [depth, cell]
    seen: Records  # by hash: the finished positions of this tree
    finished_zones: Bytes  # [number % WINDOW, cell]
    progress: Counts


def new_sheet(board: Board) -> Sheet:
    zones, unanswered = np.zeros((2, board.size + 2, board.size), np.uint8)
    words, seen = np.zeros(MOST_WORDS, np.int32), np.zeros(WINDOW, SEEN)
    return Sheet(words, zones, unanswered, seen, np.zeros((WINDOW, board.size), np.uint8), np.zeros(3, np.int64))


@inline
def _write(sheet: Sheet, word: int) -> None:
    sheet.words[min(sheet.progress[WORDS], MOST_WORDS - 1)] = word
    sheet.progress[WORDS] += 1


@inline
def _zones_of_last_move(shapes: Record, zones: Bytes, cell: int) -> None:
    """The side to move fills a line on `cell`."""
    k, winners, losers = shapes.k, shapes.marks[shapes.side], shapes.marks[shapes.side ^ 1]
    zones[:] = k
    for direction in range(4):
        winners[shapes.track[cell, direction]] ^= shapes.bit[cell, direction]
    for track in range(shapes.tracks):
        if losers[track]:
            room = shapes.on_track[track] & ~winners[track]
            starts, has_stone = room, losers[track]
            for step in range(1, k):
                starts &= room >> unsigned(step)
                has_stone |= losers[track] >> unsigned(step)
            starts &= has_stone
            while starts:
                lacking = ((~ZERO >> unsigned(64 - k)) << unsigned(lowest_bit(starts))) & ~losers[track]
                starts &= starts - ONE
                order = popcount(lacking)
                while lacking:
                    free = shapes.cell[track, unsigned(lowest_bit(lacking))]
                    zones[free] = min(zones[free], order)
                    lacking &= lacking - ONE
    for direction in range(4):
        winners[shapes.track[cell, direction]] ^= shapes.bit[cell, direction]
    zones[cell] = 1


@inline
def _refer_back(shapes: Record, sheet: Sheet, zones: Bytes) -> bool:
    entry = sheet.seen[shapes.hash & unsigned(WINDOW - 1)]
    back = sheet.progress[FINISHED] - entry.number
    if entry.check != shapes.hash + unsigned(sheet.progress[SALT]) or back > WINDOW:
        return False
    _write(sheet, -back * SYMMETRIES)
    earlier = sheet.finished_zones[entry.number % WINDOW]
    for cell in range(len(zones)):
        zones[cell] = earlier[cell]
    return True


@inline
def _note_finished(shapes: Record, sheet: Sheet, zones: Bytes) -> None:
    entry = sheet.seen[shapes.hash & unsigned(WINDOW - 1)]
    entry.check, entry.number = shapes.hash + unsigned(sheet.progress[SALT]), sheet.progress[FINISHED]
    kept = sheet.finished_zones[entry.number % WINDOW]
    for cell in range(len(zones)):
        kept[cell] = zones[cell]
    sheet.progress[FINISHED] += 1


@helper
def _spell(shapes: Record, table: Records, sheet: Sheet, depth: int) -> bool:
    """Write the tree of the side to move.

    False if no win is found within the limit, and then the position is not restored.
    """
    zones, after, unanswered = sheet.zones[depth], sheet.zones[depth + 1], sheet.unanswered[depth]
    if shapes.counts[shapes.side, WINS]:
        cell = first_with(shapes, shapes.side, WINS)
        _write(sheet, cell)
        _zones_of_last_move(shapes, zones, cell)
        return True
    if _refer_back(shapes, sheet, zones):
        return True
    cell = winning_cell(shapes, table)
    if cell < 0 or sheet.progress[WORDS] >= MOST_WORDS:
        return False
    _write(sheet, cell)
    play(shapes, cell)

    _write(sheet, PASS | STANDS_IN)
    pass_turn(shapes)
    if not _spell(shapes, table, sheet, depth + 1):
        return False
    pass_turn(shapes)
    for reply in range(len(zones)):
        unanswered[reply] = after[reply] == 1
        zones[reply] = after[reply] - (after[reply] > 1)
    for reply in range(len(zones)):
        if unanswered[reply] and not shapes.is_taken[reply]:
            _write(sheet, reply)
            play(shapes, reply)
            if not _spell(shapes, table, sheet, depth + 1):
                return False
            undo(shapes)
            for other in range(len(zones)):
                zones[other] = min(zones[other], after[other])
    _write(sheet, END)

    undo(shapes)
    zones[cell] = 1
    _note_finished(shapes, sheet, zones)
    return True


@kernel
def spell_win(record: Records, table: Records, sheet: Sheet, after_pass: bool, nodes: int, more_nodes: int) -> int:
    """Look `nodes` far for a win by threats, and allow `more_nodes` to spell it out. Returns its words, or 0."""
    shapes = record[0]
    if after_pass:
        pass_turn(shapes)
    shapes.limit = nodes
    if winning_cell(shapes, table) < 0:
        return 0
    shapes.limit += more_nodes
    sheet.progress[WORDS], sheet.progress[FINISHED] = 0, 0
    sheet.progress[SALT] += 1
    is_whole = _spell(shapes, table, sheet, signed(0)) and sheet.progress[WORDS] < MOST_WORDS
    return sheet.progress[WORDS] if is_whole else 0
