"""Plain minimax without any pruning, to judge the clever searches by."""

import functools


@functools.cache
def best_score(state):
    """For the side to move: zero for a draw, and the further from zero the sooner the game is won or lost."""
    if state.is_over:
        return -1 - str(state).count(".") if state.winner else 0
    return max(move_scores(state).values())


def move_scores(state):
    return {move: -best_score(state.play(move)) for move in state.legal_moves}


def sign(score):
    return (score > 0) - (score < 0)
