"""The one judge of moves, for the audit and for reviews.

Values come from plain Python on the smallest boards, from the table on small ones, and else from the solver. Its
budgets are in nodes, so the same questions in the same order get the same answers on any machine.
"""

import functools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from mnk.agents.faults import Fault
from mnk.agents.heuristic import Heuristic
from mnk.analysis.verdicts import Mistake, Verdict, kind_of, loses_at_once, surviving_moves
from mnk.players.local import chooser_of
from mnk.rules.board import Board, State
from mnk.rules.grid import Move

if TYPE_CHECKING:
    from mnk.solver.solving import Solution, Solver

PLAIN_CELLS = 9  # solving these takes less time than importing Numba
MAX_LINE = 25  # moves
MEGABYTES = 128
# About what the solver does in a second on one core: with gravity in one word, and otherwise divided by the cells.
GRAVITY_NODES, CELL_NODES = 10_000_000, 25_000_000
QUESTION_SECONDS = 0.0002  # that it takes to put any question to the solver
Best = tuple[int | None, tuple[Move, ...]]


@functools.lru_cache(maxsize=1 << 16)
def _plain_scores(state: State) -> dict[Move, int]:
    """As in mnk.solver.tablebase: the further from zero, the sooner the game is won or lost."""
    scores = {}
    for move in state.legal_moves:
        after = state.play(move)
        scores[move] = state.board.size - state.ply if after.winner else -max(_plain_scores(after).values(), default=0)
    return scores


def knows_all(board: Board) -> bool:
    return board.size <= PLAIN_CELLS or board.fits_a_table


def move_scores(state: State) -> dict[Move, int]:
    """For every legal move, on a board on which it `knows_all`."""
    if state.board.size <= PLAIN_CELLS:
        return _plain_scores(state)
    from mnk.solver import tablebase

    return tablebase.move_scores(state)


def sign(score: int) -> int:
    return (score > 0) - (score < 0)


def _best_of(scores: Mapping[Move, int]) -> Best:
    top = max(scores.values())
    return sign(top), tuple(move for move, score in scores.items() if score == top)


class Judge:
    """It remembers what it has proved, and with a budget of 0 it answers from that alone."""

    def __init__(self, board: Board) -> None:
        self.board, self.knows_all = board, knows_all(board)
        self.spent = 0  # nodes
        self._known: dict[State, Best] = {}
        self._move_values: dict[State, dict[Move, int]] = {}
        self._tried: dict[State, float] = {}  # the largest budget that was too small
        self._nodes_a_second = CELL_NODES // board.size
        if not self.knows_all:
            from mnk.solver import gravity

            self._nodes_a_second = GRAVITY_NODES if gravity.suits(board) else self._nodes_a_second

    @functools.cached_property
    def _solver(self) -> "Solver":
        from mnk.solver.solving import Solver

        return Solver(self.board, MEGABYTES)

    def nodes_in(self, seconds: float) -> int:
        """The budget that takes about so long on a usual machine."""
        return math.ceil(seconds * self._nodes_a_second)

    def learn(self, state: State, value: int | None, move_values: Mapping[Move, int]) -> None:
        """Take on trust what another judge has proved."""
        self._move_values.setdefault(state, {}).update(move_values)
        if value is not None:
            self._known.setdefault(state, (value, tuple(move for move, own in move_values.items() if own == value)))

    def best(self, state: State, nodes: float) -> Best:
        """The value for the side to move (None if out of reach), and moves that keep it."""
        if state.is_over:
            return -1 if state.winner else 0, ()
        if self.knows_all:
            return _best_of(move_scores(state))
        if wins := state.winning_moves(state.to_move):
            return 1, wins
        if state not in self._known and nodes > self._tried.get(state, 0):
            solution = self._solver.solve(state, math.inf, nodes)
            self.spent += solution.nodes + self.nodes_in(QUESTION_SECONDS)
            self._tried[state] = nodes
            if solution.value is not None and solution.move:
                self._known[state] = solution.value, (solution.move,)
        return self._known.get(state, (None, ()))

    def with_distance(self, state: State, nodes: float) -> "Solution":
        """For a position that is known to be won or lost, on a board too large for the table."""
        from mnk.solver.solving import Solution

        value, keeping = self.best(state, 0)
        solution = self._solver.with_distance(state, Solution(value, keeping[0]), math.inf, nodes)
        self.spent += solution.nodes
        return solution

    def move_value(self, state: State, move: Move, nodes: float) -> int | None:
        if self.knows_all:
            return sign(move_scores(state)[move])
        if move in self._move_values.get(state, ()):
            return self._move_values[state][move]
        known, keeping = self.best(state, 0)
        if known == -1 or move in keeping:
            return known
        value = self.best(state.play(move), nodes)[0]
        return None if value is None else -value

    def verdict(self, state: State, answer: Move | Fault, nodes: float) -> Verdict:
        """A move is a mistake if it provably gives up game value. So is one that passes over a win at once, or that
        loses at once where another does not, unless it is proved to do no harm."""
        if isinstance(answer, Fault):
            before, better = self.best(state, 0)
            return Verdict(state, answer, before, None, better, Mistake.NO_MOVE)
        after = self.move_value(state, answer, nodes)
        before, better = (1, ()) if after == 1 else self.best(state, 0 if after is None else nodes)
        if before is not None and after is not None:
            is_mistake = after < before
        elif before is None and after == -1 and loses_at_once(state, answer):
            better = surviving_moves(state)
            is_mistake = bool(better)
        else:
            is_mistake = bool(state.winning_moves(state.to_move))
        if not is_mistake:
            return Verdict(state, answer, before, after)
        return Verdict(state, answer, before, after, better, kind_of(state, answer, before))

    def plausible_move(self, state: State) -> Move:
        return chooser_of(Heuristic(""), self.board)(state, np.random.default_rng(0))

    def line(self, state: State, first: Move, nodes: float) -> tuple[Move, ...]:
        """Play on from `first` as far as it is proved, with `nodes` for each move. The loser resists."""
        moves, state = [first], state.play(first)
        while not state.is_over and len(moves) < MAX_LINE:
            value, best = self.best(state, nodes)
            if not self.knows_all and value and best:
                if (solution := self.with_distance(state, nodes)).line:
                    return (*moves, *solution.line)[:MAX_LINE]
                best = (solution.move or best[0],)
            if not self.knows_all and (value == -1 or (value is None and len(moves) % 2)):
                best = (self.plausible_move(state),)
            if not best:
                break
            moves.append(best[0])
            state = state.play(best[0])
        return tuple(moves)
