"""Play a range of games between two compiled agents on whichever kernel suits them and the board."""

import functools
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from mnk.agents.perfect import PERFECT_LEVEL
from mnk.arena.openings import opened_log
from mnk.arena.scenario import Scenario
from mnk.arena.tally import Tally, count_pairs
from mnk.kernels import lockstep, scalar
from mnk.rules.board import Board
from mnk.rules.games import FIRST_MOVERS, Game, new_log
from mnk.solver import perfect_playouts


@functools.lru_cache(maxsize=16)
def _kernel(board: Board, opening_moves: int, has_perfect: bool, thread: int) -> Callable[..., None]:
    """Kept for each thread, because it carries working space."""
    if has_perfect:
        return perfect_playouts.player(board, opening_moves)
    if lockstep.suits(board) and not opening_moves:
        return lockstep.player(board)
    return scalar.player(board, opening_moves)


def _run(scenario: Scenario, start: int, stop: int, log: np.ndarray) -> Tally:
    tally = Tally.empty(scenario.board.size)
    players = (scenario.keys[0], FIRST_MOVERS[scenario.first], scenario.a.level, scenario.b.level)
    kernel = _kernel(scenario.board, scenario.opening_moves, PERFECT_LEVEL in players[2:], threading.get_ident())
    kernel(players, start, stop, tally.ends, log)
    return tally


def _log(scenario: Scenario, start: int, stop: int) -> np.ndarray:
    return opened_log(scenario, start, stop) if scenario.is_paired else new_log(scenario.board, stop - start)


def _first_game(scenario: Scenario, start: int, stop: int, outcome: int) -> Game:
    """The first game with `outcome` in a range that has one, found by halving."""
    while stop - start > 2:
        middle = start + ((stop - start) // 4 or 1) * 2
        half, _ = play(scenario, start, middle, False, ())
        start, stop = (start, middle) if half.outcomes[outcome] else (middle, stop)
    _, log = play(scenario, start, stop, True, ())
    games = (Game.from_row(number, row) for number, row in enumerate(log, start))
    return next(game for game in games if game.outcome == outcome)


def play(scenario: Scenario, start: int, stop: int, record: bool, samples: Collection[int]) -> tuple[Tally, np.ndarray]:
    """The tally, with the first game of each outcome in `samples`, and a log that is full if `record` is set."""
    log = _log(scenario, start, stop) if record or scenario.is_paired else new_log(scenario.board, 0)
    began = time.perf_counter()
    tally = _run(scenario, start, stop, log)
    elapsed = time.perf_counter() - began
    moves = tally.moves(scenario.opening_moves)
    return replace(
        tally,
        pairs=count_pairs(log) if scenario.is_paired else tally.pairs,
        seconds=tuple(elapsed * made / (sum(moves) or 1) for made in moves),  # a kernel cannot time single moves
        examples=tuple(_first_game(scenario, start, stop, kind) for kind in samples if tally.outcomes[kind]),
    ), log
