"""Moves and games in the notations of other programs: opening books, SGF and Piskvork's .psq.

In all of them the column comes first, and rows count from the top: "h8" is row 8 of the eighth column.
"""

import re
import string
from collections.abc import Iterable, Mapping, Sequence

from mnk.rules.board import Board, State
from mnk.rules.grid import Move
from mnk.support.errors import InputError

SGF_LETTERS = string.ascii_lowercase + string.ascii_uppercase
LETTERED = r"([a-z])\s*(\d{1,3})"


def lettered_move(letter: str, number: str) -> Move:
    return int(number) - 1, string.ascii_lowercase.index(letter)


def read_moves(board: Board, text: str) -> list[Move]:
    """Moves in pos notation, as in "h8i9j7", or as offsets from the centre, as in "8,-3, 6,-4"."""
    text = text.lower().translate(str.maketrans("−–", "--"))
    separators = r"[\s,;()\[\]\"']*"
    if re.fullmatch(f"{separators}(?:{LETTERED}{separators})+", text):
        return [lettered_move(*found) for found in re.findall(LETTERED, text)]
    words = [word for word in re.split(separators[:-1] + "+", text) if word]
    if not words or len(words) % 2 or not all(re.fullmatch(r"[-+]?\d{1,3}", word) for word in words):
        raise InputError(f'"{text[:40]}" is neither offsets, as in "8,-3, 6,-4", nor pos notation, as in "h8i9j7"')
    offsets = list(map(int, words))
    return [(board.rows // 2 + y, board.cols // 2 + x) for x, y in zip(offsets[::2], offsets[1::2], strict=True)]


def played(start: State, moves: Iterable[Move]) -> list[State]:
    """`start` and the position after each move. InputError names the first that is illegal."""
    states, board = [start], start.board
    for count, move in enumerate(moves, 1):
        name = f"move {count} (row {move[0] + 1}, column {move[1] + 1})"
        if move not in board.numbers:
            raise InputError(f"{name} is off the {board.rows}x{board.cols} board")
        if move not in states[-1].legal_moves:
            raise InputError(states[-1].refusal(board.numbers[move], name))
        states.append(states[-1].play(move))
    return states


def _sgf_point(move: Move) -> str:
    return f"[{SGF_LETTERS[move[1]]}{SGF_LETTERS[move[0]]}]"


def write_sgf(states: Sequence[State], properties: Mapping[str, str]) -> str:
    """One game tree. X is Black, and RU has the board's name, since SGF has no place for K or the rule."""
    start, board = states[0], states[0].board
    if max(board.rows, board.cols) > len(SGF_LETTERS):
        raise InputError(f"SGF holds boards of up to {len(SGF_LETTERS)} rows and columns, not {board}; use .psq")
    size = str(board.rows) if board.rows == board.cols else f"{board.cols}:{board.rows}"
    root = {"FF": "4", "GM": "4", "CA": "UTF-8", "SZ": size, "RU": str(board), **properties}
    head = "".join(f"{name}[{_escaped(value)}]" for name, value in root.items())
    for mark, name in (("X", "AB"), ("O", "AW")):
        stones = "".join(_sgf_point(move) for move in board.cells if start[move] == mark)
        head += stones and name + stones
    nodes = [f";{'WB'[state.ply % 2]}{_sgf_point(state.last_move)}" for state in states[1:] if state.last_move]
    return f"(;{head}\n{''.join(nodes)})\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\\]]", r"\\\g<0>", text)


def read_sgf(text: str) -> list[tuple[str, list[str]]]:
    """The properties on the main line of the first game, in order, each with its values."""
    value, found = r"\[((?:\\.|[^\\\]])*)\]", []
    for match in re.finditer(rf"\)|([A-Z]+)((?:\s*{value})+)", text, re.DOTALL):
        if not match[1]:
            break
        found.append((match[1], [re.sub(r"\\(.)", r"\1", item) for item in re.findall(value, match[2], re.DOTALL)]))
    return found


def sgf_move(point: str) -> Move:
    if not re.fullmatch("[a-zA-Z]{2}", point := point.strip()):
        raise InputError(f'"{point[:20]}" is not a point such as hh')
    return SGF_LETTERS.index(point[1]), SGF_LETTERS.index(point[0])


def write_psq(states: Sequence[State], names: Sequence[str]) -> str:
    """A header, a line of column, row (both from 1) and milliseconds for each move, and then the players."""
    board = states[0].board
    moves = [f"{move[1] + 1},{move[0] + 1},0" for state in states[1:] if (move := state.last_move)]
    players = [f"pbrain-{name}" if name[:1].isdigit() else name for name in names]  # or readers take it for a move
    return "".join(f"{line}\r\n" for line in [f"Piskvorky {board.cols}x{board.rows}, 11:11, 0", *moves, *players, "-1"])
