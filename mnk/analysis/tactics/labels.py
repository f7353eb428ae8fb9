"""Whether a position is a tactic, which of its moves are wrong, and which lines it turns on.

Depth counts the moves of both sides, the mover's own first. In a tactic of an odd depth the mover can force a win in so
many moves, and a move is wrong if the position is then no longer won. In one of an even depth it is not lost and has no
win within the search's depth; some move loses by force in so many, and a move is wrong if it loses within that depth.

The solver is asked only without a budget, so its answers are facts that no later solver can change.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mnk.analysis.fixed_sets import Line
from mnk.analysis.judge import Judge
from mnk.analysis.tactics.forcing import Forcing
from mnk.rules.board import Board, State
from mnk.rules.games import states_after
from mnk.rules.grid import DIRECTIONS, Move
from mnk.solver.small import knows_all

MAX_DEPTH = 8
# Where the true values are out of reach, a win is given up only by a move that loses this far past the search's depth,
# and a position counts as not lost if it survives as long.
BEYOND, LEAST_HORIZON = 2, 6
MOST_UNSETTLED = 2  # moves of such a position that neither win nor lose so soon; they count as right


class Run(NamedTuple):
    """A winning line, with the cell that completes it."""

    cells: tuple[Move, ...]
    direction: Move
    gap: Move


@dataclass(frozen=True)
class Tactic:
    board: Board
    line: Line
    depth: int
    wrong: frozenset[Move]
    runs: tuple[Run, ...]  # that the winner makes or threatens

    @cached_property
    def state(self) -> State:
        return states_after(self.board, self.line)[-1]

    @property
    def right(self) -> tuple[Move, ...]:
        return tuple(move for move in self.state.legal_moves if move not in self.wrong)


def solved_free_cells(board: Board) -> int:
    """The most free cells with which the solver settles a position in a moment."""
    if knows_all(board):
        return board.size
    return (30 if board.k <= 4 else 22) if board.variant.has_gravity and board.size <= 49 else 12


def runs_of(state: State, mark: str) -> list[Run]:
    """The lines that a side could complete now."""
    board, found = state.board, []
    for gap in state.winning_moves(mark):
        for down, right in DIRECTIONS:
            cells = [gap]
            for sign in (1, -1):
                cell = gap[0] + sign * down, gap[1] + sign * right
                while cell in board.numbers and state[cell] == mark:
                    cells.append(cell)
                    cell = cell[0] + sign * down, cell[1] + sign * right
            if len(cells) >= board.k:
                found.append(Run(tuple(sorted(cells)), (down, right), gap))
    return found


class Labeller:
    def __init__(self, board: Board, depth: int) -> None:
        self.board, self.depth, self.forcing = board, depth, Forcing()
        self._judge, self._horizon = Judge(board), max(depth + BEYOND, LEAST_HORIZON)

    def is_solved(self, state: State) -> bool:
        return self.board.size - state.ply <= solved_free_cells(self.board)

    def _loss_length(self, state: State, move: Move, most: int) -> int | None:
        length = self.forcing.win_length(self.forcing.play(state, move), most - 1)
        return length and length + 1

    def _runs(self, state: State, length: int) -> list[Run]:
        """The runs of stones that a win of the side to move uses."""
        winner, found = state.to_move, []
        for move in self.forcing.winning_line(state, length):
            found += runs_of(state, winner)
            state = state.play(move)
        return found

    def sketch(self, line: Line, state: State) -> Tactic | None:
        """What the short search alone can tell. For an odd depth it has no wrong moves yet."""
        if state.is_over:
            return None
        if length := self.forcing.win_length(state, self.depth):
            return Tactic(self.board, line, length, frozenset(), tuple(dict.fromkeys(self._runs(state, length))))
        losses = {move: found for move in state.legal_moves if (found := self._loss_length(state, move, self.depth))}
        if not 0 < len(losses) < len(state.legal_moves):
            return None
        length = max(losses.values())
        slowest = [move for move in losses if losses[move] == length][:3]
        runs = dict.fromkeys(run for move in slowest for run in self._runs(state.play(move), length - 1))
        return Tactic(self.board, line, length, frozenset(losses), tuple(runs))

    def _not_winning(self, state: State) -> frozenset[Move]:
        if self.is_solved(state):
            return frozenset(move for move in state.legal_moves if self._judge.move_value(state, move, math.inf) != 1)
        losing, unsettled = set(), 0
        for move in sorted(state.legal_moves, key=lambda move: move not in state.winning_moves(state.waiting)):
            if self._loss_length(state, move, self._horizon):
                losing.add(move)
            elif not self.forcing.loses_within(state.play(move), self.depth - self.depth % 2):
                unsettled += 1
            if unsettled > MOST_UNSETTLED:
                return frozenset()
        return frozenset(losing)

    def confirm(self, sketch: Tactic) -> Tactic | None:
        """The tactic, if the true values bear it out."""
        state = sketch.state
        if sketch.depth % 2:
            wrong = self._not_winning(state)
            return Tactic(self.board, sketch.line, sketch.depth, wrong, sketch.runs) if wrong else None
        if self.is_solved(state):
            return sketch if self._judge.value(state, math.inf) != -1 else None
        return sketch if any(not self._loss_length(state, move, self._horizon) for move in sketch.right) else None

    def label(self, line: Line, state: State) -> Tactic | None:
        """The position as a tactic, or None if it is none.

        It is also None where true values are needed, which only the end of a game has.
        """
        if not self.is_solved(state) and self.is_mostly_solved:
            return None
        return (sketch := self.sketch(line, state)) and self.confirm(sketch)

    @property
    def is_mostly_solved(self) -> bool:
        return 2 * solved_free_cells(self.board) >= self.board.size

    def proof(self, tactic: Tactic, move: Move) -> list[Move]:
        """The line that shows a move wrong: the win that it missed, or else the move and the loss that follows."""
        if tactic.depth % 2:
            return self.forcing.winning_line(tactic.state, tactic.depth)
        after = tactic.state.play(move)
        return [move, *self.forcing.winning_line(after, self.forcing.win_length(after, self.depth - 1) or 1)]
