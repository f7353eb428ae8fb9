"""A position, and what follows from a move in it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

    from mnk.rules.board import Board
    from mnk.support.arrays import Planes

Move = tuple[int, int]
Player = Callable[["State", "np.random.Generator"], Move]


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
        if board.is_free:  # the same as below, without listing every cell again
            place = number - (taken & (bit - 1)).bit_count()
            allowed, moves = self._allowed ^ bit, self._legal_moves[:place] + self._legal_moves[place + 1 :]
        else:
            allowed = board.variant.allowed(board, x, o)
            moves = board.moves(allowed)
        return State(board, x, o, x_gaps, o_gaps, allowed, moves, move, None)

    def refusal(self, number: int, name: str = "") -> str:
        """Why a cell cannot be played, calling it `name`."""
        board = self._board
        if not self._legal_moves:
            return "the game is over"
        is_taken = (self._x | self._o) >> number & 1
        reason = "is taken" if is_taken else board.variant.why_not(board, self._x, self._o, number)
        return f"{name or board.cells[number]} {reason}"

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
