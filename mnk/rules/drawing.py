"""Boards and moves as text for people."""

import os
import string
import sys
from collections.abc import Iterable, Sequence

from mnk.rules.board import Board, State, show_move
from mnk.rules.grid import Move
from mnk.rules.notation import cell_name, has_letters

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


def show_line(board: Board, moves: Iterable[Move]) -> str:
    return " ".join(show_move(board, move) for move in moves)


def name_move(board: Board, move: Move, first: int = 1) -> str:
    """A move's name for a sentence. It is counted from 1 as a person types it, or from 0 as code returns it."""
    if board.variant.has_gravity:
        return f"column {move[1] + first}"
    return cell_name(board, move) if first else str(move)


def result_of(state: State, names: Sequence[str]) -> str:
    """`names` are those of X and O."""
    if state.winner:
        winner = names["XO".index(state.winner)]
        return "You win" if winner == "you" else f"{winner} wins"
    return "Draw" if state.is_over else "The game was not played out"


def counting_note(board: Board) -> str:
    """Tells the author of an agent how rows and columns are counted."""
    what = "Columns are counted" if board.variant.has_gravity else "Moves are row and column,"
    return f"{what} from 0, as in code."


def column_labels(board: Board, first: int = 1) -> list[str]:
    if first and has_letters(board) and not board.variant.has_gravity:
        return list(string.ascii_lowercase[: board.cols])
    return [str(col + first) for col in range(board.cols)]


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
        if move in line:
            return _paint(f"[{mark}]", mark, True, colour)
        return _paint(f"({mark})" if move == state.last_move else f" {mark} ", mark, False, colour)

    heads = [f"{label:>2} " for label in column_labels(board, first_label)]
    return _labelled(board, [cell(move) for move in board.cells], heads, first_label)


def draw_game(states: Sequence[State], colour: bool = False) -> str:
    """The last of `states`, with each mark followed by its move's number, and a star on the winning line."""
    final, board = states[-1], states[-1].board
    numbers, line = {state.last_move: state.ply for state in states[1:]}, set(final.winning_line)
    width = len(str(final.ply)) + 3

    def cell(move: Move) -> str:
        mark = final[move] or "."
        text = f"{mark}{numbers.get(move, '')}{'*' if move in line else ''}"
        return _paint(text, mark, move in line, colour) + " " * (width - len(text))

    heads = [label.ljust(width) for label in column_labels(board)]
    return _labelled(board, [cell(move) for move in board.cells], heads, 1)
