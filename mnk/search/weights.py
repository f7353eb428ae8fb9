"""What `expert` thinks a position and a move are worth on boards that its network does not suit.

Both are sums over a cell's patterns and over each pair of them. The numbers in weights.json were fitted to the
agent's own games. They also choose the balanced openings, so they must not change. Index 0 is always for the side
to move, and 1 for the other.
"""

import functools
import itertools
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mnk.rules.board import MAX_SIDE
from mnk.search.patterns import PATTERNS, code_patterns
from mnk.support.arrays import Bytes, Counts, Indices

FILE = Path(__file__).with_name("weights.json")
LOGIT = 256  # a position that is worth this much is won e times as often as it is lost
FINE = 16  # stored weights of positions are this much finer, because a few thousand of them are summed
BIT = 16  # a move that is this much more eager is played twice as often
PAIRS = list(itertools.combinations_with_replacement(range(PATTERNS), 2))
CLOSENESS = 5
CENTRE = 2 * MAX_SIDE**2 - MAX_SIDE  # of the table of closeness


class Weights(NamedTuple):
    worth: Counts  # [side, term]: to the position, for each free cell
    threats: Counts  # [side, threat]: to the position, if any cell has it
    eagerness: Counts  # [side, term]: to a move on the cell
    nearness: Counts  # [side, closeness]: to a move, by where it lies from that side's last


@functools.cache
def weights_for(has_gravity: bool) -> Weights:
    stored = json.loads(FILE.read_bytes())["gravity" if has_gravity else "level"]
    return Weights(**{name: np.array(rows) for name, rows in stored.items()})


@functools.cache
def code_terms() -> Indices:
    """[code]: its four patterns and six pairs, as numbers of terms."""
    patterns, numbers = code_patterns(), np.zeros((PATTERNS, PATTERNS), np.int64)
    for number, (low, high) in enumerate(PAIRS, PATTERNS):
        numbers[low, high] = numbers[high, low] = number
    pairs = [numbers[patterns[:, one], patterns[:, other]] for one, other in itertools.combinations(range(4), 2)]
    return np.column_stack([patterns, *pairs])


@functools.cache
def worth_table(has_gravity: bool) -> Counts:
    """[code]: its worth to a side that is to move, and in the high half to one that is not. Taken cells have none."""
    worth = weights_for(has_gravity).worth
    table = (worth[0] + (worth[1] << 32))[code_terms()].sum(axis=1)
    table[0] = 0
    return table


@functools.cache
def eagerness_table(has_gravity: bool) -> Counts:
    return weights_for(has_gravity).eagerness.T[code_terms()].sum(axis=1)


@functools.cache
def closeness_table() -> Bytes:
    """By CENTRE plus the difference of two cells' spots: 4 for neighbours, down to 1 for four apart on a line."""
    rows, cols = np.divmod(np.arange(4 * MAX_SIDE**2), 2 * MAX_SIDE)
    rows, cols = np.abs(rows - MAX_SIDE + 1), np.abs(cols - MAX_SIDE)
    distance, is_in_line = np.maximum(rows, cols), (rows == cols) | (rows == 0) | (cols == 0)
    ladder = [distance == 1, is_in_line & (distance == 2), distance == 2, is_in_line & (distance <= 4)]
    return np.select(ladder, [4, 3, 2, 1]).astype(np.uint8)
