"""Counting open lines: the more marks a side has in a line that the other has not entered, the more it weighs."""

import functools

import numpy as np

from mnk.kernels.jit import inline
from mnk.search.position import Position
from mnk.support.arrays import Bytes, Counts, Indices

GROWTH = 4  # a mark multiplies a line's weight by this
LEVELS = 6  # of long lines only the last marks do, which keeps sums small
Stance = tuple[int, int]  # factors on the lines of the side to move, and on the other side's
BALANCED = (5, 4)  # the move makes one's own lines worth a little more


@functools.cache
def line_weights(k: int) -> Counts:
    """A line's weight by the number of marks in it."""
    marks = np.arange(k + 1)
    plain = max(k - LEVELS, 0)
    return np.minimum(marks + 1, plain + 1) * GROWTH ** np.maximum(marks - plain, 0)


@inline
def line_worth(mine: int, theirs: int, weights: Counts, stance: Stance) -> int:
    return (theirs == 0) * stance[0] * weights[mine] + (mine == 0) * stance[1] * weights[theirs]


@inline
def score_cells(position: Position, side: int, weights: Counts, stance: Stance, scores: Counts) -> None:
    """What a move on each cell is worth to `side`; zero for a taken cell, and under the free rule for one in no open
    line. Under the others such a move can be the best, or the only one."""
    mine, theirs = position.counts[side], position.counts[side ^ 1]
    scores[:] = not position.is_free
    for line in range(len(mine)):
        worth = line_worth(mine[line], theirs[line], weights, stance)
        for index in range(position.k):
            scores[position.cells[line, index]] += worth
    for cell in range(len(scores)):
        scores[cell] *= position.taken[cell] == 0


@inline
def evaluate(position: Position, side: int, weights: Counts, stance: Stance) -> int:
    """The position's worth to `side`, which is to move."""
    mine, theirs = position.counts[side], position.counts[side ^ 1]
    total = 0
    for line in range(len(mine)):
        total += (theirs[line] == 0) * stance[0] * weights[mine[line]]
        total -= (mine[line] == 0) * stance[1] * weights[theirs[line]]
    return total


@inline
def keep_allowed(scores: Counts, allowed: Bytes) -> None:
    for cell in range(len(scores)):
        scores[cell] *= allowed[cell]


@inline
def best_cells(scores: Counts, best: Indices) -> int:
    """Fill `best` with the cells of the highest positive scores, the highest first. Returns how many there are."""
    count, lowest = 0, 0
    for cell in range(len(scores)):
        if scores[cell] > lowest:
            count = min(count + 1, len(best))
            index = count - 1
            while index and scores[best[index - 1]] < scores[cell]:
                best[index] = best[index - 1]
                index -= 1
            best[index] = cell
            if count == len(best):
                lowest = scores[best[count - 1]]
    return count
