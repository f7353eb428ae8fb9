"""The timed player, through which every move of every agent is asked. It gives a legal move in time, or a fault.

No user's code runs in its process, except a live function, which the caller chose to run in their own.
"""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import Fault, fault_of, illegal_move, too_slow
from mnk.arena.retries import Result, retried
from mnk.players import pool
from mnk.players.base import Limits, Player, is_legal
from mnk.players.external import ExternalPlayer
from mnk.players.local import LocalPlayer
from mnk.players.randomness import Seed, callers_globals_kept, seed_from
from mnk.rules.board import Board, State
from mnk.rules.games import FaultKind
from mnk.rules.memo import start_of
from mnk.rules.view import View, state_of, view_of
from mnk.support.answers import Unavailable
from mnk.support.arrays import Counts
from mnk.support.errors import RunError

NO_CELL = -1
SLOW_SECONDS, IDLE_SECONDS, IDLE_SHARE = 0.04, 1.0, 0.8  # for telling that an agent mostly waits


@dataclass
class Usage:
    seconds: float  # of thinking
    overruns: int = 0
    peak_memory: int = 0
    retries: int = 0
    cost: float = 0.0


@dataclass
class Answers:
    cells: Counts  # legal ones, and NO_CELL where there is a fault
    faults: dict[int, Fault] = field(default_factory=dict)  # by position


class TimedPlayer:
    """Gets one agent's legal moves in time, or its faults. Ask inside `with`, which holds the agent's process."""

    def __init__(self, agent: Agent, board: Board, limits: Limits, is_fresh: bool = False) -> None:
        """With `is_fresh`, the agent gets a process that has not played before, and will not again."""
        self._is_fresh = is_fresh
        self.agent, self.board = agent.within(limits.move_timeout), start_of(board).board
        self.limits = replace(limits, move_timeout=self.agent.move_timeout(limits.move_timeout))
        self.seconds = 0.0  # that the agent has taken over its moves
        self.is_live = agent.is_external and not isinstance(agent, ExternalAgent)
        self.player: Player = LocalPlayer(agent)
        self._timeout = limits.move_timeout if self.is_live else math.inf  # a process has a clock of its own
        self._is_new_game = True
        self._retries, self._cost = 0, 0.0
        self._slow_seconds = self._idle_seconds = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return TimedPlayer, (self.agent, self.board, self.limits)

    def __enter__(self) -> Self:
        self._held = contextlib.ExitStack()
        if isinstance(self.agent, ExternalAgent):
            self.player = self._held.enter_context(pool.borrow(self.agent, self.limits, self._is_fresh))
        elif self.is_live:
            self._held.enter_context(callers_globals_kept())
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def _fault_of(self, error: BaseException, kind: FaultKind = FaultKind.EXCEPTION) -> Fault:
        """An error is the agent's fault unless it is Ctrl-C, or a bug of ours."""
        if isinstance(error, KeyboardInterrupt | RunError) or not self.agent.is_external:
            raise error
        if not (isinstance(error, Fault) or self.is_live):
            raise error
        return self.player.explained(fault_of(error, kind))

    def load(self) -> Fault | None:
        try:
            self.player.load(self.board)
        except BaseException as error:
            return self._fault_of(error, FaultKind.DOES_NOT_LOAD)
        return None

    def new_game(self, number: int | None = None) -> None:
        self._is_new_game = True

    @property
    def mostly_waits(self) -> bool:
        """Whether it would gain from `concurrency`, and has none."""
        is_idle = self._idle_seconds > max(IDLE_SECONDS, IDLE_SHARE * self._slow_seconds)
        return is_idle and not self.agent.concurrency

    def _begin_game(self, moves: Sequence[int] | None) -> None:
        self.player.load(self.board)
        self._is_new_game = False
        self.player.new_game(moves)

    def move(self, state: State, moves: Sequence[int] | None, seed: Seed | None) -> int | Fault:
        """A legal cell in the game that the agent is in, which has had `moves`, if their order is known."""
        player, began = self.player, 0.0
        try:
            if self._is_new_game:
                self._begin_game(moves)
            began = time.perf_counter()
            try:
                cell, elapsed = player.take_turn(state, seed), time.perf_counter() - began
            except Unavailable as refusal:
                cell, elapsed = self._retried(refusal, functools.partial(player.take_turn, state, None, is_retry=True))
            finally:
                if player.remark:
                    self._cost += player.remark.cost
            if elapsed > self._timeout:
                raise too_slow(self._timeout)
            if not is_legal(state, cell):
                raise illegal_move(state.refusal(cell), cell if 0 <= cell < self.board.size else NO_CELL)
        except BaseException as error:
            self._is_new_game = True
            return self._fault_of(error, FaultKind.EXCEPTION if began else FaultKind.DOES_NOT_LOAD)
        self.seconds += elapsed
        if elapsed > SLOW_SECONDS and isinstance(player, ExternalPlayer) and not player.agent.gpus:
            self._slow_seconds, self._idle_seconds = (
                self._slow_seconds + elapsed,
                self._idle_seconds + player.idle_seconds(),
            )
        return cell

    def _retried(self, refusal: Unavailable, ask: Callable[[], Result]) -> tuple[Result, float]:
        """The pauses are outside the clock."""

        def counted() -> Result:
            self._retries += 1
            return ask()

        return retried(self.agent.name, refusal, counted)

    def answer(self, state: State, moves: Sequence[int] | None, seed: Seed) -> int | Fault:
        """`move` for any position, with a seed that `seed_from` made.

        It is taken for a new game unless it is one move on from where the agent left the last.
        """
        if fault := self.load():
            return fault
        if self.player.is_batched:
            answers = self.answer_many(view_of([state], np.array([seed[3] / 2**53])), np.array([state.last_cell]))
            return answers.faults.get(0) or int(answers.cells[0])
        self._is_new_game |= not self.player.is_next_turn(state)
        return self.move(state, moves, seed if self.agent.is_external else (*seed[:4], None))

    def answer_many(self, view: View, last_cells: Counts, searches_hangs: bool = True) -> Answers:
        """Answers in unrelated positions.

        A batched agent whose call fails is asked about fewer, to find those at fault. Without `searches_hangs`, a call
        that runs out of time is the fault of all its positions.
        """
        count = len(last_cells)
        answers = Answers(np.full(count, NO_CELL))
        if count and not self.load() and self.player.is_batched:
            self._ask_batched(view, last_cells, range(count), answers, searches_hangs)
            return answers
        for row, random in enumerate(view.random.tolist()):
            state = state_of(self.board, view.observation[row], int(last_cells[row]))
            answer = self.answer(state, None, seed_from(random, seeds_globals=row == 0))
            if isinstance(answer, Fault):
                answers.faults[row] = answer
            else:
                answers.cells[row] = answer
        return answers

    def _call_batched(self, view: View, rows: range) -> Counts | Fault:
        if fault := self.load():
            return fault
        part = slice(rows.start, rows.stop)
        positions = view if len(rows) == len(view.random) and not self.is_live else view.take(part)
        ask = functools.partial(self.player.ask_many, positions, seed_from(view.random[rows.start])[-1])
        began = time.perf_counter()
        try:
            try:
                cells, elapsed = ask(), time.perf_counter() - began
            except Unavailable as refusal:
                cells, elapsed = self._retried(refusal, ask)
        except BaseException as error:
            return self._fault_of(error)
        self.seconds += elapsed
        return too_slow(self._timeout) if elapsed > self._timeout else cells

    def _ask_batched(self, view: View, last_cells: Counts, rows: range, answers: Answers, searches_hangs: bool) -> None:
        cells = self._call_batched(view, rows)
        if not isinstance(cells, Fault):
            size = self.board.size
            are_on_board = cells.view(np.uint64) < size  # a negative one is then very large
            places = np.arange(rows.start * size, rows.stop * size, size) + np.where(are_on_board, cells, 0)
            are_legal = are_on_board & view.legal.reshape(-1)[places]
            answers.cells[rows.start : rows.stop] = cells
            for index in np.flatnonzero(~are_legal).tolist():
                row, cell = rows[index], int(cells[index])
                answers.cells[row] = NO_CELL
                state = state_of(self.board, view.observation[row], int(last_cells[row]))
                answers.faults[row] = self.player.explained(
                    illegal_move(state.refusal(cell, f"cell {cell}"), cell if are_on_board[index] else NO_CELL)
                )
        elif len(rows) == 1 or (cells.kind == FaultKind.TIMEOUT and not searches_hangs):
            answers.faults |= dict.fromkeys(rows, cells)
        else:
            step = 1 if cells.kind == FaultKind.TIMEOUT else -(-len(rows) // 2)  # halving would hang again and again
            for start in range(0, len(rows), step):
                self._ask_batched(view, last_cells, rows[start : start + step], answers, searches_hangs)

    def take_usage(self) -> Usage:
        """What the agent has used since this was last called."""
        usage = Usage(self.seconds, retries=self._retries, cost=self._cost)
        self.seconds, self._retries, self._cost = 0.0, 0, 0.0
        if isinstance(player := self.player, ExternalPlayer):
            if player.process:
                player.process.measure()
            usage.overruns, usage.peak_memory, player.overruns = player.overruns, player.peak_memory, 0
        return usage
