"""The rules, compiled, for any board.

Each row, column and diagonal is a track: one word a side, a bit a cell. A position is `marks[side, track]`, with X
as side 0. A move sets a bit in its four tracks, and every rule is decided by looking at those.
"""

import functools
from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import ONE, leading_zeros, lowest_bit, popcount, signed, unsigned
from mnk.kernels.jit import helper, inline
from mnk.rules.board import MAX_SIDE, Board
from mnk.rules.grid import DIRECTIONS
from mnk.rules.renju import FIVE
from mnk.support.arrays import Bytes, Indices, Word, Words

LONGEST = MAX_SIDE + 1  # as good as any K that fits nowhere


class Tracks(NamedTuple):
    k: int
    cols: int
    longest: tuple[int, int]  # [side]: the longest run that wins
    has_gravity: bool
    has_forbidden_cells: bool
    track: Indices  # [cell, direction]
    along: Bytes  # [cell, direction]: the cell's place in that track
    bit: Words  # [cell, direction]: its bit there; none in a track that is too short for a line
    cell: Indices  # [track, place]
    on_track: Words  # [track]: the bits that are cells


@functools.lru_cache(maxsize=64)
def tracks_of(board: Board) -> Tracks:
    row, col = np.divmod(np.arange(board.size), board.cols)
    across = np.stack((row, col, row - col + board.cols, row + col), axis=1)  # in the order of DIRECTIONS
    along = np.stack([row if down else col for down, _ in DIRECTIONS], axis=1)
    track = across * 4 + np.arange(4)
    has_lines = np.bincount(track.ravel())[track] >= board.k
    # A direction's tracks that are too short for a line share one word, which stays empty.
    names, track = np.unique(np.where(has_lines, track, np.arange(-4, 0)), return_inverse=True)
    bit = has_lines.astype(np.uint64) << along.astype(np.uint64)
    cell = np.zeros((len(names), MAX_SIDE), np.uint16)
    cell[track, along] = np.arange(board.size)[:, None]
    on_track = np.zeros(len(names), np.uint64)
    np.bitwise_or.at(on_track, track, bit)
    k, rule = min(board.k, LONGEST), board.variant
    x_longest, o_longest = (LONGEST if wins else k for wins in rule.overline_wins)
    traits = k, board.cols, (x_longest, o_longest), rule.has_gravity, rule.has_forbidden_cells
    return Tracks(*traits, track.astype(np.uint16), along.astype(np.uint8), bit, cell, on_track)


@inline
def flip(tracks: Tracks, marks: Words, side: int, cell: int) -> None:
    """Put a stone down, or take it back."""
    for direction in range(4):
        marks[unsigned(side), tracks.track[unsigned(cell), direction]] ^= tracks.bit[unsigned(cell), direction]


@inline
def _run(word: Word, place: int) -> tuple[int, int]:
    """The first place of the run of set bits around `place`, and the first place after it."""
    return place + 1 - leading_zeros(~(word << unsigned(63 - place))), place + lowest_bit(~(word >> unsigned(place)))


@inline
def run_length(word: Word, place: int) -> int:
    start, stop = _run(word, place)
    return stop - start


@inline
def wins(tracks: Tracks, marks: Words, side: int, cell: int) -> bool:
    """Whether a stone of `side` on `cell` wins, whether or not it is there yet."""
    found, longest, at = False, tracks.longest[1] if side else tracks.longest[0], unsigned(cell)
    for direction in range(4):
        word = marks[unsigned(side), tracks.track[at, direction]] | tracks.bit[at, direction]
        length = run_length(word, signed(tracks.along[at, direction]))
        found |= (tracks.k <= length) & (length <= longest)
    return found


@inline
def _free_ends(word: Word, free: Word, place: int) -> Word:
    start, stop = _run(word, place)
    return ((ONE << unsigned(start) >> ONE) | (ONE << unsigned(stop - 1) << ONE)) & free


@inline
def _fours(word: Word, free: Word, place: int) -> tuple[int, bool]:
    """How many fours the stone on `place` is in, and whether that is one straight four."""
    ends, makers = _free_ends(word, free, place), 0
    while ends:
        end = lowest_bit(ends)
        ends &= ends - ONE
        makers += run_length(word | (ONE << unsigned(end)), end) == FIVE
    is_straight = makers == 2 and run_length(word, place) == FIVE - 1
    return makers - is_straight, is_straight


@helper
def _is_foul(tracks: Tracks, marks: Words, cell: int) -> bool:
    """Renju's test, as mnk.rules.renju words it, for a move that makes no five."""
    fours = open_directions = 0
    for direction in range(4):
        track, place = tracks.track[cell, direction], signed(tracks.along[cell, direction])
        word = marks[0, track] | tracks.bit[cell, direction]
        if word:
            count = _fours(word, tracks.on_track[track] & ~marks[1, track], place)[0]
            fours += count + 2 * (run_length(word, place) > FIVE)
            open_directions |= (count == 0) << direction
    if fours > 1:
        return True
    flip(tracks, marks, 0, cell)
    threes = 0
    for is_checked in range(2):  # first the cheap count of what looks like a three
        threes = 0
        for direction in range(4):
            track = tracks.track[cell, direction]
            word, free = marks[0, track], tracks.on_track[track] & ~marks[1, track]
            ends = _free_ends(word, free, signed(tracks.along[cell, direction]))
            while ends and open_directions >> direction & 1:
                end = lowest_bit(ends)
                ends &= ends - ONE
                other = signed(tracks.cell[track, end])
                if _fours(word | (ONE << unsigned(end)), free, end)[1] and not (
                    is_checked and (wins(tracks, marks, 0, other) or _is_foul(tracks, marks, other))
                ):
                    threes += 1
                    break
        if threes < 2:
            break
    flip(tracks, marks, 0, cell)
    return threes > 1


@inline
def is_forbidden(tracks: Tracks, marks: Words, side: int, cell: int) -> bool:
    """Whether the rule bars `side` from the free `cell`."""
    if side or not tracks.has_forbidden_cells:
        return False
    crowded = 0  # a foul takes two stones near it in each of two directions, or four in one
    for direction in range(4):
        place = signed(tracks.along[cell, direction])
        near = marks[0, tracks.track[cell, direction]] >> unsigned(max(place - 4, 0))
        crowded += popcount(near & unsigned(0b1_1111_1111)) // 2
    return crowded > 1 and not wins(tracks, marks, 0, cell) and _is_foul(tracks, marks, signed(cell))
