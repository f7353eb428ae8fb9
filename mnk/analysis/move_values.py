"""A value for every move of a position, which gets better for as long as someone waits for it."""

from __future__ import annotations

import functools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mnk.analysis.estimates import estimate
from mnk.analysis.judge import knows_all, move_scores, sign
from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.support.machine import usable_cores

if TYPE_CHECKING:
    from mnk.solver.solving import Solution, Solver

MEGABYTES = 256
FIRST_NODES, NODES_A_SECOND = 300, 400_000  # for a guess: at first, and for each second that a proof is tried
SECONDS_A_MOVE = (0.003, 0.02, 0.1, 0.4, *[1.0] * 12)  # in each round
ROUND_SECONDS, FEWEST_MOVES = 2.0, 7  # a round leaves out the least promising moves, as far as it must


@functools.lru_cache(maxsize=1)
def shared_solver(board: Board) -> Solver:
    """For hints and move values, which build on each other's proofs. Use it from one thread at a time."""
    from mnk.solver.solving import Solver

    return Solver(board, MEGABYTES, usable_cores())


@dataclass(frozen=True)
class MoveValue:
    """For the side that makes the move."""

    value: int | None = None  # if it is proved
    moves: int | None = None  # that the winner needs at most, counting its own only
    is_exact: bool = False  # whether no more can be learned
    guess: float = 0.5  # the score that `expert` expects

    @classmethod
    def of(cls, solution: Solution) -> MoveValue:
        moves = (solution.within + 1) // 2 if solution.within else None
        return cls(solution.value, moves, solution.value == 0 or solution.distance is not None)

    @property
    def rank(self) -> tuple[float, int]:
        """Better moves have a higher one."""
        if self.value is None:
            return self.guess, 0
        return (self.value + 1) / 2, -self.value * (self.moves or 10**6)

    def __str__(self) -> str:
        if self.value is None:
            return f"a guess: {self.guess:.0%}"
        if not self.value:
            return "draw"
        verb = "wins" if self.value > 0 else "loses"
        if (self.value, self.moves) == (1, 1):
            return "wins at once"
        return f"{verb} {'in' if self.is_exact else 'within'} {self.moves}" if self.moves else verb


def exact_values(state: State) -> dict[Move, MoveValue]:
    """On a board on which the judge `knows_all`."""
    free = state.board.size - state.ply
    return {
        move: MoveValue(sign(score), (free - abs(score)) // 2 + 1 if score else None, is_exact=True)
        for move, score in move_scores(state).items()
    }


class MoveValues:
    def __init__(self, state: State) -> None:
        self._state, self._steps = state, self._work()
        self.is_done = state.is_over or knows_all(state.board)
        self.values = exact_values(state) if self.is_done and not state.is_over else {}

    def deepen(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.is_done and time.monotonic() < deadline:
            self.is_done = not next(self._steps, False)

    def _guess(self, move: Move, nodes: int) -> MoveValue:
        after = self._state.play(move)
        if after.is_over:
            return MoveValue(1, 1, is_exact=True) if after.winner else MoveValue(0, is_exact=True)
        if after.winning_moves(after.to_move):
            return MoveValue(-1, 1, is_exact=True)
        return MoveValue(guess=1 - estimate(after, nodes).score)

    def _work(self) -> Iterator[bool]:
        from mnk.solver.answers import solve_move

        for move in self._state.legal_moves:
            self.values[move] = self._guess(move, FIRST_NODES)
            yield True
        for seconds in SECONDS_A_MOVE:
            unsettled = [move for move, own in self.values.items() if not own.is_exact]
            unsettled.sort(key=lambda move: self.values[move].rank, reverse=True)
            for move in unsettled[: max(int(ROUND_SECONDS / seconds), FEWEST_MOVES)]:
                solution = solve_move(shared_solver(self._state.board), self._state, move, seconds, distance=True)
                if solution.value is not None:
                    self.values[move] = MoveValue.of(solution)
                elif self.values[move].value is None:
                    self.values[move] = self._guess(move, int(seconds * NODES_A_SECOND))
                yield True
