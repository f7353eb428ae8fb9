"""Steps without state: what a tree search needs to expand any positions in one call."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mnk.kernels import boards as kernels
from mnk.kernels import small_boards
from mnk.kernels.observations import as_stones, boards_of, checked_view
from mnk.rules import view as views
from mnk.rules.board import Board, State, as_board
from mnk.rules.view import View
from mnk.support.arrays import Counts, Flags
from mnk.support.errors import InputError

Rewards = NDArray[np.float32]
_board_of = functools.lru_cache(maxsize=64)(as_board)  # reading a name takes as long as hundreds of steps


def as_moves(cells: ArrayLike, count: int, function: str) -> Counts:
    moves = np.asarray(cells)
    if moves.shape != (count,) or (count and moves.dtype.kind not in "iu"):
        wanted = f"{count} whole numbers (row * cols + column)"
        raise InputError(f"{function} needs {wanted}, not {moves.dtype}{moves.shape}")
    return moves.astype(np.int64)


def refuse_move(board: Board, boards: kernels.Boards, row: int, moves: Counts) -> None:
    """Raise the error for the illegal move in `row`, unless `row` is negative."""
    if row >= 0:
        (state,) = states_of(board, kernels.observe(board, boards, np.array([row])).observation)
        reason = state.refusal(int(moves[row]), f"cell {moves[row]}")
        raise InputError(f"illegal move on board {row} ({state}): {reason}; choose where view.legal is true")


def _state(board: Board, index: int, position: State | str) -> State:
    if isinstance(position, State) and position.board != board:
        raise InputError(f"position {index} is on {position.board}, not on {board}")
    try:
        return position if isinstance(position, State) else board.parse(position)
    except InputError as error:
        raise InputError(f"position {index}: {error}") from None


def view_of(board: Board | str, positions: Iterable[State | str] | ArrayLike) -> View:
    """A view of states, texts or an observation. A game that is over has no legal move."""
    board = as_board(board)
    if isinstance(positions, np.ndarray) and positions.dtype.kind not in "OU":
        return checked_view(board, positions)
    given: list[Any] = [positions]
    if isinstance(positions, Iterable) and not isinstance(positions, str):
        given = list(positions)
    if not given:
        return checked_view(board, np.zeros((0, 2, board.rows, board.cols)))
    if not all(isinstance(position, State | str) for position in given):
        return checked_view(board, given)
    states = [_state(board, index, position) for index, position in enumerate(given)]
    return checked_view(board, views.view_of(states, np.zeros(len(states))).observation)


def states_of(board: Board | str, observation: ArrayLike) -> list[State]:
    """The states of an observation. They do not know their last move."""
    board = as_board(board)
    states = [views.state_of(board, stones, -1) for stones in checked_view(board, observation).observation]
    return [
        board.position(*state.marks, winner=state.waiting)
        if board.winning_cells(state.sides[1], 1 - state.ply % 2)
        else state
        for state in states
    ]


def _after_on_small_board(board: Board, observation: ArrayLike, cells: ArrayLike) -> tuple[View, Rewards, Flags] | None:
    """The quick path of `after`. It gives None if the board is not small, or if anything is wrong."""
    rules = small_boards.rules_of(board)
    words = None if rules is None else small_boards.words_of(board, rules, as_stones(board, observation))
    if rules is None or words is None:
        return None
    count = words.shape[1]
    view, reward, done = kernels.new_view(board, count), np.empty(count, np.float32), np.empty(count, np.bool_)
    moves, outputs = as_moves(cells, count, "after"), (*view, kernels.new_stones(board, 0), reward, done)
    is_legal = small_boards.step(rules, np.zeros(2, np.uint64), words, np.arange(count), moves, outputs)
    return (view, reward, done) if is_legal else None


def after(board: Board | str, observation: ArrayLike, cells: ArrayLike) -> tuple[View, Rewards, Flags]:
    """Make one move on each board. The reward is 1 for a move that wins. No new game is started."""
    board = _board_of(board)
    if found := _after_on_small_board(board, observation, cells):
        return found
    boards = boards_of(board, observation)
    rows = np.arange(len(boards.plies))
    moves = as_moves(cells, len(rows), "after")
    refuse_move(board, boards, kernels.first_illegal(boards, moves), moves)
    results = kernels.step(boards, rows, moves)
    view, done = kernels.observe(board, boards, rows), results != kernels.PLAYING
    view.legal[done] = False
    return view, (results == kernels.WON).astype(np.float32), done
