"""The value of any position, from two questions: can the side to move force a win, and can the other side?"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from mnk.rules.board import Board, Move, State, as_board
from mnk.search.position import position_of
from mnk.solver.proof import HOLDS, OPEN, WINS, Handicap, advance, new_search
from mnk.solver.transpositions import grown, new_table
from mnk.support import values

DEFAULT_SECONDS, DEFAULT_MEGABYTES, MAX_MEGABYTES = 60.0, 512, 1 << 20
SLICE_CELLS = 200_000  # nodes times cells between looks at the clock: some milliseconds
# Tried in turn beside the full search. They find short wins on boards where a wrong first try would never end.
SHORTCUTS = (Handicap(quiet_moves=0), Handicap(12, 1), Handicap(8, 2), Handicap(2), Handicap(4), Handicap(8))
Answer = tuple[int, Move | None]  # WINS or HOLDS, and the first move of the side to move if it got its way


@dataclass(frozen=True)
class Solution:
    value: int | None  # 1, 0 or -1 for the side to move; None if time ran out
    move: Move | None  # one that keeps the value; None if that is unknown or the game is over
    nodes: int = field(default=0, compare=False)


class Solver:
    """Solves positions of one board, and remembers what it proved."""

    def __init__(self, board: Board, megabytes: float = DEFAULT_MEGABYTES) -> None:
        self._megabytes, self._table, self._nodes = megabytes, new_table(board, megabytes), 0
        self._slice = SLICE_CELLS // board.size
        # A search of no nodes compiles, so that no time limit pays for that.
        advance(new_search(position_of(board.start()), 0, Handicap(), self._table), 0)

    def solve(self, state: State, seconds: float) -> Solution:
        if state.is_over:
            return Solution(-1 if state.winner else 0, None)
        deadline, nodes = time.monotonic() + seconds, self._nodes
        questions = {0: self._ask(state, attacker=0)}
        if any(state.sides):  # on an empty board the first player could steal any winning plan, whatever it plays
            questions[1] = self._ask(state, attacker=1)
        urgent = state.winning_moves("O" if state.to_move == "X" else "X")
        move = (urgent or state.legal_moves)[0] if any(state.sides) else (state.board.rows // 2, state.board.cols // 2)
        while questions:
            for attacker, question in list(questions.items()):
                answer = next(question)
                if answer:
                    del questions[attacker]
                    move = answer[1] or move
                    if answer[0] == WINS:
                        return Solution(-1 if attacker else 1, move, self._nodes - nodes)
            if questions and time.monotonic() >= deadline:
                return Solution(None, None, self._nodes - nodes)
        return Solution(0, move, self._nodes - nodes)

    def move_value(self, state: State, move: Move, seconds: float) -> int | None:
        """The value of `move` to the side that plays it."""
        value = self.solve(state.play(move), seconds).value
        return None if value is None else -value

    def _ask(self, state: State, attacker: int) -> Iterator[Answer | None]:
        """Yields None after each slice of work, and at last the answer."""
        full, shortcuts = self._search(state, attacker, Handicap()), iter(SHORTCUTS)
        shortcut = None
        while not (answer := next(full)):
            if not shortcut and (handicap := next(shortcuts, None)):
                shortcut = self._search(state, attacker, handicap)
            if shortcut and (answer := next(shortcut)):
                if answer[0] == WINS:
                    break
                shortcut = None
            yield None
        yield answer

    def _search(self, state: State, attacker: int, handicap: Handicap) -> Iterator[Answer | None]:
        search = new_search(position_of(state), attacker, handicap, self._table)
        while True:
            if self._nodes > 2 * self._table.entries.size:
                self._table = grown(self._table, self._megabytes)
            search, before = search._replace(table=self._table), int(search.progress[1])
            result = advance(search, self._slice)
            self._nodes += int(search.progress[1]) - before
            if result != OPEN:
                break
            yield None
        cell = int(search.moves[0, min(search.frames[0]["tried"], state.board.size - 1)])
        has_move = result == (HOLDS if attacker else WINS) and cell < state.board.size
        yield result, state.board.cells[cell] if has_move else None


def solve(
    position: Board | State | str, time_limit: float | None = DEFAULT_SECONDS, memory: int = DEFAULT_MEGABYTES
) -> Solution:
    """Solve a board or a state within `time_limit` seconds (None: no limit) and a table of `memory` megabytes."""
    state = position if isinstance(position, State) else as_board(position).start()
    seconds = math.inf if time_limit is None else values.seconds("time_limit", time_limit)
    return Solver(state.board, values.whole("memory", memory, 1, MAX_MEGABYTES)).solve(state, seconds)
