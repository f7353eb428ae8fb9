"""Lists of moves, as people and opening books write them.

In all of them the column comes first, and rows count from the top: "h8" is row 8 of the eighth column.
"""

import re
from collections.abc import Iterable

from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.support.errors import InputError

LETTERED = r"([a-z])\s*(\d{1,3})"
SEPARATOR = "[\\s,;()\\[\\]\"'\u2018\u2019\u201c\u201d\u200b\x1a]"
POS_NOTATION = re.compile(f"{SEPARATOR}*(?:{LETTERED}{SEPARATOR}*)+")


def lettered_move(letter: str, number: str) -> Move:
    return int(number) - 1, ord(letter) - ord("a")


def read_moves(board: Board, text: str) -> list[Move]:
    """Moves in pos notation, as in "h8i9j7", or as offsets from the centre, as in "8,-3, 6,-4"."""
    text = text.lower().replace("−", "-").replace("–", "-")
    if POS_NOTATION.fullmatch(text):
        return [lettered_move(*found) for found in re.findall(LETTERED, text)]
    words = list(filter(None, re.split(f"{SEPARATOR}+", text)))
    if not words or len(words) % 2 or not all(re.fullmatch(r"[-+]?\d{1,3}", word) for word in words):
        raise InputError(f'"{text[:40]}" is neither offsets, as in "8,-3, 6,-4", nor pos notation, as in "h8i9j7"')
    offsets = list(map(int, words))
    return [(board.rows // 2 + y, board.cols // 2 + x) for x, y in zip(offsets[::2], offsets[1::2], strict=True)]


def played(start: State, moves: Iterable[Move], first_number: int = 1) -> list[State]:
    """`start` and the position after each move. InputError names the first that is illegal."""
    states, board = [start], start.board
    for count, move in enumerate(moves, first_number):
        state, cell = states[-1], board.numbers.get(move)
        if cell is None or not state.allowed >> cell & 1:
            name = f"move {count} (row {move[0] + 1}, column {move[1] + 1})"
            off_the_board = f"{name} is off the {board.rows}x{board.cols} board"
            raise InputError(off_the_board if cell is None else state.refusal(cell, name))
        states.append(state.play_cell(cell))
    return states
