"""A move to suggest, and why."""

import time

import numpy as np

from mnk.analysis.estimates import estimate
from mnk.analysis.judge import knows_all
from mnk.analysis.move_values import MoveValue, exact_values, shared_solver
from mnk.rules.board import State
from mnk.rules.grid import Move

GUESS_NODES = 200_000
PROOF_SECONDS, GRAVITY_SECONDS = 1.0, 4.5  # with gravity, waiting longer nearly always ends in a proof
DISTANCE_SECONDS = 1.0
LOSES_SLOWEST = "every move loses; this one holds out longest"


def _from_values(values: dict[Move, MoveValue], rng: np.random.Generator) -> tuple[Move, str]:
    top = max(values.values(), key=lambda own: own.rank)
    best = [move for move, own in values.items() if own == top]
    move = best[int(rng.random() * len(best))]
    if top.value:
        return move, str(top) if top.value > 0 else LOSES_SLOWEST
    return move, "the only move that does not lose" if len(best) == 1 < len(values) else "keeps the draw"


def hint(state: State, rng: np.random.Generator) -> tuple[Move, str]:
    if knows_all(state.board):
        return _from_values(exact_values(state), rng)
    if wins := state.winning_moves(state.to_move):
        return wins[0], "wins at once"
    guess, solver = estimate(state, GUESS_NODES).move, shared_solver(state.board)
    began, seconds = time.monotonic(), GRAVITY_SECONDS if state.board.variant.has_gravity else PROOF_SECONDS
    proved = solver.solve(state, seconds)
    spare_seconds = min(seconds + solver.compile_seconds - (time.monotonic() - began), DISTANCE_SECONDS)
    if proved.value and proved.move:
        best = solver.with_distance(state, proved, spare_seconds)
        if proved.value > 0:
            return best.move or proved.move, str(MoveValue.of(best))
        if best.distance and best.move:
            return best.move, LOSES_SLOWEST
        return guess, "every move loses against best play"
    if blocks := state.winning_moves(state.waiting):
        return blocks[0], "the only move that does not lose at once"
    if proved.move:
        return guess if solver.move_value(state, guess, spare_seconds) == 0 else proved.move, "keeps the draw"
    return guess, "expert's choice; nothing is proved"
