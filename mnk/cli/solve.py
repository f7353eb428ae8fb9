"""mnk-solve."""

import sys
import time
from collections.abc import Sequence

from mnk.rules.board import State, as_board
from mnk.rules.drawing import draw_board, show_move
from mnk.rules.grid import Move
from mnk.support import values
from mnk.support.command import DONE, FAILED, Parser, command

VALUES = {1: "win", 0: "draw", -1: "loss", None: "unknown"}


class Progress:
    """A line on standard error: rewritten each second on a terminal, and else added each minute."""

    def __init__(self) -> None:
        self._began, self._every = time.monotonic(), 1 if sys.stderr.isatty() else 60
        self._next, self._text = self._began + self._every, ""

    def __call__(self, nodes: int, line: list[tuple[int, int]]) -> None:
        if (now := time.monotonic()) >= self._next:
            self._next, seconds = now + self._every, now - self._began
            place = " > ".join(f"{settled + 1}/{count}" for settled, count in line)
            self._text = f"{seconds:,.0f} s: {nodes:,} positions{f', at move {place}' if place else ''}".ljust(
                len(self._text)
            )
            print(self._text, end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._text and sys.stderr.isatty():
            print(" " * len(self._text), end="\r", file=sys.stderr, flush=True)


def _every_move(state: State, seconds: float, megabytes: int) -> dict[Move, int | None]:
    """Each round gives the unsettled moves more time, so that one hard move cannot starve the rest."""
    from mnk.solver.solving import Solver

    solver = Solver(state.board, megabytes)
    found: dict[Move, int | None] = dict.fromkeys(state.legal_moves)
    deadline, share = time.monotonic() + seconds, min(0.05, seconds / len(found))
    while None in found.values() and time.monotonic() < deadline:
        for move in [move for move in found if found[move] is None]:
            if (left := deadline - time.monotonic()) > 0:
                found[move] = solver.move_value(state, move, min(share, left))
        share *= 4
    return found


@command
def main(arguments: Sequence[str]) -> int:
    from mnk.solver.solving import DEFAULT_MEGABYTES, DEFAULT_SECONDS, MAX_MEGABYTES, Solver

    parser = Parser(prog="mnk-solve", description="The value of a board or position under best play, and a best move.")
    parser.add_argument("board", help="rows x columns x line length, as in 5x5x4 or 6x7x4-gravity")
    parser.add_argument("--position", help='rows joined by "/", as in .XO/.X./...')
    parser.add_argument("--all-moves", action="store_true", help="give the value of every move")
    parser.add_argument("--time-limit", default=DEFAULT_SECONDS, metavar="SECONDS", help="default: %(default)g")
    parser.add_argument("--memory", default=DEFAULT_MEGABYTES, metavar="MB", help="for the table; default: %(default)s")
    options = parser.parse_args(arguments)
    board = as_board(options.board)
    state = board.start() if options.position is None else board.parse(options.position)
    seconds = values.seconds("--time-limit", options.time_limit)
    megabytes = values.whole("--memory", options.memory, 1, MAX_MEGABYTES)

    if options.position is not None:
        print(f"{draw_board(state)}\n", flush=True)
    if state.is_over:
        print(f"The game is over: {f'{state.winner} has won' if state.winner else 'a draw'}.")
        return DONE
    moves = _every_move(state, seconds, megabytes) if options.all_moves else {}
    if moves:
        candidates = state.winning_moves(state.to_move) or moves
        move: Move | None = max(candidates, key=lambda move: -2 if moves[move] is None else moves[move] or 0)
        value = 1 if 1 in moves.values() else None if None in moves.values() else move and moves[move]
    else:
        solution = Solver(board, megabytes).solve(state, seconds, progress=(progress := Progress()))
        progress.clear()
        value, move = solution.value, solution.move
    if value is None or move is None:
        print(f"{board}: unknown after {seconds:g} s; allow more with --time-limit")
    else:
        print(f"{board}: {VALUES[value]} for {state.to_move}, who is to move ({value:+d})".replace("+0", "0"))
        print(f"Best move: {show_move(move)} (row, column; from 1)")
    for option, worth in moves.items():
        print(f"  {show_move(option):<6}{VALUES[worth]}")
    return FAILED if value is None else DONE
