"""Levels 0 to 2 on any board, one game at a time.

Each row, column and diagonal is a track: one word a side, a bit a cell. A move sets a bit in its four tracks. A table
look-up on the bits around it says whether it may have made a threat; only then is the track examined.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mnk.kernels.bits import ONE, lowest_bit, near_wins, popcount, signed
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import below, game_counter
from mnk.rules.board import DIRECTIONS, Board
from mnk.rules.games import COIN, DRAW, FIRST, LENGTH, MOVES, OUTCOME

TAKEN = 4  # a cell's flag; bits 0 and 1 say that it wins for the first and for the second mover
MAX_SPAN = 7  # a longer line is screened by a part of it, which keeps the table in the fastest cache


class Tracks(NamedTuple):
    k: int
    track: np.ndarray  # [cell, direction]
    bit: np.ndarray  # [cell, direction]: the cell's bit in that track
    turn: np.ndarray  # [cell, direction]: the rotation that centres the screened window on the cell
    cell: np.ndarray  # [track, bit number]
    starts: np.ndarray  # [track]: the bits at which a line begins
    promising: np.ndarray  # [window]
    marks: np.ndarray  # [side, track]; this and the rest are working space
    flags: np.ndarray
    free: np.ndarray
    threats: np.ndarray  # [side]: winning cells


@inline
def _is_promising(tracks: Tracks, word: Any, turn: Any) -> Any:
    rotated = word >> (turn & np.uint64(63)) | word << (-turn & np.uint64(63))
    return tracks.promising[rotated & np.uint64(len(tracks.promising) - 1)] & (popcount(word) + 1 >= tracks.k)


@inline
def _place(tracks: Tracks, side: int, cell: Any, known: int) -> int:
    """Mark `cell`, list the threats that this makes after the `known` ones, and return their new number."""
    marks, flags = tracks.marks[np.uint64(side)], tracks.flags
    flags[cell] = TAKEN
    found = 0
    for direction in range(4):
        track = tracks.track[cell, direction]
        marks[track] = word = marks[track] | tracks.bit[cell, direction]
        found |= _is_promising(tracks, word, np.uint64(tracks.turn[cell, direction])) << direction
    while found:
        track = tracks.track[cell, np.uint64(lowest_bit(found))]
        found &= found - 1
        gaps = near_wins(marks[track], tracks.starts[track], ONE, tracks.k)
        gaps &= ~(tracks.marks[0, track] | tracks.marks[1, track])
        while gaps:
            gap = tracks.cell[track, np.uint64(lowest_bit(gaps))]
            gaps &= gaps - ONE
            if not flags[gap] & 1 << side:
                flags[gap] |= 1 << side
                tracks.threats[np.uint64(side), np.uint64(known)] = gap
                known += 1
    return known


@inline
def _forget(threats: np.ndarray, known: int, cell: Any) -> int:
    for index in range(known):
        if threats[index] == cell:
            threats[index] = threats[known - 1]
    return known - 1


@inline
def _clear(tracks: Tracks) -> None:
    free, flags, first, second = tracks.free, tracks.flags, tracks.marks[0], tracks.marks[1]
    for cell in range(len(free)):
        free[cell], flags[cell] = cell, 0
    for track in range(len(first)):
        first[track] = second[track] = 0


@inline
def _draw_free(tracks: Tracks, counter: Any, listed: int) -> Any:
    """Take a random free cell off the list. Cells taken by other means leave it only when drawn."""
    while True:
        counter, index = below(counter, listed)
        listed -= 1
        cell = tracks.free[np.uint64(index)]
        tracks.free[np.uint64(index)] = tracks.free[np.uint64(listed)]
        if not tracks.flags[cell] & TAKEN:
            return counter, listed, cell


@inline
def first_mover(first: int, counter: Any, opening: int, number: int) -> int:
    return number & 1 if opening else signed(counter >> 63) if first == COIN else first


@inline
def write_end(ends: np.ndarray, log: np.ndarray, row: int, mover: int, outcome: int, length: int) -> None:
    ends[length, mover, outcome] += 1
    if len(log):
        log[row, FIRST], log[row, OUTCOME], log[row, LENGTH] = mover, outcome, length


@kernel
def _play(tracks: Tracks, opening: int, players: Any, start: int, stop: int, ends: np.ndarray, log: np.ndarray) -> None:
    key, first, level_a, level_b = players
    size = len(tracks.free)
    plies = size if len(log) or tracks.starts.any() else 0  # with no line to win, only the moves could differ
    for number in range(start, stop):
        counter = game_counter(np.uint64(number), key)
        mover = first_mover(first, counter, opening, number)
        level = level_b if mover else level_a
        _clear(tracks)
        listed, mine, theirs, outcome, length = size, 0, 0, DRAW, size
        for ply in range(plies):
            side = ply & 1
            if ply < opening:
                cell = np.uint16(log[number - start, MOVES + ply])
            elif mine and level:
                counter, index = below(counter, mine)
                cell = tracks.threats[side, index]
            elif theirs and level == 2:
                counter, index = below(counter, theirs)
                cell = tracks.threats[side ^ 1, index]
            else:
                counter, listed, cell = _draw_free(tracks, counter, listed)
            if len(log):
                log[number - start, MOVES + ply] = cell
            flags = tracks.flags[cell]
            if flags & 1 << side or tracks.k == 1:
                outcome, length = mover ^ side, ply + 1
                break
            if flags:
                theirs = _forget(tracks.threats[side ^ 1], theirs, cell)
            mine, theirs = theirs, _place(tracks, side, cell, mine)
            level ^= level_a ^ level_b
        write_end(ends, log, number - start, mover, outcome, length)


@kernel
def _draw_openings(tracks: Tracks, key: np.ndarray, first_pair: int, attempts: int, openings: np.ndarray) -> bool:
    for pair in range(len(openings)):
        counter = game_counter(np.uint64(first_pair + pair), key)
        ply = 0
        for _ in range(attempts):
            _clear(tracks)
            listed, ply, mine, theirs = len(tracks.free), 0, 0, 0
            while ply < openings.shape[1] and listed:
                counter, listed, cell = _draw_free(tracks, counter, listed)
                if not tracks.flags[cell] & 1 << (ply & 1):
                    openings[pair, ply] = cell
                    mine, theirs = theirs, _place(tracks, ply & 1, cell, mine)
                    ply += 1
            if ply == openings.shape[1]:
                break
        if ply < openings.shape[1]:
            return False
    return True


def _screen(span: int) -> np.ndarray:
    """For each window of 2 * span - 1 cells: does some run of `span` in it lack at most one?"""
    windows = np.arange(1 << 2 * span - 1)
    runs = [np.bitwise_count(windows >> shift & (1 << span) - 1) for shift in range(span)]
    return (np.max(runs, axis=0) >= span - 1).astype(np.uint8)


def _tracks(board: Board) -> Tracks:
    row, col = np.divmod(np.arange(board.size), board.cols)
    across = np.stack((row, col, row - col + board.cols, row + col), axis=1)  # in the order of DIRECTIONS
    along = np.stack([row if down else col for down, _ in DIRECTIONS], axis=1)
    track = across * 4 + np.arange(4)
    has_lines = np.bincount(track.ravel())[track] >= board.k
    # A direction's tracks that are too short for a line share one word, which stays empty.
    names, track = np.unique(np.where(has_lines, track, np.arange(-4, 0)), return_inverse=True)
    bit = has_lines.astype(np.uint64) << along.astype(np.uint64)
    cell = np.zeros((len(names), 64), np.uint16)
    cell[track, along] = np.arange(board.size)[:, None]
    on_track = np.zeros(len(names), np.uint64)
    np.bitwise_or.at(on_track, track, bit)
    starts = np.array([word & word >> board.k - 1 for word in on_track.tolist()], np.uint64)
    span = min(board.k, MAX_SPAN)
    return Tracks(
        board.k,
        track.astype(np.uint16),
        bit,
        ((along - span + 1) % 64).astype(np.uint8),
        cell,
        starts,
        _screen(span),
        np.zeros((2, len(names)), np.uint64),
        np.zeros(board.size, np.uint8),
        np.zeros(board.size, np.uint16),
        np.zeros((2, board.size), np.uint16),
    )


def player(board: Board, opening_moves: int) -> Callable[..., None]:
    """The kernel for `board`, called like the lockstep one. With an opening, `log` holds its moves."""
    return partial(_play, _tracks(board), opening_moves)


def opening_drawer(board: Board) -> Callable[..., bool]:
    """A function of (key, first pair, attempts, openings) that fills each row with random moves that win nothing.

    A cell that would win is passed over for the rest of that opening. The result is False if every attempt at some
    row ran out of cells.
    """
    return partial(_draw_openings, _tracks(board))
