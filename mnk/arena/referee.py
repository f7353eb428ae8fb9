"""The Python referee: plays one game at a time by the plain rules, and writes each move down as it is made.

Between two users' agents it runs in both their processes, on one log. Each makes its own side's moves.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mnk.agents.asking import Tell, is_forfeit
from mnk.agents.external.desk import AWAITED, BUSY, OVERRUNS, ROW, STOP, THINKING
from mnk.agents.external.faults import describe, illegal, too_slow
from mnk.agents.external.piskvork import Brain
from mnk.agents.external.randomness import GameRandom, GlobalRandom
from mnk.arena.memo import start_of
from mnk.arena.scenario import Scenario
from mnk.arena.turns import FORFEITED_GAME, MOVED, Peer
from mnk.rules.games import DRAW, FIRST, FORFEITED, LENGTH, MOVES, OUTCOME, A, B
from mnk.rules.state import Player
from mnk.support.arrays import Floats, Log


@dataclass(frozen=True)
class Seat:
    """What a referee has in its process."""

    players: Sequence[Player | None]  # None for a side that the peer plays
    status: Floats
    tell: Tell
    globals: GlobalRandom | None  # None between built-in agents
    is_hosted: bool = False
    peer: Peer | None = None

    def seed_of(self, scenario: Scenario) -> int:
        """To which a game's number is added for the global generators. The two processes of a game differ in it."""
        return (int(scenario.keys[0, 0]) << 64) | ((self.players[A] is None) << 63)


@dataclass(frozen=True)
class Stretch:
    """The rows of a log that are to be played."""

    start: int  # the number of the log's first game
    rows: range
    openings: Log  # [row]: the number of its moves before play, to which the peer adds in the log itself
    seconds: float  # after these, play ends with a whole game or pair


def forfeit(row: Any, side: int) -> None:
    row[OUTCOME], row[FORFEITED] = 1 - side, 1


class Referee:
    def __init__(self, scenario: Scenario, seat: Seat) -> None:
        self._scenario, self._seat = scenario, seat
        self._status: Any = seat.status.data  # a memoryview, whose items are far quicker to reach than an array's
        randoms = [GameRandom(scenario.keys[0], side) for side in (A, B)]
        self._generators = [random.generator for random in randoms]
        self._winders = [random.wind_to for random, player in zip(randoms, seat.players, strict=True) if player]
        self._timeouts = [scenario.move_timeout if agent.is_external else math.inf for agent in scenario.agents]
        self._brains = {side: player for side, player in enumerate(seat.players) if isinstance(player, Brain)}
        self._unready: set[int] = set()  # engines that have not been told of the game in play
        self._thinking = [0.0, 0.0]
        self._start = start_of(scenario.board)

    def play(self, log: Log, stretch: Stretch) -> None:
        seat, status, width, items = self._seat, self._status, log.shape[1], log.reshape(-1).data
        deadline = time.monotonic() + stretch.seconds
        seed = seat.seed_of(self._scenario)
        step = 1 + self._scenario.is_paired
        openings = stretch.openings.tolist()
        try:
            for index in stretch.rows:
                for wind_to in self._winders:
                    wind_to(stretch.start + index)
                if seat.globals and seat.globals.is_needed:
                    seat.globals.seed(seed + stretch.start + index)
                if self._brains:
                    self._unready = set(self._brains)
                    self._write_counts()
                if ending := self._play_game(items[index * width : (index + 1) * width], index, openings[index]):
                    status[ROW] = index + 1
                    if time.monotonic() >= deadline and not (index + 1) % step:
                        status[STOP] = index + 1
                    if seat.peer:
                        self._hand_over(seat.peer, ending)
                if status[STOP] == index + 1:
                    break
        finally:
            self._write_counts()

    def _write_counts(self) -> None:
        for side in (side for side in (A, B) if self._seat.players[side]):
            self._status[THINKING + side] += self._thinking[side]
            self._status[BUSY + side] = self._thinking[side] = 0
        for side, brain in self._brains.items():
            self._status[OVERRUNS + side] += brain.overruns
            brain.overruns = 0

    def _hand_over(self, peer: Peer, token: bytes) -> None:
        own = int(self._seat.players[A] is None)
        self._status[BUSY + own], self._status[AWAITED] = 0, 1 - own
        peer.hand_over(token)

    def _play_game(self, row: Any, index: int, length: int) -> bytes | None:
        """Returns how the game ended, if that was in this process."""
        state, status, clock, peer = self._start, self._status, time.perf_counter, self._seat.peer
        players, generators, thinking, unready = self._seat.players, self._generators, self._thinking, self._unready
        cells, numbers, timeouts = state.board.cells, state.board.numbers, self._timeouts
        for ply in range(length):
            state = state.play(cells[row[MOVES + ply]])
        side = row[FIRST] ^ (length & 1)
        while True:
            if player := players[side]:
                try:
                    if side in unready:
                        self._ready(side)
                    status[side] = began = clock()  # BUSY
                    move = player(state, generators[side])
                    elapsed = clock() - began
                    thinking[side] += elapsed
                    if elapsed > timeouts[side]:
                        raise too_slow(timeouts[side])
                    try:
                        state = state.play(move)
                    except ValueError as error:
                        raise illegal(error) from None
                except BaseException as error:
                    if not is_forfeit(self._scenario.agents[side], error, self._seat.is_hosted):
                        raise
                    forfeit(row, side)
                    self._seat.tell(index, describe(error))
                    return FORFEITED_GAME
                row[MOVES + length] = numbers[state._last_move]  # type: ignore[index]
                row[LENGTH] = length = length + 1
                if not state._legal_moves:
                    row[OUTCOME] = side if state.winner else DRAW
                    return MOVED
                if peer:
                    self._hand_over(peer, MOVED)
            else:
                assert peer
                if peer.wait(row, LENGTH, length) == FORFEITED_GAME:
                    return None
                state, length = state.play(cells[row[MOVES + length]]), length + 1
                if state.is_over:
                    return None
            side ^= 1

    def _ready(self, side: int) -> None:
        self._unready.remove(side)
        self._status[BUSY + side] = -time.perf_counter()
        self._brains[side].new_game()
