"""One ply of the forward pass: every position's probability is handed on to its successors.

A position is one word, the marks of the side to move in the low half and the other side's in the high half, and
stands for all its mirror images: the agents here treat those alike. A layer is a hash table of positions.
"""

from typing import NamedTuple

import numpy as np

from mnk.exact.size import MAX_CELLS
from mnk.kernels.bits import ONE, ZERO, lowest_bit, popcount, signed, winning_cells
from mnk.kernels.jit import inline, kernel
from mnk.kernels.stream import GAMMA
from mnk.rules.games import PERFECT_LEVEL
from mnk.rules.symmetry import SYMMETRIES
from mnk.solver.tablebase import Tablebase, best_moves, legal_cells
from mnk.support.arrays import Records, Word, Words

ENTRY = np.dtype([("position", "u8"), ("probability", "f8")])
_HALF = np.uint64(0xFFFFFFFF)
_QUEUE = 256  # successors are stored in bursts, so that their cache misses overlap


class Rules(NamedTuple):
    full: Word
    k: int
    fall: int
    directions: Words
    images: Words  # [byte of a position, its value, symmetry]
    tablebase: Tablebase
    mirrored: Words  # [symmetry]; this and the next are working space
    queue: Records


def new_queue() -> Records:
    return np.zeros(_QUEUE + MAX_CELLS, ENTRY)


@inline
def _store(queue: Records, count: int, layer: Records) -> None:
    for index in range(count):
        position = queue[index].position
        slot = ((((position ^ (position >> 29)) * GAMMA) >> 32) * np.uint64(len(layer))) >> 32
        while layer[slot].position != position and layer[slot].position:
            slot = slot + ONE if slot + ONE < np.uint64(len(layer)) else ZERO
        layer[slot].position = position
        layer[slot].probability += queue[index].probability


@inline
def _mirror(rules: Rules, position: Word) -> None:
    for symmetry in range(SYMMETRIES):
        image = ZERO
        for byte in range(8):
            image |= rules.images[byte, (position >> (8 * byte)) & np.uint64(255), symmetry]
        rules.mirrored[symmetry] = image


@kernel
def advance(rules: Rules, level: int, positions: Records, layer: Records) -> tuple[float, float]:
    """Add the successors of `positions` to `layer`. Returns the probabilities of a win and of a draw at this ply."""
    won = drawn = 0.0
    queued = 0
    for index in range(len(positions)):
        position, probability = positions[index].position, positions[index].probability
        mine, theirs = position & _HALF, position >> 32
        free = legal_cells(rules.full, rules.fall, mine | theirs)
        wins, moves = winning_cells(mine, rules.directions, rules.k) & free, free
        if level == PERFECT_LEVEL:
            moves = np.uint64(best_moves(rules.tablebase, signed(mine), signed(theirs), level < 0))
        elif level and wins:
            moves = wins
        elif level == 2:
            moves = (winning_cells(theirs, rules.directions, rules.k) & free) or free
        share = probability / popcount(moves)
        won += share * popcount(moves & wins)
        moves &= ~wins
        if popcount(rules.full & ~(mine | theirs)) == 1:
            drawn += share * popcount(moves)
        elif moves:
            _mirror(rules, theirs | (mine << 32))
            while moves:
                cell = lowest_bit(moves)
                moves &= moves - ONE
                smallest = ~ZERO
                for symmetry in range(SYMMETRIES):
                    added = rules.images[4 + (cell >> 3), 1 << (cell & 7), symmetry]
                    smallest = min(smallest, rules.mirrored[symmetry] | added)
                rules.queue[queued].position, rules.queue[queued].probability = smallest, share
                queued += 1
            if queued >= _QUEUE:
                _store(rules.queue, queued, layer)
                queued = 0
    _store(rules.queue, queued, layer)
    return won, drawn


@kernel
def pack(layer: Records) -> int:
    """Move the layer's positions to its front, and return their number."""
    count = 0
    for slot in range(len(layer)):
        position, probability = layer[slot].position, layer[slot].probability
        layer[count].position, layer[count].probability = position, probability
        count += position != 0
    return count
