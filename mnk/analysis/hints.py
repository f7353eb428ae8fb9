"""A move to suggest, and why."""

import math

import numpy as np

from mnk.analysis.move_values import MoveValues, shared_analyser
from mnk.analysis.wording import value_in_words
from mnk.rules.board import State
from mnk.rules.grid import Move
from mnk.solver.analyser import Limit
from mnk.solver.solution import Solution

GUESS_NODES = 200_000
PROOF_SECONDS, GRAVITY_SECONDS = 1.0, 4.5  # with gravity, waiting longer nearly always ends in a proof
SPARE_TIME = Limit(0.7)  # for a distance, or for checking expert's move
LOSES_SLOWEST = "every move loses; this one holds out longest"


def _win_in_words(solution: Solution) -> str:
    words = value_in_words(solution)
    return f"{words} of its own moves" if (solution.winners_moves or 0) > 1 else words


def _from_values(values: dict[Move, Solution], rng: np.random.Generator) -> tuple[Move, str]:
    top = next(iter(values.values()))
    best = [move for move, value in values.items() if value.rank == top.rank]
    move = best[int(rng.random() * len(best))]
    if top.value:
        return move, _win_in_words(top) if top.value > 0 else LOSES_SLOWEST
    return move, "the only move that does not lose" if len(best) == 1 < len(values) else "keeps the draw"


def hint(state: State, rng: np.random.Generator) -> tuple[Move, str]:
    analyser = shared_analyser(state.board)
    if analyser.knows_all:
        return _from_values(MoveValues(state).work_for(math.inf).values, rng)
    analyser.analyse(state, Limit(GRAVITY_SECONDS if state.board.variant.has_gravity else PROOF_SECONDS))
    found = analyser.known(state)
    if found.value:
        found = analyser.analyse(state, SPARE_TIME, distance=True)
    if found.move and found.value == 1:
        return found.move, _win_in_words(found)
    if found.move and found.value == -1 and found.distance:
        return found.move, LOSES_SLOWEST
    guess = analyser.guess(state, GUESS_NODES).move
    assert guess
    if found.value == -1:
        return guess, "every move loses against best play"
    if blocks := state.winning_moves(state.waiting):
        return blocks[0], "the only move that does not lose at once"
    if found.move and found.value == 0:
        return guess if analyser.analyse(state.play(guess), SPARE_TIME).value == 0 else found.move, "keeps the draw"
    return guess, "expert's choice; nothing is proved"
