"""The one judge of moves, for the audit and for reviews.

It has an analyser to itself, and its budgets are in nodes. So the same questions in the same order get the same
answers on any machine.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mnk.agents.faults import Fault
from mnk.agents.heuristic import Heuristic
from mnk.analysis.verdicts import Mistake, Verdict, kind_of, loses_at_once, surviving_moves
from mnk.players.local import chooser_of
from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.solver.analyser import Analyser, Limit
from mnk.solver.small import knows_all, move_scores, sign

MAX_LINE = 25  # moves
MEGABYTES = 128
# About what the solver does in a second on one core: with gravity in one word, and otherwise divided by the cells.
GRAVITY_NODES, CELL_NODES = 10_000_000, 25_000_000
QUESTION_SECONDS = 0.0002  # that it takes to put any question to the solver
FIRST_SECONDS = 0.004  # for each position of a game in the first round
FRONTIER = 2  # later rounds try only this many unknown positions in a row before a known one


class Judge:
    """Judges moves within budgets of nodes.

    It remembers what it has proved, and with a budget of 0 answers from that alone.
    """

    def __init__(self, board: Board) -> None:
        self.board, self.knows_all = board, knows_all(board)
        self._move_values: dict[State, dict[Move, int]] = {}
        self._nodes_a_second = CELL_NODES // board.size
        if not self.knows_all:
            from mnk.solver import gravity

            self._nodes_a_second = GRAVITY_NODES if gravity.suits(board) else self._nodes_a_second
        self.analyser = Analyser(board, MEGABYTES, question_nodes=self.nodes_in(QUESTION_SECONDS))

    def nodes_in(self, seconds: float) -> int:
        """The budget that takes about so long on a usual machine."""
        return math.ceil(seconds * self._nodes_a_second)

    def learn(self, state: State, value: int | None, move_values: Mapping[Move, int]) -> None:
        """Take on trust what another judge has proved."""
        self._move_values.setdefault(state, {}).update(move_values)
        if value is not None:
            self.analyser.learn(state, value, next((move for move in move_values if move_values[move] == value), None))

    def value(self, state: State, nodes: float) -> int | None:
        """The value for the side to move, or None if it is out of reach."""
        if self.knows_all and not state.is_over:
            return sign(max(move_scores(state).values()))
        return self.analyser.analyse(state, Limit(nodes=nodes)).value

    def best_moves(self, state: State) -> tuple[Move, ...]:
        """The moves that are known to keep the value; on a small board, all that win soonest or lose latest."""
        if self.knows_all and not state.is_over:
            top = max((scores := move_scores(state)).values())
            return tuple(move for move, score in scores.items() if score == top)
        known, learned = self.analyser.known(state), self._move_values.get(state, {})
        if known.value is None or not known.move:
            return ()
        keeping = tuple(move for move, value in learned.items() if value == known.value)
        return state.winning_moves(state.to_move) or keeping or (known.move,)

    def move_value(self, state: State, move: Move, nodes: float) -> int | None:
        if self.knows_all:
            return sign(move_scores(state)[move])
        if move in self._move_values.get(state, ()):
            return self._move_values[state][move]
        if (known := self.value(state, 0)) == -1 or move in self.best_moves(state):
            return known
        value = self.value(state.play(move), nodes)
        return None if value is None else -value

    def prove_game(self, states: Sequence[State], nodes: int) -> Iterator[object]:
        """Work back from the end of a game, where proofs are short. It yields after each position."""
        first = Limit(nodes=self.nodes_in(FIRST_SECONDS))

        def worth_a_try(limit: Limit) -> Iterator[State]:
            unknown_in_a_row, later = 0, None
            for state in reversed(states):
                if later and later.last_move and self.value(later, 0) == -1:
                    self.learn(state, 1, {later.last_move: 1})
                if limit == first or unknown_in_a_row < FRONTIER:
                    yield state
                unknown_in_a_row, later = unknown_in_a_row + 1 if self.value(state, 0) is None else 0, state

        if not self.knows_all:
            yield from self.analyser.deepen(worth_a_try, first, Limit(nodes=nodes))

    def verdict(self, state: State, answer: Move | Fault, nodes: float) -> Verdict:
        """A move is a mistake if it provably gives up game value. So is one that passes over a win at once, or that
        loses at once where another does not, unless it is proved to do no harm."""
        if isinstance(answer, Fault):
            return Verdict(state, answer, self.value(state, 0), None, self.best_moves(state), Mistake.NO_MOVE)
        after = self.move_value(state, answer, nodes)
        before, better = 1 if after == 1 else self.value(state, 0 if after is None else nodes), tuple[Move, ...]()
        if before is not None and after is not None:
            is_mistake = after < before
        elif before is None and after == -1 and loses_at_once(state, answer):
            better = surviving_moves(state)
            is_mistake = bool(better)
        else:
            is_mistake = bool(state.winning_moves(state.to_move))
        if not is_mistake:
            return Verdict(state, answer, before, after)
        return Verdict(state, answer, before, after, better or self.best_moves(state), kind_of(state, answer, before))

    def plausible_move(self, state: State) -> Move:
        return chooser_of(Heuristic(""), self.board)(state, np.random.default_rng(0))

    def line(self, state: State, first: Move, nodes: float) -> tuple[Move, ...]:
        """Play on from `first` as far as it is proved, with `nodes` for each move. The loser resists."""
        moves, state = [first], state.play(first)
        while not state.is_over and len(moves) < MAX_LINE:
            found = self.analyser.analyse(state, Limit(nodes=nodes), distance=True)
            if found.line:
                return (*moves, *found.line)[:MAX_LINE]
            move = None if found.value is None else found.move
            if found.value == -1 or (found.value is None and len(moves) % 2):
                move = self.plausible_move(state)
            if not move:
                break
            moves.append(move)
            state = state.play(move)
        return tuple(moves)
