from dataclasses import dataclass

from mnk.agents.base import Agent, setting
from mnk.rules.board import Board, Chooser


@dataclass(frozen=True)
class AlphaBeta(Agent):
    """Looks `depth` moves ahead, and then counts open lines."""

    kind = "alphabeta"
    depth: int = setting(4, 1, 32)

    def chooser(self, board: Board) -> Chooser:
        from mnk.search import alphabeta

        return alphabeta.chooser(board, self.depth)
