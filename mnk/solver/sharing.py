"""Several threads on one search.

All of them search the same tree, with one table. Each marks the moves that it is in, and the others put those off
until they have no other move left (Weill's ABDADA). Marks only change the order of moves, so a lost one does no harm.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from mnk.kernels.bits import ZERO, unsigned
from mnk.kernels.jit import inline
from mnk.kernels.lanes import Vector, gather
from mnk.support.arrays import Word, Words

Item = TypeVar("Item")
Result = TypeVar("Result")
SHARED_PLIES = 20  # deeper moves are settled too soon to be worth a mark
MARKS = 1 << 14
NODES_ALONE = 500_000  # a short search stays on one thread, and so always gives the same move


@inline
def is_marked(marks: Words, key: Word) -> bool:
    return marks[key & unsigned(MARKS - 1)] == key


@inline
def are_marked(marks: Words, keys: Vector) -> Vector:
    return gather(marks, keys & unsigned(MARKS - 1)) == keys


@inline
def set_mark(marks: Words, key: Word, is_on: bool) -> None:
    marks[key & unsigned(MARKS - 1)] = key if is_on else ZERO


class Threads:
    def __init__(self, most: int) -> None:
        self._most, self._pool = most, ThreadPoolExecutor(most)
        self.marks = np.zeros(MARKS if most > 1 else 0, np.uint64)  # searches use none if there is no room for them

    def count(self, nodes: int) -> int:
        """The threads for a search that has taken so many nodes."""
        return self._most if nodes > NODES_ALONE else 1

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        others = [self._pool.submit(function, item) for item in items[1:]]
        return [function(items[0]), *(other.result() for other in others)]
