"""The one way to analyse a position. `mnk-solve`, the judge, hints and the page each have an analyser of their own.

    a value      `analyse(state, limit)` looks it up on a small board, and otherwise asks `solving.Solver`
    a distance   `analyse(state, limit, distance=True)` goes on to `distance.Distance`
    many values  `deepen` gives growing limits to the positions that are not settled
    a guess      `guess(state, nodes)` asks `expert`
    a proof      `strategies.py` writes down what the same solver finds, as steps or as the tree of a `wins.Win`

It loads Numba only when it has to search.
"""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.solver import small
from mnk.solver.solution import Solution

if TYPE_CHECKING:
    from mnk.solver.solving import Progress, Solver

GROWTH = 4  # of the limit for a position, from one round to the next
SUREST_GUESS = 0.98  # so that a guess never looks like a proof


@dataclass(frozen=True)
class Limit:
    """A budget for an analysis. One in nodes alone gives the same answers on any machine."""

    seconds: float = math.inf
    nodes: float = math.inf

    def __bool__(self) -> bool:
        return self.seconds > 0 and self.nodes > 0

    def times(self, factor: float) -> Limit:
        return Limit(self.seconds * factor, self.nodes * factor)

    def at_most(self, other: Limit) -> Limit:
        return Limit(min(self.seconds, other.seconds), min(self.nodes, other.nodes))


NO_LIMIT = Limit()


class Analyser:
    """Analyses positions of one board, each time going on from what it has found. Use it from one thread at a time."""

    def __init__(self, board: Board, megabytes: float, threads: int = 1, question_nodes: int = 0) -> None:
        """`question_nodes` are counted for each question to the solver, beside those that it searches."""
        self.board, self._megabytes, self._threads, self._question_nodes = board, megabytes, threads, question_nodes
        self.knows_all = small.knows_all(board)
        self.progress: Progress | None = None
        self.nodes, self.seconds = 0, 0.0  # that it has spent; compiling is left out
        self._found: dict[State, Solution] = {}
        self._too_few_nodes: dict[State, float] = {}

    @classmethod
    def of(cls, solver: Solver, progress: Progress | None = None) -> Analyser:
        """An analyser that asks this solver, even on a small board."""
        analyser = cls(solver.board, solver.megabytes)
        analyser.solver, analyser.progress, analyser.knows_all = solver, progress, False
        return analyser

    @functools.cached_property
    def solver(self) -> Solver:
        from mnk.solver.solving import Solver

        return Solver(self.board, self._megabytes, self._threads)

    def known(self, state: State) -> Solution:
        """What it can say without a search."""
        if state.is_over:
            return Solution(state.to_move, -1, distance=0, within=0) if state.winner else Solution(state.to_move, 0)
        if wins := state.winning_moves(state.to_move):
            return Solution(state.to_move, 1, wins[0], distance=1, within=1, line=wins[:1])
        if self.knows_all:
            return small.look_up(state)
        return self._found.get(state) or Solution(state.to_move)

    def learn(self, state: State, value: int, move: Move | None) -> None:
        """Take on trust what was proved elsewhere."""
        if state not in self._found or self._found[state].value is None:
            self._found[state] = Solution(state.to_move, value, move)

    def forget(self, state: State) -> None:
        self._found.pop(state, None)

    def analyse(self, state: State, limit: Limit, distance: bool = False) -> Solution:
        """What can be proved within the limit.

        With `distance`, the move is the one that wins soonest or loses latest, as far as the limit allows.
        """
        found, began = self.known(state), self.seconds
        if found.value is None and limit and limit.nodes > self._too_few_nodes.get(state, 0):
            solved = self._spend(lambda: self.solver.solve(state, limit.seconds, limit.nodes, self.progress))
            self.nodes += self._question_nodes
            found = replace(found if solved.value is None else solved, nodes=found.nodes + solved.nodes)
            self._found[state] = found
            if solved.value is None and limit.seconds == math.inf:
                self._too_few_nodes[state] = limit.nodes
        if distance and found.value and found.move and not found.is_settled(True):
            seconds = limit.seconds - (self.seconds - began)
            start = replace(found, nodes=0)
            narrowed = self._spend(lambda: self.solver.with_distance(state, start, seconds, limit.nodes, self.progress))
            is_news = not found.within or (narrowed.within or 0) < found.within or narrowed.is_exact
            self._found[state] = found = replace(narrowed if is_news else found, nodes=found.nodes + narrowed.nodes)
        return found

    def _spend(self, search: Callable[[], Solution]) -> Solution:
        began, compiling = time.monotonic(), self.solver.compile_seconds
        solution = search()
        self.nodes += solution.nodes
        self.seconds += time.monotonic() - began - (self.solver.compile_seconds - compiling)
        return solution

    def deepen(
        self, pick: Callable[[Limit], Iterable[State]], first: Limit, total: Limit, distance: bool = False
    ) -> Iterator[tuple[State, Limit]]:
        """Analyse in rounds with ever larger limits, so that a hard position cannot starve the rest.

        `pick` gives the positions for a round's limit. Each that was not yet settled is yielded after its turn.
        """
        limit, began, is_any_unsettled = first, Limit(self.seconds, self.nodes), True
        while is_any_unsettled:
            is_any_unsettled, nodes_before = False, self.nodes
            for state in pick(limit):
                if self.known(state).is_settled(distance):
                    continue
                left = Limit(total.seconds - (self.seconds - began.seconds), total.nodes - (self.nodes - began.nodes))
                if not left:
                    return
                is_any_unsettled = True
                self.analyse(state, limit.at_most(left), distance)
                yield state, limit
            if limit.at_most(total) == total and self.nodes == nodes_before:
                return
            limit = limit.times(GROWTH)

    def guess(self, state: State, nodes: int) -> Solution:
        """`expert`'s move and the score that it expects, whatever is proved."""
        from mnk.search.expert import shared_expert
        from mnk.search.weights import LOGIT

        move, worth = shared_expert(self.board, nodes).think(state)
        score = min(max(1 / (1 + math.exp(-worth / LOGIT)), 1 - SUREST_GUESS), SUREST_GUESS)
        guessed = Solution(state.to_move, move=move, guess=score)
        if self.known(state).value is None:
            self._found[state] = guessed
        return guessed

    def likely_line(self, state: State, first: Move, length: int, nodes: int) -> tuple[Move, ...]:
        """Proved moves where they are known to win or to draw, and otherwise `expert`'s."""
        moves, state = [first], state.play(first)
        while len(moves) < length and not state.is_over:
            found = self.known(state)
            move = found.move if found.line or found.value in (0, 1) else None
            moves.append(move or self.guess(state, nodes).move or state.legal_moves[0])
            state = state.play(moves[-1])
        return tuple(moves)
