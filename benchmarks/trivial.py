"""The least that a user's agent can be, so that timing it times the harness."""

import numpy as np

from mnk import State
from mnk.rules.view import View
from mnk.support.arrays import Counts


def choose(state: State, rng: np.random.Generator) -> tuple[int, int]:
    moves = state.legal_moves
    return moves[int(rng.random() * len(moves))]


def choose_by_integers(state: State, rng: np.random.Generator) -> tuple[int, int]:
    """The way most people write it. NumPy's `integers` alone takes over a microsecond."""
    moves = state.legal_moves
    return moves[rng.integers(len(moves))]


def choose_many(view: View) -> Counts:
    seen = view.legal.cumsum(axis=1, dtype=np.int16)
    return (seen > (view.random * seen[:, -1]).astype(np.int16)[:, None]).argmax(axis=1)


def choose_by_numpy(state: State, rng: np.random.Generator) -> tuple[int, int]:
    """`choose_many`, asked about one position at a time."""
    stones = state.to_numpy()[None]
    return divmod(int(choose_many(View(stones, stones.reshape(1, -1) == 0, rng.random(1)))[0]), state.board.cols)
