"""The rules of m,n,k games in plain Python. The compiled kernels are tested against this file.

A set of cells is an integer with one bit a cell, numbered row by row. On 3x3:

    0 1 2
    3 4 5      X on (0, 1) and (1, 1) is 1 << 1 | 1 << 4
    6 7 8
"""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mnk.support.errors import InputError

if TYPE_CHECKING:
    import numpy as np

Move = tuple[int, int]
MAX_SIDE = 64
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


@dataclass(frozen=True)
class Board:
    """`rows` by `cols` cells, on which `k` or more in a row win."""

    rows: int
    cols: int
    k: int

    def __post_init__(self) -> None:
        for name in ("rows", "cols", "k"):
            size = getattr(self, name)
            if isinstance(size, bool) or not hasattr(size, "__index__"):
                raise InputError(f"a board's {name} must be a whole number, not {size!r}")
            object.__setattr__(self, name, int(size))  # NumPy's integers would overflow as bit sets
        if not (1 <= self.rows <= MAX_SIDE and 1 <= self.cols <= MAX_SIDE):
            raise InputError(f'board "{self}" must have 1 to {MAX_SIDE} rows and columns, as in 3x3x3')
        if self.k < 1:
            raise InputError(f'board "{self}" needs a line length of 1 or more, as in 3x3x3')

    def __str__(self) -> str:
        return f"{self.rows}x{self.cols}x{self.k}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Board, (self.rows, self.cols, self.k)  # leaves the cached tables behind

    @cached_property
    def size(self) -> int:
        return self.rows * self.cols

    @property
    def is_winnable(self) -> bool:
        return self.k <= max(self.rows, self.cols)

    @cached_property
    def cells(self) -> tuple[Move, ...]:
        return tuple((row, col) for row in range(self.rows) for col in range(self.cols))

    @cached_property
    def lines(self) -> tuple[tuple[Move, ...], ...]:
        """Every run of exactly `k` cells. A longer run holds one of them."""
        reach = self.k - 1
        return tuple(
            tuple((row + step * down, col + step * right) for step in range(self.k))
            for down, right in (DIRECTIONS if reach else DIRECTIONS[:1])
            for row, col in self.cells
            if row + reach * down < self.rows and 0 <= col + reach * right < self.cols
        )

    @cached_property
    def _numbers(self) -> dict[Move, int]:
        return {move: number for number, move in enumerate(self.cells)}

    @cached_property
    def _lines_through(self) -> tuple[tuple[int, ...], ...]:
        through: list[list[int]] = [[] for _ in self.cells]
        for line in self.lines:
            bits = self.bits(line)
            for move in line:
                through[self._numbers[move]].append(bits)
        return tuple(map(tuple, through))

    def number(self, move: Any) -> int:
        """The bit number of a (row, column) pair; ValueError if it is no cell of this board."""
        try:
            row, col = move
            if type(row) is type(col) is int and type(move) is tuple:  # the usual case, kept quick
                return self._numbers[move]
            if type(row) is bool or type(col) is bool or isinstance(move, (set, dict)):
                raise TypeError
            return self._numbers[operator.index(row), operator.index(col)]
        except (TypeError, ValueError):
            raise ValueError(f"a move is a (row, column) pair of whole numbers, not {move!r}") from None
        except KeyError:
            raise ValueError(f"({row}, {col}) is off the {self.rows}x{self.cols} board") from None

    def bits(self, moves: tuple[Move, ...]) -> int:
        return sum(1 << self._numbers[move] for move in moves)

    def moves(self, bits: int) -> tuple[Move, ...]:
        moves = []
        while bits:
            lowest = bits & -bits
            moves.append(self.cells[lowest.bit_length() - 1])
            bits ^= lowest
        return tuple(moves)

    def start(self) -> State:
        """The empty board, with X to move."""
        wins = (1 << self.size) - 1 if self.k == 1 else 0
        return State(self, 0, 0, wins, wins, self.cells, None, None)

    def parse(self, text: str) -> State:
        """The position written as rows joined by "/", as in ".XO/.X./..."."""
        rows = re.split(r"[/\n]", re.sub(r"[^\S\n]|\ufeff", "", text).strip().upper())
        if len(rows) != self.rows or any(len(row) != self.cols for row in rows):
            raise InputError(f'position "{text}" needs {self.rows} rows of {self.cols} cells, joined by "/"')
        marks = "".join(rows)
        if set(marks) - set("XO."):
            raise InputError(f'position "{text}" may hold only X, O and "." for a free cell')
        x, o = (sum(1 << number for number, found in enumerate(marks) if found == mark) for mark in "XO")
        lead = x.bit_count() - o.bit_count()
        if lead not in (0, 1):
            raise InputError(f'position "{text}" needs as many X as O, or one more: X moves first')
        lines = [self.bits(line) for line in self.lines]
        last_mover, next_mover = (x, o) if lead else (o, x)
        if any(line & next_mover == line for line in lines):
            raise InputError(f'position "{text}" cannot arise: play went on after a line was complete')
        winner = "OX"[lead] if any(line & last_mover == line for line in lines) else None
        free = () if winner else self.moves((1 << self.size) - 1 & ~(x | o))
        return State(self, x, o, _gaps(x, lines), _gaps(o, lines), free, None, winner)


def _gaps(marks: int, lines: list[int] | tuple[int, ...]) -> int:
    """The cells that are all that `marks` lacks of one of `lines`."""
    gaps, unmarked = 0, ~marks
    for line in lines:
        missing = line & unmarked
        if missing.bit_count() == 1:
            gaps |= missing
    return gaps


class State:
    """A position. Immutable; two states are equal when they have the same marks on the same board."""

    __slots__ = ("_board", "_last_move", "_legal_moves", "_o", "_o_gaps", "_winner", "_x", "_x_gaps")

    def __init__(
        self,
        board: Board,
        x: int,
        o: int,
        x_gaps: int,
        o_gaps: int,
        legal_moves: tuple[Move, ...],
        last_move: Move | None,
        winner: str | None,
    ) -> None:
        """Not for users: states come from `Board.start`, `Board.parse` and `play`."""
        self._board = board
        self._x, self._o = x, o
        self._x_gaps, self._o_gaps = x_gaps, o_gaps
        self._legal_moves = legal_moves
        self._last_move = last_move
        self._winner = winner

    @property
    def board(self) -> Board:
        return self._board

    @property
    def to_move(self) -> str:
        return "O" if (self._x | self._o).bit_count() & 1 else "X"

    @property
    def legal_moves(self) -> tuple[Move, ...]:
        """The free cells, row by row; none once the game is over."""
        return self._legal_moves

    @property
    def last_move(self) -> Move | None:
        return self._last_move

    @property
    def winner(self) -> str | None:
        return self._winner

    @property
    def is_over(self) -> bool:
        return not self._legal_moves

    @property
    def winning_line(self) -> tuple[Move, ...]:
        """Every cell of the winner's complete lines."""
        lines = self._board.lines if self._winner else ()
        return tuple(sorted({cell for line in lines if all(self[c] == self._winner for c in line) for cell in line}))

    @property
    def sides(self) -> tuple[int, int]:
        """The marks of the side to move and of the other side, as bit sets."""
        x, o = self._x, self._o
        return (o, x) if (x | o).bit_count() & 1 else (x, o)

    def winning_moves(self, mark: str) -> tuple[Move, ...]:
        """The free cells on which `mark` would complete a line, whoever is to move."""
        if mark not in ("X", "O"):
            raise ValueError(f'a mark is "X" or "O", not {mark!r}')
        gaps = (self._x_gaps if mark == "X" else self._o_gaps) & ~(self._x | self._o)
        return self._board.moves(gaps) if gaps and self._legal_moves else ()

    def play(self, move: Move) -> State:
        """The state after the side to move takes `move`; ValueError if that is illegal."""
        return self.play_cell(self._board.number(move))

    def play_cell(self, number: int) -> State:
        """`play` for a cell's number, which is trusted to be on the board."""
        board, x, o, x_gaps, o_gaps = self._board, self._x, self._o, self._x_gaps, self._o_gaps
        move, bit, taken = board.cells[number], 1 << number, x | o
        if not self._legal_moves:
            raise ValueError("the game is over")
        if taken & bit:
            raise ValueError(f"{move} is taken")
        if taken.bit_count() & 1:
            o |= bit
            winner = "O" if o_gaps & bit else None
            o_gaps |= _gaps(o, board._lines_through[number])
        else:
            x |= bit
            winner = "X" if x_gaps & bit else None
            x_gaps |= _gaps(x, board._lines_through[number])
        place = number - (taken & bit - 1).bit_count()
        free = () if winner else self._legal_moves[:place] + self._legal_moves[place + 1 :]
        return State(board, x, o, x_gaps, o_gaps, free, move, winner)

    def copy_onto(self, twin: Board) -> State:
        """This position on an equal board, sharing nothing that code of a stranger could alter."""
        return State(
            twin, self._x, self._o, self._x_gaps, self._o_gaps, self._legal_moves, self._last_move, self._winner
        )

    def to_numpy(self) -> np.ndarray:
        """A new int8 array of rows by columns: 1 for X, -1 for O, 0 for a free cell."""
        import numpy as np

        board = self._board
        length = (board.size + 7) // 8
        packed = np.frombuffer(self._x.to_bytes(length, "little") + self._o.to_bytes(length, "little"), np.uint8)
        marks = np.unpackbits(packed, bitorder="little").view(np.int8)
        return (marks[: board.size] - marks[8 * length :][: board.size]).reshape(board.rows, board.cols)

    def __getitem__(self, move: Move) -> str | None:
        bit = 1 << self._board.number(move)
        return "X" if self._x & bit else "O" if self._o & bit else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and (self._x, self._o, self._board) == (other._x, other._o, other._board)

    def __hash__(self) -> int:
        return hash((self._x, self._o))

    def __str__(self) -> str:
        rows, cols = range(self._board.rows), range(self._board.cols)
        return "/".join("".join(self[row, col] or "." for col in cols) for row in rows)

    def __repr__(self) -> str:
        return f"{self._board!r}.parse({str(self)!r})"


def as_board(board: Board | str) -> Board:
    """A board from its name, such as "4x3x3", in any letter case and spacing."""
    if isinstance(board, Board):
        return board
    match = re.fullmatch(r"\s*[x×*]\s*".join([r"(-?\d{1,9})"] * 3), str(board).strip().lower())
    if not match:
        raise InputError(f'board "{board}" needs three numbers, rows x columns x line length, as in 3x3x3')
    return Board(*map(int, match.groups()))


def unwinnable_note(board: Board) -> str:
    return f"No line of {board.k} fits on {board.rows}x{board.cols}, so every game on {board} is a draw."
