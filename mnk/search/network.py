"""The small integer network with which `expert` judges positions and moves. `benchmarks.expert_fit` trains it.

A free cell's features are the rectified sum of four rows of a table, one for each direction, chosen by both sides'
patterns there. Half of them are X's view of the cell and half are O's. The worth of a position comes from their
totals over all cells, through one hidden layer. A move changes the patterns of some twenty cells, so the totals are
brought up to date from those alone. The eagerness of a move comes from a second such table.

Both also depend on the context: which kinds of threats each side can make anywhere.
"""

from pathlib import Path

import numpy as np

from mnk.kernels.bits import Ir, signed, unsigned
from mnk.kernels.jit import inline
from mnk.rules.board import Board
from mnk.search.patterns import FORK, MAKES_THREE
from mnk.search.shapes import code_of
from mnk.search.vectors import LANES, add, dot, read, rectify, subtract, write
from mnk.search.weights import CLOSENESS
from mnk.support.arrays import Record, Records

FILE = Path(__file__).with_name("network.npz")
PATTERN_PAIRS, HIDDEN = 256, 16
THREAT_KINDS = FORK - MAKES_THREE + 1
CONTEXTS = 1 << (2 * THREAT_KINDS)
HEADS = 3  # one for most rules, and one for each side in Renju
HIDDEN_SHIFT, WORTH_SHIFT, EAGERNESS_SHIFT = 10, 8, 12  # the bits after the point in each layer's sums
MOST_PLIES = 128

NETWORK = np.dtype(
    [
        ("features", "i2", (PATTERN_PAIRS, LANES)),  # [X's pattern + 16 * O's]
        ("move_features", "i2", (PATTERN_PAIRS, LANES)),  # [the mover's pattern + 16 * the other's]
        ("near_features", "i2", (2, CLOSENESS, LANES)),  # by where a move lies from each side's last
        ("to_hidden", "i2", (HEADS, 2, HIDDEN, LANES)),  # [head, side to move]
        ("to_eagerness", "i2", (HEADS, CONTEXTS, LANES)),
        ("totals", "i2", (MOST_PLIES, LANES)),  # working space: [stones, wrapping round]
        ("hidden_bias", "i4", (HEADS, CONTEXTS, HIDDEN)),
        ("to_worth", "i4", (HIDDEN,)),
    ],
    align=True,
)


def suits(board: Board) -> bool:
    """Whether the network plays this board.

    With gravity or shorter lines, patterns mean something else than in the games that it learned from.
    """
    return board.k >= 5 and not board.variant.has_gravity


def _context_sums(weights: Ir) -> Ir:
    """From a row for each kind of threat and a last one that always counts, a row for each context."""
    is_present = (np.arange(CONTEXTS)[:, None] | CONTEXTS) >> np.arange(2 * THREAT_KINDS + 1) & 1
    return is_present @ weights


def new_network() -> Records:
    memory = np.zeros(NETWORK.itemsize + 64, np.uint8)
    record = memory[-memory.ctypes.data % 64 :][: NETWORK.itemsize].view(NETWORK)  # so a row is one cache line
    network, pairs = record[0], np.arange(PATTERN_PAIRS)
    with np.load(FILE) as stored:
        network["features"] = np.hstack([stored["features"], stored["features"][pairs % 16 * 16 + pairs // 16]])
        network["to_hidden"][:, 0] = stored["to_hidden"]
        network["to_hidden"][:, 1] = np.roll(stored["to_hidden"], LANES // 2, axis=-1)
        for name in ("to_eagerness", "hidden_bias"):
            network[name] = _context_sums(stored[name])
        for name in ("move_features", "near_features", "to_worth"):
            network[name] = stored[name]
    return record


@inline
def head_of(shapes: Record) -> int:
    return unsigned(shapes.has_forbidden_cells * (1 + shapes.side))


@inline
def context_of(shapes: Record) -> int:
    context = 0
    for kind in range(THREAT_KINDS):
        context |= (shapes.counts[shapes.side, MAKES_THREE + kind] > 0) << kind
        context |= (shapes.counts[shapes.side ^ 1, MAKES_THREE + kind] > 0) << (THREAT_KINDS + kind)
    return unsigned(context)


@inline
def _sum_of_rows(table: Ir, codes: int) -> Ir:
    """`codes` has one side's four patterns in its low half, and the other's in its high half."""
    even, odd = (codes & 0xF0F) | ((codes >> 12) & 0xF0F0), ((codes >> 4) & 0xF0F) | ((codes >> 16) & 0xF0F0)
    of_even = add(read(table[unsigned(even & 255)]), read(table[unsigned(even >> 8)]))
    return add(of_even, add(read(table[unsigned(odd & 255)]), read(table[unsigned(odd >> 8)])))


@inline
def _features(network: Record, codes: int) -> Ir:
    return rectify(_sum_of_rows(network.features, signed(codes)))


@inline
def _slot(stones: int) -> int:
    return unsigned(stones & (MOST_PLIES - 1))


@inline
def count_features(network: Record, shapes: Record) -> None:
    """At the root of a search. Taken and quiet cells have no features."""
    row = network.totals[_slot(shapes.ply)]
    row[:] = 0
    for cell in range(shapes.size):
        write(row, add(read(row), _features(network, shapes.codes[cell])))


@inline
def update_features(network: Record, shapes: Record) -> None:
    """From the totals before the last move."""
    totals = read(network.totals[_slot(shapes.ply - 1)])
    for index in range(shapes.played[unsigned(shapes.ply + 1), 1], shapes.changes):
        cell, before = shapes.changed[unsigned(index), 0], shapes.changed[unsigned(index), 1]
        totals = add(totals, subtract(_features(network, shapes.codes[cell]), _features(network, before)))
    write(network.totals[_slot(shapes.ply)], totals)


@inline
def worth_of(network: Record, shapes: Record) -> int:
    """For the side to move."""
    head, totals, worth = head_of(shapes), read(network.totals[_slot(shapes.ply)]), 0
    weights, bias = network.to_hidden[head, unsigned(shapes.side)], network.hidden_bias[head, context_of(shapes)]
    for unit in range(HIDDEN):
        worth += (max(dot(totals, read(weights[unit])) + bias[unit], 0) >> HIDDEN_SHIFT) * network.to_worth[unit]
    return worth >> WORTH_SHIFT


@inline
def move_weights(network: Record, shapes: Record) -> Ir:
    return read(network.to_eagerness[head_of(shapes), context_of(shapes)])


@inline
def eagerness_of(network: Record, shapes: Record, weights: Ir, cell: int, from_mine: int, from_theirs: int) -> int:
    codes = signed(code_of(shapes, shapes.side, cell)) | (signed(code_of(shapes, shapes.side ^ 1, cell)) << 16)
    near = add(read(network.near_features[0, from_mine]), read(network.near_features[1, from_theirs]))
    return dot(rectify(add(_sum_of_rows(network.move_features, codes), near)), weights) >> EAGERNESS_SHIFT
