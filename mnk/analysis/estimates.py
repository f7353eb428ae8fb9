"""What `expert` guesses about a position, for where nothing is proved."""

import math
from typing import NamedTuple

from mnk.rules.board import State
from mnk.rules.grid import Move

SUREST = 0.98  # a guess never looks like a proof


class Estimate(NamedTuple):
    move: Move
    score: float  # that the side to move can expect, with a draw as a half


def estimate(state: State, nodes: int) -> Estimate:
    from mnk.search.expert import shared_expert
    from mnk.search.weights import LOGIT

    move, worth = shared_expert(state.board, nodes).think(state)
    return Estimate(move, min(max(1 / (1 + math.exp(-worth / LOGIT)), 1 - SUREST), SUREST))


def likely_line(state: State, first: Move, length: int, nodes: int) -> tuple[Move, ...]:
    moves, state = [first], state.play(first)
    while len(moves) < length and not state.is_over:
        moves.append(estimate(state, nodes).move)
        state = state.play(moves[-1])
    return tuple(moves)
