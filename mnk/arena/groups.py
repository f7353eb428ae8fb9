"""Games side by side on compiled boards, for agents that are asked about many positions in one call."""

import functools
import itertools
import math
import time
from collections.abc import Collection, Sequence

import numpy as np

from mnk.agents.faults import Fault
from mnk.arena.scenario import Scenario
from mnk.arena.timed_player import Answers, TimedPlayer
from mnk.kernels import boards as kernels
from mnk.rules.board import Board
from mnk.rules.games import FIRST, LENGTH, MOVES, PERFECT_LEVEL, A, FaultKind, new_log
from mnk.support.arrays import Counts, Log


def answers_on(boards: kernels.Boards, rows: Counts, timed: TimedPlayer, searches_hangs: bool = True) -> Answers:
    """The agent's moves on some of the boards."""
    if (level := timed.agent.level) is not None and level < PERFECT_LEVEL:
        return Answers(kernels.choose_by_level(boards, rows, level))
    return timed.answer_many(kernels.observe(timed.board, boards, rows), boards.last[rows], searches_hangs)


def _opened_boards(scenario: Scenario, log: Log, start: int) -> kernels.Boards:
    boards, rows = kernels.new_boards(scenario.board, len(log), scenario.keys[0]), np.arange(len(log))
    kernels.reset(boards, rows, (start + rows) >> scenario.has_common_dice)
    for ply in range(log[:, LENGTH].max()):
        opened = rows[log[:, LENGTH] > ply]
        kernels.step(boards, opened, log[opened, MOVES + ply].astype(np.int64))
    return boards


class Group:
    """Games that fill in an opened log side by side. It can be paused between two calls, and go on elsewhere."""

    def __init__(self, scenario: Scenario, log: Log, start: int) -> None:
        self.log, self.start, self._boards = log, start, _opened_boards(scenario, log, start)
        self.faults: dict[int, tuple[int, Fault]] = {}  # the forfeited rows, each with the side and its fault
        to_move = log[:, FIRST] ^ (self._boards.plies & 1)
        self._side, self._rows, self._waiting = A, np.flatnonzero(to_move == A), np.flatnonzero(to_move != A)
        self._step, self._is_taken = 2 if scenario.is_paired else 1, np.zeros(len(log), bool)

    @property
    def is_over(self) -> bool:
        return not (len(self._rows) or len(self._waiting))

    @property
    def has_hung(self) -> bool:
        return any(fault.kind == FaultKind.TIMEOUT for _, fault in self.faults.values())

    def play(self, players: Sequence[TimedPlayer], deadline: float = math.inf, stops_at_hang: bool = False) -> None:
        while not self.is_over and time.monotonic() < deadline:
            side, rows = self._side, self._rows
            answers = answers_on(self._boards, rows, players[side], searches_hangs=not stops_at_hang)
            if answers.faults:
                self.faults |= {int(rows[index]): (side, fault) for index, fault in answers.faults.items()}
                if stops_at_hang and self.has_hung:
                    return
            going_on = kernels.step_and_log(self._boards, rows, answers.cells, side, self.log)
            self._side, self._rows = 1 - side, np.concatenate([rows[:going_on], self._waiting])
            self._waiting = self._waiting[:0]

    def take_finished(self, cuts: Collection[int]) -> list[range]:
        """The rows that have ended since the last call, in whole pairs. No run passes a game numbered in `cuts`."""
        is_new = ~self._is_taken
        is_new[self._rows] = is_new[self._waiting] = False
        is_new = is_new.reshape(-1, self._step).all(axis=1).repeat(self._step)
        self._is_taken |= is_new
        edges = {0, len(is_new), *(np.flatnonzero(np.diff(is_new)) + 1).tolist()}
        edges |= {cut - self.start for cut in cuts if 0 < cut - self.start < len(is_new)}
        return [range(first, end) for first, end in itertools.pairwise(sorted(edges)) if is_new[first]]


@functools.cache
def warm_up() -> None:
    board, rows = Board(1, 1, 1), np.zeros(1, np.int64)
    boards = kernels.new_boards(board, 1, np.zeros(2, np.uint64))
    kernels.reset(boards, rows, rows)
    kernels.observe(board, boards, rows)
    kernels.choose_by_level(boards, rows, 0)
    kernels.step_and_log(boards, rows, rows, A, new_log(board, 1))
