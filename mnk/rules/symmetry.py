"""The ways to turn and flip a board onto itself."""

import numpy as np

from mnk.rules.board import Board

SYMMETRIES = 8


def symmetries(board: Board) -> np.ndarray:
    """[symmetry, cell]: where the cell goes. Always eight, the identity first; an oblong board repeats its four."""
    grid = np.arange(board.size).reshape(board.rows, board.cols)
    flips = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    return np.array(
        [image.ravel() for image in flips + [flip.T if board.rows == board.cols else flip for flip in flips]]
    )


def cell_images(board: Board) -> np.ndarray:
    """[cell, symmetry]: the cell's image as a bit, for a board of up to 64 cells."""
    return np.uint64(1) << np.ascontiguousarray(symmetries(board).T, np.uint64)
