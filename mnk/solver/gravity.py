"""Alpha-beta for boards with gravity that fit in a word, a column after another with a spare bit above each:

    3 7 11    spare
    2 6 10
    1 5 9     on 3x3
    0 4 8

Adding the bottom row to the stones then gives the playable cells. Each search asks one question: does the side to
move reach a goal, which is a score as in `scores.py`?
"""

import numpy as np

from mnk.kernels.bits import ONE, ZERO, leading_zeros, lowest_bit, near_wins, popcount, prefetch, signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.kernels.stream import mix
from mnk.rules.board import Board, State
from mnk.solver.goals import GoalSearch
from mnk.solver.scores import win_score
from mnk.solver.sharing import SHARED_PLIES, Threads, is_marked, set_mark
from mnk.support.arrays import Floats, Planes, Record, Records, Word, Words

MAX_COLUMNS = 32
# An entry is the top of a position's hash, which with its place in a table of 4 MB or more is the whole position. Then
# come six bits each for the logarithm of the work it took, and for the most and the least that the mover scores.
FIELD, MOST_SHIFT, WORK_SHIFT, DATA = unsigned(63), unsigned(6), unsigned(12), unsigned(2**18 - 1)
FACTS = unsigned(2**12 - 1)
NO_BOUND = 32  # bounds are stored as their distance from this, so that zero says nothing and more says more
LEAST_ENTRIES = 1 << 12
NODES_AN_ENTRY = 16  # before the table grows: a larger one is slower to reach, and most nodes are never met again
FEW_CELLS = 8  # with no more left, searching is quicker than the table
MIRROR_PLIES = 12  # later, a position's mirror image hardly ever comes up

GAME = np.dtype(
    [
        *((name, "i8") for name in ("k", "height", "cols", "size", "nodes", "limit", "root")),
        *((name, "u8") for name in ("bottom", "full", "odd_from_top")),
        ("favoured", "u8", (2,)),  # [ply & 1]: the rows on which that side gets to play when the columns fill up
        ("low_cells", "u8", (NO_BOUND + 1,)),  # [n]: those with at least 2n cells above them
        ("centrality", "i8", (64,)),
        ("moves", "u8", (64, MAX_COLUMNS, 4)),  # [ply, rank]: the cell's bit, its score, its threats and its hash
    ],
    align=True,
)


def suits(board: Board) -> bool:
    return board.variant.has_gravity and (board.rows + 1) * board.cols <= 64 and (board.rows + 2) * (board.k - 1) < 64


@inline
def _starts(stones: Word, step: Word, k: int) -> Word:
    """The first cell of each line in one direction that lies within `stones`."""
    for _ in range(k - 1):
        stones &= stones >> step
    return stones


@inline
def _gaps(game: Record, stones: Word) -> Word:
    """The cells, free or not, that would give `stones` a line."""
    height, cells = unsigned(game.height), ZERO
    if game.k == 4:  # unrolled, which halves the time of a node
        cells = (stones << ONE) & (stones << unsigned(2)) & (stones << unsigned(3))
        for turn in range(3):
            step = height - ONE + unsigned(turn)
            below, above = stones << step, stones >> step
            cells |= below & (below << step) & (above | (below << step << step))
            cells |= above & (above >> step) & (below | (above >> step >> step))
    else:
        for step in (ONE, height - ONE, height, height + ONE):
            cells |= near_wins(stones, _starts(game.full, step, game.k), step, game.k)
    return cells & game.full


@inline
def _has_line(game: Record, stones: Word) -> bool:
    height, starts = unsigned(game.height), ZERO
    for turn in range(4):
        step = height - unsigned(2) + unsigned(turn) if turn else ONE
        starts |= _starts(stones, step, 4) if game.k == 4 else _starts(stones, step, game.k)
    return starts != 0


@inline
def _hash(game: Record, mine: Word, taken: Word, ply: int) -> Word:
    key = mine + taken + game.bottom  # each column's stones of the mover, under a bit that marks its height
    if ply <= MIRROR_PLIES:
        height, rest, mirrored = unsigned(game.height), key, ZERO
        for _ in range(game.cols):
            mirrored, rest = (mirrored << height) | (rest & ~(~ZERO << height)), rest >> height
        key = min(key, mirrored)
    return mix(key)


@inline
def _slot(table: Words, key: Word) -> Word:
    return (key << ONE) & unsigned(len(table) - 1)


@inline
def _facts(table: Words, key: Word) -> Word:
    slot = _slot(table, key)
    first, second = table[slot], table[slot + ONE]
    return (first if first ^ key <= DATA else second if second ^ key <= DATA else ZERO) & FACTS


@inline
def _is_reached(facts: Word, goal: int) -> bool:
    return signed(facts & FIELD) >= NO_BOUND + goal


@inline
def _is_missed(facts: Word, goal: int) -> bool:
    return signed(facts >> MOST_SHIFT) > NO_BOUND - goal


@inline
def _remember(table: Words, key: Word, goal: int, is_reached: bool, nodes: int) -> None:
    """Of two slots, the first keeps the result that took more work, and the second the latest."""
    slot, work, known = _slot(table, key), unsigned(64 - leading_zeros(unsigned(nodes))), _facts(table, key)
    least = unsigned(NO_BOUND + goal) if is_reached else known & FIELD
    most = known >> MOST_SHIFT if is_reached else unsigned(NO_BOUND + 1 - goal)
    entry, first = (key & ~DATA) | (most << MOST_SHIFT) | least, table[slot]
    if first ^ key <= DATA:
        table[slot] = entry | (max(work, (first & DATA) >> WORK_SHIFT) << WORK_SHIFT)
    elif work >= (first & DATA) >> WORK_SHIFT:
        table[slot], table[slot + ONE] = entry | (work << WORK_SHIFT), first
    else:
        table[slot + ONE] = entry | (work << WORK_SHIFT)


@inline
def _fails_to_follow_up(game: Record, mine: Word, taken: Word, playable: Word, goal: int) -> bool:
    """Whether the mover misses the goal if, with an even number of cells left, the other side always answers on top
    of its stone, or at the foot of another column of odd room (Allis's claimeven and baseinverse)."""
    free = game.full & ~taken
    mover_gets = (free & game.odd_from_top) | playable
    if _has_line(game, mine | mover_gets):
        return False
    # The cells above the one that completes a line are still free when it does.
    return goal > 0 or _has_line(game, (taken ^ mine) | (free & ~mover_gets & game.low_cells[unsigned(-goal)]))


@inline
def _bring_up_unmarked(moves: Words, marks: Words, index: int, count: int) -> None:
    for other in range(index, count):
        if not is_marked(marks, moves[other, 3]):
            for item in range(4):
                moves[index, item], moves[other, item] = moves[other, item], moves[index, item]
            break


@helper
def _reaches(
    game: Record, table: Words, marks: Words, mine: Word, taken: Word, dangers: Word, ply: int, goal: int
) -> bool:
    """For a mover that cannot win at once. `dangers` are the free cells on which the other side would win."""
    game.nodes += 1
    playable = (taken + game.bottom) & game.full
    forced = playable & dangers
    safe = (forced if forced else playable) & ~(dangers >> ONE)
    if not safe or forced & (forced - ONE):
        return goal <= -win_score(game.size, ply + 1)
    left = game.size - ply
    if goal > win_score(game.size, ply + 2):
        return False
    if goal <= -max(win_score(game.size, ply + 3), 0) and ply != game.root:
        return True
    if not left & 1 and _fails_to_follow_up(game, mine, taken, playable, goal):
        return False

    moves, count, is_tabled = game.moves[unsigned(ply)], 0, left > FEW_CELLS
    while safe:
        bit = safe & -safe
        safe ^= bit
        key = _hash(game, taken ^ mine, taken | bit, ply + 1) if is_tabled else ZERO
        prefetch(table, _slot(table, key))
        threats = _gaps(game, mine | bit) & ~(taken | bit)
        useful = threats & ~(dangers << ONE)
        score = (
            64 * popcount(useful) + 48 * popcount(useful & game.favoured[ply & 1]) + game.centrality[lowest_bit(bit)]
        )
        score += 256 * ((useful & (useful >> ONE)) != 0)
        rank = unsigned(count)
        while rank and moves[rank - ONE, 1] < unsigned(score):
            for item in range(4):
                moves[rank, item] = moves[rank - ONE, item]
            rank -= ONE
        moves[rank, 0], moves[rank, 1], moves[rank, 2], moves[rank, 3] = bit, score, threats, key
        count += 1
    # The other side's goal is to deny this one. Results in the table come first, so they are looked up for all moves.
    for index in range(count if is_tabled else 0):
        facts = _facts(table, moves[index, 3])
        moves[index, 1] = _is_reached(facts, 1 - goal)
        if _is_missed(facts, 1 - goal):
            moves[0, 0] = moves[index, 0]
            return True
    is_shared = len(marks) > 0 and is_tabled and ply < game.root + SHARED_PLIES
    for index in range(count):
        if is_shared and index:
            _bring_up_unmarked(moves, marks, index, count)
        if is_tabled and (moves[index, 1] or (index and _is_reached(_facts(table, moves[index, 3]), 1 - goal))):
            continue
        bit, began = moves[index, 0], game.nodes
        if is_shared:
            set_mark(marks, moves[index, 3], True)
        other_reaches = _reaches(game, table, marks, taken ^ mine, taken | bit, moves[index, 2], ply + 1, 1 - goal)
        if is_shared:
            set_mark(marks, moves[index, 3], False)
        if game.nodes >= game.limit:
            return False
        if is_tabled:
            _remember(table, moves[index, 3], 1 - goal, other_reaches, game.nodes - began)
        if not other_reaches:
            moves[0, 0] = bit
            return True
    return False


@kernel
def _ask(record: Records, table: Words, marks: Words, mine: Word, taken: Word, goal: int) -> tuple[bool, int]:
    game, ply = record[0], popcount(taken)
    game.root = ply
    is_reached = _reaches(game, table, marks, mine, taken, _gaps(game, taken ^ mine) & ~taken, ply, goal)
    return is_reached, lowest_bit(game.moves[ply, 0, 0])


@kernel
def _label(record: Records, table: Words, positions: Words, values: Floats, nodes: int) -> int:
    """Fill in each column's value, where it is NaN. Returns how many positions it finished within `nodes`."""
    game = record[0]
    game.limit, game.root, no_marks = nodes, -1, table[:0]
    for row in range(len(positions)):
        mine, taken = positions[row, 0], positions[row, 0] | positions[row, 1]
        playable, ply = (taken + game.bottom) & game.full, popcount(taken) + 1
        while playable:
            bit = playable & -playable
            playable ^= bit
            column, theirs, after = lowest_bit(bit) // game.height, taken ^ mine, taken | bit
            if not np.isnan(values[row, column]):
                continue
            dangers = _gaps(game, mine | bit) & ~after
            if _gaps(game, mine) & bit:
                value = 1
            else:
                value = -1
                if not _gaps(game, theirs) & (after + game.bottom):
                    while value < 1 and not _reaches(game, table, no_marks, theirs, after, dangers, ply, -value):
                        value += 1
            if game.nodes >= game.limit:
                return row
            values[row, column] = value
    return len(positions)


class Columns(GoalSearch):
    slice_nodes = 400_000

    def __init__(self, board: Board, megabytes: float, threads: Threads) -> None:
        super().__init__(threads)
        self._board, self._record = board, np.zeros(1, GAME)
        self._most_entries = max(1 << (int(megabytes * 2**20 / 8).bit_length() - 1), LEAST_ENTRIES)
        self.table = np.zeros(min(self._most_entries, 1 << 19), np.uint64)
        self._places = [col * (board.rows + 1) + board.rows - 1 - row for row, col in board.cells]
        game = self._record[0]
        game["k"], game["height"], game["cols"], game["size"] = board.k, board.rows + 1, board.cols, board.size
        game["full"], game["bottom"] = self._word(board.everywhere), self._rows(range(board.rows - 1, board.rows))
        game["odd_from_top"] = self._rows(range(1, board.rows, 2))
        game["favoured"] = [self._rows(range((board.size + side + 1) % 2, board.rows, 2)) for side in range(2)]
        for half in range((board.rows + 1) // 2):
            game["low_cells"][half] = self._rows(range(2 * half, board.rows))
        game["centrality"][self._places] = [min(4 * len(lines), 63) for lines in board.lines_through]

    def _word(self, cells: int) -> int:
        return sum(1 << place for cell, place in enumerate(self._places) if cells >> cell & 1)

    def _rows(self, rows: range) -> int:
        return self._word(self._board.bits(move for move in self._board.cells if move[0] in rows))

    def _new_record(self) -> Records:
        return self._record.copy()

    def make_room(self, nodes: int) -> None:
        """Grow the table to suit a search of this many nodes."""
        while nodes // NODES_AN_ENTRY > len(self.table) < self._most_entries:
            self.table = np.tile(self.table, min(4, self._most_entries // len(self.table)))

    def reaches(self, state: State, goal: int, nodes: int, width: int | None = None) -> tuple[bool | None, int]:
        self.make_room(self.nodes)
        return super().reaches(state, goal, nodes)

    def _search(self, record: Records, state: State, goal: int, width: int | None) -> tuple[bool, int]:
        mine, theirs = map(self._word, state.sides)
        is_reached, place = _ask(record, self.table, self._threads.marks, unsigned(mine), unsigned(mine | theirs), goal)
        return is_reached, self._places.index(place) if is_reached else -1

    def words_of(self, observation: Planes) -> Words:
        """Both sides' stones in each position."""
        bits = np.uint64(1) << np.array(self._places, np.uint64)
        return observation.reshape(len(observation), 2, self._board.size).astype(np.uint64) @ bits

    def label(self, positions: Words, values: Floats, nodes: int) -> int:
        """As `_label`. Threads may call this side by side."""
        return _label(self._new_record(), self.table, positions, values, nodes)
