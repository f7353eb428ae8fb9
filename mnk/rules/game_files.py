"""Games in the files of other programs: SGF and Piskvork's .psq. In both the column comes first."""

import contextlib
import itertools
import re
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sgfmill import sgf_grammar

from mnk.rules.board import Board, State, as_board, fields_of_link, played
from mnk.rules.grid import Move, letters_of
from mnk.support import values
from mnk.support.errors import InputError
from mnk.support.text import decoded, read_bytes

LETTERS = string.ascii_lowercase + string.ascii_uppercase
MAX_BYTES = 1 << 20  # that are read: only a file's first game is used
GOMOKU = "4"  # in GM
OTHERS_RULES = {"1": "exactly", "4": "renju", "renju": "renju", "standard": "exactly"}  # in RU, from other programs
PSQ_HEADER = re.compile(r"\s*Piskvorky\s+(\d{1,3})x(\d{1,3})", re.IGNORECASE)
Node = dict[str, list[str]]


@dataclass(frozen=True)
class SavedGame:
    states: list[State]
    names: tuple[str, str]  # of X and O


def _point(move: Move) -> str:
    return f"[{LETTERS[move[1]]}{LETTERS[move[0]]}]"


def write_sgf(start: State, cells: Sequence[int], properties: Mapping[str, str]) -> str:
    """A game as SGF. X is Black, and RU has the board's name, since SGF has no place for K or the rule."""
    board = start.board
    if max(board.rows, board.cols) > len(LETTERS):
        raise InputError(f"SGF holds boards of up to {len(LETTERS)} rows and columns, not {board}; use .psq")
    size = str(board.rows) if board.rows == board.cols else f"{board.cols}:{board.rows}"
    root = {"FF": "4", "GM": GOMOKU, "CA": "UTF-8", "SZ": size, "RU": str(board), **properties}
    head = "".join(f"{name}[{sgf_grammar.escape_text(value.encode()).decode()}]" for name, value in root.items())
    for marks, name in zip(start.marks, ("AB", "AW"), strict=True):
        head += name + "".join(map(_point, board.moves(marks))) if marks else ""
    nodes = "".join(f";{'BW'[ply % 2]}{_point(board.cells[cell])}" for ply, cell in enumerate(cells, start.ply))
    return f"(;{head}\n{nodes})\n"


def write_psq(board: Board, cells: Sequence[int], names: Sequence[str]) -> str:
    """A header, a line of column, row (both from 1) and milliseconds for each move, and then the players.

    The format has no place for K or the rule, so a board that is not gomoku's is named in a last line.
    """
    moves = [f"{cell % board.cols + 1},{cell // board.cols + 1},0" for cell in cells]
    players = [f"pbrain-{name}" if name[:1].isdigit() else name for name in names]  # or readers take it for a move
    lines = [f"Piskvorky {board.cols}x{board.rows}, 11:11, 0", *moves, *players, "-1"]
    return "".join(f"{line}\r\n" for line in lines + ([] if board.k == 5 and board.is_free else [f"board {board}"]))


def _read_psq(text: str, header: re.Match[str], board: Board | None) -> SavedGame:
    lines, moves = [line.strip() for line in text.strip().splitlines()[1:] if line.strip()], list[Move]()
    for line in lines:
        if not (match := re.fullmatch(r"(\d{1,3})\s*,\s*(\d{1,3})(\s*,\s*-?\d+)?", line)):
            break
        moves.append((int(match[2]) - 1, int(match[1]) - 1))
    rest, named = lines[len(moves) :], f"{header[2]}x{header[1]}x5"
    names = [*itertools.takewhile(lambda line: not re.fullmatch(r"-?\d+(,.*)?", line), rest)][:2]
    for line in rest[len(names) :]:
        if line.startswith("board "):
            named = line.removeprefix("board ")
        elif rule := OTHERS_RULES.get(line.partition(",")[2].strip().lower()):
            named += f"-{rule}"
    first, second, *_ = [*names, "", ""]
    return SavedGame(played((board or as_board(named)).start(), moves), (first, second))


def _main_line(text: str) -> Iterator[Node]:
    try:
        tree = sgf_grammar.parse_sgf_game(text.encode())
    except ValueError:
        raise InputError("it does not start with a whole game in SGF; it may have been cut short") from None
    for node in sgf_grammar.main_sequence_iter(tree):
        yield {name: [sgf_grammar.simpletext_value(raw).decode().strip() for raw in node[name]] for name in node}


def _board_of(root: Node) -> Board:
    """RU may name a whole board, but SZ has the last word on its size."""
    rule = root.get("RU", [""])[0].lower()
    named = Board(15, 15, 5, OTHERS_RULES.get(rule, "free"))
    with contextlib.suppress(InputError):
        named = as_board(rule)
    if "SZ" not in root:
        return named
    sizes = [values.whole("SZ", size, 1, len(LETTERS)) for size in root["SZ"][0].split(":", 1)]
    return Board(sizes[-1], sizes[0], named.k, named.rule)


def _move_of(point: str) -> Move:
    if not re.fullmatch("[a-zA-Z]{2}", point):
        raise InputError(f'"{point[:20]}" is not a point such as hh')
    return LETTERS.index(point[1]), LETTERS.index(point[0])


def _cells_of(board: Board, points: list[str]) -> int:
    """The cells of SGF points, as a bit set. A point may also be two corners of a rectangle."""
    cells = 0
    for point in filter(None, points):
        (top, left), (bottom, right) = corners = [_move_of(end) for end in (point.split(":", 1) * 2)[:2]]
        if not all(corner in board.numbers for corner in corners) or top > bottom or left > right:
            raise InputError(f'the stone on "{point}" is off the {board.rows}x{board.cols} board')
        for row in range(top, bottom + 1):
            cells |= (1 << (right - left + 1)) - 1 << (row * board.cols + left)
    return cells


def _set_up(board: Board, marks: tuple[int, int], node: Node) -> tuple[int, int]:
    black, white, empty = (_cells_of(board, node.get(name, [])) for name in ("AB", "AW", "AE"))
    return (marks[0] & ~white | black) & ~empty, (marks[1] & ~black | white) & ~empty


def _position(board: Board, marks: tuple[int, int]) -> State:
    stones = letters_of(marks, board.size)
    return board.parse(
        "/".join("".join(stones[start : start + board.cols]) for start in range(0, board.size, board.cols))
    )


def _sgf_board(root: dict[str, list[str]], likely_board: Board | None) -> Board:
    """The board that the file names. Some editors of Renju name another game, so then the likely one serves."""
    if (game := root.get("GM", [GOMOKU])[0]) == GOMOKU:
        return _board_of(root)
    size = _board_of(root)
    if not likely_board or (likely_board.rows, likely_board.cols) != (size.rows, size.cols):
        what = "Go" if game == "1" else "another game"
        raise InputError(f"GM[{game[:9]}] is {what}; if it is gomoku or Renju after all, choose that board first")
    return likely_board


def _read_sgf(text: str, board: Board | None, likely_board: Board | None) -> SavedGame:
    """The main line of an SGF file. Stones that are set up start the game anew from the position that they make."""
    nodes = list(_main_line(text))
    board = board or _sgf_board(nodes[0], likely_board)
    states, set_up, count = [board.start()], None, 0
    for node in nodes:
        if node.keys() & {"AB", "AW", "AE"}:
            set_up = _set_up(board, set_up or states[-1].marks, node)
        colours = [*node.get("PL", []), *(name for name in "BW" if name in node)]
        if set_up and (colours or node is nodes[-1]):
            states, set_up = [_position(board, set_up)], None
        for colour in colours:
            if colour.upper() != (turn := "BW"[states[-1].ply % 2]):
                raise InputError(
                    f"it has {colour[:9]} to move where the stones give {turn}; Black starts, and turns alternate"
                )
        for point in node.get("B", node.get("W", []))[:1]:
            count += 1
            if not point or (point == "tt" and max(board.rows, board.cols) <= 19):
                raise InputError(f"move {count} is a pass, which these games do not have; remove it")
            states.append(played(states[-1], [_move_of(point)], count)[-1])
    return SavedGame(states, (nodes[0].get("PB", [""])[0], nodes[0].get("PW", [""])[0]))


def parse_game(text: str, board: Board | None, list_board: Board | None) -> SavedGame:
    """SGF and .psq name their board, unless `board` is given. A list of moves or a position is on `list_board`."""
    if not text.strip():
        raise InputError("it is empty; give a game in SGF or .psq, or a list of moves")
    if header := PSQ_HEADER.match(text):
        return _read_psq(text, header, board)
    if re.search(r"\(\s*;", text):
        return _read_sgf(text, board, list_board)
    if "board" in (link := fields_of_link(text)):
        list_board = board or Board(link["board"])
    if not list_board:
        raise InputError("it is no game in SGF or .psq; for a list of moves, add --board")
    return SavedGame(list_board.game(text), ("", ""))


def game_text(content: bytes) -> str:
    """An SGF file may name its encoding in CA."""
    if named := re.search(rb"CA\[([\w-]+)\]", content):
        with contextlib.suppress(LookupError, UnicodeError):
            return content.decode(named[1].decode())
    return decoded(content)


def read_game(path: Path, board: Board | None = None) -> SavedGame:
    """The first game of a file, on `board` if that is given. A plain list of moves needs one."""
    try:
        return parse_game(game_text(read_bytes(path, MAX_BYTES)), board, board)
    except InputError as error:
        raise InputError(f'"{path}": {error}') from None
