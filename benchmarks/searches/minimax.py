"""Minimax with a branch for each side, on lists."""

import math

DEPTH = 4
Grid = list[list[int]]


def moves(board: Grid, gravity: bool) -> list[tuple[int, int]]:
    rows, cols = len(board), len(board[0])
    free = [(row, col) for row in range(rows) for col in range(cols) if board[row][col] == 0]
    return [(row, col) for row, col in free if not gravity or row == rows - 1 or board[row + 1][col] != 0]


def has_won(board: Grid, row: int, col: int, k: int) -> bool:
    for down, right in ((0, 1), (1, 0), (1, 1), (-1, 1)):
        count = 1
        for sign in (1, -1):
            r, c = row + sign * down, col + sign * right
            while 0 <= r < len(board) and 0 <= c < len(board[0]) and board[r][c] == board[row][col]:
                count, r, c = count + 1, r + sign * down, c + sign * right
        if count >= k:
            return True
    return False


def search(
    board: Grid, depth: int, alpha: float, beta: float, mover: int, me: int, k: int, gravity: bool
) -> tuple[float, tuple[int, int] | None]:
    options = moves(board, gravity)
    if depth == 0 or not options:
        return 0, None
    best = options[0]
    if mover == me:
        value = -math.inf
        for row, col in options:
            board[row][col] = mover
            score = (
                100
                if has_won(board, row, col, k)
                else search(board, depth - 1, alpha, beta, 3 - mover, me, k, gravity)[0]
            )
            board[row][col] = 0
            if score > value:
                value, best = score, (row, col)
            alpha = max(alpha, value)
            if alpha >= beta:
                break
    else:
        value = math.inf
        for row, col in options:
            board[row][col] = mover
            score = (
                -100
                if has_won(board, row, col, k)
                else search(board, depth - 1, alpha, beta, 3 - mover, me, k, gravity)[0]
            )
            board[row][col] = 0
            if score < value:
                value, best = score, (row, col)
            beta = min(beta, value)
            if alpha >= beta:
                break
    return value, best


def get_move(board: Grid, player: int, k: int, gravity: bool) -> tuple[int, int] | None:
    return search(board, DEPTH, -math.inf, math.inf, player, player, k, gravity)[1]
