"""A move to suggest, and why."""

import numpy as np

from mnk.agents.expert import Expert
from mnk.analysis.judge import Judge, knows_all, move_scores
from mnk.players.local import chooser_of
from mnk.rules.board import State
from mnk.rules.grid import Move

PROOF_SECONDS = 1.0
MOST_FORCING_MOVES = 4  # that are counted out in plain Python


def _wins_within(state: State, move: Move, moves: int) -> bool:
    """Whether `move` wins within so many of the mover's own, each but the last of which leaves one reply or none."""
    after, me = state.play(move), state.to_move
    if after.is_over or moves == 1:
        return after.winner == me
    if after.winning_moves(after.to_move) or not (threats := after.winning_moves(me)):
        return False
    blocked = after.play(threats[0])
    follow_ups = blocked.winning_moves(me) or (blocked.legal_moves if moves > 2 else ())
    return any(_wins_within(blocked, follow_up, moves - 1) for follow_up in follow_ups)


def _wins_in(moves: int) -> str:
    return "wins at once" if moves == 1 else f"wins in {moves}"


def _from_scores(state: State, scores: dict[Move, int], rng: np.random.Generator) -> tuple[Move, str]:
    top = max(scores.values())
    best = [move for move, score in scores.items() if score == top]
    move, plies = best[int(rng.random() * len(best))], state.board.size - state.ply - abs(top) + 1
    if top:
        return move, _wins_in((plies + 1) // 2) if top > 0 else "every move loses; this one holds out longest"
    return move, "the only move that does not lose" if len(best) == 1 < len(scores) else "keeps the draw"


def hint(state: State, rng: np.random.Generator) -> tuple[Move, str]:
    if knows_all(state.board):
        return _from_scores(state, move_scores(state), rng)
    if wins := state.winning_moves(state.to_move):
        return wins[0], _wins_in(1)
    guess, judge = chooser_of(Expert("expert"), state.board)(state, rng), Judge(state.board)
    value, proved = judge.best(state, nodes := judge.nodes_in(PROOF_SECONDS))
    if value == 1:
        for moves in range(2, MOST_FORCING_MOVES + 1):
            for move in (move for move in state.legal_moves if _wins_within(state, move, moves)):
                return move, _wins_in(moves)
        return proved[0], "wins by force"
    if value == -1:
        return guess, "every move loses against best play"
    if blocks := state.winning_moves(state.waiting):
        return blocks[0], "the only move that does not lose at once"
    if value == 0:
        return guess if judge.move_value(state, guess, nodes) == 0 else proved[0], "keeps the draw"
    return guess, "expert's choice; nothing is proved"
