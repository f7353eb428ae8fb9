"""One move, as a person types it."""

import re

from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.rules.notation import LETTERED, cell_name, lettered_move
from mnk.support.errors import InputError

ROW_AND_COLUMN = r"[(\[]?\s*([-+]?\d{1,9})\s*[\s,;]\s*([-+]?\d{1,9})[\s,.]*[)\]]?"


def _numbers(board: Board, line: str) -> tuple[int | None, int]:
    """A row and a column from 1. With gravity the row may be left out."""
    if match := re.fullmatch(ROW_AND_COLUMN, line):
        return int(match[1]), int(match[2])
    if match := re.fullmatch(LETTERED, line.lower()):
        row, col = lettered_move(*match.groups())
        return row + 1, col + 1
    if board.variant.has_gravity and re.fullmatch(r"[-+]?\d{1,9}|[a-z]", line.lower()):
        return None, lettered_move(line.lower(), "1")[1] + 1 if line.isalpha() else int(line)
    found = f'"{line[:40]}" is not a move' if line else "nothing was typed"
    if board.variant.has_gravity:
        raise InputError(f"{found}: give a column from 1 to {board.cols}")
    corners = f"{cell_name(board, board.cells[0])} to {cell_name(board, board.cells[-1])}"
    raise InputError(f"{found}: give a cell from {corners}, or a row and a column")


def read_move(state: State, line: str) -> Move:
    board = state.board
    row, col = _numbers(board, line)
    for name, number, most in (("row", row, board.rows), ("column", col, board.cols)):
        if number is not None and not 1 <= number <= most:
            raise InputError(f"{name} {number} is off the board: {name}s run from 1 to {most}")
    if state.is_over:
        raise InputError("the game is over")
    if row is None:
        for move in (move for move in state.legal_moves if move[1] == col - 1):
            return move
        raise InputError(f"column {col} is full: choose another")
    move, from_the_bottom = (row - 1, col - 1), (board.rows - row, col - 1)
    if board.variant.has_gravity and line[0].isalpha() and from_the_bottom in state.legal_moves:
        return from_the_bottom  # as books count
    if move not in state.legal_moves:
        raise InputError(f"{state.refusal(board.numbers[move], cell_name(board, move))}: choose another cell")
    return move
