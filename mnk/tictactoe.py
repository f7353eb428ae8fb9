"""Tic-tac-toe and the minimax algorithm, with the interface of the CS50 AI project.

A board is a list of three rows, each a list of three cells, and a cell holds X, O or EMPTY. An action is a
(row, column) tuple, counted from 0. This file needs only the standard library, so it can be copied anywhere.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

X = "X"
O = "O"  # noqa: E741
EMPTY = None

_ROWS = [[(row, col) for col in range(3)] for row in range(3)]
_COLUMNS = [[(row, col) for row in range(3)] for col in range(3)]
_DIAGONALS = [[(0, 0), (1, 1), (2, 2)], [(0, 2), (1, 1), (2, 0)]]
_LINES = _ROWS + _COLUMNS + _DIAGONALS


def initial_state() -> list[list[str | None]]:
    """The empty board."""
    # Not [[EMPTY] * 3] * 3, which would be one row three times over.
    return [[EMPTY] * 3 for _ in range(3)]


def player(board: Sequence[Sequence[str | None]]) -> str:
    """Whose turn it is. X moves first, so it is O's turn exactly when X has more marks."""
    cells = [cell for row in board for cell in row]
    return O if cells.count(X) > cells.count(O) else X


def actions(board: Sequence[Sequence[str | None]]) -> set[tuple[int, int]]:
    """The free cells."""
    return {(row, col) for row in range(3) for col in range(3) if board[row][col] == EMPTY}


def result(board: Sequence[Sequence[str | None]], action: tuple[int, int]) -> list[list[str | None]]:
    """The board after the player to move takes `action`. Raises ValueError if that is not a free cell."""
    is_pair = isinstance(action, (tuple, list)) and len(action) == 2
    if not is_pair or any(isinstance(index, bool) or not hasattr(index, "__index__") for index in action):
        raise ValueError(f"an action is a (row, column) pair of whole numbers, not {action!r}")
    row, col = action
    # Python would read -1 as the last row, so the range is checked here.
    if not (0 <= row < 3 and 0 <= col < 3):
        raise ValueError(f"{action!r} is off the board; rows and columns run from 0 to 2")
    if board[row][col] != EMPTY:
        raise ValueError(f"{action!r} is taken")
    return _with_mark(board, (row, col))


def _with_mark(board: Sequence[Sequence[str | None]], action: tuple[int, int]) -> list[list[str | None]]:
    """`result` without its checks, for the search, which tries only free cells."""
    row, col = action
    # The search tries many actions from one board, so that board must stay as it is.
    after = [list(cells) for cells in board]
    after[row][col] = player(board)
    return after


def winner(board: Sequence[Sequence[str | None]]) -> str | None:
    """X or O if it has three in a row, else None."""
    for (row1, col1), (row2, col2), (row3, col3) in _LINES:
        first = board[row1][col1]
        # Three empty cells are equal too, and must not end the search for a real line.
        if first != EMPTY and first == board[row2][col2] == board[row3][col3]:
            return first
    return None


def terminal(board: Sequence[Sequence[str | None]]) -> bool:
    """Whether the game is over."""
    return winner(board) is not None or not actions(board)


def utility(board: Sequence[Sequence[str | None]]) -> int:
    """1 if X has won, -1 if O has won, else 0."""
    return {X: 1, O: -1, None: 0}[winner(board)]


def minimax(board: Sequence[Sequence[str | None]]) -> tuple[int, int] | None:
    """A best action for the player to move, or None if the game is over.

    X wants the highest score and O the lowest. Each assumes that the other will play its best too.
    """
    if terminal(board):
        return None
    best = max if player(board) == X else min
    return best(sorted(actions(board)), key=lambda action: _score_after(board, action))


def _score_after(board: Sequence[Sequence[str | None]], action: tuple[int, int]) -> int:
    return _score(tuple(map(tuple, _with_mark(board, action))))


# Different orders of the same moves reach the same board. Remembering scores cuts 549,946 visits to 5,478 boards.
# What is remembered must be immutable, hence the tuples.
@cache
def _score(board: tuple[tuple[str | None, ...], ...]) -> int:
    """How the game ends from here under best play: above 0 if X wins, below if O wins."""
    if terminal(board):
        # Free cells make a win count for more, so the winner hurries and the loser holds out.
        return utility(board) * (1 + len(actions(board)))
    best = max if player(board) == X else min
    return best(_score_after(board, action) for action in actions(board))
