"""A game as templates/viewer.js draws it, and the scripts of every page."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mnk.rules.board import Board
from mnk.rules.notation import has_letters

TEMPLATES = Path(__file__).with_name("templates")
Json = dict[str, Any]


def import_map(*scripts: Path) -> Json:
    """An import map that holds the modules themselves, so that a page is one file.

    A module imports another by its file's name.
    """
    addresses = (f"data:text/javascript;base64,{base64.b64encode(path.read_bytes()).decode()}" for path in scripts)
    return {"imports": {path.name: address for path, address in zip(scripts, addresses, strict=True)}}


def cells_of(board: Board, bits: int) -> list[int]:
    return [board.numbers[move] for move in board.moves(bits)]


def picture(board: Board, moves: Sequence[int], set_up: tuple[int, int] = (0, 0), first_label: int = 1) -> Json:
    """`set_up` has the marks of X and O that were there before the `moves`."""
    marks, first_ply = list(set_up), (set_up[0] | set_up[1]).bit_count()
    for ply, cell in enumerate(moves, first_ply):
        marks[ply % 2] |= 1 << cell
    last_side = (first_ply + len(moves) + 1) % 2
    return {
        "rows": board.rows,
        "cols": board.cols,
        "first_label": first_label,
        "has_letters": bool(first_label) and has_letters(board) and not board.variant.has_gravity,
        "set_up": [cells_of(board, bits) for bits in set_up],
        "moves": list(moves),
        "winning": cells_of(board, board.winning_cells(marks[last_side], last_side)),
    }
