"""How many positions a board has, and so how much memory its exact odds need, known before any work."""

import contextlib
import functools
import itertools
import math
from math import comb

import numpy as np
import psutil

from mnk.rules.board import Board
from mnk.rules.symmetry import distinct_symmetries
from mnk.support.arrays import Counts, Indices
from mnk.support.errors import InputError
from mnk.support.machine import memory

MAX_CELLS = 32  # a position is one word
ENTRY_BYTES = 16
SLOTS_PER_POSITION = 1.3  # a fuller hash table probes too long
MAX_SLOTS = 2**32  # a slot is found from half a word of hash


def _colourings(cycles: list[int]) -> Counts:
    """[x, o]: in how many ways whole cycles of cells can be given that many marks of each kind."""
    ways = np.zeros((sum(cycles) + 1,) * 2, np.int64)
    ways[0, 0] = 1
    for length in cycles:
        unmarked = ways.copy()
        ways[length:] += unmarked[:-length]
        ways[:, length:] += unmarked[:, :-length]
    return ways


def _cycles(image: Indices) -> list[int]:
    """A symmetry's cycles have one, two or four cells."""
    cells = np.arange(len(image))
    fixed, back_in_two = int((image == cells).sum()), int((image[image] == cells).sum())
    return [1] * fixed + [2] * ((back_in_two - fixed) // 2) + [4] * ((len(image) - back_in_two) // 4)


def _heights(rows: int, cols: int, stones: int) -> int:
    """The ways to share stones among columns of limited height, by inclusion and exclusion."""
    spills = range(min(cols, stones // (rows + 1)) + 1)
    if not cols:
        return stones == 0
    return sum((-1) ** n * comb(cols, n) * comb(stones - n * (rows + 1) + cols - 1, cols - 1) for n in spills)


def _stackings(board: Board, x: int, o: int) -> int:
    """Positions with gravity up to the mirror: half of all, and half of those that are their own image."""
    rows, cols = board.rows, board.cols
    middles = itertools.product(range(x % 2, min(x, rows) + 1, 2), range(o % 2, min(o, rows) + 1, 2))
    mirrored = sum(
        comb(a + b, a) * _heights(rows, cols // 2, (x + o - a - b) // 2) * comb((x + o - a - b) // 2, (x - a) // 2)
        for a, b in middles
        if a + b <= rows * (cols % 2)
    )
    return (_heights(rows, cols, x + o) * comb(x + o, x) + mirrored) // 2


@functools.lru_cache(maxsize=256)
def layer_bounds(board: Board) -> list[int]:
    """For each ply, the placings of its marks up to symmetry (Burnside's lemma). Play reaches no more than these."""
    size, images = board.size, distinct_symmetries(board)
    marks = [((ply + 1) // 2, ply // 2) for ply in range(size)]
    if board.variant.has_gravity:
        return [_stackings(board, x, o) for x, o in (marks if size <= MAX_CELLS else marks[-3 * board.cols // 2 :][:2])]
    if size > MAX_CELLS:  # far out of reach, so the identity's term is estimate enough
        return [comb(size, x) * comb(size - x, o) // len(images) + 1 for x, o in marks[2 * size // 3 :][:2]]
    unchanged = np.sum([_colourings(_cycles(image)) for image in images], axis=0)
    return [int(unchanged[x, o]) // len(images) for x, o in marks]


def is_trivial(board: Board) -> bool:
    return board.k == 1 or not board.is_winnable


def position_bound(board: Board) -> float:
    """Infinite where exact odds cannot be had."""
    if is_trivial(board):
        return 0
    return math.inf if board.size > MAX_CELLS or board.variant.has_forbidden_cells else sum(layer_bounds(board))


def _memory_at_hand() -> int:
    available = memory().free
    with contextlib.suppress(AttributeError):  # the limit of ulimit -v
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            available = min(available, limit - process.memory_info().vms)
    return available


def _gigabytes(count: int) -> str:
    digits = len(str(count)) - 10
    return f"{count / 1e9:,.1f} GB" if digits < 9 else f"1e{digits} GB"


def check_fits(board: Board) -> None:
    if is_trivial(board):
        return
    if board.variant.has_forbidden_cells:
        raise InputError(f"exact odds do not support the rule {board.rule}; simulate {board} instead")
    bounds = layer_bounds(board)
    tenths = round(10 * SLOTS_PER_POSITION)  # whole numbers, because these can pass the largest float
    entries = max(before + now * tenths // 10 for before, now in itertools.pairwise([0, *bounds]))
    needed, at_hand = entries * ENTRY_BYTES, _memory_at_hand()
    if needed > at_hand or entries > MAX_SLOTS or board.size > MAX_CELLS:
        raise InputError(
            f"exact odds on {board} would need up to {_gigabytes(needed)} of memory, and "
            f"{_gigabytes(min(at_hand, MAX_SLOTS * ENTRY_BYTES))} can be used; take a smaller board, or simulate it"
        )
