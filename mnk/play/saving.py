"""A game at the console as an SGF file, and back."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from mnk.play.match import Match
from mnk.rules.board import Board, State, as_board
from mnk.rules.notation import played, read_sgf, sgf_move, write_sgf
from mnk.support import values
from mnk.support.errors import InputError
from mnk.support.files import write_whole
from mnk.support.text import read_typed

USUAL_NAME = "game"
MAX_BYTES = 1 << 24
OTHERS_RULES = {"1": "exactly", "4": "renju", "renju": "renju", "standard": "exactly"}  # in RU, from other programs


@dataclass(frozen=True)
class SavedGame:
    states: list[State]
    names: tuple[str, str]  # of X and O


def save(match: Match, name: str, opponent: str, own_files: set[Path]) -> Path:
    """It replaces only `own_files`, which were saved or loaded in this sitting."""
    path = Path(name.strip("'\"") or USUAL_NAME).expanduser()
    path = path if path.suffix or not path.name else path.with_suffix(".sgf")
    names = [opponent if name == match.opponent else name for name in match.names]
    try:
        if path.exists() and path not in own_files:
            raise InputError(f'"{path}" exists; give another name, as in save second')
        write_whole(path, write_sgf(match.history, {"PB": names[0], "PW": names[1]}))
    except OSError as error:
        raise InputError(str(error)) from None
    own_files.add(path)
    return path


def _board(root: dict[str, list[str]]) -> Board:
    rule = root.get("RU", [""])[0].strip().lower()
    with contextlib.suppress(InputError):
        return as_board(rule)
    sizes = [values.whole("SZ", size, 1, 52) for size in root.get("SZ", ["15"])[0].split(":")]
    return Board(sizes[-1], sizes[0], 5, OTHERS_RULES.get(rule, "free"))


def load(path: Path, board: Board | None) -> SavedGame:
    try:
        text = read_typed(path, MAX_BYTES)
        properties = read_sgf(text)
        if not properties or ")" not in text.rpartition("]")[2]:
            raise InputError("it is no whole SGF game; give a file that save or mnk-replay --export wrote")
        root = dict(properties[::-1])
        board = board or _board(root)
        stones = {sgf_move(point): mark for mark, name in (("X", "AB"), ("O", "AW")) for point in root.get(name, [])}
        rows = ("".join(stones.get((row, col), ".") for col in range(board.cols)) for row in range(board.rows))
        moves = [(name, sgf_move(points[0])) for name, points in properties if name in ("B", "W")]
        states = played(board.parse("/".join(rows)), [move for _, move in moves])
        if any(name != "BW"[state.ply % 2] for (name, _), state in zip(moves, states, strict=False)):
            raise InputError("its moves do not alternate, with Black first")
    except InputError as error:
        raise InputError(f'--load "{path}": {error}') from None
    return SavedGame(states, (root.get("PB", [""])[0], root.get("PW", [""])[0]))
