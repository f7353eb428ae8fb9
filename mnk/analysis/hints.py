"""A move to suggest, and why."""

import numpy as np

from mnk.agents.expert import Expert
from mnk.analysis.judge import Judge, knows_all, move_scores
from mnk.players.local import chooser_of
from mnk.rules.board import State
from mnk.rules.grid import Move

PROOF_SECONDS = 1.0
LOSES_SLOWEST = "every move loses; this one holds out longest"


def _wins_in(moves: int) -> str:
    return "wins at once" if moves == 1 else f"wins in {moves}"


def _from_scores(state: State, scores: dict[Move, int], rng: np.random.Generator) -> tuple[Move, str]:
    top = max(scores.values())
    best = [move for move, score in scores.items() if score == top]
    move, plies = best[int(rng.random() * len(best))], state.board.size - state.ply - abs(top) + 1
    if top:
        return move, _wins_in((plies + 1) // 2) if top > 0 else LOSES_SLOWEST
    return move, "the only move that does not lose" if len(best) == 1 < len(scores) else "keeps the draw"


def hint(state: State, rng: np.random.Generator) -> tuple[Move, str]:
    if knows_all(state.board):
        return _from_scores(state, move_scores(state), rng)
    if wins := state.winning_moves(state.to_move):
        return wins[0], _wins_in(1)
    guess, judge = chooser_of(Expert("expert"), state.board)(state, rng), Judge(state.board)
    value, proved = judge.best(state, nodes := judge.nodes_in(PROOF_SECONDS))
    if value:
        best = judge.with_distance(state, nodes)
        assert best.move and best.within
        if value < 0:
            return (best.move, LOSES_SLOWEST) if best.distance else (guess, "every move loses against best play")
        moves = (best.within + 1) // 2
        return best.move, _wins_in(moves) if best.distance else f"wins within {moves}"
    if blocks := state.winning_moves(state.waiting):
        return blocks[0], "the only move that does not lose at once"
    if value == 0:
        return guess if judge.move_value(state, guess, nodes) == 0 else proved[0], "keeps the draw"
    return guess, "expert's choice; nothing is proved"
