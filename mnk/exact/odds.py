"""Exact odds by dynamic programming over positions, one ply at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.registry import KINDS, parse_agent
from mnk.exact import layers
from mnk.exact.size import MAX_CELLS, SLOTS_PER_POSITION, check_fits, is_trivial, layer_bounds
from mnk.kernels.bits import word_directions
from mnk.rules.board import Board, as_board
from mnk.rules.games import FIRST_MOVERS, PERFECT_LEVEL
from mnk.rules.symmetry import SYMMETRIES, cell_images
from mnk.solver.tablebase import tablebase
from mnk.support import values
from mnk.support.arrays import Words
from mnk.support.errors import InputError

SLICE = 1 << 18  # positions in one compiled call, so that Ctrl-C is heard


@dataclass(frozen=True)
class Odds:
    a: float
    b: float
    draw: float
    mean_moves: float


KnownOdds = dict[tuple[Board, int, int], Odds]  # by the levels of the first and the second mover


def _byte_images(board: Board) -> Words:
    cells = np.zeros((MAX_CELLS, SYMMETRIES), np.uint64)
    cells[: board.size] = cell_images(board)
    bits = np.concatenate([cells, cells << np.uint64(32)]).reshape(8, 8, SYMMETRIES)
    in_value = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.uint64)
    return np.ascontiguousarray(in_value @ bits)


def _one_order(board: Board, first: int, second: int, heartbeat: Callable[[], None]) -> Odds:
    """The odds when level `first`, as A, starts against level `second`."""
    if is_trivial(board):
        return Odds(1.0, 0.0, 0.0, 1.0) if board.k == 1 else Odds(0.0, 0.0, 1.0, float(board.size))
    rules = layers.Rules(
        np.uint64((1 << board.size) - 1),
        board.k,
        board.cols if board.variant.has_gravity else 0,
        word_directions(board),
        _byte_images(board),
        tablebase(board if PERFECT_LEVEL in (first, second) else Board(1, 1, 1)),
        np.zeros(SYMMETRIES, np.uint64),
        layers.new_queue(),
    )
    positions = np.array([(0, 1.0)], layers.ENTRY)
    wins, draw, mean_moves = [0.0, 0.0], 0.0, 0.0
    for ply, bound in enumerate([*layer_bounds(board)[1:], 0]):
        room = min(bound, len(positions) * (board.cols if board.variant.has_gravity else board.size - ply))
        layer = np.zeros(int(room * SLOTS_PER_POSITION) + 1, layers.ENTRY)
        for start in range(0, len(positions), SLICE):
            heartbeat()
            won, drawn = layers.advance(rules, second if ply & 1 else first, positions[start : start + SLICE], layer)
            wins[ply & 1] += won
            draw += drawn
            mean_moves += (ply + 1) * (won + drawn)
        layer.resize(layers.pack(layer), refcheck=False)  # in place: a copy would raise the peak
        positions = layer
    return Odds(wins[0], wins[1], draw, mean_moves)


def check_computable(board: Board, a: Agent, b: Agent) -> None:
    for agent in (a, b):
        if agent.level is None:
            known = ", ".join(name for name, kind in KINDS.items() if kind.level is not None)
            raise InputError(f'exact odds need agents whose move distribution is known ({known}), not "{agent.name}"')
        agent.check(board)
    check_fits(board)


def odds_between(
    board: Board,
    a: Agent,
    b: Agent,
    first: str,
    known: KnownOdds,
    heartbeat: Callable[[], None],
) -> Odds:
    """`known` keeps each order's odds for later calls. `heartbeat` is called often, and may raise to give up."""

    def order(starter: Agent, follower: Agent) -> Odds:
        assert starter.level is not None and follower.level is not None
        key = (board, starter.level, follower.level)
        if key not in known:
            known[key] = _one_order(*key, heartbeat)
        return known[key]

    if first == "a":
        return order(a, b)
    back = order(b, a)
    if first == "b":
        return Odds(back.b, back.a, back.draw, back.mean_moves)
    forth = order(a, b)
    return Odds(
        (forth.a + back.b) / 2,
        (forth.b + back.a) / 2,
        (forth.draw + back.draw) / 2,
        (forth.mean_moves + back.mean_moves) / 2,
    )


def exact_odds(board: Board | str, a: str, b: str, first: str = "random") -> Odds:
    """The probabilities that `a` wins, that `b` wins and of a draw, and the mean number of moves."""
    board = as_board(board)
    agents = (parse_agent(a), parse_agent(b))
    first = values.choice("first", first, FIRST_MOVERS)
    check_computable(board, *agents)
    return odds_between(board, *agents, first, {}, lambda: None)
