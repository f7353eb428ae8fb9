"""The Python referee: plays any two agents by the plain rules, and writes each move down as it is made."""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mnk.agents.base import Agent, Player
from mnk.agents.external.faults import AgentFault, describe, illegal, too_slow
from mnk.arena.memo import stepper
from mnk.arena.openings import opened_log
from mnk.arena.scenario import Scenario
from mnk.arena.tally import Tally, tally_log
from mnk.rules.board import Board
from mnk.rules.games import DRAW, FIRST, FORFEITED, LENGTH, MOVES, OUTCOME, A, B

# The status is a float64 array that a supervisor can watch: the log row in play, the side that is being set up
# (plus one; else zero), and the thinking time of A and of B.
ROW, SETTING_UP, THINKING = range(3)
STATUS_ITEMS = 4


@functools.lru_cache(maxsize=32)
def player_for(agent: Agent, board: Board) -> Player:
    return agent.player(board)


class GameRandom:
    """A generator for one side that is wound to each game's own place, which is far cheaper than a new one."""

    def __init__(self, key: np.ndarray, side: int) -> None:
        self._bits: Any = np.random.Philox(key=key)
        self.generator = np.random.Generator(self._bits)
        self._counter = [0, 0, 0, side]
        # Plain lists, which NumPy reads faster than the arrays that it hands out.
        self._state = {**self._bits.state, "state": {"counter": self._counter, "key": key.tolist()}, "buffer": [0] * 4}

    def wind_to(self, number: int) -> None:
        self._counter[2] = number
        self._bits.state = self._state


def forfeit(row: Any, side: int) -> None:
    row[OUTCOME], row[FORFEITED] = 1 - side, 1


class Referee:
    def __init__(self, scenario: Scenario, status: np.ndarray, on_forfeit: Callable[[int, AgentFault], None]) -> None:
        self._scenario, self._on_forfeit = scenario, on_forfeit
        self._status: Any = status.data  # a memoryview, whose items are far quicker to reach than an array's
        self._randoms = [GameRandom(scenario.keys[0], side) for side in (A, B)]
        self._generators = [random.generator for random in self._randoms]
        self._timeouts = [scenario.move_timeout if agent.is_external else np.inf for agent in scenario.agents]
        self._players: list[Any] = [None, None]
        self._needs_set_up = True
        self._start, self._step = stepper(scenario.board)

    def play(self, log: np.ndarray, start: int, seconds: float) -> None:
        """Play the log's rows from `status[ROW]` on, and stop after a whole game or pair once `seconds` are over."""
        deadline = time.monotonic() + seconds
        status, width, items = self._status, log.shape[1], log.reshape(-1).data
        for index in range(int(status[ROW]), len(log)):
            self._play_game(items[index * width : (index + 1) * width], index, start + index)
            status[ROW] = index + 1
            if time.monotonic() >= deadline and (index & 1 or not self._scenario.is_paired):
                break

    def _play_game(self, row: memoryview, index: int, number: int) -> None:
        if self._needs_set_up and not self._set_up(row, index):
            return
        state, status, clock = self._start, self._status, time.perf_counter
        players, generators, timeouts = self._players, self._generators, self._timeouts
        number_of, step = state.board.number, self._step
        for random in self._randoms:
            random.wind_to(number)
        length = row[LENGTH]
        for cell in row[MOVES : MOVES + length]:
            state = step(state, cell)
        side = row[FIRST] ^ length & 1
        while state.legal_moves:
            try:
                began = clock()
                move = players[side](state, generators[side])
                elapsed = clock() - began
                status[THINKING + side] += elapsed
                if elapsed > timeouts[side]:
                    raise too_slow(timeouts[side])
                try:
                    state = step(state, cell := number_of(move))
                except ValueError as error:
                    raise illegal(error) from None
            except BaseException as error:
                self._blame(side, error, row, index)
                return
            row[MOVES + length] = cell
            row[LENGTH] = length = length + 1
            side ^= 1
        row[OUTCOME] = side ^ 1 if state.winner else DRAW

    def _set_up(self, row: memoryview, index: int) -> bool:
        """Load the players, and tell those that want to know of a new game. False if that forfeits it."""
        for side, agent in enumerate(self._scenario.agents):
            self._status[SETTING_UP] = side + 1
            try:
                self._players[side] = self._players[side] or player_for(agent, self._scenario.board)
                if hasattr(self._players[side], "new_game"):
                    self._players[side].new_game()
            except BaseException as error:
                self._blame(side, error, row, index)
                return False
            finally:
                self._status[SETTING_UP] = 0
        self._needs_set_up = any(hasattr(player, "new_game") for player in self._players)
        return True

    def _blame(self, side: int, error: BaseException, row: memoryview, index: int) -> None:
        if not self._scenario.agents[side].is_external:
            raise error  # Ctrl-C or a bug of ours: neither may pass for a lost game
        forfeit(row, side)
        self._on_forfeit(index, describe(error))


def play(scenario: Scenario, start: int, stop: int, seconds: float) -> tuple[Tally, np.ndarray]:
    """Referee built-in agents in this process."""
    log, status = opened_log(scenario, start, stop), np.zeros(STATUS_ITEMS)
    Referee(scenario, status, lambda *_: None).play(log, start, seconds)
    log = log[: int(status[ROW])]
    return tally_log(log, start, scenario.is_paired, tuple(status[THINKING:].tolist()), []), log
