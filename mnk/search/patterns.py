"""What a stone on a free cell would make: in one direction a pattern, and in all four together a threat.

The names are gomoku's, and count back from K: a four lacks one stone of a win, a three two, and a two three.
"""

import functools

import numpy as np

from mnk.kernels.bits import ONE, ZERO, popcount, unsigned
from mnk.kernels.jit import helper, inline
from mnk.support.arrays import Bytes, Indices, Word

# A two is graded by its number of lines, from TWO up. An open three can become an open four, a free one in two ways.
DEAD, FOUL, ONE_WAY, MANY_WAYS, TWO, _, _, FREE_TWO, THREE, OPEN_THREE, FREE_THREE, FOUR, OPEN_FOUR, FIVE = range(14)
PATTERNS = 14
# A cell's code holds its four patterns, four bits each. A fork makes two cells that win.
QUIET, LIVELY, MAKES_THREE, TWO_THREES, MAKES_FOUR, FOUR_AND_THREE, FORK, WINS = range(8)
THREATS = 8


@inline
def _lacking(own: Word, room: Word, start: int, k: int, is_exact: bool) -> Word:
    """The cells that the line from `start` lacks; all bits if it cannot be won."""
    line = (~ZERO >> unsigned(64 - k)) << unsigned(start)
    is_spoilt = is_exact and ((line << ONE) | (line >> ONE)) & ~line & own
    return ~ZERO if line & ~room or is_spoilt else line & ~own


@helper
def classify(own: Word, room: Word, place: int, k: int, is_exact: bool, has_fouls: bool) -> int:
    """The pattern of a stone on `place` of a track. `room` is the cells that the other side has not taken."""
    own |= ONE << unsigned(place)
    low, high = max(place - k + 1, 0), min(place, 64 - k) + 1
    fewest, lines, gaps, openers, has_overline = 64, 0, ZERO, ZERO, False
    for start in range(low, high):
        lacking = _lacking(own, room, start, k, is_exact)
        has_overline |= not _lacking(own, room, start, k, False)
        count = popcount(lacking)
        if count < fewest:
            fewest, lines = count, 0
        lines += (count == fewest) & (count < 64)
        if count == 1:
            gaps |= lacking
        if count == 2:
            for other in range(low, start):
                pair = _lacking(own, room, other, k, is_exact)
                if popcount(pair) == 2 and pair != lacking:
                    openers |= pair & lacking
    if fewest == 0:
        return FIVE
    if has_fouls and (has_overline or (popcount(gaps) > 1 and not gaps & (gaps >> unsigned(k)))):
        return FOUL
    if fewest == 1:
        return OPEN_FOUR if popcount(gaps) > 1 else FOUR
    if fewest == 2:
        return FREE_THREE if popcount(openers) > 1 else OPEN_THREE if openers else THREE
    if fewest == 3:
        return min(TWO + lines - 1, FREE_TWO)
    return DEAD if not lines else MANY_WAYS if lines > 1 else ONE_WAY


@functools.cache
def code_patterns() -> Indices:
    """[code, direction]"""
    return np.minimum((np.arange(1 << 16)[:, None] >> (4 * np.arange(4))) & 15, FIVE)


@functools.cache
def threat_table(has_fouls: bool) -> Bytes:
    """[code]: its threat. Where moves can be fouls, one that might be is never more than a plain four."""
    patterns = code_patterns()
    fours, open_fours, fouls = ((patterns == pattern).sum(axis=1) for pattern in (FOUR, OPEN_FOUR, FOUL))
    threes = ((patterns == OPEN_THREE) | (patterns == FREE_THREE)).sum(axis=1)
    ladder = [
        (patterns.max(axis=1) == FIVE, WINS),
        (has_fouls & ((fouls > 0) | (fours + open_fours > 1)), QUIET),
        (has_fouls & (threes > 1), np.where(fours + open_fours, MAKES_FOUR, LIVELY)),
        ((open_fours > 0) | (fours > 1), FORK),
        (fours > 0, np.where(threes, FOUR_AND_THREE, MAKES_FOUR)),
        (threes > 0, np.where(threes > 1, TWO_THREES, MAKES_THREE)),
        (patterns.max(axis=1) >= TWO, LIVELY),
    ]
    return np.select([rung for rung, _ in ladder], [np.asarray(threat) for _, threat in ladder], QUIET).astype(np.uint8)
