"""Boards and moves as text for people, who count rows and columns from 1."""

import os
import sys

from mnk.rules.board import Move, State

COLOURS = {"X": "1;34", "O": "1;33"}
REVERSED = "7"


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show_move(move: Move) -> str:
    return f"{move[0] + 1} {move[1] + 1}"


def draw_board(state: State, colour: bool = False, first_label: int = 1) -> str:
    """The labelled board. The last move stands in round brackets, the winning line in square ones."""
    board, line = state.board, set(state.winning_line)
    margin = len(str(board.rows))

    def cell(move: Move) -> str:
        mark = state[move] or "."
        text = f"[{mark}]" if move in line else f"({mark})" if move == state.last_move else f" {mark} "
        if colour and mark in COLOURS:
            return f"\x1b[{COLOURS[mark]}{f';{REVERSED}' if move in line else ''}m{text}\x1b[0m"
        return text

    rows = [" " * (margin + 1) + "".join(f"{col + first_label:>2} " for col in range(board.cols))]
    for row in range(board.rows):
        rows.append(f"{row + first_label:>{margin}} " + "".join(cell((row, col)) for col in range(board.cols)))
    return "\n".join(row.rstrip() for row in rows)
