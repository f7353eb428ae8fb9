"""The three levels. Each picks uniformly from its candidates; `mnk.kernels` plays the same rules compiled."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mnk.agents.base import Agent
from mnk.rules.board import Board, Chooser, State
from mnk.rules.grid import Move

if TYPE_CHECKING:
    import numpy as np


class Ai0(Agent):
    """Takes any legal move."""

    kind, level = "ai0", 0
    summary = "takes a random legal move"

    @staticmethod
    def candidates(state: State) -> tuple[Move, ...]:
        return state.legal_moves

    def chooser(self, board: Board) -> Chooser:
        candidates = self.candidates

        def choose(state: State, rng: np.random.Generator) -> Move:
            moves = state.recall(candidates)
            return moves[int(rng.random() * len(moves))] if len(moves) > 1 else moves[0]

        return choose


class Ai1(Ai0):
    """Wins if it can."""

    kind, level = "ai1", 1
    summary = "wins if it can and otherwise plays at random"

    @staticmethod
    def candidates(state: State) -> tuple[Move, ...]:
        return state.winning_moves(state.to_move) or state.legal_moves


class Ai2(Ai0):
    """Wins if it can, and otherwise blocks a cell on which the opponent would win."""

    kind, level = "ai2", 2
    summary = "wins if it can, else blocks the opponent's win, else plays at random"

    @staticmethod
    def candidates(state: State) -> tuple[Move, ...]:
        return state.winning_moves(state.to_move) or state.winning_moves(state.waiting) or state.legal_moves
