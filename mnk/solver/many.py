"""The value of every move in many positions, on all cores."""

import collections
import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mnk.kernels.observations import checked_view
from mnk.rules.board import Board, State, as_board
from mnk.rules.view import View, state_of
from mnk.solver import gravity, tablebase
from mnk.solver.analyser import NO_LIMIT, Analyser, Limit
from mnk.solver.answers import limits
from mnk.solver.sharing import Threads
from mnk.solver.solving import DEFAULT_MEGABYTES, Solver
from mnk.support.arrays import Counts, Floats, Words
from mnk.support.machine import usable_cores

MOVES_A_CALL = 100
FIRST_SECONDS = 0.005  # for a move in the first round
Job = TypeVar("Job")


class _Jobs(Generic[Job]):
    """A queue for a thread on each core. Compiled code lets them run side by side."""

    def __init__(self, jobs: list[Job], seconds: float) -> None:
        self.waiting, self._deadline = collections.deque(jobs), time.monotonic() + seconds

    def check_time(self, *_: object) -> None:
        if time.monotonic() >= self._deadline:
            raise CancelledError

    def run(self, new_worker: Callable[[], Callable[[Job], None]]) -> None:
        """Until no job is left, the time is over, or Ctrl-C is pressed."""

        def work() -> None:
            do = new_worker()
            with contextlib.suppress(CancelledError):
                while (job := self._take()) is not None:
                    do(job)

        with ThreadPoolExecutor(usable_cores()) as threads:
            try:
                for future in [threads.submit(work) for _ in range(usable_cores())]:
                    future.result()
            finally:
                self._deadline = -math.inf

    def _take(self) -> Job | None:
        self.check_time()
        try:
            return self.waiting.popleft()
        except IndexError:
            return None


def _by_columns(board: Board, view: View, seconds: float, megabytes: int) -> Floats:
    """All threads share one table. With a time limit, hard moves wait for the easy ones."""
    search, spent = gravity.Columns(board, megabytes, Threads(1)), 0
    moves = search.legal_moves(view)
    found, rows = np.full(len(moves), np.nan), range(len(moves))
    search.labeller()(moves[:0], found[:0])  # so that no time limit pays for compiling
    jobs = _Jobs([rows[start : start + MOVES_A_CALL] for start in rows[::MOVES_A_CALL]], seconds)

    def label(labeller: Callable[[Words, Floats], int], rows: range) -> None:
        nonlocal spent
        part = slice(rows.start, rows.stop)
        if unfinished := rows[labeller(moves[part], found[part]) :]:
            jobs.waiting.extendleft(filter(None, [unfinished[1:]]))
            jobs.waiting.insert(0 if math.isinf(seconds) else len(jobs.waiting), unfinished[:1])
            spent += search.slice_nodes
            search.make_room(spent)

    jobs.run(lambda: functools.partial(label, search.labeller()))
    values = np.full(view.legal.shape, np.nan)
    values[view.legal] = found
    return values


def _by_search(board: Board, view: View, seconds: float, megabytes: int) -> Floats:
    """Each thread has an analyser, and an equal share of the moves."""
    values, cores = np.full(view.legal.shape, np.nan), usable_cores()
    states = [state_of(board, stones, -1) for stones in view.observation]
    jobs = _Jobs([np.argwhere(view.legal)[core::cores] for core in range(cores)], seconds)

    def label(places: Counts) -> None:
        analyser = Analyser.of(Solver(board, megabytes / cores), jobs.check_time)

        def unknown(limit: Limit) -> Iterator[State]:
            for row, cell in places[np.isnan(values[tuple(places.T)])].tolist():
                jobs.check_time()
                yield (after := states[row].play_cell(cell))
                if (value := analyser.known(after).value) is not None:
                    values[row, cell] = -value
                analyser.forget(after)

        for _ in analyser.deepen(unknown, Limit(FIRST_SECONDS), NO_LIMIT):
            pass

    jobs.run(lambda: label)
    return values


def _by_table(board: Board, view: View) -> Floats:
    values = np.full(view.legal.shape, np.nan)
    for row, stones in enumerate(view.observation):
        values[row, view.legal[row]] = np.sign(list(tablebase.move_scores(state_of(board, stones, -1)).values()))
    return values


def solve_many(
    board: Board | str, observation: ArrayLike, time_limit: float | None = None, memory: int = DEFAULT_MEGABYTES
) -> NDArray[np.float32]:
    """The value of each move to the side that makes it: 1, 0 or -1, and NaN where it is illegal or unknown.

    `time_limit` is in seconds for all the positions together, and `memory` in megabytes.
    """
    board, (seconds, megabytes) = as_board(board), limits(time_limit, memory)
    view = checked_view(board, observation)
    values, rows = np.full(view.legal.shape, np.nan, np.float32), np.flatnonzero(view.legal.any(axis=1))
    if gravity.suits(board):
        values[rows] = _by_columns(board, view.take(rows), seconds, megabytes)
    elif board.fits_a_table:
        values[rows] = _by_table(board, view.take(rows))
    else:
        values[rows] = _by_search(board, view.take(rows), seconds, megabytes)
    return values
