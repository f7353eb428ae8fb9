"""Openings that leave the game open: random moves near the centre, of which a search keeps those that are even."""

import functools
import threading

import numpy as np

from mnk.rules.board import Board, State
from mnk.search.deepening import Style
from mnk.search.expert import Expert

GLANCE_NODES, LOOK_NODES = 1_500, 30_000  # most tries are so lopsided that a glance shows it
# In the search's units, from self-play on 15x15x5: among few stones it overrates X by the first, and the second is
# as far from even as a score of 40% or 60% between equals. With gravity it has no such bias.
BIAS_TO_X, EVEN = 100, 40
TRIES, MOST_TRIES = 60, 10_000  # after the first many, the least lopsided will do; tries that end the game do not count


@functools.lru_cache(maxsize=8)
def _judges(board: Board, thread: int) -> tuple[Expert, Expert]:
    """The searches that judge openings.

    They use the pattern weights alone, so that a seed gives the same openings however `expert` learns.
    """
    return Expert(board, GLANCE_NODES, Style()), Expert(board, LOOK_NODES, Style())


def _random_line(board: Board, moves: int, rng: np.random.Generator) -> list[State]:
    states = [board.start()]
    while len(states) <= moves and not states[-1].is_over:
        legal = states[-1].legal_moves
        distances = [max(abs(2 * row - board.rows + 1), abs(2 * col - board.cols + 1)) // 2 for row, col in legal]
        reach = board.size if board.variant.has_gravity else max(board.k - 2, 1, min(distances))
        near = [move for move, distance in zip(legal, distances, strict=True) if distance <= reach]
        states.append(states[-1].play(near[int(rng.random() * len(near))]))
    return states


@functools.lru_cache(maxsize=1 << 16)
def balanced_opening(board: Board, moves: int, seed: int, number: int) -> tuple[int, ...]:
    (glance, look), rng = _judges(board, threading.get_ident()), np.random.default_rng([seed, number])
    tried: list[tuple[int, list[State]]] = []
    even = 0 if board.variant.has_gravity else -BIAS_TO_X if moves % 2 else BIAS_TO_X  # for the side to move
    for _ in range(MOST_TRIES):
        states = _random_line(board, moves, rng)
        if not states[-1].is_over:
            lead = abs(glance.think(states[-1]).worth - even)
            tried.append((abs(look.think(states[-1]).worth - even) if lead < 3 * EVEN else lead + 10 * EVEN, states))
            if tried[-1][0] < EVEN or len(tried) == TRIES:
                break
    line = min(tried, key=lambda entry: entry[0])[1] if tried else states[:-1]
    return tuple(board.numbers[state.last_move] for state in line if state.last_move)
