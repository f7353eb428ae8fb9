"""mnk.Env: thousands of games a step, for self-play or against any agent."""

import contextlib
import warnings

import numpy as np
from numpy.typing import ArrayLike

from mnk.agents.faults import Fault
from mnk.agents.registry import parse_agent
from mnk.analysis.sample_games import needs_whole_games
from mnk.arena.groups import answers_on
from mnk.arena.loading import check_playable
from mnk.arena.scenario import MAX_SEED
from mnk.arena.timed_player import TimedPlayer
from mnk.env.positions import Rewards, after, as_moves, refuse_move
from mnk.kernels import boards as kernels
from mnk.kernels import small_boards
from mnk.players.base import Limits
from mnk.rules.board import Board, as_board
from mnk.rules.games import ALTERNATE, COIN, FIRST_MOVERS, B
from mnk.rules.symmetry import distinct_symmetries
from mnk.rules.view import View
from mnk.support import values
from mnk.support.arrays import Counts, Flags, Planes
from mnk.support.errors import InputError
from mnk.support.machine import memory
from mnk.support.text import megabytes

MAX_SIZE = 1 << 20
MAX_CELLS = 1 << 28  # of all boards together
BYTES_A_CELL, BYTES_A_BOARD = 18, 300  # measured, with the arrays of two steps in the caller's hands


class Env:
    """`size` games on one board. With an `opponent`, the caller is side A, and `first` says who starts.

    Every array that it returns is new, and the caller's to keep or change.
    """

    def __init__(
        self, board: Board | str, size: int = 1024, seed: int = 0, opponent: object = None, first: str = "random"
    ) -> None:
        self.board = as_board(board)
        self.size = values.whole("size", size, 1, min(MAX_SIZE, MAX_CELLS // self.board.size))
        needed, free = self.size * (BYTES_A_CELL * self.board.size + BYTES_A_BOARD), memory().free
        if needed > free:
            sizes = f"about {megabytes(needed)}, and {megabytes(free)} are free"
            raise InputError(f"size={self.size:,} on {self.board} takes {sizes}; use a smaller size")
        self.symmetries = distinct_symmetries(self.board)
        self.forfeits = 0  # of the opponent
        self._first = FIRST_MOVERS[values.choice("first", first, FIRST_MOVERS)]
        self._opponent = None if opponent is None else TimedPlayer(parse_agent(opponent), self.board, Limits())
        if self._opponent:
            check_playable(self._opponent.agent, self.board, Limits())
            if self.size > 1 and needs_whole_games(self._opponent):
                raise InputError(
                    "the opponent remembers its game from move to move, so it cannot play several at once; "
                    "use size=1, or let it read the position anew for each move"
                )
        self._rows = np.arange(self.size)
        self._small_rules = None if self._opponent else small_boards.rules_of(self.board)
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
        self._words = np.zeros((2, self.size), np.uint64)  # the positions, with `_small_rules`
        self._first_move_faults: dict[int, Fault] = {}  # by board; each is paid as a win at the next step
        with self._opponent or contextlib.nullcontext():
            self._begin(self._rows)
        return kernels.observe(self.board, self._boards, self._rows)

    def step(self, cells: ArrayLike) -> tuple[View, Rewards, Flags]:
        """Make a move on every board. A game that ends is replaced by a new one, and kept in `final_observation`."""
        if not self._is_begun:
            raise InputError("there is no game to move in yet; call reset() first")
        moves = as_moves(cells, self.size, "step")
        reward, done = np.empty(self.size, np.float32), np.empty(self.size, np.bool_)
        final = self._no_stones() if self._small_rules is None else kernels.new_stones(self.board, self.size)
        if self._opponent:
            refuse_move(self.board, self._boards, kernels.first_illegal(self._boards, moves), moves)
            with self._opponent:
                view = self._step_against(self._opponent, moves, final, reward, done)
        else:
            view = kernels.new_view(self.board, self.size)
            self._step_both_sides(moves, (*view, final, reward, done))
        self.final_observation = final
        return view, reward, done

    def _step_both_sides(self, moves: Counts, outputs: kernels.Outputs) -> None:
        if self._small_rules is None:
            refuse_move(self.board, self._boards, kernels.step_all(self._boards, moves, self._numbers, outputs), moves)
        elif not small_boards.step(self._small_rules, self._boards.key, self._words, self._numbers, moves, outputs):
            stones = self._words.T[:, :, None] >> np.arange(self.board.size, dtype=np.uint64) & 1
            after(self.board, stones.reshape(self.final_observation.shape), moves)  # which names the illegal move

    def _step_against(self, opponent: TimedPlayer, moves: Counts, final: Planes, reward: Rewards, done: Flags) -> View:
        results = kernels.step(self._boards, self._rows, moves)
        reward[:], done[:] = results == kernels.WON, results != kernels.PLAYING
        faults, self._first_move_faults = self._first_move_faults, {}
        done[list(faults)] = True
        rows = np.flatnonzero(~done)
        answers = answers_on(self._boards, rows, opponent)
        faults |= {int(rows[index]): fault for index, fault in answers.faults.items()}
        rows, cells = rows[answers.cells >= 0], answers.cells[answers.cells >= 0]
        results = kernels.step(self._boards, rows, cells)
        reward[rows[results == kernels.WON]], done[rows] = -1, results != kernels.PLAYING
        if faults:
            reward[list(faults)], done[list(faults)] = 1, True
            if not self.forfeits:
                warnings.warn(f"the opponent forfeits a game: {faults[min(faults)]}", stacklevel=3)
            self.forfeits += len(faults)
        ended = np.flatnonzero(done)
        final[ended] = kernels.observe(self.board, self._boards, ended).observation
        self._begin(ended)
        return kernels.observe(self.board, self._boards, self._rows)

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
            answers = answers_on(self._boards, rows, self._opponent)
            self._first_move_faults = {int(rows[index]): fault for index, fault in answers.faults.items()}
            cells = answers.cells
            ended = rows[cells >= 0][kernels.step(self._boards, rows[cells >= 0], cells[cells >= 0]) != kernels.PLAYING]
            kernels.reset(self._boards, ended, self._numbers[ended])
