from dataclasses import dataclass

from mnk.agents.base import Agent, setting
from mnk.rules.board import Board
from mnk.rules.state import Player


@dataclass(frozen=True)
class Mcts(Agent):
    """Monte Carlo tree search that knows about threats."""

    kind, revision = "mcts", 2
    simulations: int = setting(30_000, 1, 10_000_000)

    def player(self, board: Board) -> Player:
        from mnk.search import mcts

        return mcts.player(board, self.simulations)
