"""Two proofs without search that an attacker, who is to move, can never complete a line."""

from typing import NamedTuple

import numpy as np

from mnk.kernels.bits import ONE, ZERO, signed
from mnk.kernels.jit import inline
from mnk.search.position import Position
from mnk.support.arrays import Bytes, Counts, Word

UNIT_BITS = 40
UNIT = 1 << UNIT_BITS  # a potential of 1


class Pairing(NamedTuple):
    """Working space."""

    spare: Counts  # [line]: its unpaired free cells while it needs a pair, else 0
    paired: Bytes  # [cell]
    partner: Counts  # [cell]: for the lower cell of a pair, the higher one


def new_pairing(position: Position) -> Pairing:
    size = len(position.taken)
    return Pairing(np.zeros(len(position.cells), np.int64), np.zeros(size, np.uint8), np.zeros(size, np.int64))


@inline
def potential(missing: int) -> int:
    """2 ** -missing, rounded up. By Erdős and Selfridge, an attacker whose lines sum to under 1/2 cannot win."""
    return UNIT >> min(missing, UNIT_BITS)


@inline
def zone_bit(cell: int) -> Word:
    """Cells beyond the 64th share bits, which only makes a zone larger, and so keeps it true."""
    return ONE << (cell & 63)


@inline
def _holds_both(position: Position, line: int, like: int, low: int, high: int) -> bool:
    """Whether `line`, which passes through one of two cells of the line `like`, passes through both."""
    cells = position.cells
    parallel = cells[line, 1] - cells[line, 0] == cells[like, 1] - cells[like, 0]
    return parallel & (cells[line, 0] <= low) & (high <= cells[line, position.k - 1])


@inline
def _gain(position: Position, spare: Counts, like: int, low: int, high: int) -> int:
    """What pairing two cells does for the lines that hold both, less what it takes from the others."""
    gain = 0
    for cell in (low, high):
        for index in range(position.bounds[cell], position.bounds[cell + 1]):
            line = position.through[index]
            if spare[line]:
                urgency = potential(spare[line]) * (16 if spare[line] == 2 else 1)
                gain += urgency if _holds_both(position, line, like, low, high) else -urgency
    return gain


@inline
def find_pairing(position: Position, attacker: int, lines: Counts, space: Pairing) -> tuple[bool, Word]:
    """Look greedily for disjoint pairs of cells, one in each of `lines`: the defender answers one with the other.

    Returns whether it found them, and the zone of their cells.
    """
    spare, paired, partner = space
    spare[:] = 0
    for cell in range(len(paired)):
        paired[cell] = position.taken[cell]
    for line in lines:
        spare[line] = position.k - position.counts[attacker, line]
    zone = ZERO
    while True:
        neediest, fewest = -1, position.k + 1
        for line in lines:
            if 0 < spare[line] < fewest:
                neediest, fewest = line, spare[line]
        if neediest < 0 or fewest < 2:
            return neediest < 0, zone
        low = high = before = -1
        best = -(UNIT << 20)
        for index in range(position.k):
            cell = signed(position.cells[neediest, index])
            if not paired[cell]:
                if before >= 0:
                    gain = _gain(position, spare, neediest, before, cell)
                    if gain > best:
                        low, high, best = before, cell, gain
                before = cell
        partner[low] = high
        for cell in (low, high):
            paired[cell] = 1
            zone |= zone_bit(cell)
            for index in range(position.bounds[cell], position.bounds[cell + 1]):
                line = position.through[index]
                if spare[line]:
                    if _holds_both(position, line, neediest, low, high):
                        spare[line] = 0
                    elif spare[line] == 2:
                        return False, zone
                    else:
                        spare[line] -= 1
