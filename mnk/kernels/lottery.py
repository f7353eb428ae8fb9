"""For every lane at once, one uniformly chosen cell among its candidates.

A number is a stack of rows, one for each binary digit. Candidates are counted by adding them to a number, a digit
at a time. Two neighbours never both carry, so their carries share a row, and the rows form a tree:

    depth 2         0..3            the last carry, which only a number that overflows sends
    depth 1     0..1    2..3        carries from digit 0
    depth 0    0    1  2    3       candidates

Adding them to the complement of r overflows at candidate number r. Following that carry down the tree finds it.
"""

from typing import NamedTuple

import numpy as np

from mnk.kernels.jit import inline
from mnk.kernels.lanes import Vector, all_lanes, any_lane, load, new_rows, store
from mnk.kernels.stream import GAMMA, mix
from mnk.support.arrays import Counts, Words


class Lottery(NamedTuple):
    tree: Words  # begins with a row for each cell: the candidates before `draw`, the chosen ones after it
    starts: Counts  # [depth]: its first row in `tree`
    last: Words  # [digit]: the number of candidates, less one
    rank: Words  # [digit]: the complement of the chosen candidate's number


@inline
def _add_candidates(lottery: Lottery, number: Words, leave_trail: bool) -> None:
    tree, starts = lottery.tree, lottery.starts
    for depth in range(len(number)):
        digit, parent = load(number, depth), starts[depth + 1]
        for node in range(starts[depth], parent, 2):
            left, right = load(tree, node), load(tree, node + 1)
            left_carry = digit & left
            digit ^= left
            store(tree, parent, left_carry | (digit & right))
            digit ^= right
            if leave_trail:
                store(tree, node, left_carry)
            parent += 1
        store(number, depth, digit)


@inline
def _follow_trail(lottery: Lottery) -> None:
    tree, starts = lottery.tree, lottery.starts
    for depth in range(len(starts) - 2, -1, -1):
        parent = starts[depth + 1]
        for node in range(starts[depth], parent, 2):
            chosen = load(tree, parent)
            left = chosen & load(tree, node)
            store(tree, node, left)
            store(tree, node + 1, chosen ^ left)
            parent += 1


@inline
def _draw_rank(lottery: Lottery, counter: Vector, waiting: Vector) -> None:
    """Draw as many digits as `last` has, again and again in the lanes where the number came out above it."""
    while any_lane(waiting):
        begun, level, above = all_lanes(False), waiting, all_lanes(False)
        for digit in range(len(lottery.last) - 1, -1, -1):
            counter += GAMMA
            limit = load(lottery.last, digit)
            begun |= limit
            drawn = mix(counter) & begun
            above |= level & drawn & ~limit
            level &= ~(drawn ^ limit)
            store(lottery.rank, digit, (load(lottery.rank, digit) & ~waiting) | (waiting & ~drawn))
        waiting = above


@inline
def draw(lottery: Lottery, counter: Vector, wanted: Vector) -> None:
    """Keep one candidate in each `wanted` lane, and at most one in the others."""
    for digit in range(len(lottery.last)):
        store(lottery.last, digit, all_lanes(True))  # minus one
    _add_candidates(lottery, lottery.last, False)
    _draw_rank(lottery, counter, wanted)
    _add_candidates(lottery, lottery.rank, True)
    _follow_trail(lottery)


def new_lottery(cells: int) -> Lottery:
    starts, width = [0], cells
    while width > 1:
        width = (width + 1) // 2
        starts.append(starts[-1] + 2 * width)  # an odd depth ends with a row that stays empty
    digits = len(starts) - 1
    return Lottery(new_rows(starts[-1] + 1), np.array(starts), new_rows(digits), new_rows(digits))
