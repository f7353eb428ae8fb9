"""Asking any agent about many unrelated positions: for the audit, the console, the environment and batched games."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.external import hosts
from mnk.agents.external.base import ExternalAgent
from mnk.agents.external.batched import Batched
from mnk.agents.external.desk import ASKED, ASKED_END, BUSY, new_status
from mnk.agents.external.faults import ILLEGAL, AgentFault, describe, illegal, too_slow
from mnk.agents.external.guest import Guest, player_for
from mnk.agents.external.randomness import GameRandom, callers_globals_kept, seed_globals
from mnk.rules.board import Board
from mnk.rules.games import LOG_BYTES
from mnk.rules.state import Move, Player, State
from mnk.rules.view import View, state_of, view_of
from mnk.support.arrays import Counts, Floats, Indices

MAX_POSITIONS = LOG_BYTES // 2  # in one call: the answers come back in place of a log
NOT_ASKED, ILLEGAL_MOVE, NO_MOVE = -1, -2, -3  # in place of a cell
Tell = Callable[[int, AgentFault], None]


@functools.lru_cache(maxsize=1 << 14)
def _small_state(board: Board, observation: bytes, last_cell: int) -> State:
    return state_of(board, np.frombuffer(observation, np.int8), last_cell)


@dataclass
class Questioner:
    """Puts positions to a player in this process. A fault costs only the position that it happens in."""

    agent: Agent
    player: Player
    board: Board
    status: Floats = field(default_factory=new_status)
    side: int = 0
    is_hosted: bool = False
    move_timeout: float = np.inf

    @functools.cached_property
    def _random(self) -> GameRandom:
        return GameRandom(np.zeros(2, np.uint64), 0)

    def answer(
        self, view: View, last: Counts, cells: Indices, tell: Tell, start: int = 0, width: int | None = None
    ) -> None:
        """Fill `cells` from `start` on. A batched player gets `width` positions at a time, or all."""
        step = (width or len(cells)) if isinstance(self.player, Batched) else 1
        waiting = [(low, min(low + step, len(cells))) for low in range(start, len(cells), step)][::-1]
        status: Any = self.status.data  # quicker to reach than the array
        while waiting:
            low, high = waiting.pop()
            status[ASKED], status[ASKED_END], status[BUSY + self.side] = low, high, (began := time.perf_counter())
            try:
                if isinstance(self.player, Batched):
                    self._many(self.player, view, last, cells, low, high, tell)
                else:
                    cells[low] = self._one(view, last, low)
                if high - low == 1 and time.perf_counter() - began > self.move_timeout:
                    raise too_slow(self.move_timeout)
            except BaseException as error:
                if not is_forfeit(self.agent, error, self.is_hosted):
                    raise
                if high - low > 1:
                    waiting += [((low + high) // 2, high), (low, (low + high) // 2)]
                else:
                    fault = describe(error)
                    cells[low] = ILLEGAL_MOVE if fault.cause.startswith(ILLEGAL) else NO_MOVE
                    tell(low, fault)
        status[BUSY + self.side] = 0

    def _state(self, view: View, last: Counts, row: int) -> State:
        if self.board.size <= 16:  # the same few come up again and again
            return _small_state(self.board, view.observation[row].tobytes(), int(last[row]))
        return state_of(self.board, view.observation[row], int(last[row]))

    def _one(self, view: View, last: Counts, row: int) -> int:
        state = self._state(view, last, row)
        self._random.wind_to(int(view.random[row] * 2**53))
        move = self.player(state, self._random.generator)
        try:
            cell = self.board.number(move)
        except ValueError as error:
            raise illegal(error) from None
        if not view.legal[row, cell]:
            raise illegal(ValueError(state.refusal(cell)))
        return cell

    def _many(self, player: Batched, view: View, last: Counts, cells: Indices, low: int, high: int, tell: Tell) -> None:
        found, size = player.cells(view.take(slice(low, high))), self.board.size
        is_on_board = (found >= 0) & (found < size)
        is_legal = is_on_board & view.legal.reshape(-1)[np.arange(low * size, high * size, size) + found * is_on_board]
        cells[low:high] = np.where(is_legal, found, ILLEGAL_MOVE)
        for index in np.flatnonzero(~is_legal).tolist():
            name, state = f"cell {found[index]}", self._state(view, last, low + index)
            reason = state.refusal(int(found[index]), name) if is_on_board[index] else f"{name} is off the board"
            tell(low + index, illegal(ValueError(reason)))


def is_forfeit(agent: Agent, error: BaseException, is_hosted: bool) -> bool:
    """Not for Ctrl-C, nor for a bug of ours; and a process that is out of memory must be replaced first."""
    return agent.is_external and not isinstance(error, MemoryError if is_hosted else KeyboardInterrupt)


@dataclass
class Answers:
    cells: Counts
    faults: dict[int, AgentFault]  # by position: the first few of each kind, and all that ended a process


def _load(_: Guest, agent: Agent, board: Board) -> bool:
    return isinstance(player_for(agent, board), Batched)


def load(host: hosts.Host, board: Board, move_timeout: float) -> bool:
    """Have the host's agent ready to play. Returns whether it is batched, or raises AgentFault."""
    return host.call(hosts.set_up_limit(move_timeout), _load, host.agent, board)


def _answer(guest: Guest, agent: Agent, board: Board, view: View, last: Counts, start: int, width: int | None) -> None:
    seed_globals(int(view.random[start] * 2**53))
    questioner = Questioner(agent, player_for(agent, board), board, guest.desk.status, is_hosted=True)
    questioner.answer(view, last, guest.desk.log((1, len(last)))[0], guest.tell, start, width)


class Asker:
    """An agent on one board, wherever its code runs."""

    def __init__(self, agent: Agent, board: Board, move_timeout: float) -> None:
        self.agent, self._board, self._move_timeout = agent.within(move_timeout), board, move_timeout
        self._local = functools.cache(lambda: Questioner(agent, agent.player(board), board))
        self.endings: list[AgentFault] = []  # the hangs and crashes so far
        self.asked = 0

    def ask(self, view: View, last: Counts, gives_up: Callable[["Asker"], bool] = lambda asker: False) -> Answers:
        """`gives_up` is asked after each hang or crash, and leaves the remaining cells NOT_ASKED."""
        answers = Answers(np.full(len(last), NOT_ASKED), {})
        if not isinstance(self.agent, ExternalAgent):
            with callers_globals_kept() if self.agent.is_external else contextlib.nullcontext():
                if self.agent.is_external:
                    seed_globals(int(view.random[0] * 2**53))
                self._local().answer(view, last, answers.cells, answers.faults.__setitem__)
            self.asked += len(last)
            return answers
        for _ in self._hosted(self.agent, view, last, answers):
            if gives_up(self):
                break
        return answers

    def _hosted(self, agent: ExternalAgent, view: View, last: Counts, answers: Answers) -> Iterator[None]:
        """Yields after each hang or crash that was put down to one position."""
        start, width = 0, None
        while start < len(last):
            with hosts.lease(agent) as host:
                status = host.desk.status
                status[:], status[ASKED], status[ASKED_END] = 0, start, start + 1
                try:
                    load(host, self._board, self._move_timeout)
                    host.begin(_answer, agent, self._board, view, last, start, width)
                    hosts.watch({0: host}, status, self._move_timeout)
                    answers.faults |= host.told
                    fault = host.answer
                except AgentFault as failure:
                    fault = failure
                reached = int(status[ASKED]) if fault else len(last)
                answers.cells[start:reached] = host.desk.log((1, len(last)))[0, start:reached]
                is_alone = status[ASKED_END] == reached + 1
            self.asked, start, width = self.asked + reached - start, reached, 1
            if fault and is_alone:
                answers.cells[start], answers.faults[start] = NO_MOVE, fault
                self.asked, start = self.asked + 1, start + 1
                self.endings.append(fault)
                yield

    def ask_about(
        self, states: list[State], random: Floats, gives_up: Callable[["Asker"], bool] = lambda _: False
    ) -> Answers:
        last = [self._board.numbers[state.last_move] if state.last_move else -1 for state in states]
        return self.ask(view_of(states, random), np.array(last), gives_up)

    def __call__(self, state: State, rng: np.random.Generator) -> Move:
        """As a player, which returns a legal move or raises AgentFault."""
        answers = self.ask_about([state], rng.random(1))
        if answers.faults:
            raise answers.faults[0]
        return self._board.cells[answers.cells[0]]


def player_of(agent: Agent, board: Board, move_timeout: float) -> Player:
    """For one game at a time against a person or a foreign program."""
    return Asker(agent, board, move_timeout) if agent.is_external else agent.player_for_people(board)
