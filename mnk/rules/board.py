"""A board: its size, its rule and its lines.

A set of cells is an integer with one bit a cell, numbered row by row. On 3x3:

    0 1 2
    3 4 5      X on (0, 1) and (1, 1) is 1 << 1 | 1 << 4
    6 7 8
"""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from mnk.rules.state import Move, State
from mnk.rules.variants import RULES, Free
from mnk.support import values
from mnk.support.errors import InputError

MAX_SIDE = 64  # a row, column or diagonal fits in one word
MAX_TABLE_CELLS = 16  # a table of all positions has 3 ** cells bytes
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
NAMED_BOARDS = {"connect4": "6x7x4-gravity", "connectfour": "6x7x4-gravity"}


class Direction(NamedTuple):
    step: int  # between the numbers of neighbouring cells
    starts: int  # the cells at which a line begins


@dataclass(frozen=True)
class Board:
    """`rows` by `cols` cells, on which `k` in a row win under `rule`."""

    rows: int
    cols: int
    k: int
    rule: str = "free"

    def __post_init__(self) -> None:
        for name in ("rows", "cols", "k"):
            size = getattr(self, name)
            if isinstance(size, bool) or not hasattr(size, "__index__"):
                raise InputError(f"a board's {name} must be a whole number, not {size!r}")
            object.__setattr__(self, name, int(size))  # NumPy's integers would overflow as bit sets
        object.__setattr__(self, "rule", values.choice("a board's rule", self.rule, RULES))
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

    @cached_property
    def size(self) -> int:
        return self.rows * self.cols

    @cached_property
    def everywhere(self) -> int:
        return (1 << self.size) - 1

    @property
    def is_winnable(self) -> bool:
        return self.k <= max(self.rows, self.cols)

    @property
    def fits_a_table(self) -> bool:
        """Whether a table can hold every position, in a form that knows the rule."""
        return self.size <= MAX_TABLE_CELLS and not self.variant.has_forbidden_cells

    @cached_property
    def cells(self) -> tuple[Move, ...]:
        return tuple((row, col) for row in range(self.rows) for col in range(self.cols))

    @cached_property
    def numbers(self) -> dict[Move, int]:
        return {move: number for number, move in enumerate(self.cells)}

    def _line_starts(self, down: int, right: int, length: int) -> list[Move]:
        reach = length - 1
        return [(r, c) for r, c in self.cells if r + reach * down < self.rows and 0 <= c + reach * right < self.cols]

    @cached_property
    def lines(self) -> tuple[tuple[Move, ...], ...]:
        """Every run of exactly `k` cells. A longer run holds one of them."""
        return tuple(
            tuple((row + step * down, col + step * right) for step in range(self.k))
            for down, right in (DIRECTIONS if self.k > 1 else DIRECTIONS[:1])
            for row, col in self._line_starts(down, right, self.k)
        )

    @cached_property
    def lines_through(self) -> tuple[tuple[int, ...], ...]:
        """For each cell, its lines as bit sets."""
        through: list[list[int]] = [[] for _ in self.cells]
        for line in self.lines:
            bits = self.bits(line)
            for move in line:
                through[self.numbers[move]].append(bits)
        return tuple(map(tuple, through))

    @cached_property
    def tracks_through(self) -> tuple[tuple[tuple[int, ...], ...], ...]:
        """For each cell, the cell numbers of its whole row, its column and its two diagonals."""
        tracks: dict[tuple[int, int], list[int]] = {}
        names = [list(enumerate((row, col, row - col, row + col))) for row, col in self.cells]
        for cell, own in enumerate(names):
            for name in own:
                tracks.setdefault(name, []).append(cell)
        frozen = {name: tuple(track) for name, track in tracks.items()}
        return tuple(tuple(frozen[name] for name in own) for own in names)

    @cached_property
    def directions(self) -> tuple[Direction, ...]:
        """Those that have lines."""
        found = ((down * self.cols + right, self._line_starts(down, right, self.k)) for down, right in DIRECTIONS)
        return tuple(Direction(step, self.bits(starts)) for step, starts in found if starts)

    def cells_lacking(self, marks: int, others: int, direction: Direction, most: int) -> int:
        """The cells of the lines in one direction that hold none of `others`, and lack at most `most` of `marks`."""
        lacking = [direction.starts] * (most + 1)
        for _ in range(self.k):
            for count in range(most, -1, -1):
                lacking[count] = ~others & ((lacking[count] & marks) | (lacking[count - 1] if count else 0))
            marks, others = marks >> direction.step, others >> direction.step
        cells = lacking[most]
        for _ in range(self.k - 1):
            cells = (cells << direction.step) | lacking[most]
        return cells

    def _in_lines(self, marks: int, lacking: int) -> int:
        cells = 0
        for direction in self.directions:
            cells |= self.cells_lacking(marks, 0, direction, lacking)
        return cells

    def wins(self, marks: int, side: int, cell: int) -> bool:
        """Whether `cell`, with `marks`, is in a run that wins for X (side 0) or O. Every faster test must agree."""
        for track in self.tracks_through[cell]:
            start = stop = track.index(cell)
            while start > 0 and marks >> track[start - 1] & 1:
                start -= 1
            while stop + 1 < len(track) and marks >> track[stop + 1] & 1:
                stop += 1
            length = stop - start + 1
            if length == self.k or (length > self.k and self.variant.overline_wins[side]):
                return True
        return False

    def winning_cells(self, marks: int, side: int) -> int:
        """Those of `marks` that are in a run that wins."""
        moves = self.moves(self._in_lines(marks, 0))
        return self.bits(move for move in moves if self.wins(marks, side, self.numbers[move]))

    def number(self, move: Any) -> int:
        """The bit number of a (row, column) pair; ValueError if it is no cell of this board."""
        try:
            row, col = move
            if type(row) is type(col) is int and type(move) is tuple:  # the usual case, kept quick
                return self.numbers[move]
            if type(row) is bool or type(col) is bool or isinstance(move, (set, dict)):
                raise TypeError
            return self.numbers[operator.index(row), operator.index(col)]
        except (TypeError, ValueError):
            is_cell = hasattr(move, "__index__") and not hasattr(move, "__len__")
            mend = "; for a cell's number, return divmod(cell, cols)" if is_cell else ""
            raise ValueError(f"a move is a (row, column) pair of whole numbers, not {move!r}{mend}") from None
        except KeyError:
            raise ValueError(f"({row}, {col}) is off the {self.rows}x{self.cols} board") from None

    def bits(self, moves: Iterable[Move]) -> int:
        return sum(1 << self.numbers[move] for move in moves)

    def moves(self, bits: int) -> tuple[Move, ...]:
        moves = []
        while bits:
            lowest = bits & -bits
            moves.append(self.cells[lowest.bit_length() - 1])
            bits ^= lowest
        return tuple(moves)

    def start(self) -> State:
        """The empty board, with X to move."""
        return self.position(0, 0)

    def position(self, x: int, o: int, last_move: Move | None = None, winner: str | None = None) -> State:
        """The state with these marks, which are trusted to be reachable."""
        allowed = 0 if winner else self.variant.allowed(self, x, o)
        x_gaps, o_gaps = (self._in_lines(marks, 1) for marks in (x, o))
        return State(self, x, o, x_gaps, o_gaps, allowed, self.moves(allowed), last_move, winner)

    def parse(self, text: str) -> State:
        """The position written as rows joined by "/", as in ".XO/.X./..."."""
        rows = re.split(r"[/\n]", re.sub(r"[^\S\n]|\ufeff", "", text).strip().upper())
        if len(rows) != self.rows or any(len(row) != self.cols for row in rows):
            raise InputError(f'position "{text}" needs {self.rows} rows of {self.cols} cells, joined by "/"')
        marks = "".join(rows)
        if set(marks) - set("XO."):
            raise InputError(f'position "{text}" may hold only X, O and "." for a free cell')
        x, o = sides = [sum(1 << number for number, found in enumerate(marks) if found == mark) for mark in "XO"]
        to_move = x.bit_count() - o.bit_count()
        if to_move not in (0, 1):
            raise InputError(f'position "{text}" needs as many X as O, or one more: X moves first')
        if self.winning_cells(sides[to_move], to_move):
            raise InputError(f'position "{text}" cannot arise: play went on after a line was complete')
        if reason := self.variant.why_unreachable(self, x, o):
            raise InputError(f'position "{text}" cannot arise: {reason}')
        has_won = self.winning_cells(sides[1 - to_move], 1 - to_move)
        return self.position(x, o, winner="OX"[to_move] if has_won else None)


def as_board(board: Board | str) -> Board:
    """A board from its name, such as "4x3x3", "15x15x5-renju" or "connect4", in any letter case and spacing."""
    if isinstance(board, Board):
        return board
    name = str(board).strip().lower()
    name = NAMED_BOARDS.get(re.sub(r"[\s_-]", "", name), name)
    match = re.fullmatch(r"\s*[x×*]\s*".join([r"(-?\d{1,9})"] * 3) + r"(?:[\s_–-]+([a-z].*))?", name)
    if not match:
        raise InputError(f'board "{board}" needs three numbers, rows x columns x line length, as in 3x3x3')
    return Board(int(match[1]), int(match[2]), int(match[3]), match[4] or Free.name)


def unwinnable_note(board: Board) -> str:
    return f"No line of {board.k} fits on {board.rows}x{board.cols}, so every game on {board} is a draw."
