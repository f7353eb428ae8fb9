"""An accuracy to a stated margin, from as few positions as that takes."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Sequence

from mnk.analysis.fixed_sets import Position

Z_95 = 1.959964
Z_STOPPING = 2.1  # wider, so that the interval holds although the audit may stop at any of its looks
LOOKS = (0.2, 0.35, 0.5, 0.65, 0.8, 1.0)  # shares of the positions that the hardest case needs


def wilson(right: int, count: int, z: float) -> float:
    """One end of a share's interval: the lower for a negative `z`."""
    if right == (count if z > 0 else 0):  # the formula gives this too, but for its rounding
        return right / count
    spread = z * math.sqrt(right * (count - right) / count + z**2 / 4)
    return (right + z**2 / 2 + spread) / (count + z**2)


def in_balanced_order(positions: Sequence[Position]) -> list[Position]:
    """Any start of it has each stage of the game in the share that the whole has. It is the same for every agent."""
    dice, stages = random.Random(0), defaultdict(list)
    for position in sorted(positions, key=lambda _: dice.random()):
        stages[len(position.line)].append(position)
    placed = [
        ((rank + offset) / len(stage), position)
        for stage, offset in ((stage, dice.random()) for stage in stages.values())
        for rank, position in enumerate(stage)
    ]
    return [position for _, position in sorted(placed, key=lambda entry: entry[0])]


def portions(positions: Sequence[Position], margin: float) -> list[Sequence[Position]]:
    """The positions to ask before each look. `margin` is a share."""
    ordered, most = in_balanced_order(positions), (Z_STOPPING / 2 / margin) ** 2
    ends = [0, *(math.ceil(share * most) for share in LOOKS)]
    return [ordered[start:end] for start, end in itertools.pairwise(ends)]
