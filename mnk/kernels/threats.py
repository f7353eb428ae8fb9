"""One game's stones, with the cells that would fill a line for each side: what the two scalar kernels share.

A table look-up on the bits around a move says whether it may have made a threat; only then is its track examined.
"""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import ONE, lowest_bit, near_wins, popcount, signed, unsigned
from mnk.kernels.jit import inline
from mnk.kernels.tracks import Tracks, tracks_of
from mnk.rules.board import Board
from mnk.rules.games import ALTERNATE, COIN, FIRST, LENGTH, OUTCOME
from mnk.support.arrays import Bytes, Counts, Indices, Log, Record, Records, Word, Words

TAKEN = 4  # a cell's flag; bits 0 and 1 say that it is listed as a threat of X and of O
MAX_SPAN = 7  # a longer line is screened by a part of it, which keeps the table in the fastest cache

# By direction, in one cache line: two fields of Tracks, and the rotation that centres the screened window on the cell.
SPOT = np.dtype({"names": ["bit", "track", "turn"], "formats": ["4u8", "4u2", "4u1"], "itemsize": 64}, align=True)
Players = tuple[Words, int, int, int]  # the key, the first mover, and the levels of A and of B


class Table(NamedTuple):
    tracks: Tracks
    spots: Records  # [cell]
    starts: Words  # [track]: the bits at which a line begins
    promising: Bytes  # [window]
    marks: Words  # [side, track]; this and the rest are working space
    flags: Bytes  # [cell]
    free: Indices
    threats: Indices  # [side]: cells


@inline
def place(table: Table, side: int, cell: Word, known: int) -> int:
    """Mark `cell`, list the threats that this makes after the `known` ones, and return their new number."""
    tracks, marks, flags = table.tracks, table.marks[unsigned(side)], table.flags
    spot: Record = table.spots[cell]
    flags[cell] = TAKEN
    found = 0
    for direction in range(4):
        track, turn = spot.track[direction], unsigned(spot.turn[direction])
        marks[track] = word = marks[track] | spot.bit[direction]
        rotated = (word >> (turn & unsigned(63))) | (word << (-turn & unsigned(63)))
        found |= table.promising[rotated & unsigned(len(table.promising) - 1)] << direction
    for direction in range(4 if tracks.k > MAX_SPAN else 0):
        found &= ~((popcount(marks[spot.track[direction]]) + 1 < tracks.k) << direction)
    while found:
        track = spot.track[unsigned(lowest_bit(found))]
        found &= found - 1
        gaps = near_wins(marks[track], table.starts[track], ONE, tracks.k)
        gaps &= ~(table.marks[0, track] | table.marks[1, track])
        while gaps:
            gap = tracks.cell[track, unsigned(lowest_bit(gaps))]
            gaps &= gaps - ONE
            if not flags[gap] & (1 << side):
                flags[gap] |= 1 << side
                table.threats[unsigned(side), unsigned(known)] = gap
                known += 1
    return known


@inline
def forget(threats: Indices, known: int, cell: Word) -> int:
    index = unsigned(0)
    while threats[index] != cell:
        index += ONE
    threats[index] = threats[unsigned(known - 1)]
    return known - 1


@inline
def clear(table: Table) -> None:
    free, flags, first, second = table.free, table.flags, table.marks[0], table.marks[1]
    for cell in range(len(free)):
        free[cell] = cell
    for cell in range(len(flags)):
        flags[cell] = 0
    for track in range(len(first)):
        first[track] = second[track] = 0


@inline
def _has_run(word: Word, length: int) -> bool:
    covered = 1
    while covered < length:
        step = min(covered, length - covered)
        word &= word >> unsigned(step)
        covered += step
    return word != 0


@inline
def first_alive(table: Table, start: int) -> int:
    """The first track from `start` on that has a line without marks of both sides; -1 if there is none."""
    for track in range(start, len(table.starts)):
        for side in range(2):
            if _has_run(table.tracks.on_track[track] & ~table.marks[side, track], table.tracks.k):
                return track
    return -1


@inline
def first_mover(first: int, counter: Word, number: int) -> int:
    return number & 1 if first == ALTERNATE else signed(counter >> 63) if first == COIN else first


@inline
def write_end(ends: Counts, log: Log, row: int, mover: int, outcome: int, length: int) -> None:
    ends[length, mover, outcome] += 1
    if len(log):
        log[row, FIRST], log[row, OUTCOME], log[row, LENGTH] = mover, outcome, length


def _screen(span: int) -> Bytes:
    """For each window of 2 * span - 1 cells: does some run of `span` in it lack at most one?"""
    windows = np.arange(1 << (2 * span - 1))
    runs = [np.bitwise_count((windows >> shift) & ((1 << span) - 1)) for shift in range(span)]
    return (np.max(runs, axis=0) >= span - 1).astype(np.uint8)


def new_table(board: Board) -> Table:
    tracks, span = tracks_of(board), min(board.k, MAX_SPAN)
    spots = np.zeros(board.size, SPOT)
    spots["bit"], spots["track"], spots["turn"] = tracks.bit, tracks.track, (tracks.along.astype(int) - span + 1) % 64
    return Table(
        tracks,
        spots,
        np.array([word & (word >> (tracks.k - 1)) for word in tracks.on_track.tolist()], np.uint64),
        _screen(span),
        np.zeros((2, len(tracks.on_track)), np.uint64),
        np.zeros(board.size, np.uint8),
        np.zeros(board.size, np.uint16),
        np.zeros((2, board.size), np.uint16),
    )
