"""Game values: in plain Python on the smallest boards, from the table on small ones, and else from the solver."""

import functools
import math

import numpy as np

from mnk.rules.board import Board, State
from mnk.rules.grid import Move

PLAIN_CELLS = 9  # solving these takes less time than importing Numba
MAX_LINE = 25  # moves
VALUES = {1: "a win", 0: "a draw", -1: "a loss"}


@functools.lru_cache(maxsize=1 << 16)
def _plain_scores(state: State) -> dict[Move, int]:
    """As in mnk.solver.tablebase: the further from zero, the sooner the game is won or lost."""
    scores = {}
    for move in state.legal_moves:
        after = state.play(move)
        scores[move] = state.board.size - state.ply if after.winner else -max(_plain_scores(after).values(), default=0)
    return scores


def move_scores(state: State) -> dict[Move, int] | None:
    """For every legal move, if the board is small enough to know them all."""
    if state.board.size <= PLAIN_CELLS:
        return _plain_scores(state)
    if not state.board.fits_a_table:
        return None
    from mnk.solver import tablebase

    return tablebase.move_scores(state)


def _sign(score: int) -> int:
    return (score > 0) - (score < 0)


class Judge:
    def __init__(self, board: Board) -> None:
        self.is_complete = board.size <= PLAIN_CELLS or board.fits_a_table  # it knows every value at once
        self._known: dict[State, tuple[int, tuple[Move, ...]]] = {}
        if not self.is_complete:
            from mnk.solver.solving import Solver

            self._solver = Solver(board)

    def best(self, state: State, seconds: float, nodes: float = math.inf) -> tuple[int | None, tuple[Move, ...]]:
        """The value for the side to move (None if out of reach), and moves that keep it."""
        if state.is_over:
            return -1 if state.winner else 0, ()
        if scores := move_scores(state):
            top = max(scores.values())
            return _sign(top), tuple(move for move, score in scores.items() if score == top)
        if state not in self._known:
            solution = self._solver.solve(state, seconds, nodes)
            if solution.value is None or solution.move is None:
                return None, ()
            self._known[state] = solution.value, (solution.move,)
        return self._known[state]

    def move_value(self, state: State, move: Move, seconds: float, nodes: float = math.inf) -> int | None:
        if state.board.size <= PLAIN_CELLS:
            return _sign(_plain_scores(state)[move])
        value = self.best(state.play(move), seconds, nodes)[0]
        return None if value is None else -value

    def learn(self, state: State, value: int, move: Move) -> None:
        self._known.setdefault(state, (value, (move,)))

    def line(self, state: State, first: Move, seconds: float) -> tuple[Move, ...]:
        """Play on from `first` as far as it is proved, with `seconds` for each move. A lost side resists plausibly."""
        from mnk.agents.heuristic import Heuristic

        moves, state = [first], state.play(first)
        while not state.is_over and len(moves) < MAX_LINE:
            value, best = self.best(state, seconds)
            if not self.is_complete and (value == -1 or (value is None and len(moves) % 2)):
                best = (Heuristic("").chooser(state.board)(state, np.random.default_rng(0)),)
            if not best:
                break
            moves.append(best[0])
            state = state.play(best[0])
        return tuple(moves)
