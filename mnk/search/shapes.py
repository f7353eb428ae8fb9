"""A position that knows every free cell's patterns, which each move updates and its undoing restores.

It is one NumPy record with room for the largest board, so compiled code passes one pointer, and pages that a small
board never touches take no memory.
"""

import numpy as np

from mnk.kernels.bits import ONE, ZERO, lowest_bit, near_wins, signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.kernels.stream import GAMMA, mix
from mnk.kernels.tracks import Tracks, flip, is_forbidden, run_length, tracks_of
from mnk.rules.board import MAX_SIDE, Board, State
from mnk.search.patterns import FORK, FOUR, MAKES_FOUR, THREATS, WINS, classify, threat_table
from mnk.search.urgencies import DRAWN, FORCED, FREE, LOST, WON
from mnk.search.weights import CLOSENESS, closeness_table, eagerness_table, weights_for, worth_table
from mnk.support.arrays import Indices, Planes, Record, Records, Word

CELLS, TRACKS, CODES = MAX_SIDE**2, 6 * MAX_SIDE + 2, 1 << 16
MAX_TABLED_REACH = 5  # a longer one would need a table of more than 2 ** 22 windows, and is classified afresh
MOVE_ROOM = 1 << 20  # for the move lists of all the plies of a search

SHAPES = np.dtype(
    [
        *((name, "i8") for name in ("k", "cols", "size", "reach", "words", "tracks")),
        *((name, "i8") for name in ("side", "ply", "changes", "nodes", "limit")),
        *((name, "?") for name in ("has_gravity", "has_forbidden_cells")),
        ("hash", "u8"),
        ("salt", "u8"),  # keeps the table entries of one search from the next
        ("longest", "i8", (2,)),
        ("sums", "i8", (2,)),  # [side]: of `worth` over the free cells
        ("counts", "i8", (2, THREATS)),
        ("sets", "u8", (CELLS // 64, 2, THREATS)),  # the free cells by their threat; that of QUIET is not kept
        ("drops", "i8", (MAX_SIDE,)),  # [column]: with gravity, its lowest free cell; negative when it is full
        ("marks", "u8", (2, TRACKS)),
        ("is_taken", "u1", (CELLS,)),
        ("codes", "u4", (CELLS,)),  # X's in the low half
        ("played", "i8", (CELLS + 2, 4)),  # [ply + 2]: the cell, and `changes` and `sums` before it
        ("changed", "u4", (CELLS * 4 * MAX_SIDE, 2)),  # a stack of cells with their former codes
        ("moves", "i4", (MOVE_ROOM,)),
        ("track", "u2", (CELLS, 4)),  # these five as in Tracks
        ("along", "u1", (CELLS, 4)),
        ("bit", "u8", (CELLS, 4)),
        ("cell", "u2", (TRACKS, MAX_SIDE)),
        ("on_track", "u8", (TRACKS,)),
        ("windows", "u1", (1 << (4 * MAX_TABLED_REACH + 2),)),  # both sides' patterns, inverted; filled as they are met
        ("threat", "u1", (2, CODES)),
        ("worth", "i8", (CODES,)),  # this and the rest as in mnk.search.weights
        ("eagerness", "i2", (CODES, 2)),
        ("threat_worth", "i8", (2, THREATS)),
        ("spot", "i2", (CELLS,)),
        ("closeness", "u1", (4 * CELLS,)),
        ("near_worth", "i8", (2, CLOSENESS)),
    ],
    align=True,
)


@inline
def _tracks(shapes: Record) -> Tracks:
    traits = (
        shapes.k,
        shapes.cols,
        (shapes.longest[0], shapes.longest[1]),
        shapes.has_gravity,
        shapes.has_forbidden_cells,
    )
    return Tracks(*traits, shapes.track, shapes.along, shapes.bit, shapes.cell, shapes.on_track)


@inline
def code_of(shapes: Record, side: int, cell: int) -> int:
    return unsigned((shapes.codes[unsigned(cell)] >> (16 * side)) & 0xFFFF)


@inline
def threat_of(shapes: Record, side: int, cell: int) -> int:
    return shapes.threat[unsigned(side), code_of(shapes, side, cell)]


@inline
def _recode(shapes: Record, cell: int, codes: int) -> None:
    at, bit = unsigned(cell), ONE << unsigned(cell & 63)
    for side in range(2):
        old, new = threat_of(shapes, side, cell), shapes.threat[side, unsigned((codes >> (16 * side)) & 0xFFFF)]
        if old != new:
            shapes.sets[at >> 6, side, old] ^= bit
            shapes.sets[at >> 6, side, new] ^= bit
            shapes.counts[side, old] -= 1
            shapes.counts[side, new] += 1
    shapes.codes[at] = codes


@inline
def _change(shapes: Record, cell: int, codes: int) -> None:
    top = unsigned(shapes.changes)
    shapes.changed[top, 0], shapes.changed[top, 1] = cell, shapes.codes[unsigned(cell)]
    shapes.changes += 1
    shapes.sums[0] += shapes.worth[unsigned(codes & 0xFFFF)] - shapes.worth[code_of(shapes, 0, cell)]
    shapes.sums[1] += shapes.worth[unsigned(codes >> 16)] - shapes.worth[code_of(shapes, 1, cell)]
    _recode(shapes, cell, codes)


@helper
def _classify_both(shapes: Record, track: int, place: int) -> int:
    x, o, room, k = shapes.marks[0, track], shapes.marks[1, track], shapes.on_track[track], shapes.k
    of_x = classify(x, room & ~o, place, k, shapes.longest[0] == k, shapes.has_forbidden_cells)
    return of_x | (classify(o, room & ~x, place, k, shapes.longest[1] == k, False) << 4)


@inline
def _refresh(shapes: Record, track: Word, direction: int, places: Word) -> None:
    """Bring one direction's patterns up to date for the free cells among `places`."""
    x, o, on_track, reach = shapes.marks[0, track], shapes.marks[1, track], shapes.on_track[track], shapes.reach
    places &= on_track & ~(x | o)
    width = unsigned(2 * reach + 1)
    while places:
        place = lowest_bit(places)
        places &= places - ONE
        if reach <= MAX_TABLED_REACH:  # off the track, a window has the marks of both sides
            up, down, inside = unsigned(max(reach - place, 0)), unsigned(max(place - reach, 0)), (ONE << width) - ONE
            not_x, not_o = (((on_track & ~x) >> down) << up) & inside, (((on_track & ~o) >> down) << up) & inside
            window = not_x | (not_o << width)
            if not shapes.windows[window]:
                shapes.windows[window] = 255 - _classify_both(shapes, signed(track), place)
            both = 255 - shapes.windows[window]
        else:
            both = _classify_both(shapes, signed(track), place)
        cell = signed(shapes.cell[track, unsigned(place)])
        old = shapes.codes[unsigned(cell)]
        new = (old & ~(0xF000F << (4 * direction))) | (((both & 15) | ((both >> 4) << 16)) << (4 * direction))
        if new != old:
            _change(shapes, cell, new)


@inline
def pass_turn(shapes: Record) -> None:
    shapes.side ^= 1
    shapes.hash ^= GAMMA


@inline
def _stone_key(side: int, cell: int) -> int:
    return mix(GAMMA * unsigned(2 * cell + side + 1))


@inline
def hash_after(shapes: Record, cell: int) -> int:
    return shapes.hash ^ _stone_key(shapes.side, cell) ^ GAMMA


@inline
def _toggle(shapes: Record, cell: int, rise: int) -> None:
    flip(_tracks(shapes), shapes.marks, shapes.side, cell)
    shapes.hash ^= _stone_key(shapes.side, cell)
    shapes.is_taken[unsigned(cell)] = rise > 0
    shapes.ply += rise
    if shapes.has_gravity:
        shapes.drops[cell % shapes.cols] -= rise * shapes.cols


@helper
def play(shapes: Record, cell: int) -> None:
    note = shapes.played[unsigned(shapes.ply + 2)]
    note[0], note[1], note[2], note[3] = cell, shapes.changes, shapes.sums[0], shapes.sums[1]
    shapes.nodes += 1
    _toggle(shapes, cell, 1)
    _change(shapes, cell, signed(0))
    for direction in range(4):
        place, reach = signed(shapes.along[unsigned(cell), direction]), shapes.reach
        near = (~ZERO << unsigned(max(place - reach, 0))) & (~ZERO >> unsigned(max(63 - place - reach, 0)))
        _refresh(shapes, shapes.track[unsigned(cell), direction], direction, near)
    pass_turn(shapes)


@helper
def undo(shapes: Record) -> None:
    note = shapes.played[unsigned(shapes.ply + 1)]
    pass_turn(shapes)
    _toggle(shapes, note[0], -1)
    for top in range(note[1], shapes.changes):  # in any order: a move changes no cell twice
        _recode(shapes, signed(shapes.changed[unsigned(top), 0]), signed(shapes.changed[unsigned(top), 1]))
    shapes.changes, shapes.sums[0], shapes.sums[1] = note[1], note[2], note[3]


@helper
def is_allowed(shapes: Record, cell: int) -> bool:
    """For a free cell that gravity, if there is any, can reach."""
    return not is_forbidden(_tracks(shapes), shapes.marks, shapes.side, cell)


@inline
def first_with(shapes: Record, side: int, threat: int) -> int:
    word = 0
    while not shapes.sets[word, side, threat]:
        word += 1
    return 64 * word + lowest_bit(shapes.sets[word, side, threat])


@helper
def urgency(shapes: Record) -> tuple[int, int]:
    """What the next move alone decides for the side to move: WON or FORCED with the cell, LOST, DRAWN or FREE."""
    side, blocks, block = shapes.side, 0, -1
    if shapes.has_gravity:
        for cell in shapes.drops[: shapes.cols]:
            if cell >= 0 and threat_of(shapes, side, cell) == WINS:
                return WON, cell
            if cell >= 0 and threat_of(shapes, side ^ 1, cell) == WINS:
                blocks, block = blocks + 1, cell
    elif shapes.counts[side, WINS]:
        return WON, first_with(shapes, side, WINS)
    elif shapes.counts[side ^ 1, WINS]:
        blocks, block = shapes.counts[side ^ 1, WINS], first_with(shapes, side ^ 1, WINS)
    if shapes.ply == shapes.size:
        return DRAWN, -1
    if shapes.has_forbidden_cells and not side:
        if blocks == 1 and is_allowed(shapes, block):
            return FORCED, block
        for cell in range(shapes.size):
            if not shapes.is_taken[cell] and is_allowed(shapes, cell):
                return LOST if blocks else FREE, cell
        return DRAWN, -1
    return LOST if blocks > 1 else FORCED if blocks else FREE, block


@inline
def list_threats(shapes: Record, top: int, least: int, their_least: int) -> int:
    """Put on `moves`, from `top`, the cells whose threat is at least that for either side. Returns the new top."""
    for word in range(shapes.words):
        cells = ZERO
        for threat in range(least, THREATS):
            cells |= shapes.sets[word, shapes.side, threat]
        for threat in range(their_least, THREATS):
            cells |= shapes.sets[word, shapes.side ^ 1, threat]
        while cells:
            shapes.moves[unsigned(top)] = 64 * word + lowest_bit(cells)
            cells &= cells - ONE
            top += 1
    return top


@helper
def list_free(shapes: Record, top: int) -> int:
    """The same for the free cells that gravity can reach."""
    for index in range(shapes.cols if shapes.has_gravity else shapes.size):
        cell = shapes.drops[index] if shapes.has_gravity else index
        shapes.moves[top] = cell
        top += cell >= 0 and not shapes.is_taken[cell]
    return top


@inline
def _spoilers(shapes: Record, side: int, fork: int) -> tuple[int, int]:
    """The two cells that would win after `side` played `fork`; -1 if there are more, so that taking one is no help."""
    count, first, second = 0, -1, -1
    for direction in range(4):
        if (code_of(shapes, side, fork) >> (4 * direction)) & 15 >= FOUR:
            track = shapes.track[fork, direction]
            own, room = shapes.marks[side, track] | shapes.bit[fork, direction], shapes.on_track[track]
            gaps = near_wins(own, room & (room >> unsigned(shapes.k - 1)), ONE, shapes.k)
            gaps &= ~(own | shapes.marks[side ^ 1, track])
            while gaps:
                gap = lowest_bit(gaps)
                gaps &= gaps - ONE
                if run_length(own | (ONE << unsigned(gap)), gap) <= shapes.longest[side]:
                    count, first, second = count + 1, signed(shapes.cell[track, gap]), first
    return (first, second) if count == 2 else (-1, -1)


@helper
def list_defences(shapes: Record, top: int) -> int:
    """Without gravity, when the other side can fork: the moves that spoil every fork, and the fours. The rest lose."""
    end = list_threats(shapes, top, THREATS, FORK)
    fork = signed(shapes.moves[top])
    first, second = _spoilers(shapes, shapes.side ^ 1, fork)
    for candidate in (fork, first, second):
        shapes.moves[end] = candidate
        end += 1
    forks, kept = end - 3, end
    for candidate in shapes.moves[forks:end]:
        is_spoiler = candidate >= 0 and threat_of(shapes, shapes.side, candidate) < MAKES_FOUR
        for other in shapes.moves[top + 1 : forks]:
            if is_spoiler and other != candidate:
                first, second = _spoilers(shapes, shapes.side ^ 1, signed(other))
                is_spoiler = candidate == first or candidate == second
        shapes.moves[kept] = candidate
        kept += is_spoiler
    for index in range(kept - end):
        shapes.moves[top + index] = shapes.moves[end + index]
    return list_threats(shapes, top + kept - end, MAKES_FOUR, THREATS)


@kernel
def _set_up(record: Records, stones: Planes, last: int) -> None:
    shapes = record[0]
    shapes.hash, shapes.ply, shapes.sums[0], shapes.sums[1] = ZERO, 0, 0, 0
    shapes.counts[:], shapes.sets[:], shapes.marks[:] = 0, ZERO, ZERO
    for col in range(shapes.cols):
        shapes.drops[col] = shapes.size - shapes.cols + col
    for cell in range(shapes.size):
        shapes.codes[cell], shapes.is_taken[cell], shapes.side = 0, False, signed(stones[cell] < 0)
        if stones[cell]:
            _toggle(shapes, cell, 1)
    for track in range(shapes.tracks):
        for direction in range(4 if shapes.on_track[track] else 0):
            if shapes.track[shapes.cell[track, lowest_bit(shapes.on_track[track])], direction] == track:
                shapes.changes = 0
                _refresh(shapes, np.uint16(track), direction, ~ZERO)
    shapes.side, shapes.changes, shapes.nodes = shapes.ply & 1, 0, 0
    shapes.played[shapes.ply, 0], shapes.played[shapes.ply + 1, 0] = -1, last


def new_shapes(board: Board) -> Records:
    """An array of one record, to be loaded with a position."""
    has_gravity = board.variant.has_gravity
    record, tracks, weights = np.zeros(1, SHAPES), tracks_of(board), weights_for(has_gravity)
    shapes = record[0]
    for name, value in tracks._asdict().items():
        if np.ndim(value):
            shapes[name][: len(value)] = value
        else:
            shapes[name] = value
    shapes["size"], shapes["words"] = board.size, (board.size + 63) // 64
    shapes["tracks"] = len(tracks.on_track)
    shapes["reach"] = tracks.k - all(board.variant.overline_wins)  # where an overline fails, one cell more matters
    shapes["threat"] = threat_table(board.variant.has_forbidden_cells), threat_table(False)
    shapes["worth"], shapes["eagerness"] = worth_table(has_gravity), eagerness_table(has_gravity)
    shapes["threat_worth"], shapes["near_worth"] = weights.threats, weights.nearness
    shapes["spot"][: board.size] = [2 * MAX_SIDE * row + col for row, col in board.cells]
    shapes["closeness"] = closeness_table()
    return record


def load(record: Records, state: State, image: Indices | None = None) -> None:
    """With `image`, the record's cell `i` stands for the state's cell `image[i]`."""
    image = np.arange(state.board.size) if image is None else image
    last = int((image == state.board.numbers[state.last_move]).argmax()) if state.last_move else -1
    _set_up(record, state.to_numpy().ravel()[image], last)
