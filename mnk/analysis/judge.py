"""Game values for the audit: from the table on small boards, and from the solver on the rest."""

from mnk.agents.perfect import MAX_CELLS
from mnk.rules.board import Board, Move, State
from mnk.solver import tablebase
from mnk.solver.solving import Solver


class Judge:
    def __init__(self, board: Board, seconds: float) -> None:
        self._solver = Solver(board) if board.size > MAX_CELLS else None
        self._seconds = seconds

    def best(self, state: State) -> tuple[int | None, tuple[Move, ...]]:
        """The value for the side to move (None if out of reach), and moves that keep it."""
        if self._solver:
            solution = self._solver.solve(state, self._seconds)
            return solution.value, (solution.move,) if solution.move else ()
        moves = state.board.moves(tablebase.best_moves(tablebase.tablebase(state.board), *state.sides, True))
        return tablebase.move_value(state, moves[0]), moves

    def move_value(self, state: State, move: Move) -> int | None:
        return (
            self._solver.move_value(state, move, self._seconds) if self._solver else tablebase.move_value(state, move)
        )
