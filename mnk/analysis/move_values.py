"""A value for every move of a position, which gets better for as long as someone waits for it."""

import functools
from collections.abc import Iterator

from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.solver.analyser import Analyser, Limit
from mnk.solver.solution import Solution
from mnk.support.background import Stepwise
from mnk.support.machine import usable_cores

MEGABYTES = 256
FIRST_NODES, NODES_A_SECOND = 300, 400_000  # for a guess: at first, and for each second that a proof is tried
FIRST, MOST_SECONDS = Limit(0.004), 1.1  # for a move in the first round, and in the last
ROUND_SECONDS, FEWEST_MOVES = 2.0, 7  # a round leaves out the least promising moves, as far as it must
LAST_ROUNDS = 12  # each of which goes on from what the one before has proved
LINE_MOVES, LINE_NODES = 8, 20_000


@functools.lru_cache(maxsize=1)
def shared_analyser(board: Board) -> Analyser:
    """The analyser of hints and move values, which build on each other's proofs."""
    return Analyser(board, MEGABYTES, usable_cores())


class MoveValues(Stepwise):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state, self._analyser = state, shared_analyser(state.board)
        self._following: dict[Move, State] = {}

    @property
    def values(self) -> dict[Move, Solution]:
        """Each move's value for the side that makes it, the best first."""
        found = [self._analyser.known(after).reached_by(move) for move, after in self._following.items()]
        return {value.move: value for value in sorted(found, key=lambda value: value.rank, reverse=True) if value.move}

    def best_line(self) -> tuple[tuple[Move, ...], bool]:
        """The moves of the best line, and whether all of them are proved."""
        for move, value in list(self.values.items())[:1]:
            if value.line:
                return value.line, True
            return self._analyser.likely_line(self._state, move, LINE_MOVES, LINE_NODES), self._analyser.knows_all
        return (), True

    def _promising(self, limit: Limit) -> list[State]:
        unsettled = [self._following[move] for move, value in self.values.items() if not value.is_exact]
        return (
            unsettled[: max(int(ROUND_SECONDS / limit.seconds), FEWEST_MOVES)] if limit.seconds < MOST_SECONDS else []
        )

    def steps(self) -> Iterator[object]:
        analyser = self._analyser
        for move in self._state.legal_moves:
            known = analyser.known(after := self._state.play(move))
            if known.value is None and known.guess is None:
                analyser.guess(after, FIRST_NODES)
            self._following[move] = after
            yield move
        for first in [FIRST, *[Limit(1.0)] * LAST_ROUNDS]:
            for after, limit in analyser.deepen(self._promising, first, Limit(), distance=True):
                if analyser.known(after).value is None:
                    analyser.guess(after, int(limit.seconds * NODES_A_SECOND))
                yield after
