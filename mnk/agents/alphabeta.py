from dataclasses import dataclass

from mnk.agents.base import Agent, setting
from mnk.rules.board import Board
from mnk.rules.state import Player


@dataclass(frozen=True)
class AlphaBeta(Agent):
    """Looks `depth` moves ahead, and then counts open lines."""

    kind = "alphabeta"
    depth: int = setting(4, 1, 32)

    def player(self, board: Board) -> Player:
        from mnk.search import alphabeta

        return alphabeta.player(board, self.depth)
