"""The compiled twin of `mnk.rules.win_trees`. It takes a tree a piece at a time, and shares nothing with the search.

Here a position's zones are one number for each cell: the least i for which the cell is in Zi.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mnk.kernels.jit import inline, kernel
from mnk.rules import win_trees
from mnk.rules.board import State
from mnk.rules.symmetry import SYMMETRIES, symmetries
from mnk.rules.win_trees import END, PASS, STANDS_IN, WINDOW, Refuted
from mnk.support.arrays import Bytes, Counts, Indices

WINNER, LOSER, NOBODY = range(3)
DEPTH, FINISHED, ROOT, STATUS = range(4)  # in `Walk.progress`
GOES_ON, IS_FINISHED, TAKEN, LOSER_WINS, BOARD_FULL, UNANSWERED, NOT_THE_SAME, TOO_LONG = range(8)
FAULTS = {
    GOES_ON: win_trees.UNFINISHED,
    TAKEN: win_trees.TAKEN,
    LOSER_WINS: win_trees.LOSER_WINS,
    BOARD_FULL: win_trees.BOARD_FULL,
    UNANSWERED: win_trees.UNANSWERED,
    NOT_THE_SAME: win_trees.NOT_THE_SAME,
    TOO_LONG: win_trees.TOO_LONG,
}


class Walk(NamedTuple):
    """The winner is to move at each even depth."""

    k: int
    lines: Indices  # [line]: its cells
    through: Indices  # [cell]: its lines, and then -1
    images: Indices
    owners: Bytes  # [cell]
    counts: Bytes  # [owner, line]
    moves: Counts  # [depth]: the word that led on from there
    zones: Bytes  # [depth, cell]
    unanswered: Bytes  # [depth, cell]
    finished_owners: Bytes  # [number % WINDOW, cell]
    finished_zones: Bytes
    progress: Counts


@inline
def _place(walk: Walk, owner: int, cell: int) -> bool:
    """Returns whether that fills a line."""
    walk.owners[cell], fills_line = owner, False
    for line in walk.through[cell]:
        if line < 0:
            break
        walk.counts[owner, line] += 1
        fills_line |= walk.counts[owner, line] == walk.k
    return fills_line


@inline
def _take_back(walk: Walk, owner: int, cell: int) -> None:
    walk.owners[cell] = NOBODY
    for line in walk.through[cell]:
        if line < 0:
            break
        walk.counts[owner, line] -= 1


@inline
def _is_free(walk: Walk, cell: int) -> bool:
    return 0 <= cell < len(walk.owners) and walk.owners[cell] == NOBODY


@inline
def _copy(source: Bytes, target: Bytes) -> None:
    for cell in range(len(target)):
        target[cell] = source[cell]


@inline
def _has_any(flags: Bytes) -> bool:
    found = 0
    for cell in range(len(flags)):
        found |= flags[cell]
    return found != 0


@inline
def _zones_of_won_game(walk: Walk, zones: Bytes) -> None:
    zones[:] = walk.k
    of_winner, of_loser = walk.counts[WINNER], walk.counts[LOSER]
    for line in range(len(of_winner)):
        if (of_loser[line] > 0) & (of_winner[line] == 0):
            for cell in walk.lines[line]:
                lacking = walk.k - of_loser[line] if walk.owners[cell] == NOBODY else walk.k
                zones[cell] = min(zones[cell], lacking)


@inline
def _as_before(walk: Walk, zones: Bytes, word: int) -> int:
    back, image = -word // SYMMETRIES, walk.images[-word % SYMMETRIES]
    if not 1 <= back <= min(walk.progress[FINISHED], WINDOW):
        return NOT_THE_SAME
    slot = (walk.progress[FINISHED] - back) % WINDOW
    for cell in range(len(zones)):
        if walk.finished_owners[slot, image[cell]] != walk.owners[cell]:
            return NOT_THE_SAME
        zones[cell] = walk.finished_zones[slot, image[cell]]
    return IS_FINISHED


@inline
def _begin_replies(walk: Walk, depth: int) -> int:
    unanswered = walk.unanswered[depth]
    walk.zones[depth] = walk.k
    for cell in range(len(unanswered)):
        unanswered[cell] = walk.owners[cell] == NOBODY
    walk.progress[DEPTH] = depth
    return GOES_ON if _has_any(unanswered) else BOARD_FULL


@inline
def _winner_moves(walk: Walk, depth: int, word: int) -> int:
    if word < 0:
        return _as_before(walk, walk.zones[depth], word)
    if not _is_free(walk, word):
        return TAKEN
    if not _place(walk, WINNER, word):
        walk.moves[depth] = word
        return _begin_replies(walk, depth + 1)
    _zones_of_won_game(walk, walk.zones[depth])
    _take_back(walk, WINNER, word)
    walk.zones[depth, word] = 1
    return IS_FINISHED


@inline
def _loser_moves(walk: Walk, depth: int, word: int) -> int:
    if word == END:
        return UNANSWERED if _has_any(walk.unanswered[depth]) else IS_FINISHED
    cell = word & ~STANDS_IN
    if cell != PASS:
        if not _is_free(walk, cell):
            return TAKEN
        if _place(walk, LOSER, cell):
            return LOSER_WINS
    walk.moves[depth], walk.progress[DEPTH] = word, depth + 1
    return GOES_ON


@inline
def _finish_winners_position(walk: Walk, depth: int) -> None:
    cell, slot = walk.moves[depth], walk.progress[FINISHED] % WINDOW
    _take_back(walk, WINNER, cell)
    _copy(walk.zones[depth + 1], walk.zones[depth])
    walk.zones[depth, cell] = 1
    _copy(walk.owners, walk.finished_owners[slot])
    _copy(walk.zones[depth], walk.finished_zones[slot])
    walk.progress[FINISHED] += 1


@inline
def _take_in_reply(walk: Walk, depth: int) -> None:
    word, zones, after, unanswered = walk.moves[depth], walk.zones[depth], walk.zones[depth + 1], walk.unanswered[depth]
    reply = word & ~STANDS_IN
    if reply != PASS:
        _take_back(walk, LOSER, reply)
        unanswered[reply] = False
    if word & STANDS_IN:
        for cell in range(len(zones)):
            unanswered[cell] &= after[cell] == 1
            after[cell] -= after[cell] > 1
    for cell in range(len(zones)):
        zones[cell] = min(zones[cell], after[cell])


@kernel
def _follow(walk: Walk, words: Indices) -> None:
    progress = walk.progress
    for word in words:
        if progress[STATUS] != GOES_ON:
            progress[STATUS] = TOO_LONG if progress[STATUS] == IS_FINISHED else progress[STATUS]
            return
        depth = progress[DEPTH]
        status = _loser_moves(walk, depth, word) if depth & 1 else _winner_moves(walk, depth, word)
        while status == IS_FINISHED and depth > progress[ROOT]:
            depth -= 1
            if depth & 1:
                _take_in_reply(walk, depth)
                status, progress[DEPTH] = GOES_ON, depth
            else:
                _finish_winners_position(walk, depth)
        progress[STATUS] = status


def _new_walk(start: State, is_won: bool) -> Walk:
    board, depths, root = start.board, 2 * start.board.size + 3, 0 if is_won else 1
    lines = np.array([[board.numbers[move] for move in line] for line in board.lines], np.uint16)
    through, listed = np.full((board.size, 4 * board.k), -1, np.int32), [0] * board.size
    for line, cells in enumerate(lines.tolist()):
        for cell in cells:
            through[cell, listed[cell]] = line
            listed[cell] += 1
    stones, winners_stone = start.to_numpy().ravel(), 1 if (start.to_move == "X") == is_won else -1
    owners = np.select([stones == winners_stone, stones == 0], [WINNER, NOBODY], LOSER).astype(np.uint8)
    counts = np.array([(owners[lines] == owner).sum(axis=1) for owner in (WINNER, LOSER)], np.uint8)
    zones, unanswered = np.zeros((2, depths, board.size), np.uint8)
    zones[root], unanswered[root] = board.k, owners == NOBODY
    old_owners, old_zones = np.zeros((2, WINDOW, board.size), np.uint8)  # which take memory only as they are filled
    moves, progress = np.zeros(depths, np.int64), np.array([root, 0, root, GOES_ON], np.int64)
    return Walk(
        board.k,
        lines,
        through,
        symmetries(board),
        owners,
        counts,
        moves,
        zones,
        unanswered,
        old_owners,
        old_zones,
        progress,
    )


def check_tree(start: State, is_won: bool, chunks: Iterable[Indices]) -> Bytes:
    """Check a tree as the plain checker does. The game must not be over, and the board must have lines."""
    walk = _new_walk(start, is_won)
    for words in chunks:
        _follow(walk, words)
        if walk.progress[STATUS] > IS_FINISHED:
            break
    if walk.progress[STATUS] != IS_FINISHED:
        raise Refuted(FAULTS[int(walk.progress[STATUS])])
    return walk.zones[walk.progress[ROOT]]
