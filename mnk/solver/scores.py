"""A score says who wins and how soon, for the side to move.

It is 0 for a draw, 1 for a win with the winner's last possible stone, 2 with the one before that, and so on; and minus
that for a loss. It is the same number all along a best line, so one table serves every depth.
"""

from mnk.kernels.jit import inline
from mnk.rules.board import State


@inline
def win_score(size: int, ply: int) -> int:
    """Of a win by the move that is made when `ply` stones are down."""
    return (size + 1 - ply) >> 1


def score_range(state: State) -> tuple[int, int]:
    """From a loss to the next reply, to a win with this move."""
    free = state.board.size - state.ply
    return -(free // 2), (free + 1) // 2


def distance_of(state: State, score: int) -> int:
    """The moves of both sides until a game with this score is won."""
    lowest, highest = score_range(state)
    return 2 * (highest - score) + 1 if score > 0 else 2 * (score - lowest) + 2
