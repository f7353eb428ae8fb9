"""The ways to turn and flip a board onto itself that its rule does not notice."""

import numpy as np

from mnk.rules.board import Board
from mnk.support.arrays import Indices, Words

SYMMETRIES = 8


def symmetries(board: Board) -> Indices:
    """[symmetry, cell]: where the cell goes. Always eight, the identity first; a board that has fewer repeats them."""
    grid = np.arange(board.size).reshape(board.rows, board.cols)
    if board.variant.has_gravity:
        images = [grid, grid[:, ::-1]] * 4
    else:
        flips = [grid, grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
        images = flips + [flip.T if board.rows == board.cols else flip for flip in flips]
    return np.array([image.ravel() for image in images])


def distinct_symmetries(board: Board) -> Indices:
    return np.array(list({image.tobytes(): image for image in symmetries(board)}.values()))


def cell_images(board: Board) -> Words:
    """[cell, symmetry]: the cell's image as a bit, for a board of up to 64 cells."""
    return np.uint64(1) << np.ascontiguousarray(symmetries(board).T, np.uint64)
