"""Play a range of games between two compiled agents on whichever kernel suits them and the board."""

import functools
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import replace

from mnk.arena.openings import first_of, opened_log
from mnk.arena.scenario import Scenario
from mnk.arena.tally import Tally, count_pairs
from mnk.kernels import lockstep, ruled, scalar
from mnk.rules.board import Board
from mnk.rules.games import PERFECT_LEVEL, Game, new_log
from mnk.solver import perfect_playouts
from mnk.support.arrays import Log


@functools.lru_cache(maxsize=16)
def _kernel(board: Board, is_paired: bool, has_perfect: bool, thread: int) -> Callable[..., None]:
    """Kept for each thread, because it carries working space."""
    if has_perfect:
        return perfect_playouts.player(board)
    if lockstep.suits(board) and not is_paired:
        return lockstep.player(board)
    return (scalar if board.is_free else ruled).player(board)


def _run(scenario: Scenario, start: int, stop: int, log: Log) -> Tally:
    tally = Tally.empty(scenario.board.size)
    players = (scenario.keys[0], first_of(scenario), scenario.a.level, scenario.b.level)
    kernel = _kernel(scenario.board, scenario.is_paired, PERFECT_LEVEL in players[2:], threading.get_ident())
    kernel(players, start, stop, tally.ends, log)
    return tally


def _log(scenario: Scenario, start: int, stop: int) -> Log:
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


def play(scenario: Scenario, start: int, stop: int, record: bool, samples: Collection[int]) -> tuple[Tally, Log]:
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
