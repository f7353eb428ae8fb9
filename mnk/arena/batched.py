"""The referee for agents that have `choose_many`: plays a group of games side by side, a side's moves in one call."""

import time

import numpy as np

from mnk.agents.asking import Questioner
from mnk.agents.external.desk import AWAITED, ROW, THINKING
from mnk.agents.external.randomness import seed_globals
from mnk.arena.referee import Seat, Stretch
from mnk.arena.scenario import Scenario
from mnk.kernels import boards as kernels
from mnk.rules.board import Board
from mnk.rules.games import DRAW, FIRST, FORFEITED, LENGTH, MOVES, OUTCOME, PERFECT_LEVEL, A
from mnk.support.arrays import Counts, Log


class _Group:
    def __init__(self, scenario: Scenario, seat: Seat, log: Log, stretch: Stretch) -> None:
        self._scenario, self._seat, self._top = scenario, seat, stretch.rows.start
        self._log = log[stretch.rows.start : stretch.rows.stop]
        self._boards = kernels.new_boards(scenario.board, len(self._log), scenario.keys[0])
        rows = np.arange(len(self._log))
        kernels.reset(self._boards, rows, rows + stretch.start + self._top)
        lengths = stretch.openings[stretch.rows.start : stretch.rows.stop]
        for ply in range(lengths.max()):
            kernels.step(self._boards, rows[lengths > ply], self._log[lengths > ply, MOVES + ply].astype(np.int64))

    def play(self) -> None:
        log, seat, plies = self._log, self._seat, self._boards.plies
        starters = log[:, FIRST] ^ (plies & 1)
        side, rows, joining = A, np.flatnonzero(starters == A), np.flatnonzero(starters != A)
        while len(rows) or len(joining):
            if len(rows) and seat.players[side]:
                rows = self._move(side, rows)
            elif len(rows):
                assert seat.peer
                seat.peer.wait()
                rows = rows[log[rows, FORFEITED] == 0]
                cells = log[rows, MOVES + plies[rows]].astype(np.int64)
                rows = rows[kernels.step(self._boards, rows, cells) == kernels.PLAYING]
            side, rows, joining = 1 - side, np.concatenate([rows, joining]), joining[:0]

    def _move(self, side: int, rows: Counts) -> Counts:
        """Make and write down `side`'s moves, and return the games that go on."""
        log, seat, began = self._log, self._seat, time.perf_counter()
        cells = self._choose(side, rows)
        seat.status[THINKING + side] += time.perf_counter() - began
        if cells.min() < 0:
            log[rows[cells < 0], OUTCOME], log[rows[cells < 0], FORFEITED] = 1 - side, 1
            rows, cells = rows[cells >= 0], cells[cells >= 0]
        plies = self._boards.plies[rows]
        items, starts = log.reshape(-1), rows * log.shape[1]
        items[starts + MOVES + plies], items[starts + LENGTH] = cells, plies + 1
        results = kernels.step(self._boards, rows, cells)
        items[starts + OUTCOME] = np.where(results == kernels.WON, side, DRAW)
        if seat.peer:
            seat.status[AWAITED] = 1 - side
            seat.peer.hand_over()
        return rows[results == kernels.PLAYING]

    def _choose(self, side: int, rows: Counts) -> Counts:
        scenario, seat = self._scenario, self._seat
        agent, player, board = scenario.agents[side], seat.players[side], scenario.board
        if agent.level is not None and agent.level < PERFECT_LEVEL:
            return kernels.choose_by_level(self._boards, rows, agent.level)
        assert player
        limit = scenario.move_timeout if agent.is_external else np.inf
        questioner = Questioner(agent, player, board, seat.status, side, seat.is_hosted, limit)
        view, last = kernels.observe(board, self._boards, rows), self._boards.last[rows]
        cells = np.empty(len(rows), np.int64)
        questioner.answer(view, last, cells, lambda index, fault: seat.tell(self._top + int(rows[index]), fault))
        return cells


def play_group(scenario: Scenario, seat: Seat, log: Log, stretch: Stretch) -> None:
    if seat.globals:
        seed_globals(seat.seed_of(scenario) + stretch.start + stretch.rows.start)
    _Group(scenario, seat, log, stretch).play()
    seat.status[ROW] = stretch.rows.stop


def warm_up() -> None:
    board, rows = Board(1, 1, 1), np.zeros(1, np.int64)
    boards = kernels.new_boards(board, 1, np.zeros(2, np.uint64))
    kernels.reset(boards, rows, rows)
    kernels.observe(board, boards, rows)
    kernels.choose_by_level(boards, rows, 0)
    kernels.step(boards, rows, rows)
