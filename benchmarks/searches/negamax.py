"""Negamax that prefers the centre and the quickest win, and looks for a line anywhere through the last stone."""

import random

DEPTH = 4
Grid = list[list[int]]


def is_line(cells: list[int], player: int, k: int) -> bool:
    return str(player) * k in "".join(map(str, cells))


def wins(board: Grid, row: int, col: int, k: int) -> bool:
    rows, cols, player = len(board), len(board[0]), board[row][col]
    falling = [board[r][col + r - row] for r in range(rows) if 0 <= col + r - row < cols]
    rising = [board[r][col - r + row] for r in range(rows) if 0 <= col - r + row < cols]
    upright = [board[r][col] for r in range(rows)]
    return any(is_line(cells, player, k) for cells in (board[row], upright, falling, rising))


def legal(board: Grid, gravity: bool) -> list[tuple[int, int]]:
    found = []
    for col in sorted(range(len(board[0])), key=lambda col: abs(2 * col - len(board[0]))):
        free = [(row, col) for row in range(len(board)) if board[row][col] == 0]
        found += free[-1:] if gravity else free
    return found


def value_of(
    board: Grid, move: tuple[int, int], player: int, depth: int, alpha: int, beta: int, k: int, gravity: bool
) -> int:
    row, col = move
    board[row][col] = player
    if wins(board, row, col, k):
        value = 1000 + depth
    else:
        value = -negamax(board, 3 - player, depth - 1, -beta, -alpha, k, gravity)
    board[row][col] = 0
    return value


def negamax(board: Grid, player: int, depth: int, alpha: int, beta: int, k: int, gravity: bool) -> int:
    if depth == 0 or not (options := legal(board, gravity)):
        return 0
    for move in options:
        alpha = max(alpha, value_of(board, move, player, depth, alpha, beta, k, gravity))
        if alpha >= beta:
            break
    return alpha


def get_move(board: Grid, player: int, k: int, gravity: bool) -> tuple[int, int]:
    values = {move: value_of(board, move, player, DEPTH, -9999, 9999, k, gravity) for move in legal(board, gravity)}
    return random.choice([move for move in values if values[move] == max(values.values())])
