"""Many boards at once, under any rule: reset, step, observe. The environment and the batched referee stand on it."""

from typing import NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from mnk.kernels.bits import ONE, Ir, lowest_bit, near_wins, popcount, signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.kernels.stream import GAMMA, game_counter, mix
from mnk.kernels.tracks import Tracks, flip, is_forbidden, tracks_of, wins
from mnk.rules.board import Board
from mnk.rules.games import DRAW, LENGTH, MOVES, OUTCOME
from mnk.rules.view import View
from mnk.support.arrays import Counts, Flags, Floats, Log, Numbers, Planes, Word, Words

PLAYING, WON, DRAWN = range(3)  # after a move; WON is for the side that made it
LEGAL = 2  # the plane after X's and O's
CHUNK = 16  # bytes that are copied at once; every array that is copied to or from has that much to spare


Outputs: TypeAlias = tuple[Planes, Flags, Floats, Planes, Numbers, Flags]  # a view, final stones, reward and done


class Boards(NamedTuple):
    tracks: Tracks
    key: Words
    marks: Words  # [board, side, track]
    planes: Planes  # [board, plane, cell]; one more board at the end stays empty
    plies: Counts  # [board], as are the rest
    last: Counts  # the cell of the last move, or -1
    counters: Words  # where each game's random stream begins


@intrinsic
def _copy(typing: Ir, target: Ir, target_start: Ir, source: Ir, source_start: Ir, length: Ir) -> Ir:
    """Copy at least `length` bytes, in whole chunks: for a few bytes, a call of memcpy costs more than the copy."""

    def emit(context: Ir, builder: Ir, signature: Ir, values: Ir) -> None:
        chunk, number = ir.VectorType(ir.IntType(8), CHUNK).as_pointer(), ir.IntType(64)
        to, fro = (
            builder.gep(context.make_array(signature.args[i])(context, builder, values[i]).data, [values[i + 1]])
            for i in (0, 2)
        )
        with cgutils.for_range_slice(builder, number(0), values[4], number(CHUNK)) as (offset, _):
            loaded = builder.load(builder.bitcast(builder.gep(fro, [offset]), chunk), align=1)
            builder.store(loaded, builder.bitcast(builder.gep(to, [offset]), chunk), align=1)

    return types.void(target, types.int64, source, types.int64, types.int64), emit


@inline
def _reset(boards: Boards, row: int, number: int) -> None:
    board_bytes, marks = boards.planes.strides[0], boards.marks[unsigned(row)]
    _copy(boards.planes, row * board_bytes, boards.planes, len(boards.plies) * board_bytes, board_bytes)
    for track in range(marks.shape[1]):
        marks[0, track] = marks[1, track] = 0
    boards.plies[row], boards.last[row] = 0, -1
    boards.counters[row] = game_counter(unsigned(number), boards.key)


@helper
def list_legal(tracks: Tracks, marks: Words, planes: Planes, side: int) -> bool:
    """For a rule that forbids cells. Returns whether a legal one is left."""
    is_left = False
    for cell in range(len(tracks.track)):
        is_legal = not (planes[0, cell] or planes[1, cell] or is_forbidden(tracks, marks, side, cell))
        planes[LEGAL, cell] = is_legal
        is_left |= is_legal
    return is_left


@inline
def _step(boards: Boards, row: int, cell: int) -> int:
    tracks, at = boards.tracks, unsigned(row)
    marks, planes, side = boards.marks[at], boards.planes[at], boards.plies[at] & 1
    has_won = wins(tracks, marks, side, cell)
    flip(tracks, marks, side, cell)
    planes[unsigned(side), unsigned(cell)], planes[LEGAL, unsigned(cell)] = 1, 0
    boards.plies[at] += 1
    boards.last[at] = cell
    is_left = boards.plies[at] < len(tracks.track)
    if tracks.has_gravity:
        planes[LEGAL, unsigned(cell - tracks.cols if cell >= tracks.cols else cell)] = cell >= tracks.cols
    elif tracks.has_forbidden_cells:
        is_left = list_legal(tracks, marks, planes, side ^ 1)
    return WON if has_won else PLAYING if is_left else DRAWN


@inline
def random_at(counter: Word, ply: int) -> float:
    return signed(mix(counter + GAMMA * unsigned(ply + 1)) >> 11) * 2.0**-53


@inline
def _random(boards: Boards, row: int) -> float:
    return random_at(boards.counters[unsigned(row)], boards.plies[unsigned(row)])


@inline
def _copy_stones(boards: Boards, row: int, target: Planes, place: int) -> None:
    size, side, plane = len(boards.tracks.track), boards.plies[unsigned(row)] & 1, boards.planes.shape[2]
    _copy(target, 2 * place * size, boards.planes, (3 * row + side) * plane, size)
    _copy(target, (2 * place + 1) * size, boards.planes, (3 * row + 1 - side) * plane, size)


@inline
def _observe(boards: Boards, row: int, stones: Planes, legal: Flags, random: Floats, place: int) -> None:
    size = len(boards.tracks.track)
    _copy_stones(boards, row, stones, place)
    _copy(legal, place * size, boards.planes, (3 * row + LEGAL) * boards.planes.shape[2], size)
    random[unsigned(place)] = _random(boards, row)


@inline
def _is_legal(boards: Boards, row: int, cell: int) -> bool:
    return unsigned(cell) < unsigned(len(boards.tracks.track)) and boards.planes[row, LEGAL, unsigned(cell)] != 0


@kernel
def reset(boards: Boards, rows: Counts, numbers: Counts) -> None:
    """Begin the games with these numbers."""
    for place in range(len(rows)):
        _reset(boards, rows[place], numbers[place])


@kernel
def _step_rows(boards: Boards, rows: Counts, cells: Counts, results: Counts) -> None:
    for place in range(len(rows)):
        results[place] = _step(boards, rows[place], cells[place])


@kernel
def step_and_log(boards: Boards, rows: Counts, cells: Counts, side: int, log: Log) -> int:
    """Make `side`'s moves, where they are not negative, and write them down. The rows of the games that go on are
    moved to the front of `rows`, and their number is returned."""
    going_on = 0
    for place in range(len(cells)):
        row, cell = rows[place], cells[place]
        if cell >= 0:
            ply = boards.plies[unsigned(row)]
            result = _step(boards, row, cell)
            game = log[unsigned(row)]
            game[unsigned(MOVES + ply)], game[LENGTH], game[OUTCOME] = cell, ply + 1, side if result == WON else DRAW
            rows[unsigned(going_on)] = row
            going_on += result == PLAYING
    return going_on


@kernel
def first_illegal(boards: Boards, cells: Counts) -> int:
    """Of one move for every board; -1 if all are legal."""
    for row in range(len(cells)):
        if not _is_legal(boards, row, cells[row]):
            return row
    return -1


@kernel
def _observe_rows(boards: Boards, rows: Counts, stones: Planes, legal: Flags, random: Floats) -> None:
    for place in range(len(rows)):
        _observe(boards, rows[place], stones, legal, random, place)


@kernel
def step_all(boards: Boards, cells: Counts, numbers: Counts, outputs: Outputs) -> int:
    """`step`, `reset` and `observe` for every board in one call. Returns a board whose move is illegal, and
    then changes nothing, or else -1."""
    stones, legal, random, final, reward, done = outputs
    row = first_illegal(boards, cells)
    if row >= 0:
        return row
    for row in range(len(cells)):
        result = _step(boards, row, cells[row])
        reward[row], done[row] = result == WON, result != PLAYING
    for row in range(len(cells)):  # apart, so that the chunks are not read just after single bytes were written
        if done[row]:
            _copy_stones(boards, row, final, row)
            numbers[row] += len(cells)
            _reset(boards, row, numbers[row])
        _observe(boards, row, stones, legal, random, row)
    return -1


@inline
def _list_wins(tracks: Tracks, marks: Words, side: int, legal: Planes, cells: Counts) -> int:
    """Fill `cells` with the legal ones on which `side` would win, and return their number."""
    count = 0
    for track in range(len(tracks.on_track)):
        word, room = marks[unsigned(side), track], tracks.on_track[track]
        if popcount(word) + 1 >= tracks.k:
            gaps = near_wins(word, room & (room >> unsigned(tracks.k - 1)), ONE, tracks.k) & ~word
            while gaps:
                cell = tracks.cell[track, unsigned(lowest_bit(gaps))]
                gaps &= gaps - ONE
                is_new = legal[cell] != 0 and wins(tracks, marks, side, cell)
                for index in range(count):
                    is_new &= cells[index] != cell
                cells[unsigned(count)] = cell
                count += is_new
    return count


@kernel
def _choose_rows(boards: Boards, rows: Counts, level: int, spare: Counts, cells: Counts) -> None:
    for place in range(len(rows)):
        row = unsigned(rows[place])
        legal, ply, count = boards.planes[row, LEGAL], boards.plies[row], 0
        for rank in range(level):  # wins, and then blocks
            if not count and (ply + rank) // 2 + 1 >= boards.tracks.k:
                count = _list_wins(boards.tracks, boards.marks[row], (ply + rank) & 1, legal, spare)
        for cell in range(0 if count else len(boards.tracks.track)):
            spare[unsigned(count)] = cell
            count += legal[cell]
        cells[place] = spare[unsigned(_random(boards, row) * count)]


def new_boards(board: Board, count: int, key: Words) -> Boards:
    """Each must be reset before its first move."""
    tracks = tracks_of(board)
    planes = np.zeros((count + 1, 3, -(-board.size // CHUNK) * CHUNK), np.int8)
    planes[count, LEGAL, [board.numbers[move] for move in board.start().legal_moves]] = 1
    marks = np.zeros((count, 2, len(tracks.on_track)), np.uint64)
    plies, last = np.zeros((2, count), np.int64)
    return Boards(tracks, key, marks, planes, plies, last, np.zeros(count, np.uint64))


def new_stones(board: Board, count: int) -> Planes:
    """An observation to fill, with room behind it for the last chunk."""
    return np.ndarray((count, 2, board.rows, board.cols), np.int8, np.empty(2 * count * board.size + CHUNK, np.int8))


def new_view(board: Board, count: int) -> View:
    legal = np.ndarray((count, board.size), np.bool_, np.empty(count * board.size + CHUNK, np.int8))
    return View(new_stones(board, count), legal, np.empty(count))


def observe(board: Board, boards: Boards, rows: Counts) -> View:
    view = new_view(board, len(rows))
    _observe_rows(boards, rows, *view)
    return view


def step(boards: Boards, rows: Counts, cells: Counts) -> Counts:
    """Make legal moves. Each result is PLAYING, WON or DRAWN."""
    results = np.empty(len(rows), np.int64)
    _step_rows(boards, rows, cells, results)
    return results


def choose_by_level(boards: Boards, rows: Counts, level: int) -> Counts:
    """The moves of ai0, ai1 or ai2."""
    cells = np.empty(len(rows), np.int64)
    _choose_rows(boards, rows, level, np.empty(len(boards.tracks.track) + 1, np.int64), cells)
    return cells
