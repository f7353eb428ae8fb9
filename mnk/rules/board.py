"""A board and the positions on it. Each makes the other, so they share a file."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, SupportsIndex
from urllib.parse import parse_qsl

from mnk.rules.grid import Grid, Move, letters_of
from mnk.rules.notation import cell_name, quoted, readings
from mnk.rules.picture import svg
from mnk.rules.variants import RULES, Free
from mnk.support import values
from mnk.support.errors import InputError, printable

if TYPE_CHECKING:
    import numpy as np

    from mnk.support.arrays import Planes

Chooser = Callable[["State", "np.random.Generator"], Move]
MAX_SIDE = 64  # a row, column or diagonal fits in one word
MAX_TABLE_CELLS = 16  # a table of all positions has 3 ** cells bytes
NAMED_BOARDS = {
    "tictactoe": "3x3x3",
    "connect4": "6x7x4-gravity",
    "connectfour": "6x7x4-gravity",
    "gomoku": "15x15x5",
    "renju": "15x15x5-renju",
}


def _parts_of(text: str) -> tuple[int, int, int, str]:
    name = text.strip().lower()
    name = NAMED_BOARDS.get(re.sub(r"[\s_-]", "", name), name)
    match = re.fullmatch(r"\s*[x×*]\s*".join([r"(-?\d{1,9})"] * 3) + r"(?:[\s_–-]+([a-z].*))?", name)
    if not match:
        raise InputError(
            f'board "{text}" needs three numbers, rows x columns x line length, as in 3x3x3'
            + ", or a name: tictactoe, connect4, gomoku or renju" * name[:1].isalpha()
        )
    return int(match[1]), int(match[2]), int(match[3]), match[4] or Free.name


@dataclass(frozen=True, init=False)
class Board(Grid):
    """`rows` by `cols` cells, on which `k` in a row win under `rule`. A name will do, as in `Board("connect4")`."""

    rule: str

    def __init__(self, rows: int | str, cols: int | None = None, k: int | None = None, rule: str = "free") -> None:
        if isinstance(rows, str) and cols is k is None:
            rows, cols, k, named_rule = _parts_of(rows)
            rule = named_rule if rule == Free.name else rule
        for name, size in {"rows": rows, "cols": cols, "k": k}.items():
            if isinstance(size, bool) or not isinstance(size, SupportsIndex):
                raise InputError(f"a board's {name} must be a whole number, not {size!r}")
            object.__setattr__(self, name, int(size))  # NumPy's integers would overflow as bit sets
        object.__setattr__(self, "rule", values.choice("a board's rule", rule, RULES))
        if not (1 <= self.rows <= MAX_SIDE and 1 <= self.cols <= MAX_SIDE):
            raise InputError(f'board "{self}" must have 1 to {MAX_SIDE} rows and columns, as in 3x3x3')
        if self.k < 1:
            raise InputError(f'board "{self}" needs a line length of 1 or more, as in 3x3x3')
        if (k := self.variant.only_k) and self.k != k:
            raise InputError(f'board "{self}": {self.rule} is played with K = {k}, as in 15x15x{k}-{self.rule}')

    def __str__(self) -> str:
        return f"{self.rows}x{self.cols}x{self.k}" + ("" if self.is_free else f"-{self.rule}")

    def __reduce__(self) -> tuple[type[Board], tuple[int, int, int, str]]:
        return Board, (self.rows, self.cols, self.k, self.rule)  # leaves the cached tables behind

    @cached_property
    def variant(self) -> Free:
        return RULES[self.rule]

    @cached_property
    def is_free(self) -> bool:
        return self.rule == Free.name

    @property
    def fits_a_table(self) -> bool:
        """Whether a table can hold every position, in a form that knows the rule."""
        return self.size <= MAX_TABLE_CELLS and not self.variant.has_forbidden_cells

    def wins(self, marks: int, side: int, cell: int) -> bool:
        """Whether `cell`, with `marks`, is in a run that wins for X (side 0) or O. Every faster test must agree."""
        lengths = self.run_lengths(marks, cell)
        return self.k in lengths or (self.variant.overline_wins[side] and max(lengths) > self.k)

    def winning_cells(self, marks: int, side: int) -> int:
        """The cells of `marks` that are in a run that wins."""
        moves = self.moves(self.in_lines(marks, 0))
        return self.bits(move for move in moves if self.wins(marks, side, self.numbers[move]))

    def start(self) -> State:
        """The empty board, with X to move."""
        return self.position(0, 0)

    def position(self, x: int, o: int, last_move: Move | None = None, winner: str | None = None) -> State:
        """The state with these marks, which are trusted to be reachable."""
        allowed = 0 if winner else self.variant.allowed(self, x, o)
        x_gaps, o_gaps = (self.in_lines(marks, 1) for marks in (x, o))
        return State(self, x, o, x_gaps, o_gaps, allowed, self.moves(allowed), last_move, winner)

    def game(self, text: str) -> list[State]:
        """For a list of moves, the start and the position after each. For rows, that position alone."""
        if link := fields_of_link(text):
            if (board := Board(link.get("board", str(self)))) != self:
                raise InputError(f"the link is to a game on {board}, and not on {self}; give that board")
            return game_of_link(self, link)
        if "/" in text or re.fullmatch(r"(?i)[XO.\s\ufeff]*", text):
            return [self._from_rows(text)]
        return read_moves(self.start(), text)

    def parse(self, text: str) -> State:
        """The position written as rows joined by "/", as in ".XO/.X./...", or as the moves that lead to it."""
        return self.game(text)[-1]

    def _from_rows(self, text: str) -> State:
        rows = re.split(r"[/\n]", printable(text).replace(" ", "").strip().upper())
        if len(rows) != self.rows or any(len(row) != self.cols for row in rows):
            raise InputError(f'position {quoted(text)} needs {self.rows} rows of {self.cols} cells, joined by "/"')
        marks = "".join(rows)
        if set(marks) - set("XO."):
            raise InputError(f'position {quoted(text)} may hold only X, O and "." for a free cell')
        x, o = sides = [sum(1 << number for number, found in enumerate(marks) if found == mark) for mark in "XO"]
        to_move = x.bit_count() - o.bit_count()
        if to_move not in (0, 1):
            raise InputError(f"position {quoted(text)} needs as many X as O, or one more: X moves first")
        if self.winning_cells(sides[to_move], to_move):
            raise InputError(f"position {quoted(text)} cannot arise: play went on after a line was complete")
        if reason := self.variant.why_unreachable(self, x, o):
            raise InputError(f"position {quoted(text)} cannot arise: {reason}")
        has_won = self.winning_cells(sides[1 - to_move], 1 - to_move)
        return self.position(x, o, winner="OX"[to_move] if has_won else None)


def _gaps(marks: int, lines: tuple[int, ...]) -> int:
    """The cells that are all that `marks` lacks of one of `lines`."""
    gaps, unmarked = 0, ~marks
    for line in lines:
        missing = line & unmarked
        if missing.bit_count() == 1:
            gaps |= missing
    return gaps


class State:
    """A position. Immutable; two states are equal when they have the same marks on the same board."""

    __slots__ = ("_allowed", "_board", "_last_move", "_legal_moves", "_o", "_o_gaps", "_winner", "_x", "_x_gaps")

    def __init__(
        self,
        board: Board,
        x: int,
        o: int,
        x_gaps: int,
        o_gaps: int,
        allowed: int,
        legal_moves: tuple[Move, ...],
        last_move: Move | None,
        winner: str | None,
    ) -> None:
        """Not for users: states come from `Board.start`, `Board.parse` and `play`."""
        self._board = board
        self._x, self._o = x, o
        self._x_gaps, self._o_gaps = x_gaps, o_gaps  # cells that would fill a line; the rule says if that wins
        self._allowed, self._legal_moves = allowed, legal_moves
        self._last_move = last_move
        self._winner = winner

    @property
    def board(self) -> Board:
        return self._board

    @property
    def to_move(self) -> str:
        return "O" if (self._x | self._o).bit_count() & 1 else "X"

    @property
    def waiting(self) -> str:
        """The mark that is not to move."""
        return "X" if (self._x | self._o).bit_count() & 1 else "O"

    @property
    def legal_moves(self) -> tuple[Move, ...]:
        """The cells that the rule allows, row by row; none once the game is over."""
        return self._legal_moves

    @property
    def last_move(self) -> Move | None:
        return self._last_move

    @property
    def last_cell(self) -> int:
        """The number of `last_move`, or -1."""
        move = self._last_move
        return move[0] * self._board.cols + move[1] if move else -1

    @property
    def winner(self) -> str | None:
        return self._winner

    @property
    def is_over(self) -> bool:
        return not self._legal_moves

    @property
    def ply(self) -> int:
        """The number of moves made."""
        return (self._x | self._o).bit_count()

    @property
    def winning_line(self) -> tuple[Move, ...]:
        """Every cell of the winner's winning runs."""
        board = self._board
        return board.moves(board.winning_cells(self.sides[1], 1 - self.ply % 2)) if self._winner else ()

    @property
    def forbidden_moves(self) -> tuple[Move, ...]:
        board = self._board
        if self._winner or not board.variant.has_forbidden_cells:
            return ()
        return board.moves(board.everywhere & ~(self._x | self._o | self._allowed))

    @property
    def marks(self) -> tuple[int, int]:
        """The stones of X and of O, as bit sets."""
        return self._x, self._o

    @property
    def sides(self) -> tuple[int, int]:
        """The marks of the side to move and of the other side, as bit sets."""
        x, o = self._x, self._o
        return (o, x) if (x | o).bit_count() & 1 else (x, o)

    @property
    def allowed(self) -> int:
        """`legal_moves` as a bit set."""
        return self._allowed

    def winning_moves(self, mark: str) -> tuple[Move, ...]:
        """The legal moves on which a stone of `mark` would win, whoever is to move."""
        if mark not in ("X", "O"):
            raise ValueError(f'a mark is "X" or "O", not {mark!r}')
        gaps = (self._x_gaps if mark == "X" else self._o_gaps) & self._allowed
        if not gaps:
            return ()
        board, (marks, side) = self._board, (self._x, 0) if mark == "X" else (self._o, 1)
        if board.variant.overline_wins[side]:
            return board.moves(gaps)
        return tuple(move for move in board.moves(gaps) if board.wins(marks, side, board.numbers[move]))

    def play(self, move: Move) -> State:
        """The state after the side to move takes `move`; ValueError if that is illegal."""
        return self.play_cell(self._board.number(move))

    def cell_of(self, answer: Any) -> int:
        """The number of the cell that an agent means: by its row and column, or with gravity by the column alone."""
        board = self._board
        if type(answer) is tuple or not board.variant.has_gravity or isinstance(answer, bool):
            return board.number(answer)
        try:
            column = operator.index(answer)
        except TypeError:
            return board.number(answer)
        for row, col in self._legal_moves:
            if col == column:
                return row * board.cols + col
        raise ValueError(
            f"column {column} is {'full' if 0 <= column < board.cols else 'off the board'} (counted from 0)"
        )

    def play_cell(self, number: int) -> State:
        """`play` for a cell's number, which is trusted to be on the board."""
        board, x, o, x_gaps, o_gaps = self._board, self._x, self._o, self._x_gaps, self._o_gaps
        move, bit, taken = board.cells[number], 1 << number, x | o
        if not self._allowed & bit:
            raise ValueError(self.refusal(number))
        if side := taken.bit_count() & 1:
            fills_line, o = o_gaps & bit, o | bit
            o_gaps |= _gaps(o, board.lines_through[number])
        else:
            fills_line, x = x_gaps & bit, x | bit
            x_gaps |= _gaps(x, board.lines_through[number])
        if fills_line and (board.is_free or board.wins(o if side else x, side, number)):
            return State(board, x, o, x_gaps, o_gaps, 0, (), move, "XO"[side])
        variant = board.variant
        if variant.has_forbidden_cells:
            allowed = variant.allowed(board, x, o)
            moves = board.moves(allowed)
        else:  # the same as above, without listing every cell again
            allowed, place = self._allowed ^ bit, (self._allowed & (bit - 1)).bit_count()
            moves = self._legal_moves[:place] + self._legal_moves[place + 1 :]
            if variant.has_gravity and (above := bit >> board.cols):
                allowed, place = allowed | above, (allowed & (above - 1)).bit_count()
                moves = (*moves[:place], board.cells[number - board.cols], *moves[place:])
        return State(board, x, o, x_gaps, o_gaps, allowed, moves, move, None)

    def refusal(self, number: int, name: str = "") -> str:
        """Why a cell cannot be played, calling it `name`."""
        board = self._board
        if not self._legal_moves:
            return "the game is over"
        if not 0 <= number < board.size:
            return f"cell {number} is off the board"
        is_taken = (self._x | self._o) >> number & 1
        reason = "is taken" if is_taken else board.variant.why_not(board, self._x, self._o, number)
        return f"{name} {reason}" if name else f"{board.cells[number]} {reason} (counted from 0)"

    def recall(self, moves_of: Callable[[State], tuple[Move, ...]]) -> tuple[Move, ...]:
        """`moves_of(self)`, which a state that is met again and again may remember."""
        return moves_of(self)

    def copy_onto(self, twin: Board) -> State:
        """This position on an equal board, sharing nothing that code of a stranger could alter."""
        return State(
            twin, self._x, self._o, self._x_gaps, self._o_gaps, self._allowed, self._legal_moves, self._last_move,
            self._winner,
        )  # fmt: skip

    def to_numpy(self) -> Planes:
        """A new int8 array of rows by columns: 1 for X, -1 for O, 0 for a free cell."""
        import numpy as np

        board = self._board
        length = (board.size + 7) // 8
        packed = np.frombuffer(self._x.to_bytes(length, "little") + self._o.to_bytes(length, "little"), np.uint8)
        marks = np.unpackbits(packed, bitorder="little").view(np.int8)
        return (marks[: board.size] - marks[8 * length :][: board.size]).reshape(board.rows, board.cols)

    def __getitem__(self, move: Move) -> str | None:
        if type(move) is not tuple and hasattr(move, "__index__") and not hasattr(move, "__len__"):
            raise ValueError(
                f"a State is not a list of rows: in place of state[{move}][column], write state[{move}, column]"
            )
        bit = 1 << self._board.number(move)
        if self._x & bit:
            return "X"
        return "O" if self._o & bit else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and (self._x, self._o, self._board) == (other._x, other._o, other._board)

    def __hash__(self) -> int:
        return hash((self._x, self._o))

    def __str__(self) -> str:
        board = self._board
        cells = "".join(letters_of(self.marks, board.size))
        return "/".join(cells[start : start + board.cols] for start in range(0, board.size, board.cols))

    def _repr_svg_(self) -> str:
        return svg(self._board, self.marks, self._last_move)

    def __repr__(self) -> str:
        return f"{self._board!r}.parse({str(self)!r})"


def played(start: State, moves: Iterable[Move], first_number: int = 1) -> list[State]:
    """`start` and the position after each move. InputError names the first that is illegal."""
    states, board = [start], start.board
    for count, move in enumerate(moves, first_number):
        state, cell = states[-1], board.numbers.get(move)
        if cell is None or not state.allowed >> cell & 1:
            where = f"in column {move[1] + 1}" if board.variant.has_gravity else cell_name(board, move)
            name = f"move {count} ({where})"
            off_the_board = f"{name} is off the {board.rows}x{board.cols} board"
            if state.is_over:
                raise InputError(f"{name} comes after the game is over")
            raise InputError(off_the_board if cell is None else state.refusal(cell, name))
        states.append(state.play_cell(cell))
    return states


def read_moves(start: State, text: str) -> list[State]:
    """`start` and the position after each move of a list. Text that can be read as two games is refused."""
    board, games, errors = start.board, {}, []
    for name, moves in readings(board, text, board.variant.has_gravity, start.marks[0] | start.marks[1]):
        try:
            games[name] = played(start, moves(), start.ply + 1)
        except InputError as error:
            errors.append(error)
    if not games:
        raise errors[0]
    if len({tuple(states) for states in games.values()}) > 1:
        shown = (f"as {name} it is {quoted(_cells(states))}" for name, states in games.items())
        raise InputError(
            f"{quoted(text.strip())} has two readings: {', and '.join(shown)}; write the one that you mean"
        )
    return next(iter(games.values()))


def _cells(states: list[State]) -> str:
    board = states[0].board
    return " ".join(show_move(board, board.cells[state.last_cell]) for state in states[1:])


def show_move(board: Board, move: Move) -> str:
    """A move as people write it: "h8", or with gravity the column alone."""
    return str(move[1] + 1) if board.variant.has_gravity else cell_name(board, move)


def fields_of_link(text: str) -> dict[str, str]:
    """The fields in an address of the analysis board; none for other text."""
    is_link = re.search(r"(^|[#&?])(board|moves|position)=", text.strip())
    return dict(parse_qsl(re.split("[#?]", text.strip())[-1])) if is_link else {}


def game_of_link(board: Board, link: Mapping[str, str]) -> list[State]:
    start = board._from_rows(link["position"]) if link.get("position") else board.start()
    return read_moves(start, link["moves"]) if link.get("moves", "").strip() else [start]


def as_board(board: Board | str) -> Board:
    return board if isinstance(board, Board) else Board(str(board))


def unwinnable_note(board: Board) -> str:
    return f"No line of {board.k} fits on {board.rows}x{board.cols}, so every game on {board} is a draw."
