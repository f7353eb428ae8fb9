"""Alpha-beta for boards with gravity that fit in a word, a column after another with a spare bit above each:

    3 7 11    spare
    2 6 10
    1 5 9     on 3x3
    0 4 8

Adding the bottom row to the stones then gives the playable cells. Each search asks one question: does the side to
move reach a goal, which is a score as in `scores.py`? All the moves of a position are looked at side by side, in the
words of one vector, so that the processor has few branches to guess.
"""

from collections.abc import Callable

import numpy as np

from mnk.kernels.bits import ONE, ZERO, lowest_bit, near_wins, popcount, signed, unsigned
from mnk.kernels.jit import helper, inline, kernel
from mnk.kernels.lanes import (
    WORDS,
    Vector,
    all_lanes,
    any_lane,
    count_in_words,
    either,
    largest_word,
    load,
    word,
    word_numbers,
)
from mnk.kernels.stream import mix
from mnk.rules.board import Board, State
from mnk.rules.view import View
from mnk.solver.bounds import LEAST_ENTRIES, NO_BOUND, is_missed, is_reached, look_up, remember
from mnk.solver.goals import GoalSearch
from mnk.solver.scores import win_score
from mnk.solver.sharing import SHARED_PLIES, Threads, are_marked, set_mark
from mnk.support.arrays import Floats, Record, Records, Word, Words

MAX_GROUPS = 32 // WORDS  # of columns
NODES_AN_ENTRY = 16  # before the table grows: a larger one is slower to reach, and most nodes are never met again
FEW_CELLS = 20  # with no more left, searching again is quicker than the shared table, which is not in the CPU's cache
MIRROR_PLIES = 12  # later, a position's mirror image hardly ever comes up
UNMARKED = 1 << 32  # more than any rank

GAME = np.dtype(
    [
        *((name, "i8") for name in ("k", "height", "cols", "size", "groups", "nodes", "limit", "root")),
        *((name, "u8") for name in ("bottom", "full", "odd_from_top", "move")),
        ("favoured", "u8", (2,)),  # [ply & 1]: the rows on which that side gets to play when the columns fill up
        ("low_cells", "u8", (NO_BOUND + 1,)),  # [n]: those with at least 2n cells above them
        ("columns", "u8", (MAX_GROUPS, WORDS)),  # the cells of each, from the middle outwards
        ("endgames", "u8", (LEAST_ENTRIES,)),  # a thread's own table, for positions with few cells left
    ],
    align=True,
)


def suits(board: Board) -> bool:
    return board.variant.has_gravity and (board.rows + 1) * board.cols <= 64 and (board.rows + 2) * (board.k - 1) < 64


@inline
def _starts(stones: Vector, step: Word, k: int) -> Vector:
    """The first cell of each line in one direction that lies within `stones`."""
    for _ in range(k - 1):
        stones &= stones >> step
    return stones


@inline
def _gaps(game: Record, stones: Vector) -> Vector:
    """The cells, free or not, that would give `stones` a line. This takes a single word too."""
    height, cells = unsigned(game.height), stones & ZERO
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
def _has_line(game: Record, stones: Vector) -> Vector:
    height, starts = unsigned(game.height), stones & ZERO
    for turn in range(4):
        step = height - unsigned(2) + unsigned(turn) if turn else ONE
        starts |= _starts(stones, step, 4) if game.k == 4 else _starts(stones, step, game.k)
    return starts != 0


@inline
def _hashes(game: Record, mine: Word, taken: Vector, ply: int) -> Vector:
    keys = taken + mine + game.bottom  # each column's stones of the mover, under a bit that marks its height
    if ply <= MIRROR_PLIES:
        height, rest, mirrored = unsigned(game.height), keys, keys & ZERO
        for _ in range(game.cols):
            mirrored, rest = (mirrored << height) | (rest & ~(~ZERO << height)), rest >> height
        keys = either(keys > mirrored, mirrored, keys)
    return mix(keys)


@inline
def _safe_moves(game: Record, taken: Vector, dangers: Vector) -> Vector:
    """The cells after which the other side cannot win at once, if it would win on `dangers`."""
    playable = (taken + game.bottom) & game.full
    forced = playable & dangers
    return either(forced == 0, playable, forced & ((forced & (forced - ONE)) == 0)) & ~(dangers >> ONE)


@inline
def _fails_to_follow_up(game: Record, mine: Word, taken: Vector, goal: int) -> Vector:
    """Whether the mover misses the goal if, with an even number of cells left, the other side always answers on top
    of its stone, or at the foot of another column of odd room (Allis's claimeven and baseinverse)."""
    free = ~taken & game.full
    mover_gets = free & ((taken + game.bottom) | game.odd_from_top)
    fails = ~_has_line(game, mover_gets | mine)
    if goal <= 0:  # the cells above the one that completes a line are still free when it does
        fails &= _has_line(game, (taken ^ mine) | (free & ~mover_gets & game.low_cells[unsigned(-goal)]))
    return fails


@inline
def _promise(game: Record, mine: Vector, theirs: Word, useful: Vector, ply: int) -> Vector:
    """How good the stones and their `useful` threats look. Lines of four are a fair guide for any K."""
    promise = count_in_words(useful) * 64 + count_in_words(useful & game.favoured[ply & 1]) * 24
    promise += ((useful & (useful >> ONE)) != 0) & 256  # one on top of another
    for turn in range(3):
        step = unsigned(game.height - 1 + turn)
        closed_to_them, open_to_me = ~_starts(~mine & game.full, step, 4), _starts(~theirs & game.full, step, 4)
        one_of_two, both = mine | (mine >> step), mine & (mine >> step)
        two_of_four = (one_of_two & (one_of_two >> step >> step)) | both | (both >> step >> step)
        promise += count_in_words(closed_to_them) * 10 + count_in_words(two_of_four & open_to_me) * 12
    return promise


@inline
def _ranks(game: Record, mine: Word, theirs: Word, cells: Vector, useful: Vector, ply: int) -> Vector:
    """The largest is tried first. Its lowest bits tell its word, so that of equal moves the central one leads."""
    fills_column = ((cells << ONE) & game.full) == 0
    promise = _promise(game, cells | mine, theirs, useful, ply) + (fills_column & 30)
    return (promise * WORDS + WORDS - 1 - word_numbers()) & (cells != 0)


@inline
def _best_word(ranks: Vector) -> int:
    return signed(~largest_word(ranks) & unsigned(WORDS - 1))


@inline
def _is_enough(game: Record, theirs: Word, after: Vector, replies: Vector, ply: int, goal: int) -> Vector:
    """Whether each move reaches the goal, as far as that shows without a search."""
    is_enough = (replies == 0) | all_lanes(goal <= -max(win_score(game.size, ply + 3), 0))
    if (game.size - ply) & 1:
        is_enough |= _fails_to_follow_up(game, theirs, after, 1 - goal)
    return is_enough


@helper
def _reaches(
    game: Record, shared: Words, marks: Words, mine: Word, taken: Word, dangers: Word, safe: Word, ply: int, goal: int
) -> bool:
    """For a mover that cannot win at once. The other side would win on `dangers`, and cannot after a `safe` move."""
    game.nodes += 1
    if not safe or goal > win_score(game.size, ply + 2):
        return goal <= -win_score(game.size, ply + 1)
    theirs, their_goal, is_endgame = taken ^ mine, 1 - goal, game.size - ply <= FEW_CELLS
    table = game.endgames[:] if is_endgame else shared
    is_shared = len(marks) > 0 and not is_endgame and ply < game.root + SHARED_PLIES
    for group in range(game.groups):
        cells = load(game.columns, group) & safe
        after = cells | taken
        threats = _gaps(game, cells | mine) & ~after
        replies = _safe_moves(game, after, threats)
        good_cells = cells & _is_enough(game, theirs, after, replies, ply, goal)
        if any_lane(good_cells):
            game.move = largest_word(good_cells)
            return True
        if goal > max(win_score(game.size, ply + 4), 0):
            continue

        keys = _hashes(game, theirs, after, ply + 1) & (cells != 0)
        bounds = look_up(table, keys)
        ranks = _ranks(game, mine, theirs, cells, threats & ~(dangers << ONE), ply)  # while the memory answers
        good_cells = cells & is_missed(bounds, their_goal)
        if any_lane(good_cells):
            game.move = largest_word(good_cells)
            return True

        ranks &= ~is_reached(bounds, their_goal)
        best = _best_word(ranks)
        while any_lane(ranks):
            key, began = word(keys, best), game.nodes
            if is_shared:
                set_mark(marks, key, True)
            taken_then, dangers_then, safe_then = word(after, best), word(threats, best), word(replies, best)
            fails = _reaches(game, shared, marks, theirs, taken_then, dangers_then, safe_then, ply + 1, their_goal)
            if is_shared:
                set_mark(marks, key, False)
            if game.nodes >= game.limit:
                return False
            remember(table, key, their_goal, fails, game.nodes - began)
            if not fails:
                game.move = word(cells, best)
                return True

            ranks &= word_numbers() != best
            if is_shared:
                ranks &= ~is_reached(look_up(table, keys), their_goal)
                best = _best_word(ranks | ((ranks != 0) & ~are_marked(marks, keys) & UNMARKED))
            else:
                best = _best_word(ranks)
    return False


@inline
def _search_from(game: Record, table: Words, marks: Words, mine: Word, taken: Word, goal: int) -> bool:
    dangers = _gaps(game, taken ^ mine) & ~taken
    safe = word(_safe_moves(game, all_lanes(True) & taken, all_lanes(True) & dangers), 0)
    game.root = popcount(taken)
    game.move = (taken + game.bottom) & game.full  # if none is safe, all are as good
    return _reaches(game, table, marks, mine, taken, dangers, safe, game.root, goal)


@kernel
def _ask(record: Records, table: Words, marks: Words, mine: Word, taken: Word, goal: int) -> tuple[bool, int]:
    return _search_from(record[0], table, marks, mine, taken, goal), lowest_bit(record[0].move)


@kernel
def _label(record: Records, table: Words, moves: Words, values: Floats, nodes: int) -> int:
    """Fill in the value of each move to its maker. Returns how many moves it finished within `nodes`."""
    game = record[0]
    game.nodes, game.limit, no_marks = 0, nodes, table[:0]
    for row in range(len(moves)):
        mine, theirs, cell = moves[row]
        after, value = mine | theirs | cell, -1
        if _gaps(game, mine) & cell:
            value = 1
        elif not _gaps(game, theirs) & (after + game.bottom):
            while value < 1 and not _search_from(game, table, no_marks, theirs, after, -value):
                value += 1
        if game.nodes >= game.limit:
            return row
        values[row] = value
    return len(moves)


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
        game["groups"] = -(-board.cols // WORDS)
        for place, col in enumerate(sorted(range(board.cols), key=lambda col: abs(2 * col + 1 - board.cols))):
            game["columns"].flat[place] = ((1 << board.rows) - 1) << (col * (board.rows + 1))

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
        answer, place = _ask(record, self.table, self._threads.marks, unsigned(mine), unsigned(mine | theirs), goal)
        return answer, self._places.index(place) if answer else -1

    def legal_moves(self, view: View) -> Words:
        """A row for each legal move of each position: the mover's stones, the other side's, and the cell."""
        bits = np.uint64(1) << np.array(self._places, np.uint64)
        stones = view.observation.reshape(-1, 2, self._board.size).astype(np.uint64) @ bits
        rows, cells = np.nonzero(view.legal)
        return np.column_stack([stones[rows], bits[cells]])

    def labeller(self) -> Callable[[Words, Floats], int]:
        """A slice of `_label`, for one of the threads that share the table."""
        record = self._new_record()
        return lambda moves, values: _label(record, self.table, moves, values, self.slice_nodes)
