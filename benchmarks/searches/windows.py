"""A search that scores every window of K cells of a NumPy array."""

import functools
import math

import numpy as np

DEPTH = 4


@functools.cache
def all_windows(rows: int, cols: int, k: int) -> np.ndarray:
    cell, windows = np.arange(rows * cols).reshape(rows, cols), []
    for r in range(rows):
        for c in range(cols - k + 1):
            windows.append([cell[r, c + i] for i in range(k)])
    for r in range(rows - k + 1):
        for c in range(cols):
            windows.append([cell[r + i, c] for i in range(k)])
    for r in range(rows - k + 1):
        for c in range(cols - k + 1):
            windows.append([cell[r + i, c + i] for i in range(k)])
            windows.append([cell[r + k - 1 - i, c + i] for i in range(k)])
    return np.array(windows)


def score(board: np.ndarray, player: int, k: int) -> float:
    stones = board.ravel()[all_windows(*board.shape, k)]
    mine, theirs = (stones == player).sum(axis=1), (stones == 3 - player).sum(axis=1)
    if theirs.max() == k:
        return -1e6
    return float((mine[theirs == 0] ** 2).sum() - (theirs[mine == 0] ** 2).sum())


def search(
    board: np.ndarray, player: int, depth: int, alpha: float, beta: float, k: int, gravity: bool
) -> tuple[float, tuple[int, int] | None]:
    now, free = score(board, player, k), board == 0
    if gravity:
        free[:-1] &= board[1:] != 0
    if now == -1e6 or depth == 0 or not free.any():
        return now, None
    value, best = -math.inf, None
    for row, col in np.argwhere(free).tolist():
        after = board.copy()
        after[row, col] = player
        found = -search(after, 3 - player, depth - 1, -beta, -max(alpha, value), k, gravity)[0]
        if found > value:
            value, best = found, (row, col)
        if value >= beta:
            break
    return value, best


def get_move(board: list[list[int]], player: int, k: int, gravity: bool) -> tuple[int, int] | None:
    return search(np.array(board), player, DEPTH, -math.inf, math.inf, k, gravity)[1]
