"""How games begin: who moves first, and from which random opening."""

import functools
import threading
from collections.abc import Callable

import numpy as np

from mnk.arena.scenario import Scenario
from mnk.rules.board import Board
from mnk.rules.games import COIN, FIRST, FIRST_MOVERS, LENGTH, MOVES, new_log
from mnk.support.errors import InputError

# If a few openings each turn up within the first number of attempts, the second is as good as never used up.
TRIAL_ATTEMPTS, ATTEMPTS = 100, 100_000


@functools.lru_cache(maxsize=16)
def _drawer(board: Board, thread: int) -> Callable[..., bool]:
    """Kept for each thread, because it carries working space."""
    from mnk.kernels.scalar import opening_drawer

    return opening_drawer(board)


def _openings(scenario: Scenario, first_pair: int, pairs: int, attempts: int) -> np.ndarray:
    board, moves = scenario.board, scenario.opening_moves
    openings = np.zeros((pairs, moves), np.int16)
    draw = _drawer(board, threading.get_ident())
    if moves >= board.size or board.k == 1 or not draw(scenario.keys[1], first_pair, attempts, openings):
        raise InputError(f"opening_moves={moves} leaves no game to play on {board}; use fewer opening moves")
    return openings


def check_openings(scenario: Scenario) -> None:
    if scenario.is_paired:
        _openings(scenario, 0, 8, TRIAL_ATTEMPTS)


def _coins(key: np.ndarray, start: int, stop: int) -> np.ndarray:
    words_a_step = 4
    words = np.random.Philox(key=key, counter=start // words_a_step).random_raw(stop - start + words_a_step)
    return words[start % words_a_step :][: stop - start] >> np.uint64(63)


def opened_log(scenario: Scenario, start: int, stop: int) -> np.ndarray:
    """A log of games `start` to `stop` with the first movers and the opening moves filled in."""
    log = new_log(scenario.board, stop - start)
    if scenario.is_paired:
        openings = _openings(scenario, start // 2, len(log) // 2, ATTEMPTS)
        log[:, MOVES : MOVES + scenario.opening_moves] = openings.repeat(2, axis=0)
        log[:, LENGTH] = scenario.opening_moves
        log[1::2, FIRST] = 1
    else:
        first = FIRST_MOVERS[scenario.first]
        log[:, FIRST] = _coins(scenario.keys[2], start, stop) if first == COIN else first
    return log
