"""The geometry of a board, which is the same under every rule: its cells and its lines.

A set of cells is an integer with one bit a cell, numbered row by row. On 3x3:

    0 1 2
    3 4 5      X on (0, 1) and (1, 1) is 1 << 1 | 1 << 4
    6 7 8
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

Move = tuple[int, int]
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Direction(NamedTuple):
    step: int  # between the numbers of neighbouring cells
    starts: int  # the cells at which a line begins


@dataclass(frozen=True)
class Grid:
    rows: int
    cols: int
    k: int

    @cached_property
    def size(self) -> int:
        return self.rows * self.cols

    @cached_property
    def everywhere(self) -> int:
        return (1 << self.size) - 1

    @property
    def is_winnable(self) -> bool:
        return self.k <= max(self.rows, self.cols)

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
        for cell, track_names in enumerate(names):
            for name in track_names:
                tracks.setdefault(name, []).append(cell)
        frozen = {name: tuple(track) for name, track in tracks.items()}
        return tuple(tuple(frozen[name] for name in track_names) for track_names in names)

    @cached_property
    def directions(self) -> tuple[Direction, ...]:
        """The directions that have lines."""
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

    def in_lines(self, marks: int, lacking: int) -> int:
        """The cells of the lines that lack at most `lacking` of `marks`."""
        cells = 0
        for direction in self.directions:
            cells |= self.cells_lacking(marks, 0, direction, lacking)
        return cells

    def run_lengths(self, marks: int, cell: int) -> list[int]:
        """The length of the run through `cell` in each direction, if that is taken along with `marks`."""
        lengths = []
        for track in self.tracks_through[cell]:
            start = stop = track.index(cell)
            while start > 0 and marks >> track[start - 1] & 1:
                start -= 1
            while stop + 1 < len(track) and marks >> track[stop + 1] & 1:
                stop += 1
            lengths.append(stop - start + 1)
        return lengths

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
            raise ValueError(f"({row}, {col}) is off the {self.rows}x{self.cols} board (counted from 0)") from None

    def bits(self, moves: Iterable[Move]) -> int:
        return sum(1 << self.numbers[move] for move in moves)

    def moves(self, bits: int) -> tuple[Move, ...]:
        moves = []
        while bits:
            lowest = bits & -bits
            moves.append(self.cells[lowest.bit_length() - 1])
            bits ^= lowest
        return tuple(moves)


def letters_of(marks: tuple[int, int], size: int) -> list[str]:
    """For each cell "X", "O" or ".", from the bit sets of X and O."""
    x, o = marks
    return [".XO"[(x >> cell & 1) + 2 * (o >> cell & 1)] for cell in range(size)]
