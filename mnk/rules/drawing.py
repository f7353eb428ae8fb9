"""Boards and moves as text for people, who count rows and columns from 1."""

import os
import sys
from collections.abc import Sequence

from mnk.rules.board import Board, State
from mnk.rules.grid import Move

COLOURS = {"X": "1;34", "O": "1;33"}
REVERSED = "7"
FORBIDDEN = "#"


def wants_colour() -> bool:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return _enable_escape_codes()


def _enable_escape_codes() -> bool:
    """A Windows console prints the codes as they are until it is told otherwise, and an old one cannot be told."""
    if sys.platform != "win32":
        return True
    import ctypes
    import msvcrt

    virtual_terminal_processing = 4
    console, mode = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdout.fileno())), ctypes.c_ulong()
    kernel = ctypes.windll.kernel32
    is_console = kernel.GetConsoleMode(console, ctypes.byref(mode))
    return bool(is_console and kernel.SetConsoleMode(console, mode.value | virtual_terminal_processing))


def show_move(move: Move) -> str:
    return f"{move[0] + 1} {move[1] + 1}"


def name_move(board: Board, move: Move, first: int) -> str:
    """Counted from 1 as a person types it, or from 0 as code returns it. With gravity the column is enough."""
    if board.variant.has_gravity:
        return f"column {move[1] + first}"
    return show_move(move) if first else str(move)


def counting_note(board: Board, first: int) -> str:
    what = "Columns are counted" if board.variant.has_gravity else "Moves are row and column,"
    return f"{what} from 1." if first else f"{what} from 0, as in code."


def _paint(text: str, mark: str, is_winning: bool, colour: bool) -> str:
    if not colour or mark not in COLOURS:
        return text
    return f"\x1b[{COLOURS[mark]}{f';{REVERSED}' if is_winning else ''}m{text}\x1b[0m"


def _labelled(board: Board, cells: Sequence[str], heads: Sequence[str], first_label: int) -> str:
    margin = len(str(board.rows))
    rows = [" " * (margin + 1) + "".join(heads)]
    for row in range(board.rows):
        rows.append(f"{row + first_label:>{margin}} " + "".join(cells[row * board.cols : (row + 1) * board.cols]))
    return "\n".join(row.rstrip() for row in rows)


def draw_board(state: State, colour: bool = False, first_label: int = 1) -> str:
    """The labelled board. The last move stands in round brackets, the winning line in square ones."""
    board, line, forbidden = state.board, set(state.winning_line), set(state.forbidden_moves)

    def cell(move: Move) -> str:
        mark = state[move] or (FORBIDDEN if move in forbidden else ".")
        text = f"[{mark}]" if move in line else f"({mark})" if move == state.last_move else f" {mark} "
        return _paint(text, mark, move in line, colour)

    heads = [f"{col + first_label:>2} " for col in range(board.cols)]
    return _labelled(board, [cell(move) for move in board.cells], heads, first_label)


def draw_game(states: Sequence[State], colour: bool = False) -> str:
    """The last of `states`, with each mark followed by its move's number, and a star on the winning line."""
    final, board = states[-1], states[-1].board
    numbers, line = {state.last_move: state.ply for state in states[1:]}, set(final.winning_line)
    width = len(str(final.ply)) + 2

    def cell(move: Move) -> str:
        mark = final[move] or "."
        text = f"{mark}{numbers.get(move, '')}{'*' if move in line else ''}"
        return _paint(text, mark, move in line, colour) + " " * (width - len(text))

    return _labelled(board, [cell(move) for move in board.cells], [f"{c + 1:<{width}}" for c in range(board.cols)], 1)
