"""Games side by side on compiled boards, for agents that are asked about many positions in one call."""

import functools
from collections.abc import Sequence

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


def play_side_by_side(
    scenario: Scenario, players: Sequence[TimedPlayer], log: Log, start: int, stops_at_hang: bool
) -> dict[int, tuple[int, Fault]]:
    """Fill in an opened log. Returns the rows whose games were forfeited, each with the side and its fault."""
    boards, faults = _opened_boards(scenario, log, start), dict[int, tuple[int, Fault]]()
    to_move = log[:, FIRST] ^ (boards.plies & 1)
    side, rows, waiting = A, np.flatnonzero(to_move == A), np.flatnonzero(to_move != A)
    while len(rows) or len(waiting):
        answers = answers_on(boards, rows, players[side], searches_hangs=not stops_at_hang)
        if answers.faults:
            faults |= {int(rows[index]): (side, fault) for index, fault in answers.faults.items()}
            if stops_at_hang and any(fault.kind == FaultKind.TIMEOUT for fault in answers.faults.values()):
                break
        going_on = kernels.step_and_log(boards, rows, answers.cells, side, log)
        side, rows, waiting = 1 - side, np.concatenate([rows[:going_on], waiting]), waiting[:0]
    return faults


@functools.cache
def warm_up() -> None:
    board, rows = Board(1, 1, 1), np.zeros(1, np.int64)
    boards = kernels.new_boards(board, 1, np.zeros(2, np.uint64))
    kernels.reset(boards, rows, rows)
    kernels.observe(board, boards, rows)
    kernels.choose_by_level(boards, rows, 0)
    kernels.step_and_log(boards, rows, rows, A, new_log(board, 1))
