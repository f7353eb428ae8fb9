"""A table of what is known about the score of each position, for the search in `gravity.py`.

An entry is one word. It starts with the top of the position's hash, which together with its place in the table is the
whole position. Then come three bits for the work that it took, and six each for the most and the least that the mover
scores.
"""

from mnk.kernels.bits import ONE, ZERO, leading_zeros, unsigned
from mnk.kernels.jit import inline
from mnk.kernels.lanes import Vector, either, gather
from mnk.support.arrays import Word, Words

MOST_SHIFT, WORK_SHIFT = unsigned(6), unsigned(12)
LEAST, BOUNDS, DATA = unsigned(2**6 - 1), unsigned(2**12 - 1), unsigned(2**15 - 1)
NO_BOUND = 32  # bounds are stored as their distance from this, so that zero says nothing and more says more
LEAST_ENTRIES = 1 << 16  # a pair for each value of the bits that `DATA` hides


@inline
def _slot(table: Words, key: Vector) -> Vector:
    return (key << ONE) & unsigned(len(table) - 1)


@inline
def look_up(table: Words, keys: Vector) -> Vector:
    first, second = gather(table, _slot(table, keys)), gather(table, _slot(table, keys) + ONE)
    return either((first ^ keys) > DATA, ~((second ^ keys) > DATA) & second, first) & BOUNDS


@inline
def is_reached(bounds: Vector, goal: int) -> Vector:
    return (bounds & LEAST) > NO_BOUND + goal - 1


@inline
def is_missed(bounds: Vector, goal: int) -> Vector:
    return (bounds >> MOST_SHIFT) > NO_BOUND - goal


@inline
def remember(table: Words, key: Word, goal: int, reaches: bool, nodes: int) -> None:
    """Of two slots, the first keeps the result that took more work, and the second the latest."""
    slot, work = _slot(table, key), unsigned(min((64 - leading_zeros(unsigned(nodes))) // 3, 7))
    first, second = table[slot], table[slot + ONE]
    known = (first if first ^ key <= DATA else second if second ^ key <= DATA else ZERO) & BOUNDS
    least = unsigned(NO_BOUND + goal) if reaches else known & LEAST
    most = known >> MOST_SHIFT if reaches else unsigned(NO_BOUND + 1 - goal)
    entry, first_work = (key & ~DATA) | (most << MOST_SHIFT) | least, (first & DATA) >> WORK_SHIFT
    if first ^ key <= DATA:
        table[slot] = entry | (max(work, first_work) << WORK_SHIFT)
    elif work >= first_work:
        table[slot], table[slot + ONE] = entry | (work << WORK_SHIFT), first
    else:
        table[slot + ONE] = entry | (work << WORK_SHIFT)
