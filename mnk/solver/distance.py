"""How soon a won or lost game ends, if the winner hurries and the loser holds out."""

from collections.abc import Callable, Generator, Iterator
from functools import partial

from mnk.rules.board import State
from mnk.rules.grid import Move
from mnk.rules.proofs import obvious_move
from mnk.solver.goals import GoalSearch
from mnk.solver.gravity import Columns
from mnk.solver.negamax import Negamax
from mnk.solver.scores import distance_of, score_range

NARROW_WIDTHS = (3, 10)  # searches in which the winner tries only so many moves find a bound long before the full one


class Distance:
    """Narrows down the score of a position whose `value` is 1 or -1, and which `move` keeps."""

    def __init__(self, search: GoalSearch, state: State, value: int, move: Move, slice_nodes: int) -> None:
        self._search, self._state, self._slice_nodes, self.move = search, state, slice_nodes, move
        lowest, highest = score_range(state)
        self._is_won = value > 0
        self._least, self._most = (1, highest) if self._is_won else (lowest, -1)
        if wins := state.winning_moves(state.to_move):
            self._least, self.move = highest, wins[0]

    @property
    def is_exact(self) -> bool:
        return self._least == self._most

    @property
    def within(self) -> int:
        return distance_of(self._state, self._least if self._is_won else self._most)

    def narrow_down(self, may_go_on: Callable[[], bool]) -> None:
        searches = [self._full_search()]
        if isinstance(self._search, Negamax):
            searches += [self._narrow_search(self._search, width) for width in NARROW_WIDTHS]
        while not self.is_exact and may_go_on():
            for search in searches:
                next(search, None)

    def _answer(self, ask: Callable[[], tuple[bool | None, int]]) -> Generator[None, None, tuple[bool, int]]:
        while (answer := ask())[0] is None:
            yield
        return bool(answer[0]), answer[1]

    def _learn(self, goal: int, is_reached: bool, cell: int) -> None:
        if not is_reached:
            self._most = min(self._most, goal - 1)
        elif goal > self._least:
            self._least, self.move = goal, self._state.board.cells[cell]

    def _next_goal(self) -> int:
        """The shortest games are the cheapest to rule out. With gravity, all goals far from the score are cheap."""
        if isinstance(self._search, Columns):
            return (self._least + self._most + 1) // 2
        return self._most if self._is_won else self._least + 1

    def _full_search(self) -> Iterator[None]:
        while not self.is_exact:
            goal = self._next_goal()
            answer = yield from self._answer(partial(self._search.reaches, self._state, goal, self._slice_nodes))
            self._learn(goal, *answer)
            yield

    def _narrow_search(self, search: Negamax, width: int) -> Iterator[None]:
        goal = self._next_goal()
        while self._least < goal <= self._most:
            ask = partial(search.reaches, self._state, goal, self._slice_nodes, width)
            is_reached, cell = yield from self._answer(ask)
            if is_reached == self._is_won:
                self._learn(goal, is_reached, cell)
            goal = min(goal - 1, self._most) if self._is_won else max(goal, self._least) + 1
            yield

    def line(self, may_go_on: Callable[[], bool]) -> tuple[Move, ...]:
        """The moves of such a game, once the score is exact. Empty if it may not go on for long enough."""
        moves, state, score = [self.move], self._state.play(self.move), -self._least
        while not state.is_over:
            if score in score_range(state):  # it ends with this move or the next
                moves.append(obvious_move(state) or state.legal_moves[0])
            elif (answer := self._search.reaches(state, score, self._slice_nodes))[0]:
                moves.append(state.board.cells[answer[1]])
            elif may_go_on():
                continue
            else:
                return ()
            state, score = state.play(moves[-1]), -score
        return tuple(moves)
