"""Lists of moves, as people and opening books write them.

The column comes first, and rows count from the top: "h8" is row 8 of the eighth column.
"""

import re
import string
from collections import Counter
from collections.abc import Iterable

from mnk.rules.grid import Grid, Move
from mnk.support.errors import InputError

LETTERED = r"([a-z])\s*(\d{1,3})"
SEPARATOR = "[\\s,;()\\[\\]\"'\u2018\u2019\u201c\u201d\u200b\x1a]"
MOVE_NUMBER = re.compile(r"(?<![\w-])\d{1,4}\.+")
POS_NOTATION = re.compile(f"{SEPARATOR}*(?:{LETTERED}{SEPARATOR}*)+")


def lettered_move(letter: str, number: str) -> Move:
    return int(number) - 1, ord(letter) - ord("a")


def has_letters(grid: Grid) -> bool:
    return grid.cols <= len(string.ascii_lowercase)


def cell_name(grid: Grid, move: Move) -> str:
    """As in "h8". Where the letters run out, it is the row and the column from 1."""
    row, col = move
    if has_letters(grid) and row >= 0 and 0 <= col < len(string.ascii_lowercase):
        return f"{string.ascii_lowercase[col]}{row + 1}"
    return f"{row + 1},{col + 1}"


def read_offsets(grid: Grid, text: str) -> list[Move]:
    """From the centre, as in "8,-3, 6,-4"."""
    if found := re.search(r"\(\s*\d+\s*\)", text):
        raise InputError(
            f'"{found[0]}" may be a spreadsheet\'s negative number; write it with a minus, or without brackets'
        )
    words = _words(text)
    if not words or len(words) % 2 or not all(re.fullmatch(r"[-+]?\d{1,3}", word) for word in words):
        forms = 'moves such as "h8 i9 j7", nor offsets such as "8,-3, 6,-4", nor with gravity columns such as "4453"'
        raise InputError(f'"{text[:40]}" is neither {forms}')
    offsets = list(map(int, words))
    return [(grid.rows // 2 + y, grid.cols // 2 + x) for x, y in zip(offsets[::2], offsets[1::2], strict=True)]


def _words(text: str) -> list[str]:
    return list(filter(None, re.split(f"{SEPARATOR}+", text.replace("−", "-").replace("–", "-"))))


def _dropped(grid: Grid, columns: Iterable[int]) -> list[Move]:
    moves, heights = list[Move](), Counter[int]()
    for number, column in enumerate(columns, 1):
        heights[column] += 1
        if not 1 <= column <= grid.cols:
            raise InputError(f"move {number} is in column {column}, and the columns are 1 to {grid.cols}")
        if heights[column] > grid.rows:
            raise InputError(f"move {number} is in column {column}, which is full")
        moves.append((grid.rows - heights[column], column - 1))
    return moves


def read_moves(grid: Grid, text: str, has_gravity: bool = False) -> list[Move]:
    """Cells, offsets, or with gravity columns. The moves may be numbered, as in "1. h8 i9 2. j7"."""
    text = MOVE_NUMBER.sub(" ", text.lower()).strip()
    if POS_NOTATION.fullmatch(text):
        moves = [lettered_move(*found) for found in re.findall(LETTERED, text)]
        # With gravity the first stone lies at the bottom, which shows where the writer's row 1 is.
        return [(grid.rows - 1 - row, col) for row, col in moves] if has_gravity and not moves[0][0] else moves
    words = _words(text)
    if has_gravity and words and all(re.fullmatch(r"\d+", word) for word in words):
        are_digits = grid.cols < 10 or (len(words) == 1 and "0" not in words[0])
        columns = "".join(words) if are_digits else [word[:9] for word in words]
        if len(words) == 1 or "0" not in words:
            return _dropped(grid, map(int, columns))
    return read_offsets(grid, text)
