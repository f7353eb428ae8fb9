"""mnk.Env: thousands of games a step, for self-play or against any agent."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mnk.agents.asking import MAX_POSITIONS, Asker
from mnk.agents.base import DEFAULT_MOVE_TIMEOUT
from mnk.agents.external import hosts
from mnk.agents.registry import parse_agent
from mnk.arena.scenario import MAX_SEED
from mnk.kernels import boards as kernels
from mnk.rules.board import Board, as_board
from mnk.rules.games import ALTERNATE, COIN, FIRST_MOVERS, PERFECT_LEVEL, B
from mnk.rules.symmetry import distinct_symmetries
from mnk.rules.view import View, state_of
from mnk.support import values
from mnk.support.arrays import Counts, Flags, Planes
from mnk.support.errors import InputError

MAX_CELLS = 1 << 28  # of all boards together: some 2 GB
Rewards = NDArray[np.float32]


class Env:
    """`size` games on one board. With an `opponent`, the caller is side A, and `first` says who starts.

    Every array that it returns is new, and the caller's to keep or change.
    """

    def __init__(
        self, board: Board | str, size: int = 1024, seed: int = 0, opponent: object = None, first: str = "random"
    ) -> None:
        self.board = as_board(board)
        self.size = values.whole("size", size, 1, min(MAX_POSITIONS, MAX_CELLS // self.board.size))
        self.symmetries = distinct_symmetries(self.board)
        self.forfeits = 0  # of the opponent
        self._first = FIRST_MOVERS[values.choice("first", first, FIRST_MOVERS)]
        self._opponent = None if opponent is None else Asker(parse_agent(opponent), self.board, DEFAULT_MOVE_TIMEOUT)
        if self._opponent:
            self._opponent.agent.check(self.board)
            hosts.check_loads(self._opponent.agent, self.board, DEFAULT_MOVE_TIMEOUT)
        self._rows = np.arange(self.size)
        self._seed(seed)

    def _seed(self, seed: int) -> None:
        key = np.random.SeedSequence(values.whole("seed", seed, 0, MAX_SEED)).generate_state(2, np.uint64)
        self._boards = kernels.new_boards(self.board, self.size, key.astype(np.uint64))
        self._numbers = self._rows - self.size  # of the games in play; each board's next is `size` higher
        self.final_observation = self._no_stones()
        self._is_begun = False

    def _no_stones(self) -> Planes:
        stones = kernels.new_stones(self.board, self.size)
        stones.fill(0)
        return stones

    def reset(self, seed: int | None = None) -> View:
        """Begin a new game on every board; with `seed`, the games of a new `Env` that has that seed."""
        if seed is not None:
            self._seed(seed)
        self._is_begun = True
        self._begin(self._rows)
        return kernels.observe(self.board, self._boards, self._rows)

    def step(self, cells: ArrayLike) -> tuple[View, Rewards, Flags]:
        """Make a move on every board. A game that ends is replaced by a new one, and kept in `final_observation`."""
        moves = np.asarray(cells)
        if not self._is_begun:
            raise InputError("there is no game to move in yet; call reset() first")
        if moves.shape != (self.size,) or moves.dtype.kind not in "iu":
            raise InputError(
                f"step needs {self.size} whole numbers (row * cols + column), not {moves.dtype}{moves.shape}"
            )
        moves = np.ascontiguousarray(moves, np.int64)
        final, reward, done = self._no_stones(), np.empty(self.size, np.float32), np.empty(self.size, np.bool_)
        if self._opponent:
            view = self._step_against(self._opponent, moves, final, reward, done)
        else:
            view = kernels.new_view(self.board, self.size)
            self._refuse(kernels.step_all(self._boards, moves, self._numbers, (*view, final, reward, done)), moves)
        self.final_observation = final
        return view, reward, done

    def _refuse(self, row: int, moves: Counts) -> None:
        if row >= 0:
            cell, stones = int(moves[row]), kernels.observe(self.board, self._boards, self._rows[row : row + 1])[0][0]
            state, name = state_of(self.board, stones, -1), f"cell {cell}"
            reason = state.refusal(cell, name) if 0 <= cell < self.board.size else f"{name} is off the board"
            raise InputError(f"illegal move on board {row} ({state}): {reason}; choose where view.legal is true")

    def _step_against(self, opponent: Asker, moves: Counts, final: Planes, reward: Rewards, done: Flags) -> View:
        self._refuse(kernels.first_illegal(self._boards, moves), moves)
        results = kernels.step(self._boards, self._rows, moves)
        reward[:], done[:] = results == kernels.WON, results != kernels.PLAYING
        rows = np.flatnonzero(~done)
        cells = self._answers(opponent, rows)
        reward[rows[cells < 0]], done[rows[cells < 0]] = 1, True
        rows, results = rows[cells >= 0], kernels.step(self._boards, rows[cells >= 0], cells[cells >= 0])
        reward[rows[results == kernels.WON]], done[rows] = -1, results != kernels.PLAYING
        ended = np.flatnonzero(done)
        final[ended] = kernels.observe(self.board, self._boards, ended).observation
        self._begin(ended)
        return kernels.observe(self.board, self._boards, self._rows)

    def _answers(self, opponent: Asker, rows: Counts) -> Counts:
        """The opponent's cells; negative where it forfeits."""
        if (level := opponent.agent.level) is not None and level < PERFECT_LEVEL:
            return kernels.choose_by_level(self._boards, rows, level)
        if not len(rows):
            return rows
        answers = opponent.ask(kernels.observe(self.board, self._boards, rows), self._boards.last[rows])
        if answers.faults and not self.forfeits:
            warnings.warn(f"the opponent forfeits a game: {answers.faults[min(answers.faults)]}", stacklevel=4)
        self.forfeits += int((answers.cells < 0).sum())
        return answers.cells

    def _begin(self, rows: Counts) -> None:
        """New games, with the opponent's first move where it starts. If that would end one, the caller starts it."""
        self._numbers[rows] += self.size
        kernels.reset(self._boards, rows, self._numbers[rows])
        if self._opponent:
            turns = {
                COIN: self._boards.counters[rows] >> np.uint64(63),
                ALTERNATE: (self._numbers[rows] // self.size + rows) & 1,
            }
            rows = rows[np.broadcast_to(turns.get(self._first, self._first), rows.shape) == B]
            cells = self._answers(self._opponent, rows)
            ended = rows[cells >= 0][kernels.step(self._boards, rows[cells >= 0], cells[cells >= 0]) != kernels.PLAYING]
            kernels.reset(self._boards, ended, self._numbers[ended])
