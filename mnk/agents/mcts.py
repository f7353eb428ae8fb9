from dataclasses import dataclass

from mnk.agents.base import Agent, setting
from mnk.rules.board import Board, Chooser


@dataclass(frozen=True)
class Mcts(Agent):
    """Monte Carlo tree search that knows about threats."""

    kind, revision = "mcts", 2
    simulations: int = setting(30_000, 1, 10_000_000)

    def chooser(self, board: Board) -> Chooser:
        from mnk.search import mcts

        return mcts.chooser(board, self.simulations)
